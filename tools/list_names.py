"""List what a release offers to programs and scripts, for test/promises to hold later code to.

    python -m tools.list_names > test/promises/VERSION/names.json

It needs the `train` extra, and it starts a simulated duck to see its topics and services.
"""

import argparse
import ast
import enum
import importlib
import inspect
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

_MODULE_PATTERNS = ("microduck_*/**/*.py", "tools/gait/*.py", "tools/train_gait.py")
_PROTOCOL_METHODS = {"__call__", "__enter__", "__exit__", "__iter__", "__len__", "__getitem__"}
_NAMES_ON_THE_WIRE = ("microduck_core.topics", "microduck_core.ros.names")
_DISCOVERY_S = 8


def arguments_of(function: Any) -> list[str] | None:
    """Such as ["self", "seed=", "*", "mjcf="], where = marks a default. None if it has none."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    words: list[str] = []
    for each in parameters:
        if each.kind is each.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        if each.kind is each.VAR_POSITIONAL:
            words.append(f"*{each.name}")
        elif each.kind is each.VAR_KEYWORD:
            words.append(f"**{each.name}")
        else:
            words.append(each.name if each.default is each.empty else f"{each.name}=")
    return words


def attributes_of(kind: type) -> set[str]:
    """What its instances have, which `dir` does not show: fields, and whatever `self` is given."""
    found: set[str] = set()
    for base in filter(_is_ours, kind.__mro__):
        found |= {*inspect.get_annotations(base), *getattr(base, "__struct_fields__", ())}
        found |= _given_to_self(base.__module__).get(base.__name__, set())
    return found


def commands_of(parser: argparse.ArgumentParser, command: str = "microduck") -> dict[str, Any]:
    """By command, each flag or numbered positional argument, and how it is given."""
    commands: dict[str, Any] = {command: {}}
    position = 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, below in action.choices.items():
                commands |= commands_of(below, f"{command} {name}")
            continue
        position += not action.option_strings
        for flag in action.option_strings or [f"argument {position}"]:
            commands[command][flag] = {
                "values": 1 if action.nargs is None else action.nargs,
                "required": action.required and action.nargs != "*",
                "choices": action.choices and list(action.choices),
            }
    return commands


def graph_of(node: Any) -> dict[str, list[str]]:
    """The topics that other nodes publish or subscribe to, and their services, with the types."""
    ways = {
        "publishes": node.get_publisher_names_and_types_by_node,
        "subscribes": node.get_subscriber_names_and_types_by_node,
        "serves": node.get_service_names_and_types_by_node,
    }
    others = [name for name in node.get_node_names() if name != node.get_name()]
    return {
        way: sorted(
            {
                f"{name} {kind}"
                for other in others
                for name, kinds in ask(other, "/")
                for kind in kinds
                if not kind.startswith(("rcl_interfaces", "type_description_interfaces"))
            }
        )
        for way, ask in ways.items()
    }


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith(("microduck_", "tools."))


@cache
def _given_to_self(module: str) -> dict[str, set[str]]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {
        definition.name: {
            node.attr
            for node in ast.walk(definition)
            if isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and ast.unparse(node.value) == "self"
        }
        for definition in ast.walk(tree)
        if isinstance(definition, ast.ClassDef)
    }


def _defined_in(module: ModuleType) -> Iterator[str]:
    yield from getattr(module, "__all__", ())
    for statement in ast.parse(Path(str(module.__file__)).read_text()).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield statement.name
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    yield node.id


def _names_in(module: ModuleType) -> Iterator[tuple[str, object]]:
    """Each has its arguments, or its text if that names something in ROS, or else None."""
    for name in dict.fromkeys(_defined_in(module)):
        if name.startswith("_") or not hasattr(module, name):
            continue
        value = getattr(module, name)
        if isinstance(value, type) and _is_ours(value):
            yield name, None if issubclass(value, enum.Enum) else arguments_of(value)
            if value.__module__ == module.__name__:
                yield from ((f"{name}.{member}", facts) for member, facts in _members_of(value))
        elif inspect.isfunction(inspect.unwrap(value)):
            yield name, arguments_of(value)
        else:
            on_the_wire = module.__name__ in _NAMES_ON_THE_WIRE and isinstance(value, str)
            yield name, value if on_the_wire else None


def _members_of(kind: type) -> Iterator[tuple[str, object]]:
    in_classes = {name for base in filter(_is_ours, kind.__mro__) for name in vars(base)}
    for name in sorted(in_classes | attributes_of(kind)):
        if not name.startswith("_") or name in _PROTOCOL_METHODS:
            value = getattr(kind, name, None)
            is_method = inspect.isfunction(value) or inspect.ismethod(value)
            yield name, arguments_of(value) if is_method else None


def _live_graph() -> dict[str, list[str]]:
    import rclpy

    rclpy.init()
    node = rclpy.create_node("list_names")
    up = [sys.executable, "-m", "microduck_bringup", "up"]
    with subprocess.Popen(up, stdout=sys.stderr) as duck:
        try:
            while duck.poll() is None and not {"/enable", "/estop"} <= {
                name for name, _ in node.get_service_names_and_types()
            }:
                time.sleep(0.2)
            time.sleep(_DISCOVERY_S)
            return graph_of(node)
        finally:
            duck.terminate()


def _one_line_each(value: object, depth: int) -> str:
    if depth == 0 or not isinstance(value, dict) or not value:
        return json.dumps(value)
    lines = (f"{json.dumps(key)}: {_one_line_each(each, depth - 1)}" for key, each in value.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def main() -> None:
    from microduck_bringup.cli import build_parser

    paths = sorted(path for pattern in _MODULE_PATTERNS for path in Path().glob(pattern))
    modules = [
        ".".join(path.with_suffix("").parts).removesuffix(".__init__")
        for path in paths
        if path.stem != "__main__"
    ]
    listed = {
        "format_version": 1,
        "modules": {name: dict(_names_in(importlib.import_module(name))) for name in modules},
        "commands": commands_of(build_parser()),
        "scripts": sorted(path.name for path in Path("scripts").iterdir()),
        "graph": _live_graph(),
    }
    print(_one_line_each(listed, depth=3))


if __name__ == "__main__":
    main()
