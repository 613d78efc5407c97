"""One ROS node with its executor, from start-up to a clean shutdown."""

import itertools
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar, cast

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.duration import Duration
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from std_srvs.srv import Trigger

from microduck_core import topics
from microduck_core.config.layers import describe
from microduck_core.config.profile import Profile, load_profile, world_layer
from microduck_core.errors import InputError, MicroduckError
from microduck_core.plant.types import Reply
from microduck_core.ros import qos, transport
from microduck_core.ros.log import ROS_ARGUMENTS, Log
from microduck_core.system.realtime import (
    Housekeeper,
    lock_memory,
    raise_dds_priority,
    raise_priority,
    why_not,
)
from microduck_core.system.role_lock import already_running, sole_role
from microduck_core.system.ros_shell import suspects
from microduck_core.system.stopping import StopRequest

try:
    # It takes half the CPU, but early Jazzy releases lack it.
    from rclpy.experimental import EventsExecutor as _Executor
except ImportError:
    _Executor = SingleThreadedExecutor

_MAX_DOMAIN_ID = 232
_DISCOVERY_S = 1.5
_LAST_REPORTS_S = 0.5
# Only a living node delivers its latched message. A dead one lingers in the graph for a while.
_SIGN_OF_LIFE = {"plant": (DiagnosticStatus, topics.PLANT_STATUS), "policy": (String, topics.STATE)}
ValueT = TypeVar("ValueT", str, bool, int)


class _NoParticipant(MicroduckError):
    pass


class Runtime:
    def __init__(
        self,
        node: Node,
        stop: StopRequest,
        ros_arguments: Sequence[str],
        on_network: bool,
        host: "Runtime | None" = None,  # whose executor runs this node too
    ) -> None:
        self.components: dict[str, Any] = {}  # the other nodes of this process, by name
        self._host = host
        self.node, self.on_network = node, on_network
        self._unchecked = [
            rule.partition(":=")[0]
            for flag, rule in itertools.pairwise(ros_arguments)
            if flag in ("-p", "--param")
        ]
        self.stop = stop
        self.log = Log(node.get_logger())
        self.executor: Any = host.executor if host else _Executor()
        self.executor.add_node(node)

    def close(self) -> None:
        self._await_last_reports()
        self.log.close()
        if self._host is None:
            self.executor.shutdown()
        else:
            self.executor.remove_node(self.node)
        self.node.destroy_node()

    def _await_last_reports(self) -> None:
        """A busy listener may hear of our end first, and would then drop "torque is off" unread."""
        deadline_s = time.monotonic() + _LAST_REPORTS_S
        for publisher in self.node.publishers:
            if publisher.qos_profile.durability == qos.LATCHED.durability:
                publisher.wait_for_all_acked(
                    Duration(seconds=max(deadline_s - time.monotonic(), 0))
                )

    def component(self, name: str, ros_arguments: Sequence[str]) -> "Runtime":
        """Another node in this process and thread. Its arguments win over the process's."""
        node = Node(name, cli_args=list(ros_arguments))
        return Runtime(node, self.stop, ros_arguments, self.on_network, self)

    def sibling(self, name: str) -> "Runtime":
        """Another node in this namespace, with an executor of its own, for another thread."""
        node = Node(name, namespace=self.node.get_namespace(), use_global_arguments=False)
        return Runtime(node, self.stop, (), self.on_network)

    def spin_once(self, timeout_s: float) -> None:
        if self._unchecked:
            self.name_unknown_parameters()
        # Never `spin()`: the events executor's ignores signals and burns a core.
        self.executor.spin_once(timeout_sec=max(timeout_s, 0.0))

    def parameter(self, name: str, default: ValueT, description: str) -> ValueT:
        descriptor = ParameterDescriptor(description=description, read_only=True)
        try:
            return cast(ValueT, self.node.declare_parameter(name, default, descriptor).value)
        except InvalidParameterTypeException as error:
            raise InputError(f"{error}. Give it a value like {default!r}.") from error

    def profile(self, may_log: bool = True) -> Profile:
        """The profile that the `robot` parameter names."""
        robot = self.parameter("robot", "official", "a built-in robot or a file")
        world = self.parameter("world", "", "a built-in world or a MuJoCo scene, for a simulator")
        profile = load_profile(robot, world_layer(world))
        if may_log and self.parameter("show_settings", False, "log every value in force"):
            self.log.info(f"robot {profile.name}:\n{describe(profile.settings)}")
        return profile

    @property
    def uses_sim_time(self) -> bool:
        return bool(self.node.get_parameter("use_sim_time").value)

    @contextmanager
    def sole_role(self, role: str) -> Iterator[None]:
        namespace = self.node.get_namespace()
        with sole_role(role, self.node.context.get_domain_id(), namespace):
            if self.on_network and self._hears(role):
                raise already_running(role, namespace, "on another machine")
            yield

    def begin_ticking(self, priority: int | None) -> Housekeeper:
        """Call when start-up is over. None is for a loop that never waits."""
        housekeeper = Housekeeper()
        if priority is None:
            return housekeeper
        is_locked = lock_memory()
        if not (raise_priority(priority) and raise_dds_priority()):
            self.log.info(f"running without real-time priority: {why_not()}")
        elif not is_locked:
            self.log.info(
                "running without locked memory: `ulimit -l` must be unlimited. "
                "Run board/install.sh, and then log in again."
            )
        return housekeeper

    def name_unknown_parameters(self) -> None:
        """Call once all are declared. ROS itself drops any other without a word."""
        given, self._unchecked = self._unchecked, []
        if unknown := [key for key in given if ":" not in key and not self.node.has_parameter(key)]:
            known = ", ".join(sorted(self.node.get_parameters_by_prefix("")))
            self.log.warning(f"not applied: {', '.join(unknown)}. This node's parameters: {known}")

    def _hears(self, role: str) -> bool:
        heard: list[object] = []
        listener = self.node.create_subscription(*_SIGN_OF_LIFE[role], heard.append, qos.LATCHED)
        deadline_s = time.monotonic() + _DISCOVERY_S
        while not (heard or self.stop) and time.monotonic() < deadline_s:
            self.executor.spin_once(timeout_sec=0.05)
        self.node.destroy_subscription(listener)
        return bool(heard)

    def serve(self, name: str, action: Callable[[], Reply]) -> None:
        def answer(_request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            response.success, response.message = action()
            return response

        self.node.create_service(Trigger, name, answer)


def _first_node(
    name: str, namespace: str, ros_arguments: Sequence[str], environment: Mapping[str, str]
) -> Node:
    with transport.dds_environment(environment):
        try:
            # rclpy's own handlers would shut ROS down before a node could send its last message.
            rclpy.init(
                args=[name, *ROS_ARGUMENTS, *ros_arguments],
                signal_handler_options=SignalHandlerOptions.NO,
            )
        except RuntimeError as error:
            raise InputError(
                f"ROS could not start: {error}. Check the ROS arguments{suspects()}."
            ) from error
        try:
            return Node(name, namespace=namespace)
        except RuntimeError as error:
            rclpy.shutdown()
            raise _NoParticipant(
                f"DDS could not start: {error}. Check that the loopback interface is up."
            ) from error


@contextmanager
def ros_runtime(
    name: str,
    stop: StopRequest,
    ros_arguments: Sequence[str] = (),
    namespace: str = "",
    *,
    network: bool = False,
    is_guest: bool = False,  # a client in a program that may have started ROS nodes of its own
) -> Iterator[Runtime]:
    domain_id = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not domain_id.isdecimal() or int(domain_id) > _MAX_DOMAIN_ID:
        raise InputError(f"ROS_DOMAIN_ID is '{domain_id}'. Set it to 0 to {_MAX_DOMAIN_ID}.")
    network = transport.reaches_network(network)
    environment = transport.network_environment() if network else transport.loopback_environment()
    try:
        node = _first_node(name, namespace, ros_arguments, environment)
    except _NoParticipant:
        if network or not is_guest:
            raise
        # Fast DDS reads a profile once in a process, so ours came too late.
        node = _first_node(name, namespace, ros_arguments, {transport.RANGE_VARIABLE: "LOCALHOST"})
    try:
        with closing(Runtime(node, stop, ros_arguments, network)) as runtime:
            yield runtime
    finally:
        rclpy.shutdown()
