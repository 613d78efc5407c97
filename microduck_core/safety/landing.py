"""Deciding when a robot that is going down has landed, so that torque can go off."""

import math

from microduck_core.config.limits import Limits
from microduck_core.plant.types import ImuSample

# A softened duck that stood still needs this long to start toppling.
_LEAST_WAIT_S = 0.5


class LandingDetector:
    def __init__(self, limits: Limits, started_s: float) -> None:
        self._limits = limits
        self._give_up_s = started_s + limits.rest_timeout_s
        self._last_motion_s = started_s + _LEAST_WAIT_S

    def is_at_rest(self, imu: ImuSample | None, now_s: float) -> bool:
        """Call on every sample. Also true once the wait has run out."""
        still = imu is not None and math.hypot(*imu.gyro_rad_s) < self._limits.rest_gyro_rad_s
        if not still:
            self._last_motion_s = max(self._last_motion_s, now_s)
        settled = still and now_s - self._last_motion_s >= self._limits.rest_confirm_s
        return settled or now_s >= self._give_up_s
