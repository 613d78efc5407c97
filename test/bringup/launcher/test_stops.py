"""Real processes that are killed, frozen or far away."""

import contextlib
import json
import math
import os
import subprocess
import sys

import pytest
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray, Float64MultiArray

from microduck_bringup import testing
from support.command import microduck_json, nodes_of
from support.paths import PROJECT
from support.probe import LATCHED, Probe


def can_make_hosts():
    check = ["unshare", "-Urn", "sh", "-c", "ip tuntap add x mode tap && nsenter --version"]
    with contextlib.suppress(FileNotFoundError):
        return subprocess.run(check, capture_output=True).returncode == 0
    return False


@pytest.mark.parametrize("how", ["kill", "suspend"])
def test_the_black_box_explains_a_dead_or_hung_policy_and_nothing_restarts(up, probe, how):
    plant = up("--side", "plant", limits="limits: {command_silence_s: 1, guard_fall_s: 9}")
    policy = up("--side", "policy", "--enable")
    probe.wait_for_state("running")
    probe.wait_simulated(1)
    node = nodes_of(policy)["policy"]
    getattr(node, how)()
    probe.wait_for(lambda: "saved" in plant.log.read_text(), "the plant's black box")
    told = microduck_json("blackbox")
    if how == "kill":
        assert told["first"]["text"].startswith("the policy process ended without warning, while")
        assert microduck_json("policy", "check")["matches"]
    else:
        assert told["first"] == {"side": "plant", "text": "fault: no valid command for 1000 ms"}
        assert any(line.startswith("The policy saw no sample after -") for line in told["findings"])
        node.kill()
    policy.wait(60)
    again = up("--side", "policy", "--enable")
    probe.wait_for(lambda: "not enabled: a fault is latched" in again.log.read_text(), "refusal")
    assert ("last time, the policy process ended" in again.log.read_text()) == (how == "suspend")
    assert probe.plant["torque"] == "off"


def test_a_driver_that_restarts_leaves_the_torque_off(up, probe, virtual_bus):
    words = ("--side", "plant", "--backend", "hardware", "--port", virtual_bus("official"))
    first = up(*words)
    up("--side", "policy", "--enable")
    probe.wait_for_state("running")
    epoch = probe.plant["epoch"]
    nodes_of(first)["driver"].kill()
    first.wait(60)
    second = up(*words)
    probe.wait_for(lambda: probe.plant["epoch"] != epoch and not probe.plant["refusal"], "restart")
    probe.wait_for_state("relaxed")
    samples = probe.listen(JointState, "joint_states")
    probe.wait_for(lambda: len(samples) > 50, "a second")
    assert (probe.plant["torque"], probe.state[:7]) == ("off", "relaxed")
    assert "last time, the plant process ended without warning" in second.log.read_text()


def test_another_ducks_commands_and_a_bad_delay_range_or_reflex_move_nothing(up, probe):
    plant = up("--side", "plant")
    up("--namespace", "other", "--enable")
    targets = probe.listen(JointState, "joint_targets")
    wishes = probe.node.create_publisher(Float64MultiArray, "delay_range", LATCHED)
    wishes.publish(Float64MultiArray(data=[float("nan")] * 3))
    reflexes = probe.node.create_publisher(Float32MultiArray, "reflex", LATCHED)
    reflexes.publish(Float32MultiArray(data=[1.0]))
    replayer = probe.node.create_publisher(JointState, "joint_commands", 10)
    probe.node.create_subscription(JointState, "/other/joint_commands", replayer.publish, 10)
    probe.wait_for(lambda: int(probe.plant.get("rejected_commands", 0)) > 50, "rejections")
    assert (targets, "not that of a recent sample" in probe.plant["last_rejection"]) == ([], True)
    probe.wait_for(lambda: "delay_range ignored" in plant.log.read_text(), "the warning")
    probe.wait_for(lambda: "reflex ignored: it needs" in plant.log.read_text(), "the other")


def test_a_long_delay_is_measured_held_steady_and_compensated_over_ros(up):
    # At the real pace. Lock-step outruns the stroll's process, whose commands then come by chance.
    slow_link = "simulation: {delay_s: 0.11, jitter_s: 0.01}"
    up("--use-sim-time", "--enable", "--stroll", limits=slow_link)
    with contextlib.closing(Probe()) as probe:
        probe.wait_for_state("running")
        probe.wait_for(lambda: math.hypot(*probe.position) > 0.5, "a stroll")
        probe.wait_simulated(10)
        assert probe.state == "running: stride"
        assert 0.117 < float(probe.plant["delay_s"]) <= float(probe.plant["delay_worst_s"]) <= 0.12
        assert float(probe.plant["delay_spread_s"]) < 0.003


@pytest.mark.skipif(not can_make_hosts(), reason="needs unshare, nsenter, ip and /dev/net/tun")
def test_a_policy_on_another_host_walks_only_with_compensation(tmp_path):
    """The delay is simulated, since on wall time a stall of the test machine would add to it."""
    settings = testing.PATIENT_LIMITS | {"simulation.delay_s": 0.11}
    command = [sys.executable, "-m", "benchmarks.offboard", "--lockstep", "--metres", "0.6"]
    command += ["--delay-ms", "8", "--robot", testing.write_profile(tmp_path, settings=settings)]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    off, on = (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{"))
    assert (off["walked"], on["walked"], on["distance_m"] > 0.5) == (False, True, True), done.stdout
    assert on["second_plant_refused"]


@pytest.mark.skipif(not can_make_hosts(), reason="needs unshare, nsenter, ip and /dev/net/tun")
def test_a_static_peer_on_another_host_gets_in_only_with_network():
    command = ["unshare", "-Urn", sys.executable, "-m", "support.two_hosts"]
    environment = os.environ | {"PYTHONPATH": f"{PROJECT}:{PROJECT / 'test'}"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    heard = [line for line in done.stdout.splitlines() if line.startswith("heard")]
    assert heard == ["heard by: here", "heard by: here there"], done.stderr
