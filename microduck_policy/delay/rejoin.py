"""Keeping a policy's clock and memory in step with time, when it misses samples."""

from collections import deque
from dataclasses import replace

import numpy as np

from microduck_core.plant.types import ImuSample, Sample
from microduck_core.robot.joints import RATE_HZ, TICK_NS
from microduck_core.robot.stride import KEPT_TICKS, stride_ticks

LINK_SLACK_S = 0.2  # past the plant's bound, so that the plant is the first to give up
_SLOW_IF, _OF_THE_LAST, _MOST_SKIPPED = 2, 8, 9  # samples that came after a skipped tick
Reading = tuple[Sample, ImuSample]


class MissedSamples:
    def __init__(self) -> None:
        self._recent: deque[Reading] = deque(maxlen=KEPT_TICKS)
        self._stride_ticks = 1

    def before(self, sample: Sample, imu: ImuSample, longest_s: float) -> list[Reading]:
        """Stand-ins from a stride earlier, for the samples that never came before this one."""
        recent, stand_ins = self._recent, []
        missed = round((sample.stamp_ns - recent[-1][0].stamp_ns) / TICK_NS) - 1 if recent else 0
        if not 0 <= missed <= longest_s * RATE_HZ:
            recent.clear()
        elif missed:
            rows = np.array([each.positions_rad for each, _ in recent])
            ticks = self._stride_ticks = stride_ticks(rows, self._stride_ticks)
            for _ in range(missed):
                (earlier, its_imu), stamp_ns = recent[-ticks], recent[-1][0].stamp_ns + TICK_NS
                recent.append((replace(earlier, stamp_ns=stamp_ns), its_imu))
                stand_ins.append(recent[-1])
        recent.append((sample, imu))
        return stand_ins


class SkippedTicks:
    """A slow board skips ticks. A gait that counted only the others would step in slow motion."""

    def __init__(self) -> None:
        self._stamp_ns: int | None = None
        self._were_late: deque[bool] = deque(maxlen=_OF_THE_LAST)

    def before(self, stamp_ns: int) -> int:
        """How many ticks to make up for: those just skipped, if skipping has become usual."""
        before_ns, self._stamp_ns = self._stamp_ns, stamp_ns
        skipped = 0 if before_ns is None else round((stamp_ns - before_ns) / TICK_NS) - 1
        self._were_late.append(0 < skipped <= _MOST_SKIPPED)
        return skipped if self._were_late[-1] and sum(self._were_late) >= _SLOW_IF else 0
