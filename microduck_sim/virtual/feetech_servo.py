"""The control tables of the Feetech HD1910 and STS3215."""

import math

from microduck_sim.virtual.device import Sensed, VirtualServo

BAUDS = (1_000_000, 500_000, 250_000, 128_000, 115_200, 76_800, 57_600, 38_400)

_ID, _BAUD, _LOWEST, _HIGHEST, _SHUTDOWN, _BOOT_GAINS, _OFFSET, _MODE = 5, 6, 9, 11, 19, 21, 31, 33
_TORQUE, _GOAL, _LIVE_GAINS, _LOCK, _POSITION, _FAULTS = 40, 42, 50, 55, 56, 65
_MAX_TORQUE, _PROTECTION_CURRENT, _GOAL_CURRENT, _TORQUE_LIMIT = 16, 28, 44, 48
_VOLTAGE_BIT, _HEAT_BIT, _CURRENT_BIT = 1, 4, 8
# The address and the length of a goal, by the profile's name for it.
GOAL_WRITES = {
    "position": (42, 2),
    "position_time_speed": (42, 6),
    "acceleration_position_limit_speed": (41, 7),
}
_REBOOT_NS = 823_000_000
# Address: value and size.
_FACTORY = {
    0: (3, 1),
    1: (46, 1),
    _ID: (1, 1),
    8: (1, 1),
    _HIGHEST: (4095, 2),
    13: (70, 1),
    14: (84, 1),
    15: (40, 1),
    _MAX_TORQUE: (1000, 2),
    _SHUTDOWN: (_HEAT_BIT, 1),
    _BOOT_GAINS: (32, 1),
    22: (40, 1),
    26: (1, 1),  # dead zones
    27: (1, 1),
    _PROTECTION_CURRENT: (500, 2),
    30: (1, 1),  # angular resolution
    38: (200, 1),  # overcurrent time
}
_HD1910_FACTORY = {3: (0x1F0A, 2), 7: (253, 1), 18: (0x34, 1), 34: (200, 1), 35: (50, 1)}
_STS3215_FACTORY = {3: (777, 2), 24: (16, 2), 34: (20, 1), 35: (200, 1), 36: (80, 1)}


class FeetechServo(VirtualServo):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.speed_step_counts_s = 50.0
        self.ignored_goals: set[tuple[int, int]] = set()  # of `GOAL_WRITES`
        self._is_hd1910 = model == "hd1910"
        self._offset_sign = 1 << (15 if self._is_hd1910 else 11)
        self._position_mode = 4 if self._is_hd1910 else 0
        self.factory_reset()

    @property
    def id(self) -> int:
        return self.memory[_ID]

    @property
    def baud(self) -> int:
        return BAUDS[self.memory[_BAUD] % len(BAUDS)]

    @property
    def second_id(self) -> int | None:
        return self.memory[7] if self._is_hd1910 else None

    @property
    def max_duty(self) -> float:
        return self.get(_TORQUE_LIMIT, 2) / 1000

    @property
    def return_delay_s(self) -> float:
        return 0.0 if self._is_hd1910 else self.memory[7] * 2e-6

    @property
    def status(self) -> int:
        return self.memory[_FAULTS]

    @property
    def drive(self) -> tuple[bool, int, int]:
        driven = self.memory[_TORQUE] == 1 and self.memory[_MODE] == self._position_mode
        goal = _signed(self.get(_GOAL, 2), 0x8000)
        goal = min(max(goal, self.get(_LOWEST, 2)), self.get(_HIGHEST, 2))  # without a word
        gain = self.memory[_LIVE_GAINS if self._is_hd1910 else _BOOT_GAINS]
        return driven, gain, goal + self._offset - 4096 * self.turns

    def factory_reset(self) -> None:
        self.memory[:] = bytes(len(self.memory))
        own = _HD1910_FACTORY if self._is_hd1910 else _STS3215_FACTORY
        for address, (value, size) in (_FACTORY | own).items():
            self.put(address, value, size)
        self.put(_MODE, self._position_mode)
        self._keep_and_boot()

    def prepare(self, device_id: int, baud: int, offset: int) -> None:
        self.put(_ID, device_id)
        self.put(_BAUD, BAUDS.index(baud))
        self.put(_OFFSET, _with_sign(offset, self._offset_sign), 2)
        self._keep_and_boot()

    def set_register(self, address: int, data: bytes) -> None:
        super().set_register(address, data)
        self._kept = self.memory[:_TORQUE]

    def encoder_at(self, count: int, offset: int) -> int:
        return count + offset

    def reboot(self, now_ns: int) -> None:
        self.memory[:_TORQUE] = self._kept
        self._keep_and_boot()
        self.asleep_until_ns = now_ns + _REBOOT_NS

    def latch_overload(self) -> None:
        self.memory[_FAULTS] |= _CURRENT_BIT
        self.put(_TORQUE, 0)

    def sense(self, sensed: Sensed, now_ns: int) -> None:
        self.put(_POSITION, _with_sign(sensed.encoder - self._offset + 4096 * self.turns), 2)
        speed_counts_s = sensed.speed_rad_s * 4096 / math.tau
        self.put(58, _with_sign(round(speed_counts_s / self.speed_step_counts_s)), 2)
        self.put(60, _with_sign(round(sensed.duty * 1000), 0x400), 2)
        self.put(62, round(sensed.supply_v * 10))
        self.put(63, min(round(sensed.temperature_c), 255))
        self.put(69, _with_sign(round(sensed.current_a / 0.0065)), 2)
        self.memory[_FAULTS] &= ~_VOLTAGE_BIT
        if not self.memory[15] <= self.memory[62] <= self.memory[14]:
            self.memory[_FAULTS] |= _VOLTAGE_BIT
        if self.memory[63] > self.memory[13]:
            self.memory[_FAULTS] |= _HEAT_BIT
        self._obey_faults()

    def write(self, address: int, data: bytes) -> int:
        if (address, len(data)) in self.ignored_goals:
            return 0
        for at, byte in enumerate(data, address):
            if _ID <= at < _POSITION:
                self.memory[at] = byte
                if at < _TORQUE and not self.memory[_LOCK]:
                    self._kept[at] = byte
        if address <= _GOAL < address + len(data):
            self.put(_TORQUE, 1)
        self._obey_faults()
        return 0

    @property
    def _offset(self) -> int:
        return _signed(self.get(_OFFSET, 2), self._offset_sign)

    def _obey_faults(self) -> None:
        if self.memory[_FAULTS] & (self.memory[_SHUTDOWN] | _CURRENT_BIT):
            self.put(_TORQUE, 0)

    def _keep_and_boot(self) -> None:
        self._kept = self.memory[:_TORQUE]
        self.memory[_TORQUE:_POSITION] = bytes(_POSITION - _TORQUE)
        if self._is_hd1910:
            self.memory[_LIVE_GAINS : _LIVE_GAINS + 3] = self.memory[_BOOT_GAINS : _BOOT_GAINS + 3]
            self.put(_GOAL_CURRENT, self.get(_PROTECTION_CURRENT, 2), 2)
        self.put(_TORQUE_LIMIT, self.get(_MAX_TORQUE, 2), 2)
        self.put(_LOCK, 1)
        self.memory[_FAULTS] = self.turns = 0


def _with_sign(value: int, sign: int = 0x8000) -> int:
    return min(abs(value), sign - 1) + sign * (value < 0)


def _signed(raw: int, sign: int) -> int:
    return -(raw % sign) if raw & sign else raw % sign
