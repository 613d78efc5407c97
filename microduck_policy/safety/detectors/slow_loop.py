"""Noticing that the computer no longer keeps up with the tick."""

from collections import deque
from dataclasses import dataclass

from microduck_core.config.profile import Profile
from microduck_core.robot.joints import RATE_HZ, TICK_NS
from microduck_core.safety.reasons import Reason
from microduck_policy.safety.detectors.detector import Detector, Tick

_WINDOW_TICKS = 3 * RATE_HZ
_SLOWEST_HZ, _WARN_BELOW_HZ = 30, 44
_SURELY_SLOW_TICKS = 20  # with so many skipped, the window's rate earns the warning
# Far below the rate, a gait falls within a second. So 6 late samples of the last 8 are enough.
_LATE, _OF_THE_LAST = 6, 8
_PAUSE_FROM_TICKS = 6  # one long pause is no slow loop, and has cutoffs of its own
# A board that skips ticks stalls now and then too. A fault would drop a duck that can still sit
# down, so a stall may then be this many times as long.
_SKIPPING_IF, PATIENCE = 2, 2


@dataclass(frozen=True)
class SlowLoop(Reason):
    words = "the loop runs at {rate_hz} Hz and not at 50: {why}"
    rate_hz: int
    why: str


class SlowLoopDetector(Detector):
    """A lost read is the bus's fault, and a sample that is lost off-board is the link's."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.is_skipping = False
        self._stamp_ns = self._ticks = self._skipped = 0
        self._recent: deque[int] = deque(maxlen=_OF_THE_LAST)  # ticks from each sample to the next
        self._were_late: deque[bool] = deque(maxlen=_OF_THE_LAST)
        self._before: tuple[int, int] | None = None  # the plant's lost reads and missed ticks

    def check(self, tick: Tick) -> Reason | None:
        plant, stamp_ns = tick.plant, tick.sample.stamp_ns
        ticks, self._stamp_ns = round((stamp_ns - self._stamp_ns) / TICK_NS), stamp_ns
        pause_from_ticks = _PAUSE_FROM_TICKS * (PATIENCE if self.is_skipping else 1)
        if self._before is None or not 0 <= ticks < pause_from_ticks:
            self._start_window(tick)
            return None
        self._ticks, self._skipped = self._ticks + ticks, self._skipped + max(ticks - 1, 0)
        # A predictor counts on every tick, so with one the duck may not last a whole window.
        predicts = tick.runner.needs_prediction
        self._recent.append(ticks)
        self._were_late.append(ticks > 1)
        why = plant.board_trouble or "the computer is too slow or too busy"
        lost_reads = plant.lost_reads - self._before[0]
        late = 0 if plant.bridge_s else self._were_late.count(True) - lost_reads
        self.is_skipping = late >= _SKIPPING_IF
        if ticks > 1 and late >= _LATE:
            self.warning = SlowLoop(round(RATE_HZ * len(self._recent) / sum(self._recent)), why)
            self._start_window(tick)
        elif self._ticks >= _WINDOW_TICKS or (predicts and self._skipped >= _SURELY_SLOW_TICKS):
            slow, missed = self._skipped - lost_reads, self._before[1]
            slow = min(slow, plant.missed_ticks - missed) if plant.bridge_s else slow
            rate_hz = round(RATE_HZ * (1 - slow / self._ticks))
            self.warning = SlowLoop(rate_hz, why) if rate_hz < _WARN_BELOW_HZ else None
            self._start_window(tick)
        slowest_hz, warning = self._limits.slowest_hz, self.warning
        if slowest_hz is None:
            slowest_hz = _WARN_BELOW_HZ if predicts else _SLOWEST_HZ
        return warning if isinstance(warning, SlowLoop) and warning.rate_hz < slowest_hz else None

    def _start_window(self, tick: Tick) -> None:
        self._ticks = self._skipped = 0
        self._before = tick.plant.lost_reads, tick.plant.missed_ticks
