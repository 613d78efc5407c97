"""Starting the real nodes for a test, and stopping them however it ends."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from microduck_bringup.testing.domain import free_domain
from microduck_bringup.testing.duck import Duck
from microduck_core.config.layers import nested
from microduck_core.config.profile import BUILT_IN_ROBOTS, FORMAT_VERSION
from microduck_core.errors import InputError
from microduck_core.system.files import user_path
from microduck_lab.evaluate.scenario.overrides import dotted, profile_with

# A loaded test machine can stall a process for longer than a robot should tolerate.
PATIENT_LIMITS = {
    "limits.sample_silence_s": 5,
    "limits.command_silence_s": 5,
    "limits.imu_age_s": 0.2,
    "limits.lost_reads": 250,
    "limits.slowest_hz": 0,
    "simulation.waits_for_goals": True,
}
_GRACE_S = 20
_LOG_TAIL_CHARACTERS = 2000


@contextlib.contextmanager
def running_duck(
    backend: str = "sim",
    robot: str | Path = "official",
    settings: Mapping[str, Any] | None = None,
    enable: bool = True,
    **flags: str | Path | int,
) -> Iterator[Duck]:
    """A duck of its own on a free domain, in the state `running` unless `enable` is false.

    `settings` are profile values by dotted key. `flags` are those of `microduck up`.
    """
    if backend not in ("sim", "virtual"):
        raise InputError(f"the back end is '{backend}'. Test on sim or virtual.")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="microduck-")))
        words = [f"--backend={backend}", f"--robot={write_profile(folder, robot, settings)}"]
        for name, value in flags.items():
            if value is not False:
                words.append(f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}")
        stack.enter_context(free_domain())
        log = folder / "up.log"
        stack.callback(lambda: print(log.read_text(errors="replace"), end="", file=sys.stderr))
        process = stack.enter_context(started(*words, log=log))
        duck = stack.enter_context(Duck(str(flags.get("namespace", ""))))
        duck.trouble = lambda: "" if process.poll() is None else _last_words(log)
        if enable and not (reply := duck.enable()).success:
            raise AssertionError(f"the duck did not start: {reply.message}")
        yield duck


@contextlib.contextmanager
def started(*words: str | Path, log: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """`microduck up` with these words, on the present domain. What it prints goes to `log`."""
    command = [sys.executable, "-P", "-m", "microduck_bringup", "up", *words]
    command.append(f"--parent-pid={os.getpid()}")
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield process
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_S)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def write_profile(
    folder: Path, robot: str | Path = "official", settings: Mapping[str, Any] | None = None
) -> Path:
    """A profile that extends `robot` with `settings`, for `up` or the launch file."""
    values = dotted(settings or {}, Path.cwd())
    profile_with(robot, values, "settings")
    parent = robot if robot in BUILT_IN_ROBOTS else user_path(robot).absolute()
    document = {"format_version": FORMAT_VERSION, "extends": str(parent), **nested(values)}
    path = folder / f"{Path(robot).stem}_under_test.yaml"
    path.write_text(yaml.safe_dump(document))
    return path


def launch_file() -> Path:
    """robot.launch.py: in the source tree, or where pip or colcon has installed it."""
    here, share = Path(__file__), Path("share", "microduck_bringup")
    for folder in (here.parents[2], *(prefix / share for prefix in here.parents)):
        if (path := folder / "launch" / "robot.launch.py").is_file():
            return path
    raise InputError("robot.launch.py is not installed. Install microduck_bringup again.")


def _last_words(log: Path) -> str:
    return f"the nodes have ended:\n{log.read_text(errors='replace')[-_LOG_TAIL_CHARACTERS:]}"
