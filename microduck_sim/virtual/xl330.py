"""The control table of a Dynamixel XL330-M288, from the ROBOTIS e-manual."""

import math
from typing import NamedTuple

from microduck_sim.virtual.device import Sensed, VirtualServo

BAUDS = (9600, 57_600, 115_200, 1_000_000, 2_000_000, 3_000_000, 4_000_000)

_RANGE, _LENGTH, _LIMIT, _ACCESS = 4, 5, 6, 7
_ID, _BAUD, _RETURN_DELAY, _DRIVE_MODE, _MODE, _OFFSET = 7, 8, 9, 10, 11, 20
_HIGHEST, _LOWEST, _SHUTDOWN, _TORQUE, _ERRORS = 48, 52, 63, 64, 70
_P_GAIN, _WATCHDOG, _GOAL, _POSITION = 84, 98, 116, 132
_SECOND_ID, _PWM_LIMIT, _CURRENT_LIMIT, _GOAL_PWM, _GOAL_CURRENT = 12, 36, 38, 100, 102
_GOALS_OF_LIMITS = {_PWM_LIMIT: _GOAL_PWM, _CURRENT_LIMIT: _GOAL_CURRENT}
_FULL_PWM = 885
_VOLTAGE_BIT, _HEAT_BIT, _OVERLOAD_BIT = 1, 4, 32
_SPEED_STEP_RAD_S = 0.229 * math.tau / 60
_REBOOT_NS = 400_000_000


class _Item(NamedTuple):
    size: int
    factory: int
    low: int
    high: int


_WRITABLE = {
    _ID: _Item(1, 1, 0, 252),
    _BAUD: _Item(1, 1, 0, 6),
    _RETURN_DELAY: _Item(1, 250, 0, 254),
    _DRIVE_MODE: _Item(1, 0, 0, 13),
    _MODE: _Item(1, 3, 0, 16),
    _SECOND_ID: _Item(1, 255, 0, 255),
    _OFFSET: _Item(4, 0, -1_044_479, 1_044_479),
    31: _Item(1, 70, 0, 100),  # temperature limit
    32: _Item(2, 70, 31, 70),  # highest voltage
    34: _Item(2, 35, 31, 70),  # lowest voltage
    _PWM_LIMIT: _Item(2, _FULL_PWM, 0, _FULL_PWM),
    _CURRENT_LIMIT: _Item(2, 1750, 0, 1750),  # stock firmware ignores it in position mode
    44: _Item(4, 445, 0, 2047),  # velocity limit
    _HIGHEST: _Item(4, 4095, 0, 4095),
    _LOWEST: _Item(4, 0, 0, 4095),
    60: _Item(1, 0, 0, 3),  # start-up configuration
    62: _Item(1, 140, 1, 255),  # PWM slope
    _SHUTDOWN: _Item(1, 53, 0, 63),
    _TORQUE: _Item(1, 0, 0, 1),
    65: _Item(1, 0, 0, 1),  # LED
    68: _Item(1, 2, 0, 2),  # status return level
    80: _Item(2, 0, 0, 16383),  # D gain
    82: _Item(2, 0, 0, 16383),  # I gain
    _P_GAIN: _Item(2, 400, 0, 16383),
    88: _Item(2, 0, 0, 16383),  # feedforward of acceleration
    90: _Item(2, 0, 0, 16383),  # feedforward of velocity
    _WATCHDOG: _Item(1, 0, 0, 127),
    _GOAL_PWM: _Item(2, _FULL_PWM, 0, _FULL_PWM),
    _GOAL_CURRENT: _Item(2, 1750, 0, 1750),
    104: _Item(4, 0, -445, 445),  # goal velocity
    108: _Item(4, 0, 0, 32767),  # profile acceleration
    112: _Item(4, 0, 0, 32767),  # profile velocity
    _GOAL: _Item(4, 0, -1_048_575, 1_048_575),
}
_AS_THE_OFFICIAL_RUNTIME_SETS = {62: 255, _SHUTDOWN: 52, _CURRENT_LIMIT: 1000, _GOAL_CURRENT: 1000}


class Xl330(VirtualServo):
    def __init__(self) -> None:
        super().__init__()
        self._heard_ns = 0
        self.put(0, 1200, 2)
        self.put(6, 52)  # firmware
        self.factory_reset()

    @property
    def id(self) -> int:
        return self.memory[_ID]

    @property
    def baud(self) -> int:
        return BAUDS[self.memory[_BAUD] % len(BAUDS)]

    @property
    def second_id(self) -> int:
        return self.memory[_SECOND_ID]

    @property
    def max_duty(self) -> float:
        return min(self.get(_PWM_LIMIT, 2), self.get(_GOAL_PWM, 2)) / _FULL_PWM

    @property
    def return_delay_s(self) -> float:
        return self.memory[_RETURN_DELAY] * 2e-6

    @property
    def status(self) -> int:
        return 0x80 if self.memory[_ERRORS] else 0

    @property
    def drive(self) -> tuple[bool, int, int]:
        driven = self.memory[_TORQUE] == 1 and self.memory[_MODE] == 3
        return driven, self.get(_P_GAIN, 2), self.get(_GOAL, 4, signed=True) - self._offset

    def factory_reset(self) -> None:
        self._restore(0)

    def prepare(self, device_id: int, baud: int, offset: int) -> None:
        settings = {_ID: device_id, _BAUD: BAUDS.index(baud), _RETURN_DELAY: 0, _OFFSET: offset}
        for address, value in (settings | _AS_THE_OFFICIAL_RUNTIME_SETS).items():
            self.put(address, value, _WRITABLE[address].size)

    def encoder_at(self, count: int, offset: int) -> int:
        return count - offset

    def reboot(self, now_ns: int) -> None:
        self._restore(_TORQUE)
        self.asleep_until_ns = now_ns + _REBOOT_NS

    def latch_overload(self) -> None:
        self._latch(_OVERLOAD_BIT)

    def hear(self, now_ns: int) -> None:
        self._heard_ns = now_ns

    def sense(self, sensed: Sensed, now_ns: int) -> None:
        self.put(124, round(sensed.duty * _FULL_PWM), 2)
        self.put(126, round(sensed.current_a * abs(sensed.duty) * 1000), 2)  # from the supply
        self.put(128, round(sensed.speed_rad_s / _SPEED_STEP_RAD_S), 4)
        self.put(_POSITION, sensed.encoder + self._offset + 4096 * self.turns, 4)
        self.put(144, round(sensed.supply_v * 10), 2)
        self.put(146, min(round(sensed.temperature_c), 255))
        if not self.get(34, 2) <= self.get(144, 2) <= self.get(32, 2):
            self._latch(_VOLTAGE_BIT)
        if self.memory[146] > self.memory[31]:
            self._latch(_HEAT_BIT)
        patience_ns = self.get(_WATCHDOG, signed=True) * 20_000_000
        if self.memory[_TORQUE] and 0 < patience_ns < now_ns - self._heard_ns:
            self.put(_WATCHDOG, -1)
            self.put(_GOAL, self.get(_POSITION, 4), 4)  # it holds; it does not go limp

    def write(self, address: int, data: bytes) -> int:
        values = {}
        while data:
            if (item := _WRITABLE.get(address)) is None:
                return _ACCESS
            if len(data) < item.size:
                return _LENGTH
            values[address] = int.from_bytes(data[: item.size], "little", signed=item.size == 4)
            if error := self._objection(address, values[address]):
                return error
            address, data = address + item.size, data[item.size :]
        for address, value in values.items():
            self.put(address, value, _WRITABLE[address].size)
            if address in _GOALS_OF_LIMITS:
                self.put(_GOALS_OF_LIMITS[address], value, 2)
            if address == _MODE:
                self._restore(80, _WATCHDOG)
            if address == _GOAL and self.memory[_DRIVE_MODE] & 8:
                self.put(_TORQUE, 1)
        if self.memory[_ERRORS] & self.memory[_SHUTDOWN]:
            self.put(_TORQUE, 0)
        if self.memory[_TORQUE]:
            self.turns = 0
        return 0

    @property
    def _offset(self) -> int:
        offset = self.get(_OFFSET, 4, signed=True)
        return offset if abs(offset) <= 1024 else 0

    def _objection(self, address: int, value: int) -> int:
        if address < _TORQUE and self.memory[_TORQUE]:
            return _ACCESS
        if not _WRITABLE[address].low <= value <= _WRITABLE[address].high:
            return _RANGE
        if (
            address in (_GOAL_PWM, _GOAL_CURRENT, 104, _GOAL)
            and self.get(_WATCHDOG, signed=True) < 0
        ):
            return _RANGE
        if address == _GOAL and not self.get(_LOWEST, 4) <= value <= self.get(_HIGHEST, 4):
            return _LIMIT
        for limit, goal in _GOALS_OF_LIMITS.items():
            if address == goal and value > self.get(limit, 2):
                return _LIMIT
        return 0

    def _latch(self, bit: int) -> None:
        self.memory[_ERRORS] |= bit
        if bit & self.memory[_SHUTDOWN]:
            self.put(_TORQUE, 0)

    def _restore(self, first: int, end: int = 256) -> None:
        for address, item in _WRITABLE.items():
            if first <= address < end:
                self.put(address, item.factory, item.size)
        if first <= _ERRORS:
            for limit, goal in _GOALS_OF_LIMITS.items():
                self.put(goal, self.get(limit, 2), 2)
            self.memory[_ERRORS] = self.turns = 0
