"""Which nodes make up a robot. `microduck up` and robot.launch.py both start what this lists.

It needs only the standard library, because `ros2 launch` may run under another Python than the
nodes do.
"""

import json
import os
import re
from dataclasses import dataclass, field
from typing import Any

from microduck_core.errors import InputError

_NAMESPACE = re.compile(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", re.ASCII)
_MAX_NAMESPACE_LENGTH = 128


def _argument(default: object, help_text: str, *choices: str) -> Any:
    return field(default=default, metadata={"help": help_text, "choices": choices})


@dataclass(frozen=True, kw_only=True)
class RobotArguments:
    backend: str = _argument("sim", "what stands behind the topics", "sim")
    robot: str = _argument("official", "official, hd1910 or a profile file")
    policy: str = _argument("waddle", "a policy's name or its .onnx file")
    side: str = _argument("both", "which nodes to start", "both", "plant", "policy")
    enable: bool = _argument(False, "start the policy as soon as the plant is ready")
    stroll: bool = _argument(False, "wander until something else publishes cmd_vel")
    namespace: str = _argument("", "a ROS namespace, for a second duck")
    network: bool = _argument(False, "let DDS discover nodes on other machines")
    viewer: bool = _argument(False, "show the simulation in a window")
    lockstep: bool = _argument(False, "simulate as fast as the policy answers, on /clock")
    mjcf: str = _argument("", "a MuJoCo model to simulate instead of ours")
    seed: int = _argument(0, "the seed of the simulated sensor noise")
    show_settings: bool = _argument(False, "log every value in force, and where it came from")


@dataclass(frozen=True)
class NodeSpec:
    name: str
    arguments: list[str]
    essential: bool = True  # its end stops the others


def checked_namespace(namespace: str) -> str:
    if not _NAMESPACE.fullmatch(namespace) or len(namespace) > _MAX_NAMESPACE_LENGTH:
        raise InputError(
            f"'{namespace}' is not a ROS namespace. Use up to {_MAX_NAMESPACE_LENGTH} letters, "
            "digits and underscores, starting with a letter, like duck2."
        )
    return "/" + namespace.removeprefix("/")


def nodes_for(arguments: RobotArguments) -> list[NodeSpec]:
    if not 0 <= arguments.seed < 2**63:
        raise InputError(f"the seed is {arguments.seed}. Give a whole number from 0 to 2^63 - 1.")
    if arguments.side == "plant" and (arguments.enable or arguments.stroll):
        raise InputError("enable and stroll act on the policy. Give them to the policy's side.")
    if arguments.side == "policy" and (arguments.viewer or arguments.mjcf):
        raise InputError("viewer and mjcf act on the simulator. Give them to the plant's side.")

    def node(name: str, *parameters: str, essential: bool = True) -> NodeSpec:
        values = {parameter: getattr(arguments, parameter) for parameter in parameters}
        if name != "sim":
            values["use_sim_time"] = arguments.lockstep
        words = ["--parent-pid", str(os.getpid()), *(["--network"] if arguments.network else [])]
        words += ["--ros-args", "-r", f"__ns:={checked_namespace(arguments.namespace)}"]
        for key, value in values.items():
            # ROS reads a value as YAML. JSON's quotes keep a path from becoming anything else.
            words += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        return NodeSpec(name, words, essential)

    nodes = []
    if arguments.side != "policy":
        nodes.append(node("sim", "robot", "mjcf", "seed", "lockstep", "viewer", "show_settings"))
    if arguments.side != "plant":
        nodes.append(node("policy", "robot", "policy", "enable", "show_settings"))
    if arguments.stroll:
        nodes.append(node("stroll", essential=False))
    return nodes
