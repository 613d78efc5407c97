"""Each cutoff of the supervisor fires when it should, and its harmless twin does not."""

import math

import numpy as np
import pytest

from microduck_core.plant.types import DelayFigures, State
from microduck_core.robot.joints import JOINT_INDEX, TICK_NS
from microduck_policy.delay.compensation import compensation_for
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety import crouch
from microduck_policy.safety.supervisor import Supervisor
from support import networks
from support.samples import HOME, make_sample
from support.supervised import Rig

KNEE = np.eye(15)[JOINT_INDEX["left_knee"]]


@pytest.fixture
def rig(tmp_path, profile):
    """Its left hip yaw is asked for 20 times vx."""
    weights = np.zeros((61, 14))
    weights[48, 0] = 20
    return Rig(networks.write_linear(tmp_path / "lever.onnx", weights), profile).run()


def drive(rig, vx, ticks, **reading):
    for _ in range(ticks):
        rig.supervisor.commands.set_twist((vx, 0, 0), rig.now)
        command = rig.tick(**reading)
    return command


def test_a_topple_is_foreseen_but_a_lean_or_a_recovery_is_not(rig):
    rig.tick(20, pitch_deg=20, gyro=(0, 6, 0))
    rig.tick(20, pitch_deg=40, gyro=(0, 0.5, 0))
    rig.tick(20, pitch_deg=40, gyro=(0, -6, 0))
    rig.tick(2, pitch_deg=35, gyro=(0, 4, 0))
    rig.tick(pitch_deg=35)
    assert rig.state is State.RUNNING
    command = rig.tick(3, pitch_deg=35, gyro=(0, 4, 0))
    assert rig.supervisor.reason == "fell while running: toppling at 35 degrees"
    assert (rig.state, set(command.stiffness)) == (State.LIMP, {0.25})


def test_wild_actions_for_120_ms_are_a_fault_but_brief_or_large_ones_are_not(rig):
    for _ in range(3):
        drive(rig, 0.2, 6)
        drive(rig, 0.14, 30)
    drive(rig, 0.2, 6)
    assert rig.state is State.RUNNING
    command = drive(rig, 0.2, 1)
    assert rig.supervisor.reason.endswith("asks for +4.0 rad from home at left_hip_yaw")
    assert (rig.state, command.positions_rad[0]) == (State.FAULT, 0)


def test_strain_without_motion_is_a_fault_but_brief_or_moving_strain_is_not(rig):
    for step in range(30):
        rig.tick(positions=HOME + KNEE * step * 0.01, efforts=KNEE * 0.5)
    rig.tick(30, efforts=KNEE * 0.3)
    rig.tick(6, efforts=KNEE * -0.5)
    assert rig.state is State.RUNNING
    rig.tick(efforts=KNEE * -0.5)
    assert rig.supervisor.reason == "left_knee is blocked: it draws 1.4 A and does not move"
    assert rig.state is State.FAULT


def test_joints_that_repeat_while_the_goals_move_are_frozen_but_a_still_duck_is_not(rig):
    frozen = {"velocities": 0.0}
    drive(rig, 0, 100, **frozen)
    rig.tick()
    for step in range(4):
        drive(rig, 0.01 * step, 1, **frozen)
    assert rig.state is State.RUNNING
    drive(rig, 0.04, 1, **frozen)
    assert (rig.state, "joint readings are frozen" in rig.supervisor.reason) == (State.FAULT, True)


def test_an_imu_that_repeats_for_half_a_second_is_frozen(rig):
    rig.tick(24, gyro=(0, 0, 0), shaken=False)
    rig.tick()
    assert rig.state is State.RUNNING
    rig.tick(27, gyro=(0, 0, 0), shaken=False)
    assert (rig.state, "IMU is frozen" in rig.supervisor.reason) == (State.FAULT, True)


def test_a_sample_that_comes_again_counts_as_lost(rig):
    for late_s in (0.02, 0.04, 0.06, 0.08, 0.101):
        assert rig.state is State.RUNNING
        assert rig.supervisor.step(make_sample(rig.ticks * TICK_NS), rig.now + late_s) is None
        rig.supervisor.note_time(rig.now + late_s)
    assert rig.state is State.FAULT


def test_an_input_too_large_for_the_network_and_a_network_that_throws_are_faults(rig, monkeypatch):
    with np.errstate(over="ignore"):
        assert np.isfinite(rig.tick(velocities=1e300).positions_rad).all()
    assert "its input holds NaN or infinity" in rig.supervisor.reason
    rig.report(resets=1, torque_on=False)
    rig.report(torque_on=True)
    rig.run()
    monkeypatch.setattr(rig.supervisor.controller._network, "run", lambda _: 1 / 0)
    assert np.array_equal(rig.tick().positions_rad, HOME)
    assert rig.supervisor.reason == "inference failed: division by zero"


def test_a_bad_velocity_command_is_zeroed_or_clamped_at_once(rig):
    assert drive(rig, math.nan, 1).positions_rad[0] == 0
    rig.supervisor.commands.set_twist((0, 0, -50), rig.now)
    assert rig.supervisor.commands.at(rig.now)[2] == -1.5
    assert rig.tick(10) is not None
    assert rig.state is State.RUNNING


def stops_in_good_order(rig, cause):
    assert rig.supervisor.explanation == f"stopping: {cause}"
    assert not rig.supervisor.enable(rig.now).success
    assert (drive(rig, 0.1, 1).positions_rad[0], rig.state) == (0, State.RUNNING)
    assert (set(rig.tick(76).stiffness), rig.state) == ({crouch.STIFFNESS}, State.RUNNING)
    assert (set(rig.tick(50).stiffness), rig.state) == ({0.25}, State.LIMP)
    rig.tick(40)
    assert (rig.state, rig.supervisor.torque_request) == (State.RELAXED, False)
    assert rig.supervisor.reason == f"stopped: {cause}"


def warm(rig, celsius, seconds):
    for _ in range(round(2 * seconds)):
        rig.report(hottest_joint="left_knee", hottest_c=celsius)
        rig.tick(25)


def test_a_hot_servo_warns_and_then_stops_but_one_bad_reading_does_not(rig):
    warm(rig, 57, 2)
    assert rig.supervisor.explanation == "lever"
    warm(rig, 99, 0.5)
    warm(rig, 60, 2)
    assert rig.supervisor.explanation == "lever (warning: left_knee is hot)"
    warm(rig, 66, 1)
    rig.report()
    rig.tick()
    stops_in_good_order(rig, "left_knee is at 66 C; let it cool")
    assert "let it cool" in rig.supervisor.enable(rig.now).message
    rig.report(torque_on=False, hottest_c=50)
    assert rig.supervisor.enable(rig.now).success


def supply(rig, *voltages_v):
    for voltage_v in voltages_v:
        rig.tick(49)
        rig.tick(battery_v=voltage_v)


def test_a_low_battery_warns_and_then_stops_but_a_sag_does_not(rig):
    supply(rig, 7.4, 5.5, 7.4, 6.0, 6.0, 7.4, math.nan, 0.0)
    assert rig.supervisor.explanation == "lever"
    supply(rig, *[6.75] * 4)
    assert rig.supervisor.explanation == "lever (warning: the battery is low)"
    supply(rig, *[6.5] * 4)
    stops_in_good_order(rig, "the battery is empty, at 6.5 V; charge it")


def test_a_bench_supply_is_not_an_empty_battery(rig):
    supply(rig, *[5.0] * 10)
    assert (rig.state, rig.supervisor.explanation) == (State.RUNNING, "lever")


@pytest.mark.parametrize("meanwhile", ["holding", "ramping", "limp", "a fall"])
def test_an_orderly_stop_always_ends_with_the_torque_off(rig, meanwhile):
    if meanwhile != "a fall":
        rig.report(epoch=1)
        rig.tick()
    if meanwhile == "ramping":
        rig.supervisor.enable(rig.now, ramp_s=60)
    if meanwhile == "limp":
        rig.tick(3, pitch_deg=80)
    supply(rig, *[6.5] * 4)
    rig.tick(100, pitch_deg=80 * (meanwhile == "a fall"))
    assert (rig.state, rig.supervisor.torque_request) == (State.RELAXED, False)


def test_requests_that_repeat_or_cross_are_answered(rig):
    assert rig.supervisor.enable(rig.now).message == "already running"
    rig.supervisor.disable(rig.now)
    rig.supervisor.disable(rig.now + 1)
    rig.supervisor.enable(rig.now)
    assert (rig.tick(100) is not None, rig.state) == (True, State.RUNNING)
    rig.report(torque_on=False)
    assert rig.supervisor.disable(rig.now).success
    rig.tick(positions=math.nan)
    assert rig.state is State.RELAXED, "nothing is powered, so there is nothing to latch"
    rig.tick()
    rig.supervisor.enable(rig.now)
    rig.supervisor.disable(rig.now)
    assert (rig.state, rig.supervisor.torque_request) == (State.RELAXED, False)


def test_silence_during_a_soft_landing_cuts_the_torque_and_keeps_the_first_reason(rig):
    rig.tick(positions=math.nan)
    rig.supervisor.note_time(rig.now + 1)
    assert ("NaN" in rig.supervisor.reason, rig.supervisor.torque_request) == (True, False)


def test_with_no_sound_sample_there_is_no_soft_landing(rig):
    rig.report(epoch=1)
    assert rig.tick(positions=math.nan) is None
    assert (rig.state, rig.supervisor.torque_request) == (State.FAULT, False)


def test_hardware_takes_only_a_policy_that_was_made_for_it(tmp_path, profile):
    path = networks.write_constant(tmp_path / "mine.onnx")
    for settings, refusal in [
        ("{}", "set body and servo_gains in mine.settings.yaml"),
        ("{body: goose, servo_gains: {xl330: 200}}", "for the body goose"),
        ("{body: microduck, servo_gains: {xl330: 400}}", "xl330 at gain 400, not xl330 at 200"),
        ("{body: microduck, servo_gains: {hd1910: 5}}", "hd1910 at gain 5"),
        ("{body: microduck, servo_gains: {xl330: 200}, simulation_only: true}", "simulation only"),
        ("{body: microduck, servo_gains: {xl330: 200}}", "ramping"),
    ]:
        path.with_suffix(".settings.yaml").write_text(settings)
        rig = Rig(path, profile, torque_on=False)
        rig.report(backend="hardware", robot="a toaster")
        assert "the same profile" in rig.supervisor.enable(rig.now).message
        rig.report(robot=profile.build)
        assert refusal in rig.supervisor.enable(rig.now).message


def test_read_only_rehearses_the_policy_and_survives_its_failure(tmp_path, profile):
    rig = Rig(path := networks.write_nan_when_reversing(tmp_path / "nan.onnx"), profile, False)
    rig.supervisor = Supervisor(load_policy(path), profile)
    rig.report(read_only=True)
    assert drive(rig, 0.25, 1).positions_rad[0] == pytest.approx(0.5)
    assert drive(rig, -0.1, 1) is None
    assert (rig.state, "gave NaN" in rig.supervisor.reason) == (State.RELAXED, True)
    drive(rig, 0.25, 1)
    assert rig.supervisor.controller.inference.step == 0, "it starts afresh"


def test_too_long_a_delay_stops_the_policy_or_keeps_it_from_starting(rig, tmp_path, profile):
    compensation = compensation_for(load_policy("waddle"), profile, None, None, print)
    rig = Rig(tmp_path / "lever.onnx", profile, compensation=compensation).run()
    rig.report(delay=DelayFigures(0.16, 0, 0.19))
    assert (rig.tick() is not None, rig.supervisor.reason) == (True, "lever")
    rig.report(delay=DelayFigures(0.17, 0, 0.17))
    rig.tick()
    stops_in_good_order(rig, compensation.too_late)
    assert rig.supervisor.enable(rig.now) == (False, compensation.too_late)
    rig.report(delay=None)  # it is measured only while there are commands
    rig.supervisor.enable(rig.now, ramp_s=0)
    rig.report(delay=DelayFigures(0.17, 0, 0.17))
    rig.tick()
    assert (rig.state, rig.supervisor.reason[:30]) == (
        State.HOLDING,
        "not started: the delay is 170 ",
    )
