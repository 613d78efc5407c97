"""The state machine that decides when the policy drives. docs/safety.md has its table."""

import math

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.types import (
    Command,
    DelayRange,
    ImuSample,
    PlantStatus,
    Reply,
    Sample,
    State,
)
from microduck_core.robot.joints import JOINTS, Array
from microduck_core.safety.command_check import TRAVEL_RAD
from microduck_core.safety.falls import FallDetector
from microduck_core.safety.landing import LandingDetector
from microduck_policy.control.commands import TWIST, UserCommands
from microduck_policy.control.controller import Controller, PolicyFailure
from microduck_policy.control.excitation import Excitation
from microduck_policy.control.skill_runner import SkillRunner
from microduck_policy.control.skills import SIT, Skills
from microduck_policy.delay.compensation import Compensation
from microduck_policy.loading.policy import Policy
from microduck_policy.safety.battery import Vitals
from microduck_policy.safety.freeze import Freeze
from microduck_policy.safety.posture import flaw_in_reading, is_lying, why_not_standing
from microduck_policy.safety.stall import Saturation
from microduck_policy.safety.suitability import refusal_on_hardware

_TORQUE_WAIT_S = 1.0
_READ_ONLY = "read-only: the policy runs, and nothing is written"


class Supervisor:
    """Every `now_s` comes from one monotonic clock."""

    state: State
    reason: str
    # What the plant's torque should be switched to. The caller clears it once it has asked.
    torque_request: bool | None
    stopping_for: str  # why an orderly stop is under way
    # These last only as long as the present state.
    _captured_rad: Array
    _captured_s: float | None
    _stop_at_s: float | None
    _torque_asked_s: float | None
    _landing: LandingDetector | None

    def __init__(
        self,
        policy: Policy,
        profile: Profile,
        compensation: Compensation | None = None,
        *,
        any_policy: bool = False,
        skills: Skills | None = None,
    ) -> None:
        self.skill_runner = SkillRunner(policy, compensation, skills or Skills())
        self.commands = UserCommands(
            policy.settings.command_ranges, profile.limits.velocity_command_age_s
        )
        self.excitation = Excitation()
        self._profile, self._any_policy = profile, any_policy
        self._servo, self._limits = profile.servo, profile.limits
        self._falls = FallDetector(profile.limits)
        self._saturation, self._freeze = Saturation(profile), Freeze(profile)
        self._vitals = Vitals(profile.limits)
        self._stamp_ns = self.sound_stamp_ns = -1
        self._plant: PlantStatus | None = None
        # From the newest sound sample.
        self._measured_rad = self.skill_runner.home_rad
        self._imu: ImuSample | None = None
        self._sampled_s: float | None = None
        self._ramp_s, self._starts_seated = 0.0, False
        self._silence = f"no joint and IMU data for {self._limits.sample_silence_s * 1000:.0f} ms"
        self._enter(State.RELAXED, "waiting for the plant")

    def is_ready(self, now_s: float) -> bool:
        """Whether the plant has reported, and its samples are arriving."""
        return self._plant is not None and self._sampled_s is not None and not self._silent(now_s)

    @property
    def controller(self) -> Controller:
        return self.skill_runner.controller

    @property
    def compensation(self) -> Compensation | None:
        return self.skill_runner.compensation

    @property
    def plant_refusal(self) -> str:
        return self._plant.refusal if self._plant and not self._plant.torque_on else ""

    @property
    def delay_range(self) -> DelayRange | None:
        return None if self.compensation is None else self.compensation.delay_range

    @property
    def explanation(self) -> str:
        """The reason for the state, with any warning."""
        warning = "" if self.stopping_for else self._vitals.warning
        return f"{self.reason} (warning: {warning})" if warning else self.reason

    def enable(self, now_s: float, ramp_s: float | None = None) -> Reply:
        if self.state is State.FAULT:
            return Reply(False, f"a fault is latched ({self.reason}); call reset first")
        if cause := self._reason_to_stop() or (self.state is State.RUNNING and self.stopping_for):
            return Reply(False, str(cause))
        if self.state in (State.RAMPING, State.RUNNING):
            if self._stop_at_s is not None:
                self._enter(State.RUNNING, self.skill_runner.doing)
            return Reply(True, f"already {self.state}")
        gait, skills = self.skill_runner.gait, self.skill_runner.skills
        if refusal := self._unsuited(gait, skills.stand) or self.plant_refusal:
            return Reply(False, refusal)
        if self._plant is None or self._imu is None or not self.is_ready(now_s):
            return Reply(False, "no fresh joint and IMU data; check that the plant is running")
        why = why_not_standing(
            self._measured_rad, self._imu, self.skill_runner.home_rad, self._limits
        )
        self._starts_seated = bool(why)
        if why and (is_lying(self._imu, self._limits) or not self._can_sit()):
            return Reply(False, f"{why}; stand it up first (in simulation, call sim/reset)")
        self._enter(State.RAMPING, "about to rise" if why else "moving to the home pose")
        self._ramp_s = self._limits.ramp_s if ramp_s is None else ramp_s
        if not self._plant.torque_on:
            self.torque_request = True
            self._torque_asked_s = now_s
        return Reply(
            True, "rising, then running" if why else "ramping to the home pose, then running"
        )

    def disable(self, now_s: float) -> Reply:
        if self.state is State.RUNNING:
            if self._stop_at_s is None:
                self._stop_at_s = now_s + self._limits.come_to_stand_s
                self.reason = "coming to a stand"
            return Reply(True, "coming to a stand, then holding")
        if self._torque_asked_s is not None:
            self._relax("disabled")
        elif self.state is State.RAMPING:
            self._enter(State.HOLDING, "disabled")
        return Reply(True, f"{self.state}; the policy is not running")

    def rest(self, now_s: float) -> Reply:
        """An orderly stop, on request."""
        if self.state not in (State.RELAXED, State.FAULT) and not self.stopping_for:
            self._stop_for("asked to rest", now_s)
        return Reply(True, self.reason)

    def start_skill(self, name: str) -> Reply:
        if self.state is not State.RUNNING or self._stop_at_s is not None:
            return Reply(False, f"the duck is {self.state} ({self.reason}); enable it first")
        move = self.skill_runner.move_for(name)
        if refusal := self._unsuited(move.policy if move else None):
            return Reply(False, refusal)
        return self.skill_runner.start(name)

    def swap_gait(self, policy: Policy, compensation: Compensation | None) -> Reply:
        if refusal := self._unsuited(policy):
            return Reply(False, refusal)
        if self.skill_runner.needs_prediction and not (compensation and compensation.predictor):
            return Reply(False, f"the delay needs a predictor; prepare one for {policy.name}")
        if compensation is not None and self._plant is not None:
            compensation.note_plant(self._plant)
        self.skill_runner.set_gait(policy, compensation)
        self.commands.set_ranges(policy.settings.command_ranges)
        return Reply(True, f"{policy.name} is the gait now")

    def note_plant(self, status: PlantStatus) -> None:
        before, self._plant = self._plant, status
        self._vitals.note_heat(status, self._stamp_ns)
        if self.compensation is not None:
            self.compensation.note_plant(status)
        if before is None or status.epoch != before.epoch:
            self._sampled_s, self._stamp_ns = None, -1
            if status.torque_on:
                self._enter(State.HOLDING, "ready to enable")
            else:
                self._enter(State.RELAXED, _READ_ONLY if status.read_only else "torque is off")
        elif self.state is State.FAULT:
            if status.resets != before.resets and not status.fault:
                self._relax("the fault was reset")
        elif status.torque_on:
            self._torque_asked_s = None
            if self.state is State.RELAXED and not before.torque_on:
                self._enter(State.HOLDING, "torque was switched on")
        elif self.state is not State.RELAXED and self._torque_asked_s is None:
            self._enter(State.RELAXED, "torque was switched off")
        # The plant's reason names the joint that has gone silent, so it replaces ours.
        if status.fault and (self.state is not State.FAULT or self.reason == self._silence):
            self._enter(State.FAULT, status.fault)

    def note_time(self, now_s: float) -> None:
        """Call often, so that silence is noticed."""
        if self._torque_asked_s is not None and now_s - self._torque_asked_s > _TORQUE_WAIT_S:
            self._relax("the plant did not switch torque on; see its log")
        in_control = self.state not in (State.RELAXED, State.FAULT) or self._landing is not None
        if in_control and self._silent(now_s):
            if self.state is not State.FAULT:
                self._enter(State.FAULT, self._silence)
            self._end_landing()

    def step(self, sample: Sample, now_s: float) -> Command | None:
        """Answer a sample. None means that there is nothing to write."""
        if sample.battery_v is not None:
            self.controller.note_battery(sample.battery_v)
            self._vitals.note_battery(sample.battery_v, sample.stamp_ns)
        imu = sample.imu
        if imu is None or self._plant is None or sample.stamp_ns == self._stamp_ns:
            return None
        self._stamp_ns = sample.stamp_ns
        if flaw := flaw_in_reading(sample, imu):
            self._fault(flaw, now_s)
        else:
            self._measured_rad, self._imu, self._sampled_s = sample.positions_rad, imu, now_s
            self.sound_stamp_ns = sample.stamp_ns
            self._watch(sample, imu, self._plant, now_s)
        if self._plant.read_only:
            goal = None if flaw else self._rehearse(sample, imu, now_s)
        elif self._plant.torque_on and not self._plant.fault:
            goal = self._goal(sample, imu, now_s)
        else:
            goal = None
        if goal is None:
            return None
        positions_rad, stiffness = goal
        positions_rad = np.minimum(np.maximum(positions_rad, -TRAVEL_RAD), TRAVEL_RAD)
        self._freeze.note_goals(positions_rad)
        stiffnesses = np.full(len(JOINTS), stiffness)
        return Command(sample.stamp_ns, JOINTS, positions_rad, stiffnesses, self._tilt_deg())

    def _tilt_deg(self) -> float:
        return self.skill_runner.tilt_deg if self.state is State.RUNNING else 0.0

    def _can_sit(self) -> bool:
        seat = self.skill_runner.skills.seat
        return seat is not None and not (
            self.skill_runner.needs_prediction or self._unsuited(seat.policy)
        )

    def _stop_for(self, cause: str, now_s: float) -> None:
        self.disable(now_s)
        self.stopping_for, self.reason = cause, f"stopping: {cause}"

    def _has_stopped(self, now_s: float) -> bool:
        """A move is let finish, and an orderly stop ends in the seat."""
        if self._stop_at_s is None or now_s < self._stop_at_s:
            return False
        if self.stopping_for and self._can_sit():
            self.skill_runner.start(SIT)
        return not self.skill_runner.is_busy

    def _watch(self, sample: Sample, imu: ImuSample, plant: PlantStatus, now_s: float) -> None:
        fall, blocked = self._falls.verdict(imu, self._tilt_deg()), self._saturation.in_load(sample)
        frozen = self._freeze.verdict(sample, imu, plant.delay.worst_s if plant.delay else 0.0)
        if self.state in (State.RELAXED, State.FAULT):
            return
        if fall and self.state is not State.LIMP:
            cause = self.stopping_for
            self._enter(State.LIMP, f"fell while {self.state}: {fall}")
            self.stopping_for = cause  # the torque still has to go off
        elif flaw := blocked or (frozen if self.state is State.RUNNING else ""):
            self._fault(flaw, now_s)
        elif not self.stopping_for and (cause := self._reason_to_stop()):
            self._stop_for(cause, now_s)

    def _reason_to_stop(self) -> str:
        if self.compensation is None:
            return self._vitals.reason_to_stop
        is_running = self.state is State.RUNNING
        return self._vitals.reason_to_stop or (
            self.compensation.reason_to_stop if is_running else ""
        )

    def _unsuited(self, *policies: Policy | None) -> str:
        present = [policy for policy in policies if policy is not None]
        return refusal_on_hardware(present, self._profile, self._plant, self._any_policy)

    def _rehearse(self, sample: Sample, imu: ImuSample, now_s: float) -> tuple[Array, float] | None:
        try:
            return self._policy_targets(sample, imu, now_s), 1.0
        except PolicyFailure as failure:
            self.reason = f"read-only: {failure}"
            self.skill_runner.reset()
            return None

    def _goal(self, sample: Sample, imu: ImuSample, now_s: float) -> tuple[Array, float] | None:
        """Each state either answers or hands over to one further down, in the same tick."""
        if self.state is State.RAMPING:
            elapsed_s = now_s - self._capture(now_s)
            if elapsed_s < self._ramp_s:
                share = 0.0 if self._starts_seated else elapsed_s / self._ramp_s
                way_rad = self.skill_runner.home_rad - self._captured_rad
                return self._captured_rad + share * way_rad, self._servo.holding_stiffness
            if self.compensation is not None and (cause := self.compensation.too_late):
                self._enter(State.HOLDING, f"not started: {cause}")
            else:
                self.skill_runner.reset()
                self._saturation.restart_policy()
                if self._starts_seated:
                    self.skill_runner.rise_from_the_floor()
                self._enter(State.RUNNING, self.skill_runner.doing)
        has_stopped = self._has_stopped(now_s)
        is_standing_by = self.state in (State.HOLDING, State.LIMP) and self._landing is None
        if (cause := self.stopping_for) and (has_stopped or is_standing_by):
            self._enter(State.LIMP, self.reason)
            self.stopping_for, self._landing = cause, LandingDetector(self._limits, now_s)
        elif has_stopped:
            self._enter(State.HOLDING, "disabled")
        if self.state is State.RUNNING:
            try:
                targets_rad = self._policy_targets(sample, imu, now_s)
                if self._stop_at_s is None:
                    self.reason = self.skill_runner.doing
                return targets_rad, self.skill_runner.stiffness
            except PolicyFailure as failure:
                self._fault(str(failure), now_s)
        if self.state is State.HOLDING:
            self._capture(now_s)
            return self._captured_rad, self._servo.holding_stiffness
        if self._landing is not None and self._landing.is_at_rest(imu, now_s):
            self._end_landing()
            if self.stopping_for:
                self._relax(f"stopped: {self.stopping_for}")
        if self.state is State.LIMP or self._landing is not None:
            return self._measured_rad, self._servo.soft_stiffness
        return None

    def _policy_targets(self, sample: Sample, imu: ImuSample, now_s: float) -> Array:
        intent = self.commands.at(now_s)
        if self._stop_at_s is not None:
            intent[TWIST] = 0
        targets_rad = self.skill_runner.step(sample, imu, intent)
        targets_rad[-1] = self.commands.mouth_rad
        if runaway := self._saturation.in_actions(
            targets_rad - self.skill_runner.home_rad, sample.stamp_ns
        ):
            raise PolicyFailure(runaway)
        self.excitation.add_to(targets_rad, sample.stamp_ns)
        return targets_rad

    def _capture(self, now_s: float) -> float:
        """Take the pose once in a state, and return when. A pose taken every tick would sag."""
        if self._captured_s is None:
            self._captured_rad, self._captured_s = self._measured_rad, now_s
        return self._captured_s

    def _silent(self, now_s: float) -> bool:
        sampled_s = math.inf if self._sampled_s is None else self._sampled_s
        return now_s - sampled_s > self._limits.sample_silence_s

    def _fault(self, reason: str, now_s: float) -> None:
        if self.state in (State.RELAXED, State.FAULT):
            return
        self._enter(State.FAULT, reason)
        if self._sampled_s is None:
            self._end_landing()  # with no sound pose to follow, there is no soft landing
        else:
            self._landing = LandingDetector(self._limits, now_s)

    def _end_landing(self) -> None:
        self._landing = None
        self.torque_request = False

    def _relax(self, reason: str) -> None:
        self._enter(State.RELAXED, reason)
        self.torque_request = False

    def _enter(self, state: State, reason: str) -> None:
        self.state, self.reason, self.stopping_for = state, reason, ""
        self.torque_request = None  # one that was not yet sent belongs to the state we leave
        self._captured_rad = self._measured_rad
        self._captured_s = self._stop_at_s = self._torque_asked_s = self._landing = None
