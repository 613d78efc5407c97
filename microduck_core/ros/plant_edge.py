"""The topics and services of a plant, whichever back end it is."""

import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import BatteryState, Imu, JointState
from std_srvs.srv import SetBool

from microduck_core.joints import RATE_HZ
from microduck_core.plant_loop import PlantLoop
from microduck_core.ros import messages, names
from microduck_core.ros.runtime import Runtime
from microduck_core.signals import Reply, Sample, Targets

_STATUS_EVERY_TICKS = RATE_HZ // 2


def wall_clock() -> Callable[[], int]:
    """Wall time in ns as of now, carried on by the monotonic clock, so that it never steps."""
    offset_ns = time.time_ns() - time.monotonic_ns()
    return lambda: time.monotonic_ns() + offset_ns


class PlantEdge:
    def __init__(
        self, runtime: Runtime, loop: PlantLoop, now_ns: Callable[[], int], backend: str
    ) -> None:
        self._runtime, self._loop, self._now_ns, self._backend = runtime, loop, now_ns, backend
        node, guard = runtime.node, loop.guard
        self._imu = node.create_publisher(Imu, names.IMU, names.PUBLISH)
        self._joint_states = node.create_publisher(JointState, names.JOINT_STATES, names.PUBLISH)
        self._battery = node.create_publisher(BatteryState, names.BATTERY_STATE, names.PUBLISH)
        self._targets = node.create_publisher(JointState, names.JOINT_TARGETS, names.PUBLISH)
        self._status = node.create_publisher(DiagnosticStatus, names.PLANT_STATUS, names.LATCHED)
        node.create_subscription(JointState, names.JOINT_COMMANDS, self._on_command, names.RECENT)
        node.create_service(SetBool, names.TORQUE, self._on_torque)
        self.serve(names.ESTOP, guard.estop)
        self.serve(names.RELAX, guard.relax)
        self.serve(names.RESET, guard.reset)
        guard.on_write = self._publish_targets
        self._reported = (guard.torque_on, guard.fault)
        self._publish_status()

    def serve(self, name: str, action: Callable[[int], Reply]) -> None:
        """Offer an action on the plant as a Trigger service."""
        self._runtime.serve(name, lambda: self._act(name, action))

    def publish(self, sample: Sample) -> None:
        guard = self._loop.guard
        self._ticks_since_status += 1
        changed = (guard.torque_on, guard.fault) != self._reported
        if changed or self._ticks_since_status >= _STATUS_EVERY_TICKS:
            self._publish_status()
        # The policy runs when the joints arrive, so they go last.
        if sample.battery_v is not None:
            self._battery.publish(messages.battery_to_message(sample.stamp_ns, sample.battery_v))
        if sample.imu is not None:
            self._imu.publish(messages.imu_to_message(sample.imu))
        self._joint_states.publish(messages.sample_to_message(sample))

    def close(self) -> None:
        self._loop.guard.relax(self._now_ns())
        self._publish_status()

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

    def _publish_status(self) -> None:
        status = self._loop.status
        if status.fault and status.fault != self._reported[1]:
            self._runtime.log.error(f"fault: {status.fault}")
        self._reported, self._ticks_since_status = (status.torque_on, status.fault), 0
        self._status.publish(messages.status_to_message(status, self._backend))
