"""What the servos are asked for in each phase, and when a phase has done its work."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.types import ImuSample, State
from microduck_core.robot.joints import Array
from microduck_core.robot.rotations import tilt_deg
from microduck_core.safety.falls import ANY_TILT_DEG
from microduck_core.safety.landing import LandingDetector
from microduck_core.safety.reasons import Reason
from microduck_policy.avoid.brake import Brake
from microduck_policy.control.commands import HEAD, TWIST, UserCommands
from microduck_policy.control.controller import PolicyFailure
from microduck_policy.control.excitation import Excitation
from microduck_policy.control.skill_runner import SkillRunner
from microduck_policy.control.skills import SIT
from microduck_policy.delay.rejoin import LINK_SLACK_S, MissedSamples
from microduck_policy.safety import crouch, reasons, squat
from microduck_policy.safety.cutoffs import Cutoffs
from microduck_policy.safety.detectors.crawl import can_crouch
from microduck_policy.safety.detectors.delay import TooMuchDelay
from microduck_policy.safety.detectors.detector import Tick
from microduck_policy.safety.recovery import GaveUp, GettingUp, Recovery, StillDown
from microduck_policy.safety.state_machine import Event, Phase, StateMachine
from microduck_policy.safety.tracing import Tracing

_EASE_LYING_S, _EASE_HELD_S = 0.8, 0.5
_SITS_WITHIN_DEG = 10
_STEADY_S = 1.0
_GUARD_MARGIN_S = 0.5  # a try ends this long before the guard would end it
_doing = functools.lru_cache(maxsize=1)(reasons.Doing)  # it is the same on most ticks


class Goal(NamedTuple):
    positions_rad: Array
    stiffness: float


class Moment(NamedTuple):
    tick: Tick  # of the newest sound sample
    imu: ImuSample  # of the newest sample, sound or not
    seconds: float


@dataclass
class _Work:
    """What one phase works from. The next one starts afresh."""

    transition: int
    first_rad: Array | None = None  # the pose at its first sample
    first_s: float = math.nan  # when that sample came, counted from the start of the phase
    landing: LandingDetector | None = None


class Goals:
    """Each phase has a method, which gives a goal, or fires an event and gives None."""

    def __init__(
        self,
        machine: StateMachine,
        runner: SkillRunner,
        cutoffs: Cutoffs,
        profile: Profile,
        can_sit: Callable[[], bool],
    ) -> None:
        self.commands = UserCommands(
            runner.gait.settings.command_ranges, profile.limits.velocity_command_age_s
        )
        self.excitation, self.recovery = Excitation(), Recovery()
        self._missed, self._kept_work = MissedSamples(), _Work(machine.transitions)
        self.brake: Brake | None = None
        self.ramp_s, self.starts_seated, self.tries = 0.0, False, 0
        self._machine, self._runner, self._cutoffs, self._can_sit = (
            machine,
            runner,
            cutoffs,
            can_sit,
        )
        self.tracing = Tracing(machine, runner, self.commands)
        self._servo, self._limits = profile.servo, profile.limits
        self._by_phase: dict[Phase, Callable[[Moment], Goal | None]] = {
            Phase.HOLDING: self._hold,
            Phase.RAMPING: self._ramp,
            Phase.STEADYING: self._steady,
            Phase.RUNNING: self._run,
            Phase.SLOWING: self._come_to_a_stand,
            Phase.STOPPING: self._come_to_a_stand,
            Phase.CROUCHING: self._crouch,
            Phase.HELD: self._hang,
            Phase.SINKING: self._land,
            Phase.FALLEN: self._go_limp,
            Phase.SETTLING: self._land,
            Phase.EASING: self._ease_home,
            Phase.RISING: self._rise,
            Phase.LANDING: self._land,
        }

    @property
    def tilt_deg(self) -> float:
        """That the trunk may have on purpose."""
        state = self._machine.state
        if state is State.RECOVERING:
            return ANY_TILT_DEG
        if self._machine.phase is Phase.CROUCHING:
            return crouch.TILT_DEG
        return self._runner.tilt_deg if state is State.RUNNING else 0.0

    @property
    def gait_drives(self) -> bool:
        has_policy = (
            self._machine.state is State.RUNNING and self._machine.phase is not Phase.CROUCHING
        )
        return has_policy and self._runner.gait_drives

    def goal(self, now: Moment) -> Goal | None:
        """A phase that hands over lets the next one answer, in the same tick."""
        self.tracing.advance()
        while answer := self._by_phase.get(self._machine.phase):
            if goal := answer(now):
                self.tracing.lay_over(goal.positions_rad)
                return goal
        return None

    def rehearse(self, now: Moment) -> Goal | None:
        if isinstance(targets := self._policy_targets(now), Reason):
            self._machine.restate(reasons.RehearsalFailed(targets))
            self._runner.reset()
            return None
        return Goal(targets, 1.0)

    def get_up_or_stay_down(self, cause: Reason, now_s: float) -> bool:
        if self.recovery.tries_used < self.tries:
            return self._machine.fire(Event.RECOVER, cause, now_s)
        return self._machine.fire(Event.GIVE_UP, GaveUp(cause), now_s)

    def start_policy(self, now_s: float) -> None:
        self._runner.reset()
        self._cutoffs.restart_policy()
        if self._machine.phase is Phase.RAMPING and self.starts_seated:
            self._runner.rise_from_the_floor()
        self._machine.fire(Event.DONE, reasons.Doing(self._runner.doing), now_s)

    def _hold(self, now: Moment) -> Goal:
        return Goal(self._towards_home(now, 0.0), self._servo.holding_stiffness)

    def _ramp(self, now: Moment) -> Goal | None:
        positions_rad, imu = now.tick.sample.positions_rad, now.tick.imu
        squats = self.starts_seated and self._runner.rises_only_from_a_squat
        if (elapsed_s := self._elapsed_s(now)) < self.ramp_s:
            share = 0.0 if self.starts_seated else elapsed_s / self.ramp_s
            goals_rad = self._towards_home(now, share)
            if squats:
                self._work.first_rad = squat.balanced(goals_rad, positions_rad, imu)
            return Goal(goals_rad, self._servo.holding_stiffness)
        if finding := self._runner.too_late:
            self._machine.fire(
                Event.GIVE_UP, reasons.NotStarted(TooMuchDelay(finding)), now.seconds
            )
        elif squats and (why := squat.why_not_balanced(positions_rad, imu)):
            self._machine.fire(
                Event.GIVE_UP, reasons.NotStarted(reasons.CannotRise(why)), now.seconds
            )
        else:
            self.start_policy(now.seconds)
        return None

    def _run(self, now: Moment) -> Goal | None:
        if isinstance(targets := self._policy_targets(now), Reason):
            self._machine.fire(Event.FAULT, targets, now.seconds)
            return None
        if self._machine.phase is Phase.RUNNING:
            self._machine.restate(_doing(self._runner.doing))
        return Goal(targets, self._runner.stiffness)

    def _steady(self, now: Moment) -> Goal | None:
        if now.seconds - self._machine.since_s < _STEADY_S:
            return self._run(now)
        self._machine.fire(Event.DONE, self._machine.cause, now.seconds)
        return None

    def _come_to_a_stand(self, now: Moment) -> Goal | None:
        """A move is let finish, and an orderly stop ends in the seat, or else in the crouch."""
        machine, is_orderly = self._machine, self._machine.phase is Phase.STOPPING
        self._runner.end_pose()
        if now.seconds < machine.since_s + self._limits.come_to_stand_s:
            return self._run(now)
        if is_orderly and self._can_sit():
            self._runner.start(SIT)
        if self._runner.is_busy:
            return self._run(now)
        event = Event.CROUCH if is_orderly and can_crouch(self._runner) else Event.DONE
        machine.fire(event, machine.cause if is_orderly else reasons.Disabled(), now.seconds)
        return None

    def _crouch(self, now: Moment) -> Goal | None:
        if (elapsed_s := self._elapsed_s(now)) < crouch.SECONDS:
            return Goal(crouch.goals_rad(elapsed_s, now.tick.imu), crouch.STIFFNESS)
        self._machine.fire(Event.DONE, self._machine.cause, now.seconds)
        return None

    def _hang(self, now: Moment) -> Goal:
        positions_rad = self._towards_home(now, self._elapsed_s(now) / _EASE_HELD_S)
        self.excitation.add_to(positions_rad, now.tick.sample.stamp_ns)
        return Goal(positions_rad, self._servo.holding_stiffness)

    def _go_limp(self, now: Moment) -> Goal:
        return Goal(now.tick.sample.positions_rad, self._servo.soft_stiffness)

    def _land(self, now: Moment) -> Goal | None:
        machine, cause = self._machine, self._machine.cause
        work = self._work
        work.landing = work.landing or LandingDetector(self._limits, machine.since_s)
        # Going soft would tip a seated duck onto its head. Without any torque, it stays upright.
        sits = (
            machine.phase is Phase.SINKING and self._runner.is_seated and not self._runner.is_busy
        )
        if not (sits and tilt_deg(now.imu.orientation) < _SITS_WITHIN_DEG) and (
            not work.landing.is_at_rest(now.imu, now.seconds)
        ):
            return self._go_limp(now)
        if machine.phase is Phase.SINKING:
            cause = reasons.Stopped(machine.stop_cause)
        elif machine.phase is Phase.SETTLING:
            self.recovery.begin_try()
            cause = GettingUp(self.recovery.tries_used, self.tries)
        machine.fire(Event.DONE, cause, now.seconds)
        return None

    def _ease_home(self, now: Moment) -> Goal | None:
        if (elapsed_s := self._elapsed_s(now)) < _EASE_LYING_S:
            return Goal(self._towards_home(now, elapsed_s / _EASE_LYING_S), 1.0)
        self._runner.reset()
        self._machine.fire(Event.DONE, self._machine.cause, now.seconds)
        return None

    def _rise(self, now: Moment) -> Goal | None:
        """No runaway check here: a get-up policy aims far on purpose.

        A timeout and the stall cutoff apply.
        """
        machine, tick = self._machine, now.tick
        allowed_s = self._limits.recovery_s - _EASE_LYING_S - _GUARD_MARGIN_S
        if self.recovery.has_got_up(tick):
            self._cutoffs.restart_policy()
            machine.fire(Event.DONE, reasons.Doing(self._runner.doing), now.seconds)
        elif now.seconds - machine.since_s > allowed_s or self._runner.getup is None:
            cause = StillDown(round(allowed_s, 1), self.recovery.tries_used, self.tries)
            self.get_up_or_stay_down(cause, now.seconds)
        else:
            try:
                return Goal(self._runner.step_getup(tick.sample, tick.imu), self._runner.stiffness)
            except PolicyFailure as failure:
                machine.fire(Event.FAULT, reasons.PolicyFailed(str(failure)), now.seconds)
        return None

    def _policy_targets(self, now: Moment) -> Array | Reason:
        commands, tick = self.commands.at(now.seconds), now.tick
        runner = self._runner
        mouth_rad = runner.play_motion(tick.sample.stamp_ns, commands, self.commands.mouth_rad)
        runner.user_input = self.commands.input_at(now.seconds)
        if self._machine.phase in (Phase.STEADYING, Phase.SLOWING, Phase.STOPPING):
            commands[TWIST], runner.user_input = 0, None
        if self._machine.phase is Phase.STOPPING:
            commands[HEAD] = 0  # the seat's balance without torque depends on the head
        if self.brake is not None and not self._runner.is_seated:
            self.brake.apply(commands, now.seconds)
        missed = []
        if bridge_s := tick.plant.bridge_s:
            missed = self._missed.before(tick.sample, tick.imu, bridge_s + LINK_SLACK_S)
        try:
            for reading in missed:
                runner.step(*reading, commands)
            targets_rad = runner.step(tick.sample, tick.imu, commands, tick.pace.ticks_to_make_up)
        except PolicyFailure as failure:
            return reasons.PolicyFailed(str(failure))
        targets_rad[-1] = mouth_rad
        tick.actions_rad = targets_rad - self._runner.home_rad
        if flaw := self._cutoffs.flaw_in_actions(tick):
            return flaw
        self.excitation.add_to(targets_rad, tick.sample.stamp_ns)
        return targets_rad

    @property
    def _work(self) -> _Work:
        if self._kept_work.transition != self._machine.transitions:
            self._kept_work = _Work(self._machine.transitions)
        return self._kept_work

    def _elapsed_s(self, now: Moment) -> float:
        """Since the phase's first sample.

        That pose is kept, because one measured on each tick would sag.
        """
        work, in_phase_s = self._work, now.seconds - self._machine.since_s
        if work.first_rad is None:
            work.first_rad, work.first_s = now.tick.sample.positions_rad, in_phase_s
        return in_phase_s - work.first_s

    def _towards_home(self, now: Moment, share: float) -> Array:
        self._elapsed_s(now)
        first_rad = self._work.first_rad
        assert first_rad is not None
        return np.asarray(first_rad + min(share, 1) * (self._runner.home_rad - first_rad))
