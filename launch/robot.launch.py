"""Start a MicroDuck: ros2 launch microduck_bringup robot.launch.py [name:=value ...]"""

import dataclasses
import sys
from pathlib import Path
from typing import Any

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, OpaqueFunction, Shutdown
from launch.events.process import SignalProcess
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.utilities import prefix_namespace

# `ros2 launch` runs ROS's own Python, which does not know a venv that pip has installed us into.
sys.path.extend(map(str, Path(__file__).parent.glob("../../../lib/python3*/site-packages")))

from microduck_bringup.launcher.params_file import with_params_file
from microduck_bringup.launcher.processes import has_crashed, how_it_ended, python_command
from microduck_bringup.launcher.robot import (
    NodeSpec,
    RobotArguments,
    checked_namespace,
    composed,
    nodes_for,
)
from microduck_core.errors import InputError, MicroduckError
from microduck_core.system.role_lock import await_watchdog
from microduck_core.system.stopping import LONGEST_SHUTDOWN_S, STOP_AFTER_A_CRASH

_PACKAGE = "microduck_bringup"
_BOOLEANS = ["true", "false", "True", "False"]
# With no arguments the simulated duck walks, as under `make run`.
_AUTO = {
    "enable": "auto: when this starts both the simulator and the policy",
    "stroll": "auto: when enable is auto and comes out true",
}


def _declaration(field: dataclasses.Field[Any]) -> DeclareLaunchArgument:
    default, description = str(field.default), field.metadata["help"]
    choices = list(field.metadata["choices"]) or None
    if field.name in _AUTO:
        default, choices = "auto", ["auto", *_BOOLEANS]
        description += f" ({_AUTO[field.name]})"
    elif field.type is bool:
        default, choices = default.lower(), _BOOLEANS
    return DeclareLaunchArgument(
        field.name, default_value=default, description=f"{description}.", choices=choices
    )


def _value(field: dataclasses.Field[Any], text: str) -> Any:
    if field.type is bool:
        return text.lower() == "true"
    if field.type is int:
        if not text.isdecimal():
            raise InputError(f"{field.name} is '{text}'. Give a whole number from 0 up.")
        return int(text)
    return text


def _robot(context: LaunchContext, named: set[str]) -> tuple[RobotArguments, dict[str, Any]]:
    texts = context.launch_configurations
    given = {
        field.name: _value(field, texts[field.name])
        for field in dataclasses.fields(RobotArguments)
        if field.name in named and not (field.name in _AUTO and texts[field.name] == "auto")
    }
    pushed = texts.get("ros_namespace")  # by PushRosNamespace
    given["namespace"] = prefix_namespace(pushed, texts["namespace"] or None) or ""
    for parameter in texts.get("global_params", ()):  # by SetParameter
        if parameter == ("use_sim_time", True):
            given["use_sim_time"] = True
    values, policy_parameters = with_params_file(given)
    robot = RobotArguments(**values)
    if "enable" not in values and (robot.backend, robot.side) == ("sim", "both"):
        robot = dataclasses.replace(robot, enable=True, stroll=values.get("stroll", True))
    return robot, policy_parameters


def _fail(_context: LaunchContext, reason: str) -> None:
    """launch exits with 0 whatever became of its nodes, unless an action raises."""
    raise MicroduckError(reason)


def _action(node: NodeSpec, plants: list[Node]) -> Node:
    try:
        get_package_prefix(_PACKAGE)
        package, executable, arguments = _PACKAGE, f"{node.name}_node", []
    except (PackageNotFoundError, OSError):  # an editable install is not in the ament index
        package, (executable, *arguments) = None, python_command(node)

    def stop_the_others(event: Any, context: LaunchContext) -> list[Any]:
        # launch closes a node's output as it ends, so the watchdog's own words are lost.
        if node.is_plant and (verdict := await_watchdog(event.pid, LONGEST_SHUTDOWN_S)):
            get_logger("watchdog").warning(verdict)
        actions = [Shutdown(reason=(reason := how_it_ended(node, event.returncode)))]
        if has_crashed(event.returncode) and not context.is_shutdown:
            crash = SignalProcess(
                signal_number=STOP_AFTER_A_CRASH, process_matcher=lambda each: each in plants
            )
            actions.insert(0, EmitEvent(event=crash))
        if event.returncode > 0 or (event.returncode < 0 and not context.is_shutdown):
            actions.append(OpaqueFunction(function=_fail, args=[reason]))
        return actions

    action = Node(
        package=package,
        executable=executable,
        arguments=[*arguments, *node.arguments],
        exec_name=node.name,
        output="screen",
        on_exit=stop_the_others if node.essential else None,
        sigterm_timeout=str(LONGEST_SHUTDOWN_S),
    )
    if node.is_plant:
        plants.append(action)
    return action


def _rviz(robot: RobotArguments) -> Node:
    try:
        get_package_prefix("rviz2")
    except (PackageNotFoundError, OSError) as error:
        raise InputError("rviz2 is not installed. Install it, or leave out rviz:=true.") from error
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=checked_namespace(robot.namespace),
        arguments=["-d", str(Path(__file__).parents[1] / "config" / "microduck.rviz")],
        parameters=[{"use_sim_time": robot.use_sim_time or robot.lockstep}],
        remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
    )


def _nodes(context: LaunchContext, named: set[str]) -> list[Node]:
    robot, policy_parameters = _robot(context, named)
    plants: list[Node] = []
    actions = [_action(node, plants) for node in composed(nodes_for(robot, policy_parameters))]
    if context.launch_configurations["rviz"].lower() == "true":
        actions.append(_rviz(robot))
    return actions


def generate_launch_description() -> LaunchDescription:
    named: set[str] = set()  # before any default is filled in, for a parameter file beats those
    return LaunchDescription(
        [
            OpaqueFunction(function=lambda context: named.update(context.launch_configurations)),
            *(_declaration(field) for field in dataclasses.fields(RobotArguments)),
            DeclareLaunchArgument(
                "rviz", default_value="false", description="show the duck.", choices=_BOOLEANS
            ),
            OpaqueFunction(function=_nodes, args=[named]),
        ]
    )
