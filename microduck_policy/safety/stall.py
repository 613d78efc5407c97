"""Noticing a joint that strains without moving."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.types import Sample, State
from microduck_core.robot.joints import JOINTS, RATE_HZ, Array
from microduck_core.safety.reasons import Reason
from microduck_policy.safety.detector import Detector, Tick

_HAND_OVER_SAMPLES = RATE_HZ  # the gait's first second after getting up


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
        self._usual_samples = round(self._limits.saturation_s * RATE_HZ) + 1
        self._rising_samples = max(
            self._usual_samples, round(self._limits.recovery_stall_s * RATE_HZ) + 1
        )
        self._recent_rad: deque[Array] = deque(maxlen=self._rising_samples)
        self._since_rising = math.inf

    def check(self, tick: Tick) -> Reason | None:
        """Getting up is pushing against the floor, so a joint may strain for longer."""
        self._since_rising = 0 if tick.state is State.RECOVERING else self._since_rising + 1
        return self.in_load(tick.sample)

    def in_load(self, sample: Sample) -> Reason | None:
        self._recent_rad.append(sample.positions_rad)
        if (
            max(map(abs, sample.efforts_nm.tolist()))
            <= self._limits.stall_current_a * self._torque_nm_per_a
        ):
            self._strained_samples = self._unstrained  # as on most ticks
            return None
        currents_a = np.abs(sample.efforts_nm) / self._torque_nm_per_a
        strained = currents_a > self._limits.stall_current_a
        self._strained_samples = (self._strained_samples + 1) * strained
        is_rising = self._since_rising <= _HAND_OVER_SAMPLES
        samples = self._rising_samples if is_rising else self._usual_samples
        if self._strained_samples.max() < samples:
            return None
        moved_rad = np.ptp(list(self._recent_rad)[-samples:], axis=0)
        still = moved_rad < math.radians(self._limits.stall_motion_deg)
        if not (stalled := still & (self._strained_samples >= samples)).any():
            return None
        joint = int(np.argmax(np.where(stalled, currents_a, 0)))
        return Blocked(JOINTS[joint], float(currents_a[joint]))
