"""Noticing that this process did not run, and which samples grew old meanwhile."""

from microduck_core.plant.types import NS_PER_S
from microduck_core.robot.joints import TICK_S

_PAUSE_S = 3 * TICK_S  # the node wakes about once a tick, even with no samples


class PauseWatch:
    def __init__(self, now_s: float) -> None:
        self._awake_s = self._arrived_s = now_s
        self._stamp_ns = 0
        self._old_ns = range(0)

    def pause_before(self, now_s: float) -> float:
        """Call on each waking. It is 0 unless the node has been away."""
        away_s, self._awake_s = now_s - self._awake_s, now_s
        if away_s < _PAUSE_S:
            return 0.0
        # By the stamps' own differences, since the plant's clock may be another machine's.
        fresh_after_ns = round((now_s - self._arrived_s - 1.5 * TICK_S) * NS_PER_S)
        self._old_ns = range(self._stamp_ns, self._stamp_ns + fresh_after_ns)
        return away_s

    def is_fresh(self, stamp_ns: int, now_s: float) -> bool:
        """Call on each sample. Those that queued up in a pause are not worth an answer."""
        if stamp_ns in self._old_ns:
            return False
        self._stamp_ns, self._arrived_s, self._old_ns = stamp_ns, now_s, range(0)
        return True
