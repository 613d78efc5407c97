import contextlib
import os
import signal
import subprocess

import pytest

from support.command import MICRODUCK
from support.probe import PATIENT_LIMITS, Probe


@pytest.fixture
def up(tmp_path, virtual_bus):  # so that a bus outlives the nodes on it
    """Start `microduck up`. What it prints is in the process's `log` file."""
    started = []

    def start(*words, robot="official", limits=PATIENT_LIMITS):
        profile = tmp_path / f'dück #{len(started)}: "{robot}".yaml'
        profile.write_text(f"extends: {robot}\n{limits}")
        log = profile.with_suffix(".log")
        with log.open("w") as output:
            command = [*MICRODUCK, "up", "--robot", profile, *words]
            process = subprocess.Popen(
                command, stdout=output, stderr=output, start_new_session=True
            )
        process.log = log
        started.append(process)
        return process

    yield start
    for process in started:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(20)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    for process in started:
        print(process.log.read_text())
        assert "Traceback" not in process.log.read_text()


@pytest.fixture
def virtual_bus(tmp_path):
    """Start `microduck virtual-bus`, and return its port."""
    with contextlib.ExitStack() as stack:

        def start(robot, *faults, flags=()):
            link = tmp_path / "the bus"
            command = [*MICRODUCK, "virtual-bus", "--robot", robot, "--link", link, *flags]
            command += [f"--fault={fault}" for fault in faults]
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(process.terminate)
            assert b"emulating" in process.stdout.readline()
            return str(link)

        yield start


@pytest.fixture
def probe():
    with contextlib.closing(Probe()) as node:
        yield node
