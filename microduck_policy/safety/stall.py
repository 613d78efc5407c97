"""Noticing a policy that has run away, and a joint that strains without moving."""

import math
from collections import deque

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.types import Sample
from microduck_core.robot.joints import JOINTS, RATE_HZ, Array
from microduck_core.safety.falls import Debounce


class Saturation:
    def __init__(self, profile: Profile) -> None:
        self._limits, self._torque_nm_per_a = profile.limits, profile.servo.torque_nm_per_a
        self._wild = Debounce()
        self._strained_samples = self._unstrained = np.zeros(len(JOINTS), int)
        self._recent_rad: deque[Array] = deque(
            maxlen=round(profile.limits.saturation_s * RATE_HZ) + 1
        )

    def in_actions(self, offsets_rad: Array, stamp_ns: int) -> str:
        """Call on every step of the policy, with its targets less the home pose."""
        limits = self._limits
        is_wild = max(map(abs, offsets_rad.tolist())) > limits.action_rad
        if not self._wild.has_lasted(is_wild, limits.saturation_s, stamp_ns):
            return ""
        worst = int(np.abs(offsets_rad).argmax())
        return (
            f"the policy has run away: it asks for {offsets_rad[worst]:+.1f} rad from home at "
            f"{JOINTS[worst]}"
        )

    def in_load(self, sample: Sample) -> str:
        """Call on every sample."""
        recent_rad = self._recent_rad
        recent_rad.append(sample.positions_rad)
        if (
            max(map(abs, sample.efforts_nm.tolist()))
            <= self._limits.stall_current_a * self._torque_nm_per_a
        ):
            self._strained_samples = self._unstrained  # as on most ticks
            return ""
        currents_a = np.abs(sample.efforts_nm) / self._torque_nm_per_a
        strained = currents_a > self._limits.stall_current_a
        self._strained_samples = (self._strained_samples + 1) * strained
        if self._strained_samples.max() < (recent_rad.maxlen or 0):
            return ""
        still = np.ptp(recent_rad, axis=0) < math.radians(self._limits.stall_motion_deg)
        if not (stalled := still & (self._strained_samples >= len(recent_rad))).any():
            return ""
        joint = int(np.argmax(np.where(stalled, currents_a, 0)))
        return f"{JOINTS[joint]} is blocked: it draws {currents_a[joint]:.1f} A and does not move"

    def restart_policy(self) -> None:
        self._wild = Debounce()
