"""The topics and services of a plant, whichever back end it is."""

import time
from collections.abc import Callable
from dataclasses import replace

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray, Float64, Float64MultiArray, Int64
from std_srvs.srv import SetBool

from microduck_core import topics
from microduck_core.blackbox import plant_side
from microduck_core.errors import MicroduckError
from microduck_core.loop.plant_loop import PlantLoop
from microduck_core.plant.types import NS_PER_S, FaultReport, Reply, Sample, is_real
from microduck_core.robot.joints import TICK_S
from microduck_core.ros import cdr, fault_report, messages, qos
from microduck_core.ros.composition import ComposedPolicy
from microduck_core.ros.diagnostics import PlantDiagnostics, diagnostics_message
from microduck_core.ros.runtime import Runtime
from microduck_core.ros.state_publisher import StatePublisher
from microduck_core.ros.streams import Streams
from microduck_core.ros.trim_parameter import TrimParameter
from microduck_core.safety.reasons import Remembered
from microduck_core.system.fault_memory import FaultMemory
from microduck_core.system.paths import duck_key
from microduck_core.system.stop_line import STALLED, StopLine
from microduck_core.system.stopping import LONGEST_LANDING_S, LONGEST_SWITCH_OFF_S

_STATUS_EVERY_NS = NS_PER_S // 2
_ANSWER_WAIT_NS = 6_000_000
_SHORT_WAIT_S = 0.003
_FEW_TRIES_S = 0.2  # to switch torque off, in a hurry or where we never switched it on


class PlantInterface:
    """Use it as a context, whose end lands the duck and switches the torque off."""

    is_reachable = True  # for a policy node in this process

    def __init__(
        self,
        runtime: Runtime,
        loop: PlantLoop,
        now_ns: Callable[[], int],
        backend: str,
        *,
        read_only: bool = False,
        has_imu: bool = True,  # false where a node of its own publishes it
        bus: str = "",  # what a real duck's fault is remembered under, if not its namespace
    ) -> None:
        self.step: Callable[[], object] = self.spin_once  # what moves the loop on while it lands
        self.heartbeat: Callable[[bool], None] = lambda _may_hold: None
        self.chores: list[Callable[[], None]] = []  # for after each tick, once it is answered
        self._chores_due_ns: int | None = None
        self._has_served = False  # ROS has had a turn since the newest tick
        self._sample: Sample | None = None  # whose chores are still to be done
        self.more_diagnostics: Callable[[], list[DiagnosticStatus]] = list
        self._runtime, self._loop, self._now_ns = runtime, loop, now_ns
        self._read_only, loop.plant.condition.backend = read_only, backend
        node, guard = runtime.node, loop.guard
        duck = duck_key(node.get_namespace())
        if not has_imu:
            loop.imu_trim = None
        self._streams = Streams(
            node, loop.profile.simulation.noise, has_imu, loop.profile.has_tof(backend)
        )
        self._status = node.create_publisher(DiagnosticStatus, topics.PLANT_STATUS, qos.LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, qos.PUBLISH)
        self._state_publisher = StatePublisher(node)
        self._reporter = PlantDiagnostics(loop, node.get_namespace(), backend, now_ns())
        self._policy: ComposedPolicy | None = None
        if (policy := runtime.components.get("policy")) is not None:
            self._policy = ComposedPolicy(runtime, policy, loop, now_ns)
        else:
            node.create_subscription(
                JointState, topics.JOINT_COMMANDS, self._on_command, qos.RECENT, raw=True
            )
        node.create_subscription(
            Float64MultiArray, topics.DELAY_RANGE, self._on_delay_range, qos.LATCHED
        )
        node.create_subscription(Float32MultiArray, topics.REFLEX, self._on_reflex, qos.LATCHED)
        node.create_subscription(DiagnosticStatus, fault_report.TOPIC, self._on_fault, qos.RECENT)
        if runtime.parameter("offboard", False, "the policy runs on another computer"):
            loop.expect_gaps()
        guard.allows_recovery = runtime.parameter("recover", False, "let a real duck get up")
        echo = node.create_publisher(Int64, topics.LINK_ECHO, qos.RECENT)
        node.create_subscription(Int64, topics.LINK_PING, echo.publish, qos.RECENT)
        if not is_real(backend):
            node.create_subscription(Float64, topics.SIM_GAP, self._on_gap, qos.PUBLISH)
        node.create_service(SetBool, topics.TORQUE, self._on_torque)
        self.serve(topics.ESTOP, guard.estop)
        self.serve(topics.RELAX, guard.relax)
        self.serve(topics.RESET, self._reset)
        stops = {
            topics.ESTOP: lambda: self._act(topics.ESTOP, guard.estop),
            topics.RELAX: lambda: self._act(topics.RELAX, guard.relax),
            STALLED: lambda: self._act("the watchdog", guard.note_stall),
        }
        self._stop_line = StopLine(node.context.get_domain_id(), node.get_namespace(), stops)
        guard.on_write = self._streams.note_targets
        self._logged_fault = ""
        self._rejected_commands = 0
        self._recorder = plant_side.PlantRecorder(loop, duck, backend, runtime.log.warning)
        TrimParameter(runtime, loop, backend, self._recorder.event)
        self._memory: FaultMemory | None = None
        if is_real(backend) and not read_only:
            self._memory = FaultMemory(bus or f"duck {duck}", runtime.log.warning)
            guard.cause = Remembered(self._memory.fault) if self._memory.fault else guard.cause
        self._publish_status()

    def __enter__(self) -> "PlantInterface":
        self._reporter.start_period(self._now_ns())  # or the start-up would read as a slow loop
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        """Raises `MicroduckError` if the servos do not confirm that torque is off."""
        is_clean = False
        try:
            try:
                self._land(can_tick=error is None)
            finally:
                reply = Reply(True, "") if self._read_only else self._switch_off()
            is_clean = error is None and not self._runtime.stop.is_after_a_crash
        finally:
            self._stop_line.close()
            if self._memory is not None:
                self._memory.close(is_clean)
            self._recorder.__exit__(kind, error, trace)
        if not reply.success:
            raise MicroduckError(
                f"torque is NOT confirmed off: {reply.message}. "
                "To be sure, hold the duck and pull its battery plug."
            ) from error

    @property
    def next_due_ns(self) -> int:
        due_ns = self._loop.next_event_ns
        return due_ns if self._chores_due_ns is None else min(due_ns, self._chores_due_ns)

    def serve(self, name: str, action: Callable[[int], Reply]) -> None:
        """Offer an action on the plant as a Trigger service."""
        self._runtime.serve(name, lambda: self._act(name, action))

    def latch(self, report: FaultReport) -> None:
        self._loop.latch(report, self._now_ns())
        self._publish_status()

    def switch_torque(self, on: bool) -> Reply:
        guard = self._loop.guard
        self.heartbeat(on or guard.may_hold)  # before any servo has torque
        return self._act(topics.TORQUE, guard.power if on else guard.relax)

    def serve_requests(self, timeout_s: float) -> None:
        """Wait for one of ROS's callbacks, of any node in this process, and run it."""
        if self._policy is None:
            self._runtime.spin_once(timeout_s)
        else:
            self._policy.safely(self._runtime.spin_once, timeout_s)

    def spin_once(self) -> Sample | None:
        """Serve requests until something is due, and then do it."""
        wait_s = (self.next_due_ns - self._now_ns()) / NS_PER_S
        may_sleep = self._has_served or self._chores_due_ns is not None
        if self._policy is not None and may_sleep and wait_s < _SHORT_WAIT_S:
            time.sleep(max(wait_s, 0))  # it costs less than the executor, whose turn comes soon
        else:
            self._has_served = True
            self.serve_requests(wait_s)
        return self.run_due()

    def run_due(self) -> Sample | None:
        """Do what the loop has due, and publish what comes of it."""
        self._stop_line.serve()
        now_ns, loop, sample = self._now_ns(), self._loop, None
        if now_ns >= loop.next_tick_ns:
            sample = self._tick(now_ns)
        elif now_ns >= loop.next_event_ns:
            self._write_due(now_ns)
        elif self._policy is not None and self._chores_due_ns is None:
            self._policy.decide(self)  # a request has woken us
        if self._chores_due_ns is not None and now_ns >= self._chores_due_ns:
            self._do_chores(now_ns)
        self._recorder.stage(plant_side.WAITING)
        return sample

    def _tick(self, now_ns: int) -> Sample | None:
        loop, recorder, policy = self._loop, self._recorder, self._policy
        if self._chores_due_ns is not None:  # on a slow board, their time may not have come
            self._do_chores(now_ns)
        recorder.stage(plant_side.ON_THE_BUS)
        self._has_served = False
        sample = self._sample = loop.run_due(now_ns)
        recorder.stage(plant_side.IN_THE_POLICY if policy else plant_side.PUBLISHING)
        if policy is not None:
            policy.note_tick()
        if self._headline() != self._reported:
            self._publish_status()
        if sample is not None:
            (policy.answer if policy else self._streams.publish_sample)(sample)
            recorder.note_sample(sample)
        self.heartbeat(loop.guard.may_hold)
        # Python does one thing at a time, so the chores wait for a command that is nearly due.
        now_ns = self._now_ns()
        if policy is None:
            waits = sample is not None and loop.guard.is_commanded
            self._chores_due_ns = now_ns + _ANSWER_WAIT_NS if waits else 0
        else:
            if loop.has_write_due(now_ns):
                self._write_due(now_ns)
            is_near = loop.next_event_ns < min(now_ns + _ANSWER_WAIT_NS, loop.next_tick_ns)
            self._chores_due_ns = loop.next_event_ns if is_near else 0
        return sample

    def _write_due(self, now_ns: int) -> None:
        self._recorder.stage(plant_side.ON_THE_BUS)
        self._loop.write_due(now_ns)
        if self._headline() != self._reported:
            self._publish_status()

    def _land(self, can_tick: bool) -> None:
        """After an error in the loop itself, or in a hurry, there is no soft landing."""
        guard, stop = self._loop.guard, self._runtime.stop
        if stop.is_after_a_crash and guard.torque_on:
            self._recorder.event("another process ended without warning", trip=True)
        guard.shut_down(self._now_ns())
        self._publish_status()
        deadline_s = time.monotonic() + LONGEST_LANDING_S
        while can_tick and guard.torque_on and not stop.is_urgent and time.monotonic() < deadline_s:
            self.step()

    def _switch_off(self) -> Reply:
        """Repeat it until the servos confirm, or until there is no more point in waiting."""
        guard, began_s, has_warned = self._loop.guard, time.monotonic(), False
        while True:
            reply = guard.relax(self._now_ns())
            self._publish_status()
            self.heartbeat(guard.may_hold)
            if self._policy is not None:
                self._policy.decide(self)
            is_patient = guard.may_hold and not self._runtime.stop.is_urgent
            patience_s = LONGEST_SWITCH_OFF_S if is_patient else _FEW_TRIES_S
            if reply.success or time.monotonic() - began_s > patience_s:
                return reply
            if is_patient and not has_warned:
                self._runtime.log.warning(f"{reply.message}. Trying again; Ctrl-C gives up")
                has_warned = True
            self._stop_line.serve()
            self.serve_requests(TICK_S)

    def _reset(self, now_ns: int) -> Reply:
        if (reply := self._loop.guard.reset(now_ns)).success and self._memory is not None:
            self._memory.ended_uncleanly = False
        return reply

    def _do_chores(self, now_ns: int) -> None:
        guard, policy, sample = self._loop.guard, self._policy, self._sample
        self._chores_due_ns = None
        if sample is not None:
            self._recorder.stage(plant_side.SLOW_READ)
            for chore in self.chores:
                chore()
        self._recorder.stage(plant_side.PUBLISHING)
        self._streams.publish_targets()
        if sample is not None:
            if policy is not None:
                self._streams.publish_sample(sample)
                policy.after_answer(sample)
            self._state_publisher.publish(sample, self._epoch)
        self._recorder.note_changes()
        if now_ns >= self._status_due_ns:
            self._publish_status()
        if policy is not None:
            policy.decide(self)
        if guard.rejected_commands > self._rejected_commands:
            self._rejected_commands = guard.rejected_commands
            self._runtime.log.warning_now_and_then("command rejected", guard.last_rejection)
        if now_ns - self._reporter.reported_ns >= NS_PER_S:
            if self._diagnostics.get_subscription_count():
                statuses = [*self._reporter.report(now_ns), *self.more_diagnostics()]
                self._diagnostics.publish(diagnostics_message(now_ns, statuses))
            self._reporter.start_period(now_ns)

    def _act(self, name: str, action: Callable[[int], Reply]) -> Reply:
        reply = action(self._now_ns())
        self._sample = None  # it may be from before a reset
        self._runtime.log.info(f"{name}: {reply.message}")
        self._recorder.event(f"{name} was called")
        self._publish_status()
        return reply

    def _on_torque(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        response.success, response.message = self.switch_torque(request.data)
        return response

    def _on_command(self, data: bytes) -> None:
        self._loop.submit(cdr.command_in(data), self._now_ns())
        if self._chores_due_ns is not None:
            self._chores_due_ns = 0

    def _on_fault(self, message: DiagnosticStatus) -> None:
        try:
            self.latch(fault_report.from_message(message))
        except ValueError as error:
            self._runtime.log.warning_now_and_then("fault_report ignored", error)

    def _on_gap(self, seconds: Float64) -> None:
        if 0 <= seconds.data <= 1e6:
            self._loop.withhold_commands(seconds.data)

    def _on_delay_range(self, message: Float64MultiArray) -> None:
        try:
            self._loop.scheduler.delay.wanted = messages.delay_range_from_message(message)
        except ValueError as error:
            self._runtime.log.warning_now_and_then("delay_range ignored", error)

    def _on_reflex(self, message: Float32MultiArray) -> None:
        bridge = self._loop.scheduler.bridge
        try:
            bridge.reflex = messages.reflex_from_message(message)
        except ValueError as error:
            bridge.reflex = None  # the old one is another gait's
            self._runtime.log.warning_now_and_then("reflex ignored", error)

    def _headline(self) -> tuple[object, ...]:
        """The fields of the status whose change is published at once."""
        guard = self._loop.guard
        held_to_ms = round((self._loop.scheduler.delay.held_to_s or 0) * 500) * 2
        torque = guard.torque_on, guard.torque_doubt, guard.is_commanded
        return torque, guard.cause, guard.refusal, held_to_ms, self._loop.excused_ticks

    def _publish_status(self) -> None:
        guard, memory = self._loop.guard, self._memory
        if memory is not None:
            memory.note(guard.cause.text if isinstance(guard.cause, Remembered) else guard.fault)
            memory.ended_uncleanly &= not guard.torque_on  # somebody has asked for it
        status = replace(
            self._loop.status,
            read_only=self._read_only,
            board_trouble=self._reporter.climate.trouble,
            ended_uncleanly=memory is not None and memory.ended_uncleanly,
        )
        self._streams.publish_targets()  # at the end of a run, no chores follow
        self._status.publish(messages.status_to_message(status))
        self._reported, self._status_due_ns = self._headline(), self._now_ns() + _STATUS_EVERY_NS
        if status.fault and status.fault != self._logged_fault:
            self._runtime.log.error(f"fault: {status.fault}")
        self._logged_fault, self._epoch = status.fault, status.epoch
        self._recorder.note_changes()
        if self._policy is not None:
            self._policy.note_status(status)
