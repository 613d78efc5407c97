"""Watching the battery."""

import math
from dataclasses import dataclass

from microduck_core.config.profile import Profile
from microduck_core.safety.falls import Debounce
from microduck_core.safety.reasons import Reason
from microduck_policy.safety.detector import Detector, Tick

_RECOVERED_BY_V = 0.2  # before a warning goes, so that it does not flicker


class BatteryLow(Reason):
    words = "the battery is low"


@dataclass(frozen=True)
class BatteryEmpty(Reason):
    words = "the battery is empty, at {voltage_v:.1f} V; charge it"
    voltage_v: float


class BatteryDetector(Detector):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._highest_v = 0.0
        self._low, self._empty = Debounce(), Debounce()
        self.cause: Reason | None = None

    def check(self, tick: Tick) -> Reason | None:
        if tick.sample.battery_v is not None:
            self.note(tick.sample.battery_v, tick.sample.stamp_ns)
        return self.cause

    def note(self, voltage_v: float, stamp_ns: int) -> None:
        if not 0 < voltage_v < math.inf:
            return
        limits, confirm_s = self._limits, self._limits.battery_confirm_s
        self._highest_v = max(self._highest_v, voltage_v)
        is_pack = self._highest_v >= limits.bench_supply_below_v
        warn_v = limits.battery_warn_v + (_RECOVERED_BY_V if self.warning else 0)
        is_low = self._low.has_lasted(is_pack and voltage_v <= warn_v, confirm_s, stamp_ns)
        self.warning = BatteryLow() if is_low else None
        is_empty = self._empty.has_lasted(
            is_pack and voltage_v <= limits.battery_stop_v, confirm_s, stamp_ns
        )
        self.cause = BatteryEmpty(voltage_v) if is_empty else None
