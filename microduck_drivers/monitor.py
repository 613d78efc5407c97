"""The slow reads: voltage, temperature, faults, and whether torque and gains are as written."""

import itertools
from collections.abc import Callable

import numpy as np

from microduck_core.plant.interface import Condition
from microduck_drivers.control_table import Register, volts_and_celsius
from microduck_drivers.servos import Servos

_TICKS_BETWEEN_READS = 6
_GAIN_REWRITES = 3
_WATCHDOG_TRIPPED = b"\xff"


class Monitor:
    """`torque` and `gain_rows` are what was last written, or None while nothing has been."""

    def __init__(self, servos: Servos, condition: Condition) -> None:
        self.torque: bool | None = None
        self.gain_rows: dict[int, bytes] | None = None
        self.new_battery_v: float | None = None
        self._servos, self._condition, self._table = servos, condition, servos.table
        self._ticks = self._gain_rewrites = 0
        chores: list[Callable[[float], None]] = [
            self._read_supply,
            self.read_faults,
            self._check_torque,
            self._check_gains,
            self.read_faults,
        ]
        if servos.profile.bus.watchdog_s:
            chores.append(self._check_watchdog)
        self._chores = itertools.cycle(chores)

    def after_tick(self, timeout_s: float) -> bool:
        """Says whether it used the bus."""
        self._ticks += 1
        if is_due := self._ticks % _TICKS_BETWEEN_READS == 0:
            next(self._chores)(timeout_s)
        return is_due

    def read_faults(self, timeout_s: float) -> None:
        for device_id, data in self._servos.read(self._table.faults, timeout_s).items():
            words = self._table.faults_in_words(data[0])
            self._condition.servo_faults[self._servos.ids.index(device_id)] = words
            if words and self.torque:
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

    def _check_torque(self, timeout_s: float) -> None:
        wanted = b"\1" if self.torque else b"\0"
        wrong = self._differing(self._table.torque, self._servos.same_rows(wanted), timeout_s)
        left_on = "torque is on from an earlier program; hold the duck and call relax"
        self._condition.warning = left_on if wrong and self.torque is None else ""
        if wrong and self.torque:
            self.read_faults(timeout_s)
            self._fail(f"{self._servos.named(wrong)} lost torque; check its power for dips")
        elif self.torque is False:
            self._servos.bus.write(self._table.torque.address, wrong)

    def _check_gains(self, timeout_s: float) -> None:
        if self.gain_rows is None:
            return
        wrong = self._differing(self._table.gains, self.gain_rows, timeout_s)
        self._servos.bus.write(self._table.gains.address, wrong)
        self._gain_rewrites = self._gain_rewrites + 1 if wrong else 0
        if self._gain_rewrites > _GAIN_REWRITES and self.torque:
            self._fail(f"{self._servos.named(wrong)} will not keep its gains")

    def _check_watchdog(self, timeout_s: float) -> None:
        if self.torque and self._table.watchdog is not None:
            found = self._servos.read(self._table.watchdog, timeout_s)
            if _WATCHDOG_TRIPPED in found.values():
                self._fail("the servos' bus watchdog tripped, because the driver stalled")

    def _differing(
        self, block: Register, wanted: dict[int, bytes], timeout_s: float
    ) -> dict[int, bytes]:
        found = self._servos.read(block, timeout_s)
        return {each: wanted[each] for each, data in found.items() if data != wanted[each]}

    def _fail(self, reason: str) -> None:
        self._condition.fault = self._condition.fault or reason
