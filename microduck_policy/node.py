"""The policy node: the supervisor on ROS topics. It runs when joint_states arrives."""

import gc
import math
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Pose
from sensor_msgs.msg import BatteryState, Imu, JointState
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import SetBool

from microduck_core.errors import InputError
from microduck_core.home import duck_key
from microduck_core.in_force import settings_text
from microduck_core.layers import describe
from microduck_core.profile import Profile
from microduck_core.ros import messages, names
from microduck_core.ros.runtime import Runtime
from microduck_core.rotations import roll_pitch_yaw_rad
from microduck_core.signals import NS_PER_S, ImuSample, PlantStatus, Reply, State
from microduck_policy import recording
from microduck_policy.compensation import Compensation, compensation_for
from microduck_policy.excitation import MAX_OFFSET_RAD
from microduck_policy.policy import Policy, load_policy
from microduck_policy.store import BUNDLED_NAME
from microduck_policy.supervisor import Supervisor
from microduck_policy.twist_input import TwistInput

_SILENCE_CHECK_S = 0.02
_REFUSAL_WAIT_S = 2.0


def run(runtime: Runtime) -> None:
    profile = runtime.profile()
    policy = load_policy(runtime.parameter("policy", BUNDLED_NAME, "a policy's name or file"))
    enable = runtime.parameter("enable", False, "enable once, when the plant is first ready")
    any_policy = runtime.parameter("any_policy", False, "run an unsuited policy on hardware")
    if runtime.node.get_parameter("show_settings").value:
        runtime.log.info(f"policy {policy.name}:\n{describe(policy.origins)}")
    compensation = _compensation(runtime, policy, profile)
    supervisor = Supervisor(policy, profile, compensation, any_policy=any_policy)
    duck = duck_key(runtime.node.get_namespace())
    with (
        runtime.sole_role("policy"),
        recording.PolicyRecorder(supervisor, policy, duck, runtime.warn) as recorder,
    ):
        PolicyNode(runtime, supervisor, recorder, policy, profile, enable).spin()


def _compensation(runtime: Runtime, policy: Policy, profile: Profile) -> Compensation | None:
    switch = runtime.parameter("compensation", "on", "make up for delay: on or off")
    predictor = runtime.parameter("predictor", "", "a predictor's file, if not the cached one")
    mjcf = runtime.parameter("mjcf", "", "the model that the cached predictor was prepared on")
    if switch not in ("on", "off"):
        raise InputError(f"compensation is '{switch}'. Give 'on' or 'off', in quotes.")
    if switch == "off":
        return None
    mjcf_path, predictor_path = (Path(text) if text else None for text in (mjcf, predictor))
    return compensation_for(policy, profile, mjcf_path, predictor_path, runtime.warn)


class PolicyNode:
    def __init__(
        self,
        runtime: Runtime,
        supervisor: Supervisor,
        recorder: recording.PolicyRecorder,
        policy: Policy,
        profile: Profile,
        enable: bool,
    ) -> None:
        self._runtime, self._policy, self._profile = runtime, policy, profile
        self._supervisor, self._recorder = supervisor, recorder
        self._enable_when_ready = enable
        self._ready_s = math.inf
        self._lockstep = runtime.uses_sim_time
        self._sample_stamp_ns = 0
        self._imus: deque[ImuSample] = deque(maxlen=5)
        self._imu_arrived_s = -math.inf
        self._new_battery_v: float | None = None
        self._published_state = ""
        self._mismatch_count = 0

        node = runtime.node
        self._commands = node.create_publisher(JointState, names.JOINT_COMMANDS, names.PUBLISH)
        self._state = node.create_publisher(String, names.STATE, names.LATCHED)
        self._delay_range = node.create_publisher(
            Float64MultiArray, names.DELAY_RANGE, names.LATCHED
        )
        self._delay_range.publish(messages.delay_range_to_message(supervisor.delay_range))
        self._settings = node.create_publisher(String, names.POLICY_SETTINGS, names.LATCHED)
        facts = {"policy": policy.name, "path": str(policy.path), "sha256": policy.network.sha256}
        made_up = supervisor.compensation
        text = settings_text(
            policy.origins,
            **facts,
            compensation=made_up is not None,
            predictor=bool(made_up and made_up.predictor),
        )
        self._settings.publish(String(data=text))
        self._torque = node.create_client(SetBool, names.TORQUE)
        # Messages that wait together may be taken in this order: the IMU before its joints, and
        # a sample from before sim/reset ahead of the status that announces the reset.
        for kind, topic, callback, qos in (
            (BatteryState, names.BATTERY_STATE, self._on_battery, names.NEWEST),
            (Imu, names.IMU, self._on_imu, names.NEWEST),
            (JointState, names.JOINT_STATES, self._on_joint_states, names.NEWEST),
            (DiagnosticStatus, names.PLANT_STATUS, self._on_status, names.LATCHED_CHANGES),
            (JointState, names.HEAD_COMMAND, self._on_head, names.RECENT),
            (JointState, names.EXCITATION, self._on_excitation, names.NEWEST),
            (Pose, names.BODY_COMMAND, self._on_body, names.NEWEST),
        ):
            node.create_subscription(kind, topic, callback, qos)
        self._twists = TwistInput(
            node, lambda twist: supervisor.intent.set_twist(twist, self._now_s())
        )
        runtime.serve(names.ENABLE, lambda: self._request(supervisor.enable))
        runtime.serve(names.DISABLE, lambda: self._request(supervisor.disable))
        runtime.log.info(f"loaded {policy.name} ({policy.network.observation_size} inputs)")

    def spin(self) -> None:
        gc.freeze()  # keeps start-up's objects out of every later collection
        while not self._runtime.stop:
            self._runtime.spin_once(_SILENCE_CHECK_S)
            self._supervisor.note_time(self._now_s())
            if self._enable_when_ready and self._supervisor.is_ready(self._now_s()):
                self._enable_at_start()
            self._pass_on_decisions()
            self._twists.follow_publishers(time.monotonic())

    def _enable_at_start(self) -> None:
        # A plant needs a moment to check its servos. Much later, an enable would be a surprise.
        self._ready_s = min(self._ready_s, time.monotonic())
        if not self._supervisor.plant_refusal or time.monotonic() - self._ready_s > _REFUSAL_WAIT_S:
            reply = self._request(self._supervisor.enable)
            if not reply.success:
                self._runtime.log.error(f"not enabled: {reply.message}")

    def _now_s(self) -> float:
        return self._sample_stamp_ns / NS_PER_S if self._lockstep else time.monotonic()

    def _request(self, action: Callable[[float], Reply]) -> Reply:
        self._enable_when_ready = False
        return action(self._now_s())

    def _pass_on_decisions(self) -> None:
        supervisor, log = self._supervisor, self._runtime.log
        # The answer to a torque request comes as plant_status.
        if supervisor.torque_request is not None and self._torque.service_is_ready():
            self._torque.call_async(SetBool.Request(data=supervisor.torque_request))
            supervisor.torque_request = None
        text = messages.state_to_text(supervisor.state, supervisor.explanation)
        if text != self._published_state:
            self._published_state = text
            self._state.publish(String(data=text))
            self._recorder.note_state(text)
            if supervisor.state in (State.FAULT, State.LIMP):
                log.error(text)
            elif supervisor.stopping_for or supervisor.explanation != supervisor.reason:
                log.warning(text)
            else:
                log.info(text)

    def _on_joint_states(self, message: JointState) -> None:
        stamp_ns = messages.stamp_ns(message.header.stamp)
        try:
            sample = messages.sample_from_message(
                message, self._imu_for(stamp_ns), self._new_battery_v
            )
        except ValueError as error:
            self._runtime.log.warning(f"joint_states ignored: {error}", throttle_duration_sec=5)
            return
        self._sample_stamp_ns, self._new_battery_v = stamp_ns, None
        self._recorder.stage(recording.THINKING)
        command = self._supervisor.step(sample, self._now_s())
        self._recorder.stage(recording.PUBLISHING)
        if command is not None:
            self._commands.publish(messages.command_to_message(command))
        self._recorder.note_sample(sample, command)
        self._recorder.stage(recording.WAITING)

    def _imu_for(self, stamp_ns: int) -> ImuSample | None:
        for imu in self._imus:
            if imu.stamp_ns == stamp_ns:
                return imu
        # By arrival, because an IMU node's stamps are on a clock of its own.
        fresh = self._now_s() - self._imu_arrived_s <= self._profile.limits.imu_age_s
        return self._imus[0] if fresh else None

    def _on_imu(self, message: Imu) -> None:
        self._imus.appendleft(messages.imu_from_message(message))
        self._imu_arrived_s = self._now_s()

    def _on_battery(self, message: BatteryState) -> None:
        self._new_battery_v = message.voltage

    def _on_status(self, message: DiagnosticStatus) -> None:
        try:
            status = messages.status_from_message(message)
        except ValueError as error:
            self._runtime.log.warning(f"plant_status ignored: {error}", throttle_duration_sec=5)
            return
        self._supervisor.note_plant(status)
        if self._supervisor.state is State.RUNNING:
            mismatches = self._mismatches(status)
            if len(mismatches) > self._mismatch_count:
                self._runtime.log.warning("; ".join(mismatches))
            self._mismatch_count = len(mismatches)

    def _mismatches(self, status: PlantStatus) -> list[str]:
        compensation, delay_s = (
            self._supervisor.compensation,
            status.delay and status.delay.median_s,
        )
        if compensation is None:
            return self._policy.mismatches(self._profile, delay_s)
        if compensation.predictor or (delay_s or 0) <= compensation.delay_range.high_s:
            return self._policy.mismatches(self._profile)
        remedy = "run `microduck policy prepare` to make up for it"
        return [*self._policy.mismatches(self._profile, delay_s), remedy]

    def _on_head(self, message: JointState) -> None:
        paired = len(message.name) == len(message.position) > 0
        if not (
            paired
            and self._supervisor.intent.set_head(
                dict(zip(message.name, message.position, strict=True))
            )
        ):
            self._runtime.log.warning(
                "head_command ignored: name any of neck_pitch, head_pitch, head_yaw and head_roll, "
                "each with a finite position",
                throttle_duration_sec=5,
            )

    def _on_excitation(self, message: JointState) -> None:
        offsets_rad = dict(zip(message.name, message.position, strict=False))
        if not self._supervisor.excitation.set(
            offsets_rad, messages.stamp_ns(message.header.stamp)
        ):
            self._runtime.log.warning(
                f"excitation ignored: name joints, each with at most {MAX_OFFSET_RAD} rad",
                throttle_duration_sec=5,
            )

    def _on_body(self, message: Pose) -> None:
        shift, turn = message.position, message.orientation
        quaternion = (turn.w, turn.x, turn.y, turn.z)
        length = math.hypot(*quaternion) or 1.0  # all zeros is taken as no turn
        angles_rad = roll_pitch_yaw_rad(np.array([part / length for part in quaternion]))
        if not self._supervisor.intent.set_body((shift.x, shift.y, shift.z, *angles_rad)):
            self._runtime.log.warning(
                "body_command ignored: it is not finite", throttle_duration_sec=5
            )
