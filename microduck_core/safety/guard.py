"""The only code that writes to a servo. It trusts nothing above it."""

from collections import deque
from collections.abc import Callable

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.interface import Plant, PlantError
from microduck_core.plant.types import NS_PER_S, Command, Reply, Sample, Targets, is_real
from microduck_core.robot.joints import RATE_HZ, Array
from microduck_core.robot.rotations import tilt_deg
from microduck_core.safety import reasons, rejections
from microduck_core.safety.command_check import TRAVEL_RAD, flaw_in, flaw_in_goals
from microduck_core.safety.falls import StiffFallCheck
from microduck_core.safety.landing import LandingDetector
from microduck_core.safety.losses import WINDOW, LossCount
from microduck_core.safety.protection import Protection
from microduck_core.safety.reasons import Reason

_LATE_STAMPS = 2 * RATE_HZ  # kept past their use, to tell a late answer from a foreign one


class Guard:
    """Checks commands, protects the hardware, and latches faults."""

    def __init__(self, plant: Plant, profile: Profile) -> None:
        self.on_write: Callable[[Targets], None] = lambda _targets: None
        self.on_stop: Callable[[], None] = lambda: None  # accepted commands no longer apply
        self.is_offboard = False  # the policy is, so its commands may have gaps
        self.allows_recovery = False  # on hardware too, where the profile does not say
        self.torque_on = False  # as far as commands go; see `torque_doubt`
        self.may_hold = False  # torque has been on, and not confirmed off since
        self.is_shutting_down = False
        self.cause: Reason | None = None  # of the fault that is latched
        self.resets = self.rejected_commands = 0
        self.last_rejection: Reason | None = None
        self.goals_rad = np.zeros(len(profile.joint_names))
        self.stiffness = self._written_stiffness = np.zeros(len(profile.joint_names))
        self.holds_softly = True  # by that stiffness
        self._plant, self._profile = plant, profile
        self._servo, self._limits = profile.servo, profile.limits
        self._joints, self._most_stiffness = profile.joint_names, profile.servo.holding_stiffness
        self._soft_stiffness = profile.servo.soft_stiffness
        self._protection, self._falls = Protection(profile), StiffFallCheck(self._limits)
        self._lost, self._without_imu = (LossCount(self._limits.lost_reads) for _ in range(2))
        self._sample: Sample | None = None
        self._issued_ns: deque[int] = deque(
            maxlen=int(self._limits.max_delay_s * RATE_HZ) + _LATE_STAMPS
        )
        self._answered_ns = -1  # the stamp of the newest command accepted
        self._newest_rejection: Reason | None = None  # None if the newest command was accepted
        self._unanswered_samples: int | None = None  # None until somebody commands
        self._tilt_deg = 0.0  # that the newest command means the duck to have
        self._landing: LandingDetector | None = None
        self._off_trouble = ""  # why the newest torque-off was not confirmed

    @property
    def fault(self) -> str:
        return "" if self.cause is None else str(self.cause)

    @property
    def torque_doubt(self) -> str:
        """Why the servos may be holding, though `torque_on` is false."""
        return "" if self.torque_on else self._off_trouble or self._plant.condition.torque_doubt

    @property
    def refusal(self) -> str:
        """Why torque must not come on, apart from a latched fault."""
        if self.is_shutting_down:
            return str(reasons.ShuttingDown())
        harm = None if self.torque_on else self._protection.refusal
        return self._plant.condition.refusal or str(harm or "")

    @property
    def takes_commands(self) -> bool:
        return self.torque_on and self.cause is None and not self.is_shutting_down

    @property
    def is_commanded(self) -> bool:
        return self._unanswered_samples is not None

    @property
    def may_get_up(self) -> bool:
        must_be_asked = is_real(self._plant.condition.backend) and not self.allows_recovery
        return bool(self._limits.tries_to_get_up(must_be_asked))

    def observe(self, sample: Sample) -> None:
        """Note a sample that is about to go out."""
        self._sample = sample
        self._issued_ns.appendleft(sample.stamp_ns)
        self._lost.note(False)
        self._without_imu.note(sample.imu is None)
        self._protection.observe(sample, self._plant.condition.temperatures_c, self.is_commanded)
        if self._off_trouble:
            self.relax(sample.stamp_ns)
        if self.takes_commands and (cause := self._fault_in(sample)):
            self.cause = cause
            self._begin_landing(sample.stamp_ns)
        if self._unanswered_samples is not None:
            self._unanswered_samples += 1
        if self._landing is not None:
            if self._landing.is_at_rest(sample.imu, sample.stamp_ns / NS_PER_S):
                self.relax(sample.stamp_ns)
            else:
                self._aim_at_measured(sample, self._servo.soft_stiffness, sample.stamp_ns)

    def note_lost_read(self, now_ns: int) -> None:
        """The servos keep their last goal. With no pose to follow there is no soft landing."""
        self._lost.note(True)
        if self.torque_on and self._lost.is_outage:
            loss = self._plant.condition.loss
            self.cause = self.cause or reasons.ReadsLost(self._lost.in_a_row, loss)
            self.relax(now_ns)
        elif self._off_trouble:
            self.relax(now_ns)

    def latch(self, cause: Reason, now_ns: int) -> None:
        """Take on a fault that was found above us, and land the duck."""
        if self.cause is None and not self.is_shutting_down:
            self.cause = cause
            self._land(now_ns)

    def shut_down(self, now_ns: int) -> None:
        """Land the duck, and take no more commands or torque. It is no fault."""
        if self.takes_commands:
            self._land(now_ns)
        self.is_shutting_down = True

    def accept(self, command: Command, now_ns: int) -> bool:
        """Whether a command may be written, once it is due."""
        if not self.takes_commands:
            return False
        flaw = flaw_in(command, self._most_stiffness, self._joints)
        flaw = self._newest_rejection = flaw or self._stamp_flaw(command.stamp_ns, now_ns)
        if flaw:
            self.rejected_commands += 1
            self.last_rejection = flaw
            # Any answer to our samples shows that a policy is alive, even a rejected one. A
            # replayed bag does not.
            is_ours = command.stamp_ns > self._answered_ns and command.stamp_ns in self._issued_ns
            if is_ours and self._unanswered_samples is None:
                self._unanswered_samples = 0
            return False
        self._answered_ns, self._tilt_deg = command.stamp_ns, command.tilt_deg
        self._unanswered_samples = 0
        return True

    def write(self, goals_rad: Array, stiffness: Array, due_ns: int) -> int | None:
        """Write the scheduler's goals for every joint, and say when. None means that it did not."""
        if not self.takes_commands:
            return None
        if flaw := flaw_in_goals(self._joints, goals_rad, stiffness, self._most_stiffness):
            self.latch(flaw, due_ns)
            return None
        return self._write(goals_rad, stiffness, due_ns)

    def power(self, now_ns: int) -> Reply:
        """Switch torque on, holding the measured pose. A duck that lies stays soft."""
        if self.fault:
            return Reply(False, f"a fault is latched ({self.fault}); call reset first")
        if self.takes_commands:
            return Reply(True, "torque is already on")
        if refusal := self.refusal:
            return Reply(False, refusal)
        sample = self._sample
        if sample is None or now_ns - sample.stamp_ns > self._limits.sample_silence_s * NS_PER_S:
            return Reply(False, "there is no fresh reading of the joints; check the servos")
        if not (within := np.abs(sample.positions_rad) <= TRAVEL_RAD).all():
            joint = self._joints[int(np.argmin(within))]
            return Reply(False, f"{joint} reads over half a turn from zero; check its calibration")
        is_down = (
            sample.imu is not None and tilt_deg(sample.imu.orientation) > self._limits.fall_tilt_deg
        )
        stiffness = self._servo.soft_stiffness if is_down else self._servo.holding_stiffness
        self._aim_at_measured(sample, stiffness, now_ns)
        self.may_hold = True
        try:
            self._plant.set_torque(True)
        except PlantError as error:
            self.cause = reasons.PlantTrouble(str(error))
            self.relax(now_ns)
            return Reply(False, self.fault)
        self.torque_on, self._off_trouble = True, ""
        self._lost.forget_window()  # an IMU that was still starting is no flaky one
        self._without_imu.forget_window()
        self._answered_ns = sample.stamp_ns - 1  # commands from before may still be on their way
        pose = "soft, since the duck lies" if is_down else "holding the measured pose"
        return Reply(True, f"torque is on, {pose}")

    def relax(self, now_ns: int) -> Reply:
        """Switch torque off. It is repeated on every tick until the servos confirm it."""
        self._drop_commands()
        self._landing = None
        self._falls = StiffFallCheck(self._limits)
        self._protection.forget_motion()
        self.torque_on = False
        self.stiffness, self.holds_softly = np.zeros_like(self.stiffness), True
        try:
            self._plant.set_torque(False)
        except PlantError as error:
            self._off_trouble = str(error)
            if self.may_hold:
                self.cause = self.cause or reasons.OffNotConfirmed(str(error))
            return Reply(False, str(error))
        self._off_trouble, self.may_hold = "", False
        self.on_write(Targets(now_ns, self.goals_rad, self.stiffness))
        return Reply(True, "torque is off")

    def estop(self, now_ns: int) -> Reply:
        self.cause = self.cause or reasons.EmergencyStop()
        reply = self.relax(now_ns)
        return Reply(True, "torque is off until reset") if reply.success else reply

    def note_stall(self, now_ns: int) -> Reply:
        """This process did not run for a while, so the duck was left to itself."""
        if self.may_hold:
            self.cause = self.cause or reasons.PlantStalled()
        return self.relax(now_ns)

    def reset(self, now_ns: int) -> Reply:
        """Clear a fault, which leaves the torque off."""
        cleared = self.fault
        if cleared and not self.relax(now_ns).success and self.may_hold:
            return Reply(
                False, f"the fault stays until torque is confirmed off: {self._off_trouble}"
            )
        self.resets, self.cause = self.resets + 1, None
        if not self.torque_on:
            self._plant.recover()
        return Reply(True, f"cleared: {cleared}" if cleared else "no fault remains")

    def forget_samples(self) -> None:
        """The robot was moved, so answers to earlier samples no longer apply."""
        self._issued_ns.clear()
        self._sample = None

    def is_soft(self, stiffness: Array) -> bool:
        return bool(max(stiffness.tolist()) <= self._soft_stiffness)

    def _fault_in(self, sample: Sample) -> Reason | None:
        condition = self._plant.condition
        if condition.fault:
            return reasons.PlantTrouble(condition.fault)
        if self._lost.is_frequent:
            return reasons.ReadsOftenLost(self._lost.in_window, WINDOW, condition.loss)
        lacks_imu = self._without_imu.is_outage or self._without_imu.is_frequent
        if lacks_imu and not self._profile.is_bench:
            trouble = condition.imu_trouble
            return reasons.PlantTrouble(trouble) if trouble else reasons.ImuSilent()
        return (
            self._falls.fault_in(sample, self._tilt_deg, self.holds_softly, self.may_get_up)
            or self._protection.fault_in(sample, self.goals_rad, self.stiffness)
            or self._silence()
        )

    def _silence(self) -> Reason | None:
        """Counted in samples, so that a stall of the plant itself is not blamed on the policy."""
        silence_s = self._limits.longest_silence_s(self.is_offboard)
        if self._unanswered_samples is None or self._unanswered_samples < silence_s * RATE_HZ:
            return None
        if self._newest_rejection:
            return reasons.CommandsRejected(silence_s * 1000, self._newest_rejection)
        return reasons.CommandsStopped(silence_s * 1000)

    def _stamp_flaw(self, stamp_ns: int, now_ns: int) -> Reason | None:
        if stamp_ns not in self._issued_ns:
            return rejections.ForeignStamp()
        if stamp_ns <= self._answered_ns:
            return rejections.AlreadyAnswered()
        if (age_s := (now_ns - stamp_ns) / NS_PER_S) > self._limits.max_delay_s:
            return rejections.TooLate(age_s * 1000, self._limits.max_delay_s * 1000)
        return None

    def _land(self, now_ns: int) -> None:
        """Soften at once. With no pose to follow, there is no soft landing."""
        if self.torque_on and self._sample is not None:
            self._begin_landing(now_ns)
            self._aim_at_measured(self._sample, self._servo.soft_stiffness, now_ns)
        else:
            self.relax(now_ns)

    def _begin_landing(self, now_ns: int) -> None:
        self._landing = LandingDetector(self._limits, now_ns / NS_PER_S)
        self._drop_commands()

    def _drop_commands(self) -> None:
        self._unanswered_samples, self._tilt_deg = None, 0.0
        self.on_stop()

    def _aim_at_measured(self, sample: Sample, stiffness: float, due_ns: int) -> None:
        measured_rad = sample.positions_rad
        goals_rad = np.where(np.abs(measured_rad) <= TRAVEL_RAD, measured_rad, self.goals_rad)
        self._write(goals_rad, np.full_like(self.stiffness, stiffness), due_ns)

    def _write(self, goals_rad: Array, stiffness: Array, due_ns: int) -> int:
        written_ns = self._plant.write_targets(goals_rad, due_ns)
        if stiffness.tobytes() != self.stiffness.tobytes():
            # The firmware takes whole numbers.
            gains = np.maximum(np.round(stiffness * self._servo.walking_gain), 1)
            self._plant.set_gains(gains)
            self._written_stiffness = gains / self._servo.walking_gain
            self.holds_softly = self.is_soft(stiffness)
        self.goals_rad, self.stiffness = goals_rad, stiffness
        self.on_write(Targets(written_ns, goals_rad, self._written_stiffness))
        return written_ns
