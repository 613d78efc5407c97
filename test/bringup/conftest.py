import contextlib
import subprocess

import pytest

from microduck_bringup import testing
from support.command import MICRODUCK
from support.probe import PATIENT_LIMITS, Probe


@pytest.fixture(autouse=True)
def _free_domain(_own_domain_and_store):
    with testing.free_domain():
        yield


@pytest.fixture
def up(tmp_path, virtual_bus):  # so that a bus outlives the nodes on it
    """Start `microduck up`. What it prints is in the process's `log` file."""
    started = []

    def start(*words, robot="official", limits=PATIENT_LIMITS):
        profile = tmp_path / f'dück #{len(started)}: "{robot}".yaml'
        profile.write_text(f"extends: {robot}\n{limits}")
        log = profile.with_suffix(".log")
        process = stack.enter_context(testing.started("--robot", profile, *words, log=log))
        process.log = log
        started.append(process)
        return process

    with contextlib.ExitStack() as stack:
        yield start
    for process in started:
        print(process.log.read_text())
        assert "Traceback" not in process.log.read_text()


@pytest.fixture
def virtual_bus(tmp_path):
    """Start `microduck virtual-bus`, and return its port."""
    with contextlib.ExitStack() as stack:

        def start(robot, *faults, flags=()):
            link, settings = tmp_path / "the bus", {"simulation.waits_for_goals": not flags}
            (folder := tmp_path / "emulated").mkdir(exist_ok=True)
            profile = testing.write_profile(folder, robot, settings)
            command = [*MICRODUCK, "virtual-bus", "--robot", profile, "--link", link, *flags]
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
