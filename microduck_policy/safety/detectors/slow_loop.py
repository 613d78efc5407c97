"""Noticing that the computer no longer keeps up with the tick."""

from dataclasses import dataclass

from microduck_core.config.profile import Profile
from microduck_core.plant.types import PlantStatus
from microduck_core.robot.joints import RATE_HZ
from microduck_core.safety.reasons import Reason
from microduck_policy.safety.detectors.detector import Detector, Tick

_WINDOW_TICKS = 3 * RATE_HZ
_SLOWEST_HZ, _WARN_BELOW_HZ = 30, 44
_SURELY_SLOW_TICKS = 20  # with so many skipped, the window's rate earns the warning
# Far below the rate, a gait falls within a second. So 6 late samples of the last 8 are enough.
_LATE = 6


@dataclass(frozen=True)
class SlowLoop(Reason):
    words = "the loop runs at {rate_hz} Hz and not at 50: {why}"
    rate_hz: int
    why: str


def why_slow(plant: PlantStatus) -> str:
    return plant.board_trouble or "the computer is too slow or too busy"


class SlowLoopDetector(Detector):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._stamp_ns = self._ticks = self._skipped = 0
        self._before = 0, 0  # the plant's lost reads and missed ticks

    def check(self, tick: Tick) -> Reason | None:
        # A predictor counts on every tick, so with one the duck may not last a whole window.
        predicts = tick.runner.needs_prediction
        if not tick.pace.ticks:
            self._start_window(tick)
            return None
        if (slowest_hz := self._limits.slowest_hz) is None:
            slowest_hz = _WARN_BELOW_HZ if predicts else _SLOWEST_HZ
        if tick.sample.stamp_ns != self._stamp_ns:  # `enable` asks about the same sample again
            self._stamp_ns = tick.sample.stamp_ns
            self._count(tick, predicts, slowest_hz)
        return self.warning if self._warned_hz < slowest_hz else None

    @property
    def _warned_hz(self) -> int:
        return self.warning.rate_hz if isinstance(self.warning, SlowLoop) else RATE_HZ

    def _count(self, tick: Tick, predicts: bool, slowest_hz: float) -> None:
        plant, pace = tick.plant, tick.pace
        self._ticks, self._skipped = self._ticks + pace.ticks, self._skipped + pace.ticks - 1
        # Only once, since each new figure is a message that a slow board has to send.
        if pace.late >= _LATE and pace.rate_hz < slowest_hz <= self._warned_hz:
            self.warning = SlowLoop(pace.rate_hz, why_slow(plant))
            self._start_window(tick)
        elif self._ticks >= _WINDOW_TICKS or (predicts and self._skipped >= _SURELY_SLOW_TICKS):
            lost_reads, missed = self._before
            slow = self._skipped - (plant.lost_reads - lost_reads)
            slow = min(slow, plant.missed_ticks - missed) if plant.bridge_s else slow
            rate_hz = round(RATE_HZ * (1 - slow / self._ticks))
            self.warning = SlowLoop(rate_hz, why_slow(plant)) if rate_hz < _WARN_BELOW_HZ else None
            self._start_window(tick)

    def _start_window(self, tick: Tick) -> None:
        self._ticks = self._skipped = 0
        self._before = tick.plant.lost_reads, tick.plant.missed_ticks
