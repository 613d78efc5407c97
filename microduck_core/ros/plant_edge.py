"""The topics and services of a plant, whichever back end it is."""

from collections.abc import Callable
from dataclasses import replace

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from sensor_msgs.msg import BatteryState, Imu, JointState
from std_srvs.srv import SetBool

from microduck_core.plant_loop import PlantLoop
from microduck_core.ros import messages, names
from microduck_core.ros.diagnostics import PlantDiagnostics, diagnostics_message
from microduck_core.ros.runtime import Runtime
from microduck_core.signals import NS_PER_S, Reply, Sample, Targets

_STATUS_EVERY_NS = NS_PER_S // 2


class PlantEdge:
    def __init__(
        self,
        runtime: Runtime,
        loop: PlantLoop,
        now_ns: Callable[[], int],
        backend: str,
        *,
        read_only: bool = False,
        has_imu: bool = True,  # false where a node of its own publishes it
    ) -> None:
        self.more_diagnostics: Callable[[], list[DiagnosticStatus]] = list
        self._runtime, self._loop, self._now_ns = runtime, loop, now_ns
        self._backend, self._read_only = backend, read_only
        node, guard = runtime.node, loop.guard
        self._imu = node.create_publisher(Imu, names.IMU, names.PUBLISH) if has_imu else None
        self._joint_states = node.create_publisher(JointState, names.JOINT_STATES, names.PUBLISH)
        self._battery = node.create_publisher(BatteryState, names.BATTERY_STATE, names.PUBLISH)
        self._targets = node.create_publisher(JointState, names.JOINT_TARGETS, names.PUBLISH)
        self._status = node.create_publisher(DiagnosticStatus, names.PLANT_STATUS, names.LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, names.DIAGNOSTICS, names.PUBLISH)
        self._reporter = PlantDiagnostics(loop, node.get_namespace(), backend, now_ns())
        node.create_subscription(JointState, names.JOINT_COMMANDS, self._on_command, names.RECENT)
        node.create_service(SetBool, names.TORQUE, self._on_torque)
        self.serve(names.ESTOP, guard.estop)
        self.serve(names.RELAX, guard.relax)
        self.serve(names.RESET, guard.reset)
        guard.on_write = self._publish_targets
        self._logged_fault = ""
        self._publish_status()

    def serve(self, name: str, action: Callable[[int], Reply]) -> None:
        """Offer an action on the plant as a Trigger service."""
        self._runtime.serve(name, lambda: self._act(name, action))

    def run_due(self) -> Sample | None:
        """Do what the loop has due, and publish what comes of it."""
        now_ns = self._now_ns()
        if now_ns < self._loop.next_event_ns:
            return None
        sample = self._loop.run_due(now_ns)
        if self._headline() != self._reported or now_ns >= self._status_due_ns:
            self._publish_status()
        if sample is not None:
            self._publish(sample)
        if now_ns - self._reporter.reported_ns >= NS_PER_S:
            statuses = [*self._reporter.report(now_ns), *self.more_diagnostics()]
            self._diagnostics.publish(diagnostics_message(now_ns, statuses))
        return sample

    def close(self) -> None:
        if not self._read_only and not (reply := self._loop.guard.relax(self._now_ns())).success:
            self._runtime.log.error(reply.message)
        self._publish_status()

    def _publish(self, sample: Sample) -> None:
        # The policy runs when the joints arrive, so they go last.
        if sample.battery_v is not None:
            self._battery.publish(messages.battery_to_message(sample.stamp_ns, sample.battery_v))
        if sample.imu is not None and self._imu is not None:
            self._imu.publish(messages.imu_to_message(sample.imu))
        self._joint_states.publish(messages.sample_to_message(sample))

    def _act(self, name: str, action: Callable[[int], Reply]) -> Reply:
        reply = action(self._now_ns())
        self._runtime.log.info(f"{name}: {reply.message}")
        self._publish_status()
        return reply

    def _on_torque(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        guard = self._loop.guard
        action = guard.power if request.data else guard.relax
        response.success, response.message = self._act(names.TORQUE, action)
        return response

    def _on_command(self, message: JointState) -> None:
        guard = self._loop.guard
        rejected_before = guard.rejected_commands
        guard.submit(messages.command_from_message(message), self._now_ns())
        if guard.rejected_commands > rejected_before:
            self._runtime.log.warning(
                f"command rejected: {guard.last_rejection}", throttle_duration_sec=5
            )

    def _publish_targets(self, targets: Targets) -> None:
        if self._targets.get_subscription_count():
            self._targets.publish(messages.targets_to_message(targets))

    def _headline(self) -> tuple[object, ...]:
        """What the supervisor must hear of at once."""
        guard = self._loop.guard
        return guard.torque_on, guard.fault, self._loop.plant.condition.refusal

    def _publish_status(self) -> None:
        status = replace(self._loop.status, backend=self._backend, read_only=self._read_only)
        self._status.publish(messages.status_to_message(status))
        self._reported, self._status_due_ns = self._headline(), self._now_ns() + _STATUS_EVERY_NS
        if status.fault and status.fault != self._logged_fault:
            self._runtime.log.error(f"fault: {status.fault}")
        self._logged_fault = status.fault
