"""The only code that writes to a servo. It trusts nothing above it."""

from collections import deque
from collections.abc import Callable

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.command_delay import CommandDelay
from microduck_core.plant.interface import Plant, PlantError
from microduck_core.plant.types import NS_PER_S, Command, Reply, Sample, Targets
from microduck_core.robot.joints import RATE_HZ, Array
from microduck_core.robot.rotations import tilt_deg
from microduck_core.safety import reasons
from microduck_core.safety.bridge import Bridge
from microduck_core.safety.command_check import TRAVEL_RAD, flaw_in
from microduck_core.safety.falls import Debounce, FallDetector, GetUpAllowance
from microduck_core.safety.landing import LandingDetector
from microduck_core.safety.losses import WINDOW, LossCount

_LATE_STAMPS = 2 * RATE_HZ  # kept past their use, to tell a late answer from a foreign one


class Guard:
    """Checks commands, holds each until it is due, and latches faults."""

    def __init__(self, plant: Plant, profile: Profile) -> None:
        self.on_write: Callable[[Targets], None] = lambda _targets: None
        self.torque_on = False  # as far as commands go; see `torque_doubt`
        self.cause: reasons.Reason | None = None  # of the fault that is latched
        self.resets = 0
        self.rejected_commands = 0
        self.last_rejection = ""
        self._newest_was_rejected = False
        self._off_trouble = ""  # why the newest torque-off was not confirmed
        self._may_hold = False  # torque has been on, and not confirmed off since
        self._plant = plant
        self._joints = profile.joint_names
        self._slots = {joint: slot for slot, joint in enumerate(profile.joint_names)}
        self._needs_imu = not profile.is_bench
        self._servo = profile.servo
        self._limits = profile.limits
        self.hold = CommandDelay(plant.servo_delay_s, profile.limits.max_delay_s)
        self.bridge = Bridge(profile.limits.longest_gap_s(is_offboard=False))
        self._forget_falls()
        self._sample: Sample | None = None
        self._lost, self._without_imu = (LossCount(self._limits.lost_reads) for _ in range(2))
        self._issued_ns: deque[int] = deque(
            maxlen=int(self._limits.max_delay_s * RATE_HZ) + _LATE_STAMPS
        )
        self._waiting: deque[tuple[int, Command]] = deque()
        self._answered_ns = -1  # the stamp of the newest command accepted
        self._unanswered_samples: int | None = None  # None until somebody commands
        self._landing: LandingDetector | None = None
        self._tilt_deg = 0.0  # that the newest command means the duck to have
        self.goals_rad = np.zeros(len(self._slots))
        self.stiffness = np.zeros(len(self._slots))
        self._written_stiffness = np.zeros(len(self._slots))

    @property
    def fault(self) -> str:
        return "" if self.cause is None else str(self.cause)

    @fault.setter
    def fault(self, text: str) -> None:
        self.cause = reasons.PlantTrouble(text) if text else None

    @property
    def torque_doubt(self) -> str:
        """Why the servos may be holding, though `torque_on` is false."""
        return "" if self.torque_on else self._off_trouble or self._plant.condition.torque_doubt

    @property
    def next_write_ns(self) -> int | None:
        if self._bridges_next:
            return self.bridge.due_ns
        return self._waiting[0][0] if self._waiting else None

    @property
    def takes_commands(self) -> bool:
        return self.torque_on and self.cause is None

    @property
    def is_commanded(self) -> bool:
        return self._unanswered_samples is not None

    def observe(self, sample: Sample) -> None:
        """Note a sample that is about to go out."""
        self._sample = self.bridge.sample = sample
        self._issued_ns.appendleft(sample.stamp_ns)
        self._lost.note(False)
        self._without_imu.note(sample.imu is None)
        if self._off_trouble:
            self.relax(sample.stamp_ns)
        if self.takes_commands and (cause := self._fault_in(sample)):
            self._begin_landing(cause, sample.stamp_ns)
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

    def latch(self, cause: reasons.Reason, now_ns: int) -> None:
        """Take on a fault that was found above us, and land the duck."""
        if self.takes_commands and self._sample is not None:
            self._begin_landing(cause, now_ns)
            self._aim_at_measured(self._sample, self._servo.soft_stiffness, now_ns)
        elif self.cause is None:
            self.cause = cause
            self.relax(now_ns)

    def submit(self, command: Command, now_ns: int) -> bool:
        """Queue a command, and say whether it was accepted."""
        if not self.takes_commands:
            return False
        flaw = flaw_in(command, self._servo.holding_stiffness, self._slots)
        flaw = flaw or self._stamp_flaw(command.stamp_ns, now_ns)
        self._newest_was_rejected = bool(flaw)
        if flaw:
            self.rejected_commands += 1
            self.last_rejection = flaw
            # Whoever answers our samples is commanding, however badly. A replay is not.
            is_ours = command.stamp_ns > self._answered_ns and command.stamp_ns in self._issued_ns
            if is_ours and self._unanswered_samples is None:
                self._unanswered_samples = 0
            return False
        self._answered_ns, self._tilt_deg = command.stamp_ns, command.tilt_deg
        self._unanswered_samples = 0
        due_ns = self.hold.due_ns(command.stamp_ns, now_ns, self._plant.condition.bus_busy_s)
        if self.is_soft(command.stiffness):  # a falling duck cannot wait for the hold
            due_ns = now_ns
        if self._waiting and self._waiting[-1][0] > due_ns:
            self._waiting = deque((min(due, due_ns), older) for due, older in self._waiting)
        self._waiting.append((due_ns, command))
        return True

    def write_due(self, now_ns: int) -> None:
        while (due_ns := self.next_write_ns) is not None and due_ns <= now_ns:
            if self._bridges_next:
                self._write(self.bridge.stand_in(), self.stiffness, due_ns)
            else:
                self._write_command(*self._waiting.popleft())

    def power(self, now_ns: int) -> Reply:
        """Switch torque on, holding the measured pose. A duck that lies stays soft."""
        if self.fault:
            return Reply(False, f"a fault is latched ({self.fault}); call reset first")
        if self.torque_on:
            return Reply(True, "torque is already on")
        if refusal := self._plant.condition.refusal:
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
        self._may_hold = True
        try:
            self._plant.set_torque(True)
        except PlantError as error:
            self.fault = str(error)
            self.relax(now_ns)
            return Reply(False, self.fault)
        self.torque_on, self._off_trouble = True, ""
        self._lost.forget_window()  # an IMU that was still starting is no flaky one
        self._without_imu.forget_window()
        self._answered_ns = sample.stamp_ns - 1  # commands from before may still be on their way
        return Reply(True, "torque is on")

    def relax(self, now_ns: int) -> Reply:
        """Switch torque off. It is repeated on every tick until the servos confirm it."""
        self._drop_commands()
        self._landing = None
        self._forget_falls()
        self.torque_on = False
        self.stiffness = np.zeros(len(self._slots))
        try:
            self._plant.set_torque(False)
        except PlantError as error:
            self._off_trouble = str(error)
            if self._may_hold:
                self.cause = self.cause or reasons.OffNotConfirmed(str(error))
            return Reply(False, str(error))
        self._off_trouble, self._may_hold = "", False
        self.on_write(Targets(now_ns, self.goals_rad, self.stiffness))
        return Reply(True, "torque is off")

    def estop(self, now_ns: int) -> Reply:
        self.cause = self.cause or reasons.EmergencyStop()
        reply = self.relax(now_ns)
        return Reply(True, "torque is off until reset") if reply.success else reply

    def reset(self, now_ns: int) -> Reply:
        """Clear a fault, which leaves the torque off."""
        cleared = self.fault
        if cleared and not self.relax(now_ns).success and self._may_hold:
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

    @property
    def _bridges_next(self) -> bool:
        """Whether the next sample to be answered has no command waiting."""
        if self.bridge.due_ns is None:
            return False
        if not self._waiting:
            return True
        due_ns, command = self._waiting[0]
        return self.bridge.comes_before(command.stamp_ns, due_ns)

    def _write_command(self, due_ns: int, command: Command) -> None:
        goals_rad, stiffness = command.positions_rad, command.stiffness
        if command.joints != self._joints:
            named = [self._slots[joint] for joint in command.joints]
            goals_rad, stiffness = self.goals_rad.copy(), self.stiffness.copy()
            goals_rad[named], stiffness[named] = command.positions_rad, command.stiffness
        if self.is_soft(stiffness):
            self.bridge.forget()
        else:
            goals_rad = self.bridge.note_command(goals_rad, command, due_ns)
        self.hold.note_written(command.stamp_ns, self._write(goals_rad, stiffness, due_ns))

    def _fault_in(self, sample: Sample) -> reasons.Reason | None:
        condition, limits = self._plant.condition, self._limits
        if condition.fault:
            return reasons.PlantTrouble(condition.fault)
        if self._lost.is_frequent:
            return reasons.ReadsOftenLost(self._lost.in_window, WINDOW, condition.loss)
        if self._needs_imu and (self._without_imu.is_outage or self._without_imu.is_frequent):
            trouble = condition.imu_trouble
            return reasons.PlantTrouble(trouble) if trouble else reasons.ImuSilent()
        if sample.imu is not None:
            fall = self._falls.fall_in(sample.imu, self._tilt_deg)
            is_soft = self.is_soft(self.stiffness)
            gets_up = self._getting_up.covers(self._tilt_deg, is_soft, sample.stamp_ns)
            is_stiff = fall is not None and not (is_soft or gets_up)
            too_long = self._stiff_in_a_fall.has_lasted(
                is_stiff, limits.guard_fall_s, sample.stamp_ns
            )
            if fall and too_long:
                return reasons.StiffInAFall(fall)
        # Counted in samples, so that a stall of the plant itself is not blamed on the policy.
        silence_s = max(limits.command_silence_s, self.bridge.silence_s)
        if (self._unanswered_samples or 0) < silence_s * RATE_HZ:
            return None
        if self._newest_was_rejected:
            return reasons.CommandsRejected(silence_s * 1000, self.last_rejection)
        return reasons.CommandsStopped(silence_s * 1000)

    def _begin_landing(self, cause: reasons.Reason, now_ns: int) -> None:
        self.cause, self._landing = cause, LandingDetector(self._limits, now_ns / NS_PER_S)
        self._drop_commands()

    def is_soft(self, stiffness: Array) -> bool:
        return bool(max(stiffness.tolist()) <= self._servo.soft_stiffness)

    def _stamp_flaw(self, stamp_ns: int, now_ns: int) -> str:
        if stamp_ns not in self._issued_ns:
            return "its stamp is not that of a recent sample: copy the stamp of joint_states"
        if stamp_ns <= self._answered_ns:
            return "that sample or a newer one is already answered"
        if now_ns - stamp_ns > self._limits.max_delay_s * NS_PER_S:
            return (
                f"it came {(now_ns - stamp_ns) / 1e6:.0f} ms after its sample, and "
                f"limits.max_delay_s allows {self._limits.max_delay_s * 1000:.0f} ms"
            )
        return ""

    def _forget_falls(self) -> None:
        self._falls, self._stiff_in_a_fall = FallDetector(self._limits), Debounce()
        self._getting_up = GetUpAllowance(self._limits)

    def _drop_commands(self) -> None:
        self._waiting.clear()
        self.hold.forget()
        self.bridge.forget()
        self._unanswered_samples, self._tilt_deg = None, 0.0

    def _aim_at_measured(self, sample: Sample, stiffness: float, due_ns: int) -> None:
        measured_rad = sample.positions_rad
        goals_rad = np.where(np.abs(measured_rad) <= TRAVEL_RAD, measured_rad, self.goals_rad)
        self._write(goals_rad, np.full(len(self._slots), stiffness), due_ns)

    def _write(self, goals_rad: Array, stiffness: Array, due_ns: int) -> int:
        written_ns = self._plant.write_targets(goals_rad, due_ns)
        if stiffness.tolist() != self.stiffness.tolist():
            # The firmware takes whole numbers.
            gains = np.maximum(np.round(stiffness * self._servo.walking_gain), 1)
            self._plant.set_gains(gains)
            self._written_stiffness = gains / self._servo.walking_gain
        self.goals_rad, self.stiffness = goals_rad, stiffness
        self.on_write(Targets(written_ns, goals_rad, self._written_stiffness))
        return written_ns
