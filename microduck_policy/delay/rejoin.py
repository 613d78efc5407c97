"""Keeping a policy's clock and memory in step with time, when it misses samples."""

from collections import deque
from dataclasses import replace

import numpy as np

from microduck_core.plant.types import ImuSample, Sample
from microduck_core.robot.joints import RATE_HZ, TICK_NS
from microduck_core.robot.stride import KEPT_TICKS, stride_ticks

LINK_SLACK_S = 0.2  # past the plant's bound, so that the plant is the first to give up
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
