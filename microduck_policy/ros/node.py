"""The policy node: the supervisor with its topics and services. It runs on each sample."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray, String

from microduck_core import topics
from microduck_core.config.layers import describe
from microduck_core.config.profile import Profile
from microduck_core.plant.types import (
    NS_PER_S,
    Command,
    PlantStatus,
    Reply,
    Sample,
    State,
)
from microduck_core.robot.joints import TICK_S
from microduck_core.ros import cdr, messages, qos
from microduck_core.ros.composition import PlantRequests
from microduck_core.ros.on_demand import OnDemand
from microduck_core.ros.polled_subscription import PolledSubscription
from microduck_core.ros.runtime import Runtime
from microduck_core.system.paths import duck_key
from microduck_policy import recording
from microduck_policy.control.skills import skills_for
from microduck_policy.control.trajectory import Point
from microduck_policy.control.tuning import Tuning
from microduck_policy.loading.store import BUNDLED_SET
from microduck_policy.ros.command_subscribers import LONGEST_PAUSE_S, CommandSubscribers
from microduck_policy.ros.gait_loader import GaitLoader
from microduck_policy.ros.gait_swap import GaitSwap
from microduck_policy.ros.remote_plant import RemotePlant
from microduck_policy.ros.scan import ScanPublisher
from microduck_policy.ros.status import StatusPublisher
from microduck_policy.ros.trajectory_input import serve_trajectories
from microduck_policy.ros.tuning_parameters import offer_tuning
from microduck_policy.safety.pause import PauseWatch
from microduck_policy.safety.supervisor import Supervisor

_REFUSAL_WAIT_S = 2.0
_FIRST_SAMPLE_WAIT_S = 5.0
_WARNINGS_EVERY_S = 0.1


def run(runtime: Runtime) -> None:
    """In a process of its own, with the plant behind DDS."""
    with start(runtime) as policy:
        RemotePlant(runtime, policy).spin()


@contextlib.contextmanager
def start(runtime: Runtime) -> Iterator["PolicyNode"]:
    profile = runtime.profile()
    name = runtime.parameter("policy", BUNDLED_SET, "a policy's name or file, or a set of them")
    skill_set = runtime.parameter("skills", "", "a set to take skills from, if not the policy's")
    enable = runtime.parameter("enable", False, "enable once, when the plant is first ready")
    any_policy = runtime.parameter("any_policy", False, "run an unsuited policy on hardware")
    recover = runtime.parameter("recover", False, "get up after a fall on hardware too")
    predictor = runtime.parameter("predictor", "", "a predictor's file, if not the cached one")
    loader = GaitLoader(runtime, profile)
    policy, compensation = loader.first(name, Path(predictor) if predictor else None)
    if runtime.node.get_parameter("show_settings").value:
        runtime.log.info(f"policy {policy.name}:\n{describe(policy.origins)}")
    skills = skills_for(policy, skill_set)
    for text in skills.left_out:
        runtime.log.warning(text)
    loader.say_notes(*skills.policies)
    supervisor = Supervisor(
        policy, profile, compensation, any_policy=any_policy, skills=skills, recover=recover
    )
    duck = duck_key(runtime.node.get_namespace())
    with (
        runtime.sole_role("policy"),
        recording.PolicyRecorder(supervisor, policy, duck, runtime.log.warning) as recorder,
    ):
        tuning = Tuning(supervisor.skill_runner, profile)
        swap = GaitSwap(runtime, supervisor, loader.another, tuning)
        offer_tuning(runtime, tuning, swap, recorder.event)
        yield PolicyNode(runtime, supervisor, recorder, swap, profile, enable)


class PolicyNode:
    def __init__(
        self,
        runtime: Runtime,
        supervisor: Supervisor,
        recorder: recording.PolicyRecorder,
        swap: GaitSwap,
        profile: Profile,
        enable: bool,
    ) -> None:
        self._runtime, self._swap, self._profile = runtime, swap, profile
        self.supervisor, self._recorder = supervisor, recorder
        self._enable_when_ready = enable
        self._ready_s = math.inf
        self._lockstep = runtime.uses_sim_time
        self._sample_stamp_ns = 0
        self._published_state, self._told_s = "", -math.inf
        self._told: object = None  # the phase and the cause, at that time
        self._mismatch_count, self._input_taken_s = 0, -math.inf
        self._epoch, self._new_plant_s = -1, -math.inf
        self._pauses, self._reported_s = PauseWatch(time.monotonic()), -math.inf
        self._ticked_s: float | None = None

        node = runtime.node
        self._commands = OnDemand(node, JointState, topics.JOINT_COMMANDS)
        self._state = node.create_publisher(String, topics.STATE, qos.LATCHED)
        self._status = StatusPublisher(node, supervisor)
        self._command_subscribers = CommandSubscribers(runtime, supervisor, self.now_s)
        self._scan = ScanPublisher(node, supervisor.brake)
        self._input: PolledSubscription | None = None  # only once a policy reads it
        serve_trajectories(runtime, self._start_trajectory)
        runtime.serve(topics.ENABLE, lambda: self._request(supervisor.enable))
        runtime.serve(topics.DISABLE, lambda: self._request(supervisor.disable))
        runtime.serve(topics.REST, lambda: self._request(supervisor.rest))
        for name in supervisor.skill_runner.skills.names:
            runtime.serve(
                topics.SKILL_PREFIX + name, functools.partial(supervisor.start_skill, name)
            )

    @property
    def imu_age_limit_s(self) -> float:
        return self._profile.limits.imu_age_s

    def now_s(self) -> float:
        return self._sample_stamp_ns / NS_PER_S if self._lockstep else time.monotonic()

    def is_fresh(self, stamp_ns: int) -> bool:
        """Call on each sample that may have waited in a queue."""
        self._sample_stamp_ns = stamp_ns
        return self._pauses.is_fresh(stamp_ns, self._wake())

    def note_status(self, status: PlantStatus) -> None:
        self._wake()
        self.supervisor.note_plant(status)
        self._told = None
        self._recorder.note_backend(status.backend)
        if status.epoch != self._epoch:
            self._epoch, self._new_plant_s = status.epoch, time.monotonic()
        if self._enable_when_ready and (status.fault or status.ended_uncleanly):
            self._enable_when_ready = False
            why = f"a fault is latched ({status.fault}); call reset first"
            why = why if status.fault else "the last run ended without warning; call enable"
            self._runtime.log.error(f"not enabled: {why}")
        if self.supervisor.state is State.RUNNING:
            mismatches = self._mismatches(status)
            if len(mismatches) > self._mismatch_count:
                self._runtime.log.warning("; ".join(mismatches))
            self._mismatch_count = len(mismatches)
            self._recorder.standing_warning = "; ".join(mismatches)

    def note_tick(self) -> None:
        """A plant in this process has tried to read the robot.

        Until it tries again, time that passes is a stall of ours, and no silence of the sensors.
        """
        self._ticked_s = None if self._lockstep else time.monotonic()

    def answer(self, sample: Sample) -> Command | None:
        self._sample_stamp_ns = sample.stamp_ns
        now_s = self._wake()
        self._recorder.stage(recording.THINKING)
        command = self.supervisor.step(sample, now_s)
        self._recorder.stage(recording.WAITING)
        return command

    def publish_command(self, command: Command, besides: int) -> None:
        """If it has more subscribers than `besides`, which do not need it."""
        if self._commands.listeners > besides:
            self._commands.publish(cdr.command_to_publish(command))

    def after_answer(self, sample: Sample, command: Command | None) -> None:
        self._recorder.note_sample(sample, command)
        self._command_subscribers.take_twists()
        self._command_subscribers.look_at.note_sample(sample)
        self._take_input()
        self.supervisor.look_around()
        self._scan.publish(sample)

    def decide(self, plant: PlantRequests) -> None:
        """Call after each sample and each request, and at least once a tick."""
        supervisor = self.supervisor
        supervisor.note_time(now_s := self._wake())
        if self._enable_when_ready and supervisor.is_ready(self.now_s()):
            self._enable_at_start()
        if (report := supervisor.fault_report) and time.monotonic() > self._reported_s + TICK_S:
            self._reported_s = time.monotonic()
            plant.latch(report)
        if supervisor.torque_request is not None and plant.is_reachable:
            plant.switch_torque(bool(supervisor.take_torque_request()))
        self._status.publish(now_s)
        # A new phase or cause is told at once. To word the warnings on every tick costs too much.
        news = supervisor.phase, supervisor.cause
        if news != self._told or not 0 <= self.now_s() - self._told_s < _WARNINGS_EVERY_S:
            self._publish_state()
        self._swap.finish_loading()

    def _start_trajectory(self, joints: Sequence[str], points: Sequence[Point]) -> Reply:
        reply = self.supervisor.start_trajectory(joints, points)
        if reply.success and set(joints) - {"mouth"}:
            self._command_subscribers.look_at.end()
        return reply

    def _take_input(self) -> None:
        if not (size := self.supervisor.controller.policy.settings.terms.input.size):
            return
        node, log, taken_s = self._runtime.node, self._runtime.log, self._input_taken_s
        self._input = self._input or PolledSubscription(
            node, Float32MultiArray, topics.POLICY_INPUT
        )
        message, self._input_taken_s = self._input.take(), time.monotonic()
        # After a pause, what waits in the subscription may be of any age.
        if message is not None and self._input_taken_s - taken_s < LONGEST_PAUSE_S:
            self.supervisor.commands.set_input(message.data, self.now_s())
            if len(message.data) != size:
                log.warning_now_and_then("policy_input is taken as zeros", f"give {size} values")

    def _enable_at_start(self) -> None:
        # A plant needs a moment to check its servos. Much later, an enable would be a surprise.
        self._ready_s = min(self._ready_s, time.monotonic())
        if not self.supervisor.plant_refusal or time.monotonic() - self._ready_s > _REFUSAL_WAIT_S:
            reply = self._request(self.supervisor.enable)
            if not reply.success:
                self._runtime.log.error(f"not enabled: {reply.message}")

    def _wake(self) -> float:
        """The time, once the supervisor knows of any pause before it."""
        now_s = self._ticked_s or self.now_s()
        if not self._lockstep and (pause_s := self._pauses.pause_before(now_s)):
            self.supervisor.note_pause(pause_s, now_s)
        return now_s

    def _request(self, action: Callable[[float], Reply]) -> Reply:
        self._enable_when_ready = False
        return action(self._wake())

    def _publish_state(self) -> None:
        supervisor, log = self.supervisor, self._runtime.log
        # Whoever hears "ready to enable" may call at once, so it waits until it is true.
        is_early = supervisor.awaits_first_sample and supervisor.state is State.HOLDING
        if is_early and time.monotonic() < self._new_plant_s + _FIRST_SAMPLE_WAIT_S:
            return
        self._told, self._told_s = (supervisor.phase, supervisor.cause), self.now_s()
        text = messages.state_to_text(supervisor.state, supervisor.explanation)
        if text != self._published_state:
            self._published_state = text
            self._state.publish(String(data=text))
            self._recorder.note_state(text)
            if supervisor.state in (State.FAULT, State.LIMP) and not supervisor.is_shutting_down:
                log.error(text)
            elif (
                supervisor.state in (State.RECOVERING, State.HELD)  # it ignores commands meanwhile
                or supervisor.stopping_for
                or supervisor.explanation != supervisor.reason
            ):
                log.warning(text)
            else:
                log.info(text)

    def _mismatches(self, status: PlantStatus) -> list[str]:
        """With compensation on, the delay is left out: it is either compensated or refused."""
        policy, mjcf = self.supervisor.skill_runner.gait, self._runtime.node.get_parameter("mjcf")
        is_uncompensated = self.supervisor.compensation is None
        delay_s = status.delay.median_s if status.delay and is_uncompensated else None
        return policy.mismatches(self._profile, delay_s, Path(mjcf.value) if mjcf.value else None)
