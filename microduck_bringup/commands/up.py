"""microduck up"""

import argparse
import dataclasses
import importlib.util

from microduck_bringup.commands.common import Commands, add_command
from microduck_bringup.processes import run_together
from microduck_bringup.robot import RobotArguments, nodes_for


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "up", "start the robot's nodes", _up, reports=False)
    for field in dataclasses.fields(RobotArguments):
        flag, help_text = f"--{field.name.replace('_', '-')}", field.metadata["help"]
        if field.type is bool:
            parser.add_argument(flag, action="store_true", help=help_text)
        else:
            parser.add_argument(
                flag,
                type=type(field.default),
                default=field.default,
                choices=field.metadata["choices"] or None,
                help=help_text + ("" if field.default == "" else " (default: %(default)s)"),
            )


def _up(arguments: argparse.Namespace) -> int:
    names = [field.name for field in dataclasses.fields(RobotArguments)]
    robot = RobotArguments(**{name: getattr(arguments, name) for name in names})
    nodes = nodes_for(robot)
    _check_inputs(robot)
    return run_together(nodes)


def _check_inputs(robot: RobotArguments) -> None:
    """Report once what every node would trip over."""
    from microduck_core.profile import load_profile

    for module in ("rclpy", *("mcap", "rosbags") * bool(robot.record)):
        if importlib.util.find_spec(module) is None:
            raise ModuleNotFoundError(name=module)
    load_profile(robot.robot)
