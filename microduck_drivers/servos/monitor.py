"""The slow reads: voltage, temperature, faults, and whether torque and gains are as written."""

import itertools
from collections.abc import Callable

import numpy as np

from microduck_core.plant.interface import Condition
from microduck_drivers.servos.chain import Servos
from microduck_drivers.servos.control_table import volts_and_celsius
from microduck_drivers.servos.gains import GainState
from microduck_drivers.servos.torque import TorqueState

TICKS_BETWEEN_READS = 6
_WATCHDOG_TRIPPED = b"\xff"


class Monitor:
    """What is unconfirmed or suspect is read at once, and the rest in turns."""

    def __init__(self, servos: Servos, condition: Condition) -> None:
        self.torque_state, self.gain_state = TorqueState(servos, condition), GainState(servos)
        self.new_battery_v: float | None = None
        self.ticks = 0
        self._servos, self._condition, self._table = servos, condition, servos.table
        self._may_have_restarted: set[int] = set()
        chores: list[Callable[[float], None]] = [
            self._read_supply,
            self.read_faults,
            lambda timeout_s: self._check_torque(servos.ids, timeout_s),
            lambda timeout_s: self._check_gains(servos.ids, timeout_s),
            self.read_faults,
        ]
        if servos.profile.bus.watchdog_s:
            chores.append(self._check_watchdog)
        self._chores = itertools.cycle(chores)

    def note_silence(self, ids: list[int]) -> None:
        """A servo that missed a read may have been restarting."""
        if self.torque_state.told:
            self._may_have_restarted.update(each for each in ids if each in self._servos.ids)

    def after_tick(self, timeout_s: float) -> bool:
        """Says whether it made one of its regular reads."""
        self.ticks += 1
        suspects = self._may_have_restarted
        if suspects:
            self.torque_state.suspect(suspects)
        if due := self.torque_state.due:
            self._check_torque([each for each in self._servos.ids if each in due], timeout_s)
        if suspects:
            # A goal switches a restarted Feetech servo on again, but at its stored gains.
            self._check_gains([each for each in self._servos.ids if each in suspects], timeout_s)
            suspects &= due
        if self.torque_state.told and self.gain_state.unconfirmed:
            self._confirm_gains(timeout_s)
        if is_due := self.ticks % TICKS_BETWEEN_READS == 0:
            next(self._chores)(timeout_s)
        return is_due

    def read_faults(self, timeout_s: float) -> None:
        for device_id, data in self._servos.read(self._table.faults, timeout_s).items():
            words = self._table.faults_in_words(data[0])
            self._condition.servo_faults[self._servos.ids.index(device_id)] = words
            if words and self.torque_state.told:
                self._fail(f"{self._servos.named([device_id])} reports {words}")

    def _read_supply(self, timeout_s: float) -> None:
        voltages_v = []
        for device_id, data in self._servos.read(self._table.supply, timeout_s).items():
            index = self._servos.ids.index(device_id)
            voltage_v, self._condition.temperatures_c[index] = volts_and_celsius(data)
            self._condition.voltages_v[index] = voltage_v
            voltages_v.append(voltage_v)
        if any(voltages_v):
            self.new_battery_v = float(np.mean([each for each in voltages_v if each]))
            self.gain_state.supply_v = self.new_battery_v

    def _check_torque(self, ids: list[int], timeout_s: float) -> None:
        if (wrong := self.torque_state.check(ids, timeout_s)) and self.torque_state.told:
            self.read_faults(timeout_s)
            self._fail(f"{self._servos.named(wrong)} lost torque; check its power for dips")

    def _check_gains(self, ids: list[int], timeout_s: float) -> None:
        if not self.torque_state.told:
            return
        for device_id, gain in self.gain_state.changed(ids, timeout_s).items():
            if device_id in self._may_have_restarted or gain == self._table.factory_gain:
                self._fail(f"{self._servos.named([device_id])} restarted; check its power for dips")

    def _confirm_gains(self, timeout_s: float) -> None:
        if stubborn := self.gain_state.confirm(timeout_s):
            self._fail(f"{self._servos.named(stubborn)} will not keep its gains")

    def _check_watchdog(self, timeout_s: float) -> None:
        if self.torque_state.told and self._table.watchdog is not None:
            found = self._servos.read(self._table.watchdog, timeout_s)
            if _WATCHDOG_TRIPPED in found.values():
                self._fail("the servos' bus watchdog tripped, because the driver stalled")

    def _fail(self, reason: str) -> None:
        self._condition.fault = self._condition.fault or reason
