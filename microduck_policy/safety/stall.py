"""Noticing a joint that strains without moving."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.types import Sample
from microduck_core.robot.joints import JOINTS, RATE_HZ, Array
from microduck_core.safety.reasons import Reason
from microduck_policy.safety.detector import Detector, Tick


@dataclass(frozen=True)
class Blocked(Reason):
    words = "{joint} is blocked: it draws {current_a:.1f} A and does not move"
    joint: str
    current_a: float


class StallDetector(Detector):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._torque_nm_per_a = profile.servo.torque_nm_per_a
        self._strained_samples = self._unstrained = np.zeros(len(JOINTS), int)
        self._recent_rad: deque[Array] = deque(
            maxlen=round(profile.limits.saturation_s * RATE_HZ) + 1
        )

    def check(self, tick: Tick) -> Reason | None:
        return self.in_load(tick.sample)

    def in_load(self, sample: Sample) -> Reason | None:
        recent_rad = self._recent_rad
        recent_rad.append(sample.positions_rad)
        if (
            max(map(abs, sample.efforts_nm.tolist()))
            <= self._limits.stall_current_a * self._torque_nm_per_a
        ):
            self._strained_samples = self._unstrained  # as on most ticks
            return None
        currents_a = np.abs(sample.efforts_nm) / self._torque_nm_per_a
        strained = currents_a > self._limits.stall_current_a
        self._strained_samples = (self._strained_samples + 1) * strained
        if self._strained_samples.max() < (recent_rad.maxlen or 0):
            return None
        still = np.ptp(recent_rad, axis=0) < math.radians(self._limits.stall_motion_deg)
        if not (stalled := still & (self._strained_samples >= len(recent_rad))).any():
            return None
        joint = int(np.argmax(np.where(stalled, currents_a, 0)))
        return Blocked(JOINTS[joint], float(currents_a[joint]))
