"""Padding each command's delay, so that it is steady and no shorter than in training."""

import bisect
import math
import statistics
from collections import deque

from microduck_core.plant.types import NS_PER_S, DelayFigures, DelayRange
from microduck_core.robot.joints import RATE_HZ, TICK_S

_ARRIVALS = 2 * RATE_HZ
_ONE_LATE_IN = 25  # the padding covers all but this share, so that one stall does not lengthen it
# Outliers are ignored: delays more than _STRAY_S above the median of the last _USUAL_OF.
_STRAY_S, _USUAL_OF = 2 * TICK_S, 21
_DEAD_BAND_S = 0.001
_EASING_S = 0.0005  # a tick: the policy hears of a change only a round trip later
# A held write that is due this near to a read of the bus goes out with it, which saves a wake-up.
WITH_THE_READ_S = 0.002


class CommandDelay:
    """Every delay here is the whole way from a sample to the motor."""

    def __init__(self, servo_delay_s: float, max_delay_s: float) -> None:
        self.wanted: DelayRange | None = None  # None pads nothing
        self.held_to_s: float | None = None
        self.is_overrun = False  # the loop skips ticks, and would miss the time of a held command
        self._servo_delay_s, self._max_delay_s = servo_delay_s, max_delay_s
        self._unpadded_s: deque[float] = deque(maxlen=_ARRIVALS)
        self._written_s: deque[float] = deque(maxlen=RATE_HZ)

    @property
    def figures(self) -> DelayFigures | None:
        """Of the last 50 commands that were written."""
        if not (delays_s := sorted(self._written_s)):
            return None
        tail = len(delays_s) // 20
        spread_s = delays_s[-1 - tail] - delays_s[tail]
        return DelayFigures(statistics.median(delays_s), spread_s, delays_s[-1])

    @property
    def newest_s(self) -> float:
        return self._written_s[-1] if self._written_s else math.nan

    def forget(self) -> None:
        self.held_to_s = None
        self._unpadded_s.clear()
        self._written_s.clear()

    def due_ns(self, stamp_ns: int, arrived_ns: int, bus_busy_s: float) -> int:
        """When to write a command. The bus is taken for `bus_busy_s` after each tick."""
        self._unpadded_s.append((arrived_ns - stamp_ns) / NS_PER_S + self._servo_delay_s)
        aim_s, held_s = self._aim_s(bus_busy_s), self.held_to_s
        if aim_s is None or held_s is None or aim_s > held_s + _DEAD_BAND_S:
            self.held_to_s = aim_s
        elif aim_s < held_s - _DEAD_BAND_S:
            self.held_to_s = held_s - _EASING_S
        if self.held_to_s is None:
            return arrived_ns
        return max(stamp_ns + round((self.held_to_s - self._servo_delay_s) * NS_PER_S), arrived_ns)

    def note_written(self, stamp_ns: int, written_ns: int) -> None:
        self._written_s.append((written_ns - stamp_ns) / NS_PER_S + self._servo_delay_s)

    def _aim_s(self, bus_busy_s: float) -> float | None:
        if (wanted := self.wanted) is None or self.is_overrun:
            return None
        unheld_s = sorted(self._unpadded_s)
        if unheld_s[-1] > unheld_s[0] + _STRAY_S:
            usual_s = statistics.median_high(list(self._unpadded_s)[-_USUAL_OF:])
            del unheld_s[bisect.bisect(unheld_s, usual_s + _STRAY_S) :]
        slow_s = round(unheld_s[-1 - len(unheld_s) // _ONE_LATE_IN], 6)
        if slow_s > wanted.high_s and wanted.longest_s > wanted.high_s:
            aim_s = least_s = slow_s
        elif round(unheld_s[len(unheld_s) // 2], 6) < wanted.low_s:
            aim_s, least_s = wanted.middle_s, wanted.low_s
        else:
            return None
        aim_s = min(aim_s, self._max_delay_s)
        # A write that would meet a read goes out ahead of it, or else just after.
        into_read_s = (aim_s - self._servo_delay_s + WITH_THE_READ_S) % TICK_S - WITH_THE_READ_S
        if bus_busy_s and into_read_s < bus_busy_s:
            aim_s -= into_read_s
            aim_s += bus_busy_s * (aim_s < least_s)
        return min(aim_s, wanted.longest_s)
