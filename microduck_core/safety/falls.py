"""Telling from the IMU that the duck is going down."""

import math

from microduck_core.config.limits import Limits
from microduck_core.plant.types import NS_PER_S, ImuSample, Sample
from microduck_core.robot.rotations import down_in_trunk, tilt_deg
from microduck_core.safety.reasons import Falling, StiffInAFall, Tilted, Toppling

ANY_TILT_DEG = 180.0
_SOFT_BEFORE_A_TRY_S = 0.2


class Debounce:
    """How long a condition has held without a break."""

    def __init__(self) -> None:
        self._since_ns: int | None = None

    def has_lasted(self, holds: bool, seconds: float, stamp_ns: int) -> bool:
        if not holds:
            self._since_ns = None
            return False
        if self._since_ns is None:
            self._since_ns = stamp_ns
        # A driver's stamps wander a little, which must not cost a whole tick.
        return (stamp_ns - self._since_ns) / NS_PER_S >= seconds - 0.004


class FallDetector:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._fallen_z = -math.cos(math.radians(limits.fall_tilt_deg))
        self._leaning_z = -math.cos(math.radians(limits.topple_tilt_deg))
        self._tilted, self._toppling, self._down = Debounce(), Debounce(), Debounce()

    def fall_in(self, imu: ImuSample, on_purpose_deg: float = 0.0) -> Falling | None:
        """Call on every sample."""
        limits, (x, y, z) = self._limits, down_in_trunk(imu.orientation)
        roll_rad_s, pitch_rad_s, _ = imu.gyro_rad_s.tolist()
        rise = (pitch_rad_s * x - roll_rad_s * y) * limits.topple_lookahead_s  # of gravity's z
        is_down = z > self._fallen_z
        down_too_long = self._down.has_lasted(is_down, limits.move_tilt_s, imu.stamp_ns)
        if on_purpose_deg and not down_too_long:  # no forecast holds for a move
            rise, is_down = 0.0, is_down and tilt_deg(imu.orientation) > on_purpose_deg
        tilted = self._tilted.has_lasted(is_down, limits.fall_confirm_s, imu.stamp_ns)
        toppling = self._toppling.has_lasted(
            z > self._leaning_z and rise > 0 and min(z + rise, 1) > self._fallen_z,
            limits.topple_confirm_s,
            imu.stamp_ns,
        )
        if not (tilted or toppling):
            return None
        return (Tilted if tilted else Toppling)(tilt_deg(imu.orientation))


class GetUpAllowance:
    """A duck that has been soft may then lie stiff for `recovery_s`, while it asks for any tilt."""

    def __init__(self, limits: Limits) -> None:
        self._seconds = limits.recovery_s
        self._soft, self._trying, self._has_rested = Debounce(), Debounce(), False

    def covers(self, tilt_deg: float, is_soft: bool, stamp_ns: int) -> bool:
        """Call on every sample, with the tilt that the newest command asks for."""
        asks = tilt_deg >= ANY_TILT_DEG
        if not asks:
            self._has_rested = self._soft.has_lasted(is_soft, _SOFT_BEFORE_A_TRY_S, stamp_ns)
        else:
            self._soft = Debounce()
        is_over = self._trying.has_lasted(asks, self._seconds, stamp_ns)
        return asks and self._has_rested and not is_over


class StiffFallCheck:
    """The guard's own watch, for a fall in which nothing above it softens the duck."""

    def __init__(self, limits: Limits) -> None:
        self._patience_s, self._stiff = limits.guard_fall_s, Debounce()
        self._falls, self._getting_up = FallDetector(limits), GetUpAllowance(limits)

    def fault_in(
        self, sample: Sample, on_purpose_deg: float, is_soft: bool, may_get_up: bool
    ) -> StiffInAFall | None:
        """Call on every sample, with the tilt that the newest command asks for."""
        if sample.imu is None:
            return None
        gets_up = self._getting_up.covers(on_purpose_deg, is_soft, sample.stamp_ns)
        if gets_up and not may_get_up:  # nor may the try pass for a move that tilts on purpose
            gets_up, on_purpose_deg = False, 0.0
        fall = self._falls.fall_in(sample.imu, on_purpose_deg)
        is_stiff = fall is not None and not (is_soft or gets_up)
        too_long = self._stiff.has_lasted(is_stiff, self._patience_s, sample.stamp_ns)
        return StiffInAFall(fall) if fall and too_long else None
