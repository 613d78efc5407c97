import math

import numpy as np
import pytest

from microduck_core.plant.types import State
from microduck_core.robot.joints import JOINT_INDEX, TICK_NS
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety.supervisor import Supervisor
from support import networks
from support.samples import HOME
from support.supervised import Rig


@pytest.fixture
def path(tmp_path):
    return networks.write_nan_when_reversing(tmp_path / "policy.onnx")


@pytest.fixture
def rig(path, profile):
    return Rig(path, profile)


def test_enable_is_refused_until_the_plant_is_heard(path, profile):
    reply = Supervisor(load_policy(path), profile).enable(0.0)
    assert not reply.success
    assert "no fresh joint and IMU data" in reply.message


def test_holding_keeps_a_pose_captured_once(rig):
    command = rig.tick(positions=HOME - 0.1)
    assert rig.state is State.HOLDING
    assert np.array_equal(command.positions_rad, HOME)
    assert set(command.stiffness) == {4.0}
    assert command.stamp_ns == rig.ticks * TICK_NS


def test_enable_ramps_from_the_measured_pose_to_home_and_then_runs(rig):
    rig.supervisor.enable(rig.now)
    assert rig.tick(positions=HOME + 0.4).positions_rad == pytest.approx(HOME + 0.4)
    halfway = rig.tick(50)
    assert halfway.positions_rad == pytest.approx(HOME + 0.2)
    assert (rig.state, set(halfway.stiffness)) == (State.RAMPING, {4.0})
    assert (set(rig.tick(51).stiffness), rig.state) == ({1.0}, State.RUNNING)


def test_a_relaxed_duck_is_sent_nothing_until_its_torque_is_on(path, profile):
    rig = Rig(path, profile, torque_on=False)
    assert (rig.tick(), rig.state) == (None, State.RELAXED)
    rig.supervisor.enable(rig.now)
    rig.report()
    assert (rig.tick(), rig.supervisor.torque_request) == (None, True)
    rig.report(torque_on=True)
    assert rig.tick() is not None
    assert rig.state is State.RAMPING


def test_enable_gives_up_if_the_torque_never_comes(path, profile):
    rig = Rig(path, profile, torque_on=False)
    rig.supervisor.enable(rig.now)
    rig.tick(52)
    assert (rig.state, rig.supervisor.torque_request) == (State.RELAXED, False)


def test_a_torque_request_does_not_outlive_an_emergency_stop(path, profile):
    rig = Rig(path, profile, torque_on=False)
    rig.supervisor.enable(rig.now)
    rig.report(fault="emergency stop")
    assert rig.supervisor.torque_request is None


def test_enable_refuses_a_lying_or_seated_duck(rig):
    seated = HOME.copy()
    seated[[JOINT_INDEX["left_knee"], JOINT_INDEX["right_knee"]]] = 1.55, -1.47
    rig.tick(positions=seated)
    assert "seated" in rig.supervisor.enable(rig.now).message
    rig.tick(pitch_deg=45)
    assert "lying down (tilted 45 degrees)" in rig.supervisor.enable(rig.now).message
    assert rig.state is State.HOLDING


def test_disable_comes_to_a_stand_before_holding(rig):
    rig.run().supervisor.commands.set_twist((0.25, 0, 0), rig.now)
    assert rig.tick().positions_rad[0] == pytest.approx(0.5)
    rig.supervisor.disable(rig.now)
    assert (rig.tick().positions_rad[0], rig.state) == (0, State.RUNNING)
    rig.tick(75)
    assert rig.state is State.HOLDING


def test_a_stale_twist_becomes_zero_and_the_policy_keeps_running(rig):
    rig.run().supervisor.commands.set_twist((0.25, 0, 0), rig.now)
    assert rig.tick(24).positions_rad[0] == pytest.approx(0.5)
    assert (rig.tick(2).positions_rad[0], rig.state) == (0, State.RUNNING)


def test_a_fall_makes_the_duck_limp_until_it_is_enabled_again(rig):
    rig.run().tick(3, pitch_deg=70)
    assert rig.state is State.LIMP
    assert rig.supervisor.reason == "fell while running: tilted 70 degrees"
    command = rig.tick(100, positions=HOME + 0.2)
    assert np.array_equal(command.positions_rad, HOME + 0.2)
    assert (rig.state, set(command.stiffness)) == (State.LIMP, {0.25})
    rig.run()


def test_a_brief_tilt_is_not_a_fall(rig):
    rig.run()
    for _ in range(5):
        rig.tick(2, pitch_deg=70)
        rig.tick(20, pitch_deg=50)
    assert rig.state is State.RUNNING


@pytest.mark.parametrize(
    ("reading", "vx", "reason"),
    [
        ({}, -0.1, "the policy gave NaN for left_hip_yaw"),
        ({"positions": math.nan}, 0, "the position of left_hip_yaw is NaN or infinite"),
        ({"velocities": math.inf}, 0, "the velocity of left_hip_yaw is NaN or infinite"),
        ({"gyro": (0, math.nan, 0)}, 0, "the IMU gave NaN or infinity"),
        ({"pitch_deg": math.nan}, 0, "the IMU gave NaN or infinity"),
    ],
)
def test_nan_faults_in_the_same_tick_and_never_reaches_a_servo(rig, reading, vx, reason):
    rig.run().supervisor.commands.set_twist((vx, 0, 0), rig.now)
    command = rig.tick(**reading)
    assert (rig.state, rig.supervisor.reason) == (State.FAULT, reason)
    assert np.array_equal(command.positions_rad, HOME)
    assert set(command.stiffness) == {0.25}


def test_a_fault_is_soft_until_rest_then_off_and_lasts_until_reset(rig):
    rig.run().tick(positions=math.nan)
    assert rig.tick(50, gyro=(0, 3, 0)) is not None
    assert rig.supervisor.torque_request is None
    assert (rig.tick(11), rig.supervisor.torque_request) == (None, False)
    rig.report(torque_on=False)
    assert "call reset first" in rig.supervisor.enable(rig.now).message
    rig.report(resets=1)
    assert rig.state is State.RELAXED


def test_a_reset_during_the_soft_landing_does_not_stiffen_the_duck(rig):
    rig.run().tick(positions=math.nan)
    rig.report(resets=1)
    rig.report()
    assert (rig.state, rig.supervisor.torque_request, rig.tick()) == (State.RELAXED, False, None)


def test_silence_is_a_fault_but_three_lost_samples_are_not(rig):
    rig.run().supervisor.note_time(rig.now + 0.08)
    assert rig.state is State.RUNNING
    rig.supervisor.note_time(rig.now + 0.101)
    assert (rig.state, rig.supervisor.torque_request) == (State.FAULT, False)


def test_the_supervisor_follows_what_was_done_to_the_plant(rig):
    rig.run().report(resets=1)
    assert rig.state is State.RUNNING
    rig.report(torque_on=False)
    assert rig.state is State.RELAXED
    rig.report(torque_on=True)
    assert rig.state is State.HOLDING
    rig.run().report(torque_on=False, fault="emergency stop")
    assert (rig.state, rig.supervisor.reason) == (State.FAULT, "emergency stop")
    rig.report(torque_on=True, fault="", epoch=1)
    assert rig.state is State.HOLDING


def test_enabling_again_clears_the_policys_memory(tmp_path, profile):
    rig = Rig(networks.write_counter(tmp_path / "counter.onnx"), profile).run()
    assert rig.tick(5).positions_rad[0] == pytest.approx(0.05)
    rig.tick(3, pitch_deg=70)
    rig.tick()
    assert rig.run().tick().positions_rad[0] == pytest.approx(0.01)


def test_targets_pass_the_joint_range_but_not_the_servos_travel(tmp_path, profile):
    rig = Rig(networks.write_constant(tmp_path / "far.onnx", 3.0), profile).run()
    positions = rig.tick().positions_rad
    assert (positions[0], positions.max()) == (3.0, math.pi)
