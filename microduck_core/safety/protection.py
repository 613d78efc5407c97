"""The guard's own protection of the servos and the battery.

It stands behind the supervisor, which stops the duck in good order if it is there.
"""

from microduck_core.config.profile import Profile
from microduck_core.plant.types import Sample
from microduck_core.robot.joints import Array
from microduck_core.safety.battery import BatteryGauge
from microduck_core.safety.blocked_joints import StallCheck, StuckCheck, samples_in
from microduck_core.safety.falls import Debounce
from microduck_core.safety.reasons import Overheated, Reason

_SITTING_S = 4.0  # for the news to reach the supervisor, and for the duck to sit down
_STALL_MARGIN_S = 1.0


class Protection:
    def __init__(self, profile: Profile) -> None:
        self._overheated: Reason | None = None  # by the newest reading alone
        self._temperatures = b""  # that reading
        self._profile, limits = profile, profile.limits
        self._orderly_stop_s = limits.come_to_stand_s + _SITTING_S + limits.rest_timeout_s
        self._battery, self._hot, self._must_stop = BatteryGauge(profile), Debounce(), Debounce()
        self._overdue: Reason | None = None
        self._stall_samples = samples_in(limits.longest_stall_s + _STALL_MARGIN_S)
        self._stalls, self._stuck = StallCheck(profile, self._stall_samples), StuckCheck(profile)

    @property
    def refusal(self) -> Reason | None:
        """Why torque must not come on."""
        return self._overheated or self._battery.cause

    def observe(self, sample: Sample, temperatures_c: Array, is_commanded: bool) -> None:
        """Call on every sample. Whoever commands is first given the time for an orderly stop."""
        limits, stamp_ns = self._profile.limits, sample.stamp_ns
        self._battery.observe(sample)
        if (reading := temperatures_c.tobytes()) != self._temperatures:  # they are read seldom
            heats = zip(temperatures_c.tolist(), self._profile.joint_names, strict=False)
            hottest = max((each for each in heats if each[0] >= limits.servo_stop_c), default=None)
            self._overheated = Overheated(hottest[1], hottest[0]) if hottest else None
            self._temperatures = reading
        is_hot = self._hot.has_lasted(self._overheated is not None, limits.heat_confirm_s, stamp_ns)
        cause = self._overheated if is_hot else self._battery.cause
        patience_s = self._orderly_stop_s if is_commanded else 0.0
        is_overdue = self._must_stop.has_lasted(cause is not None, patience_s, stamp_ns)
        self._overdue = cause if is_overdue else None

    def fault_in(self, sample: Sample, goals_rad: Array, stiffness: Array) -> Reason | None:
        """Call on every sample while torque is on."""
        if self._profile.is_bench:  # its servo is meant to strain, and is not read at 50 Hz
            return self._overdue
        stalled = self._stalls.stall_in(sample, self._stall_samples)
        return self._stuck.stuck_in(sample, goals_rad, stiffness) or stalled or self._overdue

    def forget_motion(self) -> None:
        self._stalls = StallCheck(self._profile, self._stall_samples)
        self._stuck.forget()
