"""However the stack ends, the duck lands softly, torque goes off, and a stop lasts."""

import os
import signal
from pathlib import Path

import psutil
import pytest
from sensor_msgs.msg import JointState

from microduck_core.system.role_lock import await_watchdog
from microduck_sim.virtual.control import send_fault
from support.command import hold_as_a_debugger, is_gone, microduck, nodes_of
from support.probe import PATIENT_LIMITS
from support.registers import torques

# It lands for as long as it is allowed to, so that a busy test does not miss the landing.
SLOW_LANDING = PATIENT_LIMITS.replace("{", "{rest_confirm_s: 60, rest_timeout_s: 60, ", 1)


@pytest.fixture
def port(virtual_bus):
    return virtual_bus("official")


@pytest.fixture
def real_duck(up, probe, port):
    def start(*words, **options):
        epoch = probe.plant.get("epoch")
        send_fault(Path(port), "release")
        process = up("--backend", "hardware", "--port", port, "--enable", *words, **options)
        probe.wait_for(lambda: probe.plant.get("epoch") != epoch, "the new driver")
        return process

    return start


def says(probe, process, words):
    probe.wait_for(lambda: words in process.log.read_text(), words)


def end(process, number=signal.SIGINT):
    os.killpg(process.pid, number)
    return process.wait(60)


def watchdog_of(process):
    (watchdog,) = nodes_of(process)["driver"].children()
    return watchdog


def test_an_emergency_stop_outlives_a_restart_and_a_clean_end_does_not(real_duck, probe, port):
    first = real_duck()
    says(probe, first, "running: stride")
    assert (end(first), torques("official", port)) == (0, {0})
    second = real_duck()
    says(probe, second, "running: stride")
    assert microduck("estop").returncode == 0
    assert end(second) == 0
    third = real_duck()
    says(probe, third, "not enabled: a fault is latched (emergency stop, from before the restart)")
    probe.wait_for(lambda: not probe.plant["refusal"], "the servos")
    assert probe.plant["torque"] == "off"
    assert probe.call("reset").success
    assert end(third) == 0
    says(probe, real_duck(), "running: stride")


def test_an_emergency_stop_with_no_driver_is_latched_too_and_bars_no_simulator(
    real_duck, up, probe, port
):
    assert "until reset" in microduck("estop", "--port", port).stdout
    for backend in ("sim", "virtual"):
        simulated = up("--backend", backend, "--enable")
        says(probe, simulated, "running: stride")
        assert microduck("estop").returncode == 0
        end(simulated)
    says(probe, real_duck(), "not enabled: a fault is latched (emergency stop")


@pytest.mark.parametrize("victim", ["up", "driver", "watchdog", "the whole group"])
def test_after_a_kill_torque_is_off_and_enable_waits_for_a_person(real_duck, probe, port, victim):
    process = real_duck()
    probe.wait_for_state("running")
    stack = psutil.Process(process.pid).children(recursive=True)
    if victim == "the whole group":
        os.killpg(process.pid, signal.SIGKILL)
    else:
        {"up": process, "watchdog": watchdog_of(process), **nodes_of(process)}[victim].kill()
    assert process.wait(60) != 0
    probe.wait_for(lambda: all(map(is_gone, stack)), "the end of the stack")
    assert torques("official", port) == {0}
    again = real_duck()
    says(probe, again, "not enabled: the last run ended without warning")
    says(probe, again, "waits for you to enable it")
    probe.wait_for(lambda: probe.call("enable").success, "a start by a person")


@pytest.mark.parametrize(("backend", "how"), [("virtual", "Ctrl-C"), ("sim", "a killed launcher")])
def test_the_duck_lands_softly_before_its_torque_goes_off(up, probe, backend, how):
    targets = probe.listen(JointState, "joint_targets", 500)
    process = up("--backend", backend, "--enable", limits=SLOW_LANDING)
    probe.wait_for_state("running")
    if how == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    probe.wait_for(lambda: sum(max(each.effort) == 0.25 for each in targets) > 3, "the soft gain")
    assert process.wait(60) == (0 if how == "Ctrl-C" else -signal.SIGKILL)
    probe.wait_for(lambda: max(targets[-1].effort) == 0, "torque off")


def test_torque_off_is_repeated_on_a_dead_line_until_it_is_confirmed(real_duck, probe, port):
    process = real_duck()
    probe.wait_for_state("running")
    send_fault(Path(port), "silence left_knee")
    os.killpg(process.pid, signal.SIGINT)
    says(probe, process, "Trying again")
    send_fault(Path(port), "clear")
    assert (process.wait(60), torques("official", port)) == (0, {0})


def test_a_second_ctrl_c_gives_up_and_the_exit_status_says_so(real_duck, probe, port):
    process = real_duck()
    probe.wait_for_state("running")
    send_fault(Path(port), "silence left_knee")
    process.send_signal(signal.SIGINT)
    says(probe, process, "Trying again")
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 1
    assert "torque is NOT confirmed off" in process.log.read_text()


def test_the_watchdog_tells_a_launcher_that_torque_may_still_be_on(real_duck, probe, port):
    """`ros2 launch` no longer reads the output of a driver that has died."""
    process = real_duck()
    probe.wait_for_state("running")
    driver = nodes_of(process)["driver"]
    send_fault(Path(port), "silence left_knee")
    driver.kill()
    assert "torque is NOT confirmed off" in await_watchdog(driver.pid, 60)


def test_the_watchdog_wakes_a_frozen_driver_and_kills_one_that_stays_silent(real_duck, probe, port):
    process = real_duck(limits=PATIENT_LIMITS.replace("sample_silence_s: 5", "sample_silence_s: 2"))
    probe.wait_for_state("running")
    driver, watchdog = nodes_of(process)["driver"], watchdog_of(process)
    assert not [area for area in watchdog.memory_maps() if "numpy" in area.path]
    os.killpg(process.pid, signal.SIGSTOP)
    # On a busy host, the driver may be too slow to save itself.
    probe.wait_for(
        lambda: (
            (probe.plant["fault"] and probe.plant["torque"] == "off") or process.poll() is not None
        ),
        "a stop",
    )
    if process.poll() is None:
        send_fault(Path(port), "release")
        probe.wait_for(lambda: probe.call("reset").success, "a reset")
        probe.wait_for(lambda: probe.call("enable").success, "a start")
        probe.wait_for_state("running")
        if not hold_as_a_debugger(driver):
            pytest.skip("the rest needs ptrace")
        os.waitpid(driver.pid, 0)
    assert (process.wait(60), torques("official", port)) == (1, {0})
    assert "watchdog: torque is off" in process.log.read_text()
