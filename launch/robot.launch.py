"""Start a MicroDuck: ros2 launch microduck_bringup robot.launch.py [name:=value ...]"""

import dataclasses
from typing import Any

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from microduck_bringup.processes import clean_up_after, python_command
from microduck_bringup.robot import NodeSpec, RobotArguments, nodes_for
from microduck_core.errors import InputError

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


def _arguments(given: dict[str, str]) -> RobotArguments:
    demo = given["enable"] == "auto" and (given["backend"], given["side"]) == ("sim", "both")
    values: dict[str, Any] = {}
    for field in dataclasses.fields(RobotArguments):
        text = given[field.name]
        if field.type is bool:
            values[field.name] = demo if text == "auto" else text.lower() == "true"
        elif field.type is int:
            if not text.isdecimal():
                raise InputError(f"{field.name} is '{text}'. Give a whole number from 0 up.")
            values[field.name] = int(text)
        else:
            values[field.name] = text
    return RobotArguments(**values)


def _action(node: NodeSpec) -> Node:
    try:
        get_package_prefix(_PACKAGE)
        package, executable, arguments = _PACKAGE, f"{node.name}_node", []
    except (PackageNotFoundError, OSError):  # an editable install is not in the ament index
        package, (executable, *arguments) = None, python_command(node)

    def stop_the_others(event: Any, _context: LaunchContext) -> Shutdown:
        clean_up_after(node, event.returncode)
        return Shutdown(reason=f"the {node.name} node ended")

    return Node(
        package=package,
        executable=executable,
        arguments=[*arguments, *node.arguments],
        exec_name=node.name,
        output="screen",
        on_exit=stop_the_others if node.essential else None,
    )


def _nodes(context: LaunchContext) -> list[Node]:
    return [_action(node) for node in nodes_for(_arguments(context.launch_configurations))]


def generate_launch_description() -> LaunchDescription:
    declarations = [_declaration(field) for field in dataclasses.fields(RobotArguments)]
    return LaunchDescription([*declarations, OpaqueFunction(function=_nodes)])
