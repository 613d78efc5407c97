"""Decides when the policy drives: it turns what happens into events, and answers each sample."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from microduck_core.config.agreement import Disagreement, disagreement, shared_settings
from microduck_core.config.profile import Profile
from microduck_core.plant.types import (
    Command,
    DelayRange,
    FaultReport,
    PlantStatus,
    Reply,
    Sample,
    State,
    is_real,
)
from microduck_core.robot.joints import JOINTS, Array
from microduck_core.safety.command_check import TRAVEL_RAD
from microduck_core.safety.reasons import Reason, Relayed, ShuttingDown
from microduck_core.safety.reflex import Reflex
from microduck_policy.avoid.brake import Brake
from microduck_policy.control.controller import Controller
from microduck_policy.control.skill_runner import SkillRunner
from microduck_policy.control.skills import Skills
from microduck_policy.control.trajectory import Point
from microduck_policy.delay.compensation import Compensation
from microduck_policy.delay.rejoin import LINK_SLACK_S
from microduck_policy.loading.policy import Policy
from microduck_policy.safety import reasons, replies
from microduck_policy.safety.cutoffs import Cutoffs
from microduck_policy.safety.detectors.crawl import can_crouch
from microduck_policy.safety.detectors.detector import Tick
from microduck_policy.safety.detectors.posture import flaw_in_reading
from microduck_policy.safety.entry import STAND_IT_UP, Entry, EntryFacts, entry_for
from microduck_policy.safety.goals import Goals, Moment
from microduck_policy.safety.pace import PATIENCE, Pace
from microduck_policy.safety.recovery import AboutToGetUp, GaveUp
from microduck_policy.safety.state_machine import GETTING_DOWN, Event, Phase, StateMachine
from microduck_policy.safety.status import PolicyStatus
from microduck_policy.safety.suitability import refusal_on_hardware

_TORQUE_WAIT_S = 1.0
_ORDERLY_STOP = (*GETTING_DOWN, Phase.SINKING)
_SIMULATOR_PAUSE_S = 1.2  # a second, and the time to get going again
_BRIEF_STALL = 3  # times sample_silence_s. After that long, a crouch still catches most walks.
# As arrays, which numpy takes more quickly than numbers.
_LOWEST_RAD, _HIGHEST_RAD = np.full(len(JOINTS), -TRAVEL_RAD), np.full(len(JOINTS), TRAVEL_RAD)


@functools.lru_cache(maxsize=4)
def _on_every_joint(stiffness: float) -> Array:
    values = np.full(len(JOINTS), stiffness)
    values.flags.writeable = False  # many commands share it
    return values


class Supervisor:
    """Every `now_s` comes from one monotonic clock."""

    def __init__(
        self,
        policy: Policy,
        profile: Profile,
        compensation: Compensation | None = None,
        *,
        any_policy: bool = False,
        skills: Skills | None = None,
        recover: bool = False,  # get up on hardware too, where the profile does not say
    ) -> None:
        self.skill_runner = SkillRunner(policy, compensation, skills or Skills())
        self._profile, self._limits = profile, profile.limits
        self._any_policy, self._recover = any_policy, recover
        self._most_stiffness = profile.servo.holding_stiffness
        self._machine, self._cutoffs, self._pace = StateMachine(), Cutoffs(profile), Pace()
        self._fire = self._machine.fire
        self._goals = Goals(self._machine, self.skill_runner, self._cutoffs, profile, self._can_sit)
        self.commands, self.excitation = self._goals.commands, self._goals.excitation
        self._shared_settings = shared_settings(profile)
        self._disagreement: Disagreement | None = None
        self._stamp_ns = self.sound_stamp_ns = -1
        self._plant: PlantStatus | None = None
        self._tick: Tick | None = None  # of the newest sound sample from this plant
        self._sampled_s = -math.inf
        self._sent_rad: Array | None = None
        self._starts_lying = False
        self.brake = Brake()

    @property
    def phase(self) -> Phase:
        return self._machine.phase

    @property
    def state(self) -> State:
        return self._machine.state

    @property
    def cause(self) -> Reason:
        return self._machine.cause

    @property
    def torque_request(self) -> bool | None:
        """What the plant's torque should be switched to, until the request has been taken."""
        return self._machine.torque_request

    @property
    def reason(self) -> str:
        return str(self.cause)

    @property
    def explanation(self) -> str:
        """The reason for the state, with any warning."""
        warning = self._torque_warning() or (self._disagreement and self._disagreement.text)
        if not (warning or self.stopping_for):
            warning = str(self._cutoffs.warning or "")
            warning = "; ".join(filter(None, (self.brake.reason(self._sampled_s), warning)))
        is_news = warning and warning not in self.reason
        return f"{self.cause} (warning: {warning})" if is_news else self.reason

    @property
    def stopping_for(self) -> str:
        """Why an orderly stop is under way, if one is."""
        return str(self._machine.stop_cause) if self.phase in _ORDERLY_STOP else ""

    @property
    def is_shutting_down(self) -> bool:
        return self._plant is not None and self._plant.shutting_down

    @property
    def fault_report(self) -> FaultReport | None:
        """A fault that the plant has yet to latch. Send it until its status shows one."""
        if self.state is not State.FAULT or (plant := self._plant) is None or plant.fault:
            return None
        return FaultReport(self.reason, self.cause.is_fall, plant.epoch, plant.resets)

    @property
    def controller(self) -> Controller:
        return self.skill_runner.controller

    @property
    def compensation(self) -> Compensation | None:
        return self.skill_runner.compensation

    @property
    def plant_refusal(self) -> str:
        return self._plant.refusal if self._plant and not self._plant.is_powered else ""

    @property
    def delay_range(self) -> DelayRange | None:
        return None if self.compensation is None else self.compensation.delay_range

    @property
    def reflex(self) -> Reflex | None:
        return None if self.compensation is None else self.compensation.reflex

    @property
    def awaits_first_sample(self) -> bool:
        """A plant has reported afresh, and `enable` would be refused until its sample comes."""
        return self._plant is not None and self._tick is None

    def take_torque_request(self) -> bool | None:
        return self._machine.take_torque_request()

    def is_ready(self, now_s: float) -> bool:
        """Whether the plant has reported, and its samples are arriving."""
        return self._tick is not None and not self._silent(now_s)

    def status(self, now_s: float) -> PolicyStatus:
        entry = entry_for(self._entry_facts(now_s))
        refusal, is_seated = entry if isinstance(entry, str) else "", self.skill_runner.is_seated
        return PolicyStatus(
            self.phase, is_seated, refusal, STAND_IT_UP in refusal, entry is Entry.GETTING_UP
        )

    def enable(self, now_s: float, ramp_s: float | None = None) -> Reply:
        entry = entry_for(self._entry_facts(now_s))
        if isinstance(entry, str):
            return Reply(False, entry)
        if entry is Entry.UNDER_WAY:
            if self._fire(Event.ENABLE, reasons.Doing(self.skill_runner.doing), now_s):
                return Reply(True, replies.outlook(self._machine))
            return Reply(True, f"already {self.state}")
        goals, self._starts_lying = self._goals, entry is Entry.GETTING_UP
        goals.starts_seated, goals.recovery.tries_used = entry is Entry.RISING, 0
        goals.ramp_s = self._limits.ramp_s if ramp_s is None else ramp_s
        event = Event.ENABLE if self._plant and self._plant.is_powered else Event.ENABLE_UNPOWERED
        cause = reasons.MovingHome() if entry is Entry.RAMPING else reasons.AboutToRise()
        self._fire(event, cause, now_s)
        self._get_up_if_lying(now_s)
        return Reply(True, replies.outlook(self._machine))

    def disable(self, now_s: float) -> Reply:
        cause = reasons.ComingToAStand() if self.state is State.RUNNING else reasons.Disabled()
        self._fire(Event.DISABLE, cause, now_s)
        # An orderly stop keeps the policy running until the duck sits, and cannot be called off.
        return Reply(self.phase not in GETTING_DOWN, replies.outlook(self._machine))

    def rest(self, now_s: float) -> Reply:
        """An orderly stop, on request."""
        self._stop(reasons.AskedToRest(), now_s)
        return Reply(True, replies.outlook(self._machine))

    def start_skill(self, name: str) -> Reply:
        if self.phase is not Phase.RUNNING:
            return Reply(False, replies.why_no_skill(self._machine))
        move = self.skill_runner.move_for(name)
        if refusal := self._unsuited(move.policy if move else None):
            return Reply(False, refusal)
        return self.skill_runner.start(name)

    def start_trajectory(self, joints: Sequence[str], points: Sequence[Point]) -> Reply:
        if self._tick is None:
            return Reply(False, "there is no reading of the joints yet")
        return self._goals.tracing.start(joints, points, self._tick.sample.positions_rad)

    def swap_gait(self, policy: Policy, compensation: Compensation | None) -> Reply:
        if refusal := self._unsuited(policy):
            return Reply(False, refusal)
        if compensation is not None and self._plant is not None:
            compensation.note_plant(self._plant)
        if self.compensation is not None and compensation is not None and compensation.too_late:
            return Reply(False, compensation.too_late)
        if self.skill_runner.needs_prediction and not (compensation and compensation.predictor):
            return Reply(False, f"the delay needs a predictor; prepare one for {policy.name}")
        self.skill_runner.set_gait(policy, compensation)
        self.commands.set_ranges(policy.settings.command_ranges)
        return Reply(True, f"{policy.name} is the gait now")

    def note_plant(self, status: PlantStatus) -> None:
        before, self._plant = self._plant, status
        if self.compensation is not None:
            self.compensation.note_plant(status)
        if self._tick is not None:
            self._tick.plant = status
        self._disagreement = disagreement(status.shared_settings, self._shared_settings)
        self._goals.tries = self._limits.tries_to_get_up(
            must_be_asked=is_real(status.backend) and not self._recover
        )
        now_s = self._sampled_s  # as near to now as a report can tell
        if before is None or status.epoch != before.epoch:
            self._tick, self._stamp_ns, self._pace = None, -1, Pace()
            self.brake.forget()
            self._goals.tracing.forget()
            self._goals.brake = self.brake if self._limits.avoids(status.has_tof) else None
            if status.is_powered:
                self._fire(Event.NEW_PLANT_POWERED, reasons.ReadyToEnable(), now_s)
            else:
                self._fire(Event.NEW_PLANT, reasons.unpowered(status), now_s)
        elif status.resets != before.resets and self.state is State.FAULT and not status.fault:
            self._fire(Event.RESET, reasons.WasReset(), now_s)
        elif not status.is_powered:
            self._fire(Event.TORQUE_OFF, reasons.SwitchedOff(), now_s)
        elif not before.is_powered:
            was_asked = self.phase is Phase.POWERING
            self._fire(Event.TORQUE_ON, self.cause if was_asked else reasons.SwitchedOn(), now_s)
            self._get_up_if_lying(now_s)
        if isinstance(self.cause, reasons.TorqueIsOff | reasons.TorqueUnknown):
            self._machine.restate(reasons.unpowered(status))
        if status.shutting_down and self.phase is not Phase.SINKING:
            self._fire(Event.SHUTDOWN, reasons.Stopping(ShuttingDown()), now_s)
        if status.fault:
            # Keep our own reason for the fault, unless it is silence: the plant can name the silent
            # servo.
            gives_way = isinstance(self.cause, reasons.SamplesStopped | Relayed)
            is_ours = self.state is State.FAULT and not gives_way
            cause_now = self.cause if is_ours else Relayed(status.fault, status.fault_is_fall)
            self._fire(Event.PLANT_FAULT, cause_now, now_s)

    def note_time(self, now_s: float) -> None:
        """Call often, so that silence is noticed."""
        if self.phase is Phase.POWERING and now_s - self._machine.since_s > _TORQUE_WAIT_S:
            self._fire(Event.GIVE_UP, reasons.NoTorque(), now_s)
        if self._silent(now_s):
            silence = reasons.SamplesStopped(self._silence_s * 1000)
            self._fire(Event.BLIND, self.cause if self.state is State.FAULT else silence, now_s)

    def note_pause(self, pause_s: float, now_s: float) -> None:
        """This process did not run for a while. That says nothing about the sensors."""
        self._sampled_s += pause_s
        if self._plant is not None and self._plant.world_pauses:
            self._machine.leave_out(pause_s)
        elif pause_s > self._silence_s:
            stalled = reasons.PolicyStalled(pause_s * 1000)
            is_brief = pause_s <= _BRIEF_STALL * self._limits.sample_silence_s
            if not (is_brief and self._crouch(stalled, now_s)):
                self._fire(Event.FAULT, stalled, now_s)

    def step(self, sample: Sample, now_s: float) -> Command | None:
        """Answer a sample. None means that there is nothing to write."""
        if sample.battery_v is not None:
            self.controller.note_battery(sample.battery_v)
        imu, plant = sample.imu, self._plant
        if plant is None or sample.stamp_ns == self._stamp_ns:
            return None
        self._pace.note(sample.stamp_ns, plant)
        if imu is None:
            return None
        self._stamp_ns = sample.stamp_ns
        if flaw := flaw_in_reading(sample, imu):
            self._fire(Event.FAULT if self._tick else Event.BLIND, reasons.BadReading(flaw), now_s)
        else:
            runner, pace, tilt_deg = self.skill_runner, self._pace, self._goals.tilt_deg
            self._tick = Tick(
                sample, imu, plant, self.state, runner, pace, tilt_deg, self._sent_rad
            )
            self._sampled_s, self.sound_stamp_ns, self._sent_rad = now_s, sample.stamp_ns, None
            self._apply_cutoffs(self._tick, now_s)
        self._goals.tracing.note_state()
        if (tick := self._tick) is None or plant.fault:
            return None
        if plant.read_only:
            goal = None if flaw else self._goals.rehearse(Moment(tick, imu, now_s))
        else:
            goal = self._goals.goal(Moment(tick, imu, now_s)) if plant.is_powered else None
        if goal is None:
            return None
        self._sent_rad = np.minimum(np.maximum(goal.positions_rad, _LOWEST_RAD), _HIGHEST_RAD)
        stiffness = _on_every_joint(min(goal.stiffness, self._most_stiffness))
        is_gait = bool(plant.bridge_s) and self._goals.gait_drives  # else no plant would use it
        return Command(
            sample.stamp_ns, JOINTS, self._sent_rad, stiffness, self._goals.tilt_deg, is_gait
        )

    def look_around(self) -> None:
        """Call after each `step`, once its command is on its way."""
        if (tick := self._tick) is None or not tick.plant.has_tof:
            return
        if self.state in (State.HELD, State.RECOVERING):  # odometry has lost the duck's place
            self.brake.forget()
        self.brake.look(tick.sample)

    def _stop(self, cause: Reason, now_s: float) -> bool:
        ends_at_once = self.phase is Phase.POWERING
        told = reasons.Stopped(cause) if ends_at_once else reasons.Stopping(cause)
        return self._fire(Event.STOP, told, now_s)

    def _crouch(self, cause: Reason, now_s: float) -> bool:
        """Says whether the duck is now on its way down without a gait."""
        if can_crouch(self.skill_runner):
            self._fire(Event.CROUCH, reasons.Stopping(cause), now_s)
        return self.phase in (Phase.CROUCHING, Phase.SINKING)

    def _entry_facts(self, now_s: float) -> EntryFacts:
        runner, is_unsafe = self.skill_runner, self._disagreement and self._disagreement.is_unsafe
        return EntryFacts(
            machine=self._machine,
            runner=runner,
            limits=self._limits,
            plant=self._plant,
            tick=None if self._silent(now_s) else self._tick,
            reason_to_stop=self._reason_to_stop(),
            disagreement=self._disagreement.text if self._disagreement and is_unsafe else "",
            unsuited=self._unsuited(runner.gait, runner.skills.stand),
            why_no_recovery=self._why_no_recovery(),
            can_sit=self._can_sit(),
        )

    def _apply_cutoffs(self, tick: Tick, now_s: float) -> None:
        alarms = self._cutoffs.alarms(tick)
        for event, cause in alarms:
            if self._raise(event, cause, tick, now_s):
                return
        if self.phase is Phase.HELD and all(event is not Event.LIFT for event, _ in alarms):
            self._goals.start_policy(now_s)

    def _raise(self, event: Event, cause: Reason, tick: Tick, now_s: float) -> bool:
        if event is Event.STOP:
            return self._stop(cause, now_s)
        if event is Event.CROUCH:
            return self._crouch(cause, now_s)
        if event is not Event.FALL:
            return self._fire(event, cause, now_s)
        fell = reasons.Fell(self.state, cause)
        if self._why_it_never_gets_up() or self.phase not in (Phase.STEADYING, Phase.RUNNING):
            return self._fire(event, fell, now_s)
        if why := self._why_no_recovery():
            return self._fire(event, GaveUp(fell, why), now_s)
        self._goals.recovery.note_fall(tick)
        return self._goals.get_up_or_stay_down(fell, now_s)

    def _reason_to_stop(self) -> Reason | None:
        """The detectors are asked again, so that a report counts before the next sample does."""
        if self._tick is None:
            return None
        alarms = self._cutoffs.alarms(replace(self._tick, state=self.state), only=Event.STOP)
        return alarms[0][1] if alarms else None

    def _why_it_never_gets_up(self) -> str:
        if self.skill_runner.getup is None:
            return "no get-up policy is loaded"
        if not self._goals.tries:
            return "getting up is off (see limits.recovery_tries and --recover)"
        return ""

    def _why_no_recovery(self) -> str:
        runner = self.skill_runner
        if (why := self._why_it_never_gets_up()) or runner.getup is None:
            return why
        if self._plant is not None and not self._plant.may_get_up:
            return "getting up is off at the plant (give it --recover and the same profile)"
        if runner.is_delay_long:
            return f"the delay is longer than {runner.getup.name} was trained for"
        return self._unsuited(runner.getup)

    def _get_up_if_lying(self, now_s: float) -> None:
        if self.phase is Phase.RAMPING and self._starts_lying:
            self._fire(Event.RECOVER, AboutToGetUp(), now_s)

    def _can_sit(self) -> bool:
        seat = self.skill_runner.skills.seat
        return seat is not None and not (
            self.skill_runner.is_too_late_for(seat) or self._unsuited(seat.policy)
        )

    def _unsuited(self, *policies: Policy | None) -> str:
        present = [policy for policy in policies if policy is not None]
        return refusal_on_hardware(
            present, self._profile, self._plant, self._any_policy, self.compensation is not None
        )

    def _silent(self, now_s: float) -> bool:
        return self._tick is not None and now_s - self._sampled_s > self._silence_s

    @property
    def _silence_s(self) -> float:
        patience = PATIENCE if self.phase is Phase.CROUCHING else self._pace.patience
        silence_s, plant = self._limits.sample_silence_s * patience, self._plant
        if plant is not None and plant.world_pauses:
            silence_s = max(silence_s, _SIMULATOR_PAUSE_S)
        if plant is not None and plant.bridge_s:
            silence_s = max(silence_s, plant.bridge_s + LINK_SLACK_S)
        return silence_s

    def _torque_warning(self) -> str:
        if (plant := self._plant) is None or not plant.torque_on:
            return ""
        if plant.torque_doubt:
            return f"torque may be on: {plant.torque_doubt}"
        return "torque is not off yet" if self.phase is Phase.RELAXED else ""
