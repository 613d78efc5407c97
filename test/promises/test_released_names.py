"""What a release offered keeps working under its old name. tools/list_names.py made the lists."""

import contextlib
import importlib
import json
import subprocess
from pathlib import Path

import pytest

from microduck_bringup.cli import build_parser
from support.command import MICRODUCK
from support.paths import PROJECT
from support.probe import Probe
from tools.list_names import arguments_of, attributes_of, commands_of, graph_of

RELEASES = {
    path.parent.name: json.loads(path.read_text())
    for path in sorted(Path(__file__).parent.glob("*/names.json"))
}
each_release = pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)
# The kinds of `nargs` that accept every command line which the key accepted.
AS_LENIENT = {1: ("?", "*", "+"), 0: ("?", "*"), "?": ("*",), "+": ("*",)}


def takes_every_call(released, today):
    def by_position(words):
        stars = [index for index, word in enumerate(words) if word.startswith("*")]
        return [word.rstrip("=") for word in words[: min(stars, default=None)]]

    def stars(words):
        return {word.count("*") for word in words if word.strip("*") and word.startswith("*")}

    optional = {word for word in released if word.endswith("=")}
    required = {word for word in released if word.isidentifier()}
    required_today = {word for word in today if word.isidentifier()}
    return (
        by_position(today)[: len(by_position(released))] == by_position(released)
        and optional <= set(today)
        and required <= {word.rstrip("=") for word in today}
        and required_today <= required
        and stars(released) <= stars(today)
    )


def what_broke(module, name, released):
    holder, (*owner, member) = module, name.split(".")
    if owner:
        holder = getattr(module, owner[0], None)
    if not hasattr(holder, member):
        is_of_instances = isinstance(holder, type) and member in attributes_of(holder)
        return None if is_of_instances else "is gone"
    value = getattr(holder, member)
    if isinstance(released, str) and value != released:
        return f"was {released!r}, and is {value!r}"
    if isinstance(released, list):
        today = arguments_of(value)
        if today is None or not takes_every_call(released, today):
            return f"took {released}, and takes {today}"
    return None


@pytest.mark.parametrize(
    ("release", "module_name"),
    [(release, name) for release in RELEASES for name in RELEASES[release]["modules"]],
)
def test_a_released_module_keeps_its_names_and_their_arguments(release, module_name):
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as missing:
        if missing.name != "torch":
            raise
        pytest.skip("it needs the `train` extra")
    broken = [
        f"{module_name}.{name} {problem}"
        for name, released in RELEASES[release]["modules"][module_name].items()
        if (problem := what_broke(module, name, released))
    ]
    assert not broken, "\n".join(["add rows to microduck_core/compat/table.py:", *broken])


@pytest.mark.parametrize(
    ("today", "is_kept"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a=0, b=1, c=2, new=3: 0, True),
        (lambda renamed, b=1, *, c=2: 0, False),
        (lambda a, new=0, b=1, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, b, *, c=2: 0, False),
        (lambda a, b=1: 0, False),
        (lambda a, b=1, *, c=2, new: 0, False),
    ],
)
def test_the_check_notices_each_way_of_breaking_a_call(today, is_kept):
    assert takes_every_call(["a", "b=", "*", "c="], arguments_of(today)) == is_kept


@each_release
def test_every_released_command_line_is_still_accepted(release):
    today, broken = commands_of(build_parser()), []
    for command, flags in release["commands"].items():
        for flag, was in flags.items():
            now = today.get(command, {}).get(flag)
            if (
                now is None
                or now["values"] not in (was["values"], *AS_LENIENT.get(was["values"], ()))
                or now["required"] > was["required"]
                or (now["choices"] and not set(was["choices"] or [None]) <= set(now["choices"]))
            ):
                broken.append(f"{command} {flag} was {was}, and is {now}")
        broken += [
            f"{command} now requires {flag}"
            for flag, now in today.get(command, {}).items()
            if now["required"] and flag not in flags
        ]
    assert not broken, "\n".join(broken)
    assert set(release["scripts"]) <= {path.name for path in (PROJECT / "scripts").iterdir()}


@each_release
def test_a_running_duck_has_every_released_topic_and_service_in_its_type(release):
    def missing():
        with contextlib.suppress(RuntimeError):  # a node that is only half discovered
            today = graph_of(probe.node)
            return [
                f"{way} {each}"
                for way, released in release["graph"].items()
                for each in released
                if each not in today[way]
            ]
        return ["a node"]

    with contextlib.closing(Probe()) as probe, subprocess.Popen([*MICRODUCK, "up"]) as duck:
        try:
            with contextlib.suppress(AssertionError):  # the list says more than the timeout
                probe.wait_for(lambda: duck.poll() is not None or not missing(), "whole graph")
            assert missing() == []
        finally:
            duck.terminate()
