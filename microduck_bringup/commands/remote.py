"""The commands that talk to a running duck: teleop, status and one for each service."""

import argparse
import functools
import os
import sys
from typing import TYPE_CHECKING

from microduck_bringup.commands.common import (
    Commands,
    add_command,
    add_robot,
    number_within,
    report,
)
from microduck_core.errors import InputError

if TYPE_CHECKING:
    from microduck_core.plant.types import Reply

_SERVICES = {
    "enable": "ramp to the home pose and start the policy",
    "disable": "come to a stand and hold the pose",
    "rest": "come to a stand, sit if it can, and switch the torque off",
    "relax": "switch the torque off",
    "estop": "cut the torque and latch a fault",
    "reset": "clear a fault",
    "sim/reset": "stand the simulated duck up again",
}
# Once one node has answered, the rest of the robot is not far behind.
_STRAGGLER_WAIT_S = 2.0


def add_commands(commands: Commands) -> None:
    teleop = add_command(commands, "teleop", "drive from the keyboard", _teleop, reports=False)
    waiting = [add_command(commands, "status", "show the state of a running duck", _status)]
    for service, summary in _SERVICES.items():
        run = functools.partial(_call, service)
        waiting.append(add_command(commands, service.replace("/", "-"), summary, run))
    waiting.append(skill := add_command(commands, "skill", "do a move, or list them", _skill))
    skill.add_argument("name", nargs="?", help="such as sit, rise or kick_left")
    waiting.append(swap := add_command(commands, "swap", "change a running duck's gait", _swap))
    swap.add_argument("policy", help="a name, or an .onnx file on the policy's machine")
    relax = commands.choices["relax"]
    relax.set_defaults(run=_relax)
    relax.add_argument(
        "--port", nargs="?", const="", help="with no driver running: use this bus, or the profile's"
    )
    add_robot(relax)
    for parser in (teleop, *waiting):
        parser.add_argument("--namespace", default="", help="the duck's ROS namespace")
        parser.add_argument("--network", action="store_true", help="look on other machines too")
    for parser in waiting:
        parser.add_argument(
            "--timeout",
            type=number_within(0, 3600),
            default=10.0,
            help="seconds to wait for the duck (default: %(default)g)",
        )


def _teleop(arguments: argparse.Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("teleop needs a terminal. From a script, publish cmd_vel instead.")
    import curses

    from microduck_bringup.client import connect
    from microduck_bringup.teleop import Teleop

    try:
        curses.setupterm()
    except curses.error as error:
        raise InputError(f"teleop cannot use this terminal ({error}). Set TERM=xterm.") from error
    with connect("teleop", arguments.namespace, arguments.network) as client:
        curses.wrapper(Teleop(client).run)
    return 0


def _status(arguments: argparse.Namespace) -> int:
    from microduck_bringup.client import connect
    from microduck_bringup.status import status_lines, status_report

    with connect("status", arguments.namespace, arguments.network) as client:
        if not client.wait_for(lambda: client.state or client.plant, arguments.timeout):
            raise client.absent("found no duck")
        client.wait_for(
            lambda: client.state and client.plant and client.battery_v, _STRAGGLER_WAIT_S
        )
        status = status_report(client)
    report(arguments, status, status_lines(status))
    return 0


def _relax(arguments: argparse.Namespace) -> int:
    if arguments.port is None:
        return _call("relax", arguments)
    from microduck_core.config.profile import load_profile
    from microduck_drivers.workshop.bench import relax_port

    relax_port(load_profile(arguments.robot), arguments.port)
    report(arguments, {"success": True, "message": "torque is off"}, ["torque is off"])
    return 0


def _call(service: str, arguments: argparse.Namespace) -> int:
    from microduck_bringup.client import connect

    with connect("call", arguments.namespace, arguments.network) as client:
        return _report_reply(arguments, client.call(service, arguments.timeout))


def _skill(arguments: argparse.Namespace) -> int:
    from microduck_bringup.client import connect

    with connect("skill", arguments.namespace, arguments.network) as client:
        if not client.wait_for(lambda: client.policy_facts, arguments.timeout):
            raise client.absent("found no policy")
        known = ", ".join(client.skills) or "none; start the duck with --skills"
        if arguments.name is None:
            report(arguments, client.skills, [f"skills: {known}"])
            return 0
        if arguments.name not in client.skills:
            raise InputError(f"the duck has no skill '{arguments.name}'. It has {known}.")
        return _report_reply(arguments, client.call(f"skill/{arguments.name}", arguments.timeout))


def _swap(arguments: argparse.Namespace) -> int:
    from microduck_bringup.client import connect

    name = (
        os.path.abspath(arguments.policy) if os.path.exists(arguments.policy) else arguments.policy
    )
    with connect("swap", arguments.namespace, arguments.network) as client:
        return _report_reply(arguments, client.swap_gait(name, arguments.timeout))


def _report_reply(arguments: argparse.Namespace, reply: "Reply") -> int:
    report(
        arguments,
        reply._asdict(),
        [reply.message if reply.success else f"refused: {reply.message}"],
    )
    return 0 if reply.success else 1
