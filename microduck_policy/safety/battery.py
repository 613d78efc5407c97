"""Watching the servos' heat and the battery."""

import math

from microduck_core.config.limits import Limits
from microduck_core.plant.types import PlantStatus
from microduck_core.safety.falls import Debounce


class Vitals:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._highest_v = 0.0
        self._low, self._empty, self._hot = Debounce(), Debounce(), Debounce()
        self._heat_warning = self._heat_stop = self._battery_warning = self._battery_stop = ""

    @property
    def warning(self) -> str:
        return self._heat_warning or self._battery_warning

    @property
    def reason_to_stop(self) -> str:
        return self._heat_stop or self._battery_stop

    def note_heat(self, status: PlantStatus, stamp_ns: int) -> None:
        limits, joint, hottest_c = self._limits, status.hottest_joint, status.hottest_c or 0
        # The warning stays until it has cooled a little, so that it does not flicker.
        is_warm = hottest_c >= limits.servo_warn_c - 2 * bool(self._heat_warning)
        self._heat_warning = f"{joint} is hot" * is_warm
        is_hot = self._hot.has_lasted(
            hottest_c >= limits.servo_stop_c, limits.heat_confirm_s, stamp_ns
        )
        self._heat_stop = f"{joint} is at {hottest_c:.0f} C; let it cool" * is_hot

    def note_battery(self, voltage_v: float, stamp_ns: int) -> None:
        if not 0 < voltage_v < math.inf:
            return
        limits, confirm_s = self._limits, self._limits.battery_confirm_s
        self._highest_v = max(self._highest_v, voltage_v)
        is_pack = self._highest_v >= limits.bench_supply_below_v
        is_low = is_pack and voltage_v <= limits.battery_warn_v + 0.2 * bool(self._battery_warning)
        self._battery_warning = "the battery is low" * self._low.has_lasted(
            is_low, confirm_s, stamp_ns
        )
        is_empty = self._empty.has_lasted(
            is_pack and voltage_v <= limits.battery_stop_v, confirm_s, stamp_ns
        )
        self._battery_stop = f"the battery is empty, at {voltage_v:.1f} V; charge it" * is_empty
