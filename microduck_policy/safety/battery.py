"""Judging the battery's charge, with the sag from the servos' load taken out."""

import math
import statistics
from collections import deque
from dataclasses import dataclass

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.robot.joints import Array
from microduck_core.safety.falls import Debounce
from microduck_core.safety.reasons import Reason
from microduck_policy.safety.detector import Detector, Tick

_RECOVERED_BY_V = 0.2  # before a warning goes, so that it does not flicker
_LOAD_TICKS = 3  # a voltage reaches us a tick or two after it was read
_SLOPES = 30
_TELLING_CHANGE = 0.25  # of the highest recent load


class BatteryLow(Reason):
    words = "the battery is low"


@dataclass(frozen=True)
class BatteryEmpty(Reason):
    words = "the battery is empty, at {voltage_v:.1f} V; charge it"
    voltage_v: float


class EmptyOrBenchSupply(BatteryEmpty):
    words = BatteryEmpty.words + ", or set limits.supply to bench if it is a bench supply"


class Sag:
    """Learns the volts lost to a load, from readings in a row between which the load changed."""

    def __init__(self) -> None:
        self._before: tuple[float, float] | None = None
        self._loads: deque[float] = deque(maxlen=_SLOPES)
        self._slopes: deque[float] = deque(maxlen=_SLOPES)

    def in_reading(self, voltage_v: float, load: float) -> float:
        if not math.isfinite(load):
            return 0.0
        self._loads.append(load)
        (before_v, before_load), self._before = self._before or (voltage_v, load), (voltage_v, load)
        if abs(load - before_load) > _TELLING_CHANGE * max(self._loads):
            self._slopes.append((before_v - voltage_v) / (load - before_load))
        # The low median, so that one drop with another cause does not pass for sag.
        return max(statistics.median_low(self._slopes or [0.0]), 0.0) * load


class BatteryDetector(Detector):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._highest_v, self._sag = 0.0, Sag()
        self._efforts_nm: deque[Array] = deque(maxlen=_LOAD_TICKS)
        self._low, self._empty = Debounce(), Debounce()
        self._stamp_ns = -1
        self.cause: Reason | None = None

    def check(self, tick: Tick) -> Reason | None:
        sample = tick.sample
        if sample.stamp_ns != self._stamp_ns:
            self._stamp_ns = sample.stamp_ns
            self._efforts_nm.append(sample.efforts_nm)
            if sample.battery_v is not None:
                # Most of the power goes into the windings, as the square of the torque.
                load = float(np.square(self._efforts_nm).mean())
                self.note(sample.battery_v, sample.stamp_ns, load)
        return self.cause

    def note(self, voltage_v: float, stamp_ns: int, load: float = 0.0) -> None:
        if not 0 < voltage_v < math.inf:
            return
        limits, confirm_s = self._limits, self._limits.battery_confirm_s
        self._highest_v = max(self._highest_v, voltage_v)
        is_pack = limits.is_pack(self._highest_v)
        resting_v = voltage_v + min(self._sag.in_reading(voltage_v, load), limits.battery_sag_v)
        warn_v = limits.battery_warn_v + (_RECOVERED_BY_V if self.warning else 0)
        is_low = self._low.has_lasted(is_pack and resting_v <= warn_v, confirm_s, stamp_ns)
        self.warning = BatteryLow() if is_low else None
        is_empty = is_pack and resting_v <= limits.battery_stop_v
        self.cause = None
        if self._empty.has_lasted(is_empty, confirm_s, stamp_ns):
            may_be_bench = limits.supply == "auto" and self._highest_v <= limits.battery_stop_v
            self.cause = (EmptyOrBenchSupply if may_be_bench else BatteryEmpty)(resting_v)
