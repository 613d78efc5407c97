"""How well the computer has kept up with the last few ticks."""

from collections import deque

from microduck_core.plant.types import PlantStatus
from microduck_core.robot.joints import RATE_HZ, TICK_NS

_SAMPLES = 8
_SKIPPING_FROM = 2  # late samples
_PAUSE_FROM_TICKS = 6  # one long pause is no slow loop, and has cutoffs of its own
# A board that skips ticks stalls now and then too. A fault would drop a duck that can still get
# down by itself, so a stall may then be this many times as long.
PATIENCE = 2
_CRAWL_SAMPLES, _CRAWL_TICKS = 3, 7
_WANDER_NS = TICK_NS // 4  # of a driver's stamps


class Pace:
    """A sample is late if it comes after a skipped tick.

    Some ticks are not the computer's fault. A lost read is the bus's, a sample that is lost
    off-board is the link's, and a simulator's world waits through the ticks that it misses.
    """

    def __init__(self) -> None:
        self.ticks = 0  # from the sample before to the newest; 0 at the start and after a pause
        self.late = 0  # of the last 8 samples, by the computer's fault
        self._stamp_ns: int | None = None
        self._behind_ns = 0
        self._recent_ticks: deque[int] = deque(maxlen=_SAMPLES)
        self._excused_ticks: deque[int] = deque(maxlen=_SAMPLES + 1)  # the plant's running count

    def note(self, stamp_ns: int, plant: PlantStatus) -> None:
        ticks = self._ticks_until(stamp_ns)
        self.ticks = ticks if ticks < _PAUSE_FROM_TICKS * self.patience else 0
        self._recent_ticks.append(ticks or 1)
        self._excused_ticks.append(plant.lost_reads + plant.missed_ticks * plant.world_pauses)
        excused = max(self._excused_ticks[-1] - self._excused_ticks[0], 0)
        late = len(self._recent_ticks) - self._recent_ticks.count(1)
        self.late = 0 if plant.bridge_s else max(late - excused, 0)

    @property
    def rate_hz(self) -> int:
        return round(RATE_HZ * len(self._recent_ticks) / sum(self._recent_ticks))

    @property
    def patience(self) -> int:
        """How many times as long as usual a stall may be."""
        return PATIENCE if self.late >= _SKIPPING_FROM else 1

    @property
    def ticks_to_make_up(self) -> int:
        """Those just skipped, once skipping is usual. Without them a gait steps in slow motion."""
        return max(self.ticks - 1, 0) if self.late >= _SKIPPING_FROM else 0

    @property
    def crawl_hz(self) -> int | None:
        """The rate, if the last two or three samples were all late, and took 140 ms or more."""
        ticks = 0
        for samples in range(1, min(self.late, _CRAWL_SAMPLES) + 1):
            if self._recent_ticks[-samples] == 1:
                break
            ticks += self._recent_ticks[-samples]
            if samples > 1 and ticks >= _CRAWL_TICKS:
                return round(RATE_HZ * samples / ticks)
        return None

    def _ticks_until(self, stamp_ns: int) -> int:
        """Parts of a tick add up, so that a sample every 28 ms does not pass for one on time."""
        before_ns, self._stamp_ns = self._stamp_ns, stamp_ns
        if before_ns is None or stamp_ns <= before_ns:
            return 0
        behind_ns = max(self._behind_ns + stamp_ns - before_ns - TICK_NS, -_WANDER_NS)
        skipped = (behind_ns + _WANDER_NS) // TICK_NS
        self._behind_ns = behind_ns - skipped * TICK_NS
        return 1 + skipped
