import os
import signal

import psutil
import pytest

from microduck_bringup.robot import RobotArguments, nodes_for
from microduck_core.system.discovery import set_discovery_range
from support.command import microduck, nodes_of


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [
        (os.killpg, signal.SIGINT, 0),
        (os.kill, signal.SIGINT, 0),
        (os.kill, signal.SIGTERM, 0),
        (os.kill, signal.SIGHUP, 0),
        (os.kill, signal.SIGKILL, -signal.SIGKILL),
    ],
    ids=["Ctrl-C", "SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"],
)
def test_no_process_is_left_behind(up, probe, send, number, status):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup, the nodes would ignore it too
    process = up("--enable", "--stroll")
    probe.wait_for_state("running")
    nodes = nodes_of(process)
    assert set(nodes) == {"sim", "policy", "stroll"}
    send(process.pid, number)
    assert process.wait(60) == status
    if number == signal.SIGKILL:
        probe.wait_for(lambda: all(map(is_gone, nodes.values())), "end of the orphans")
    assert all(map(is_gone, nodes.values()))


def test_a_node_that_dies_takes_the_others_with_it(up, probe):
    process = up()
    probe.wait_for_state("holding")
    nodes = nodes_of(process)
    nodes["policy"].kill()
    assert process.wait(60) == 1
    assert is_gone(nodes["sim"])
    assert "the policy node was ended by SIGKILL" in process.log.read_text()


def test_the_plant_cuts_its_own_torque_when_the_policy_dies(up, probe):
    up("--side", "plant", limits="limits: {command_silence_s: 1, guard_fall_s: 9}")
    policy = up("--side", "policy", "--enable")
    probe.wait_for_state("running")
    os.killpg(policy.pid, signal.SIGKILL)
    probe.wait_for(lambda: probe.plant["torque"] == "off", "torque off")
    assert probe.plant["fault"].startswith("no valid command")
    assert probe.call("reset").success


def test_the_policy_faults_when_the_plant_freezes(up, probe):
    process = up("--enable", limits="limits: {sample_silence_s: 1, command_silence_s: 5}")
    probe.wait_for_state("running")
    sim = nodes_of(process)["sim"]
    sim.suspend()
    probe.wait_for_state("fault: no joint and IMU data")
    sim.resume()
    probe.wait_for(lambda: probe.plant["torque"] == "off", "torque off")


@pytest.mark.parametrize(("side", "node"), [("plant", "sim"), ("policy", "policy")])
def test_a_second_duck_in_one_namespace_refuses_to_start(up, probe, side, node):
    first = up()
    probe.wait_for_state("holding")
    second = microduck("up", "--side", side)
    assert second.returncode == 1
    assert f"already running in namespace / (process {nodes_of(first)[node].pid})" in second.stderr
    assert first.poll() is None


def test_the_nodes_keep_off_shared_memory_without_complaint(up, probe):
    process = up()
    probe.wait_for_state("holding")
    for node in nodes_of(process).values():
        assert not [area for area in node.memory_maps() if area.path.startswith("/dev/shm/fast")]
        assert node.rlimit(psutil.RLIMIT_FSIZE) == psutil.Process().rlimit(psutil.RLIMIT_FSIZE)
    assert "Error" not in process.log.read_text()


def test_start_up_can_print_every_value_with_its_origin(up, probe):
    process = up("--show-settings")
    probe.wait_for_state("holding")
    log = process.log.read_text()
    assert "servo.walking_gain = 200  (assumed, built-in robot official)" in log
    assert "simulation_only = true  (metadata of waddle.onnx)" in log


def test_discovery_stays_on_this_machine_unless_the_user_asks(monkeypatch):
    for network, expected in ((True, "SUBNET"), (False, "LOCALHOST")):
        # As sourcing ROS leaves it. This is a plain dict, so no real node can see it.
        monkeypatch.setattr(os, "environ", {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"})
        nodes = nodes_for(RobotArguments(network=network, stroll=True))
        assert ["--network" in node.arguments for node in nodes] == [network] * 3
        set_discovery_range(network)
        assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == expected
