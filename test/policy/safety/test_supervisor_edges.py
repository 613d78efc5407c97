"""The supervisor's replies, and the very edge of each of its waits."""

import math
from dataclasses import replace

import numpy as np
import pytest

from microduck_core.config.layers import Layer
from microduck_core.config.profile import load_profile
from microduck_core.plant.types import DelayFigures, PlantStatus, State
from microduck_core.robot.joints import TICK_NS
from microduck_policy.control.skills import load_skills
from microduck_policy.delay.compensation import Compensation, compensation_for
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety import passes
from microduck_policy.safety.state_machine import Phase
from microduck_policy.safety.supervisor import Supervisor
from support import networks
from support.samples import HOME, make_sample
from support.supervised import Rig

SEATED = HOME + np.eye(15)[3] * 1.5 - np.eye(15)[12] * 1.5
JUST_AFTER_S = 2**-20


@pytest.fixture
def path(tmp_path):
    return networks.write_nan_when_reversing(tmp_path / "gait.onnx")


@pytest.fixture
def rig(path, profile):
    return Rig(path, profile)


@pytest.fixture
def with_skills(tmp_path, path, profile):
    (folder := tmp_path / "set").mkdir()
    manifest = networks.write_set(folder)
    for file in folder.glob("*.onnx"):
        file.with_suffix(".settings.yaml").write_text("simulation_only: true")
    return Rig(path, profile, skills=load_skills(str(manifest)))


def uncompensated():
    return Compensation((0.015, 0.03), None)


def test_each_request_is_answered_with_what_will_happen(rig):
    supervisor = rig.supervisor
    assert supervisor.disable(rig.now) == (True, "holding: ready to enable")
    assert supervisor.enable(rig.now) == (True, "ramping to the home pose, then running")
    assert supervisor.reason == "moving to the home pose"
    assert not supervisor.start_skill("sit").success
    rig.tick(102)
    assert supervisor.disable(rig.now) == (True, "coming to a stand, then holding")
    assert supervisor.rest(rig.now) == (True, "stopping: asked to rest; then relaxed")
    assert supervisor.stopping_for == "asked to rest"
    assert supervisor.enable(rig.now) == (False, "asked to rest")


def test_a_seated_duck_is_about_to_rise(with_skills):
    with_skills.tick(positions=SEATED)
    assert with_skills.supervisor.enable(with_skills.now) == (True, "rising, then running")
    assert with_skills.supervisor.reason == "about to rise"
    assert with_skills.tick(50, positions=SEATED).positions_rad == pytest.approx(SEATED)


def test_torque_is_awaited_for_exactly_a_second(path, profile):
    rig = Rig(path, profile, torque_on=False)
    rig.tick(99)
    rig.supervisor.enable(2.0)
    for now_s, phase in ((3.0, Phase.POWERING), (3.0 + JUST_AFTER_S, Phase.RELAXED)):
        rig.ticks += 1
        rig.supervisor.step(make_sample(rig.ticks * TICK_NS), now_s)
        rig.supervisor.note_time(now_s)
        assert rig.supervisor.phase is phase


@pytest.mark.parametrize(
    ("is_asked", "reason"), [(True, "moving to the home pose"), (False, "torque was switched on")]
)
def test_torque_that_comes_on_keeps_the_reason_only_if_it_was_asked_for(
    path, profile, is_asked, reason
):
    rig = Rig(path, profile, torque_on=False)
    if is_asked:
        rig.supervisor.enable(rig.now)
    rig.report(torque_on=True)
    assert rig.supervisor.reason == reason


@pytest.mark.parametrize(
    ("plant", "silence_s"),
    [({}, 0.1), ({"world_pauses": True}, 1.2), ({"bridge_s": 0.55}, 0.75)],
)
def test_silence_is_a_fault_just_past_its_limit(path, profile, plant, silence_s):
    supervisor = Supervisor(load_policy(path), profile)
    supervisor.note_plant(PlantStatus(True, **plant))
    assert not supervisor.is_ready(0.0)
    supervisor.step(make_sample(1), 0.0)
    supervisor.note_time(silence_s)
    assert (supervisor.is_ready(silence_s), supervisor.state) == (True, State.HOLDING)
    supervisor.note_time(later_s := silence_s + JUST_AFTER_S)
    assert not supervisor.is_ready(later_s)
    assert supervisor.reason == f"no joint and IMU data for {silence_s * 1000:.0f} ms"


def test_a_pause_is_a_fault_just_past_the_limit_and_is_named_by_its_length(rig):
    rig.supervisor.note_pause(0.1, rig.now)
    assert rig.state is State.HOLDING
    rig.supervisor.note_pause(3.0, rig.now)
    assert rig.supervisor.reason.startswith("the policy node did not run for 3000 ms")


def test_a_simulators_pause_does_not_count_towards_the_ramp(rig):
    rig.report(world_pauses=True)
    rig.supervisor.enable(rig.now)
    rig.tick(50)
    rig.ticks += 50
    rig.supervisor.note_pause(1.0, rig.now)
    rig.tick(25)
    assert rig.state is State.RAMPING
    rig.tick(30)
    assert rig.state is State.RUNNING


@pytest.mark.parametrize("stamp_ns", [0, 1])
def test_the_first_sample_of_a_plant_is_answered_whatever_its_stamp(path, profile, stamp_ns):
    supervisor = Supervisor(load_policy(path), profile)
    assert supervisor.sound_stamp_ns < 0
    for epoch in (0, 1):
        supervisor.note_plant(PlantStatus(True, epoch=epoch))
        assert not supervisor.is_ready(0.0)
        assert supervisor.step(make_sample(stamp_ns), 0.0).stamp_ns == stamp_ns
        assert supervisor.sound_stamp_ns == stamp_ns


def test_the_plants_refusal_counts_only_while_torque_is_off(rig):
    rig.report(refusal="a horn has slipped")
    assert rig.supervisor.plant_refusal == ""
    rig.report(torque_on=False)
    assert rig.supervisor.plant_refusal == "a horn has slipped"
    assert rig.supervisor.enable(rig.now) == (False, "a horn has slipped")


def test_the_plant_is_asked_for_a_hold_only_with_compensation(path, profile, rig):
    compensated = Rig(path, profile, compensation=uncompensated())
    assert (rig.supervisor.delay_range, compensated.supervisor.delay_range[:2]) == (
        None,
        (0.015, 0.03),
    )


def test_a_pass_with_compensation_does_not_cover_a_duck_without(path, profile):
    passes.record_pass(load_policy(path), profile, compensates=True)
    for compensation in (uncompensated(), None):
        rig = Rig(path, profile, compensation=compensation)
        rig.report(backend="hardware", robot=profile.build)
        assert rig.supervisor.enable(rig.now).success == (compensation is not None)


def test_hardware_refuses_a_move_or_a_swap_that_does_not_suit_it(with_skills, path, profile):
    rig = with_skills.run()
    rig.report(backend="hardware", robot=profile.build)
    assert not rig.supervisor.start_skill("sit").success
    assert not rig.supervisor.swap_gait(load_policy(path), None).success
    rig.supervisor.rest(rig.now)
    rig.tick(77)
    assert rig.supervisor.phase is Phase.CROUCHING, "with no time spent on sitting"


def test_a_new_gait_brings_its_ranges_and_hears_of_the_delay(rig, tmp_path):
    slow = networks.write_nan_when_reversing(tmp_path / "slow.onnx")
    slow.with_suffix(".settings.yaml").write_text("command_ranges: {vx_m_s: [0, 0.04]}")
    rig.report(delay=DelayFigures(0.1, 0, 0.1))
    compensation, heard = uncompensated(), []
    compensation.note_plant = heard.append
    assert rig.supervisor.swap_gait(load_policy(slow), compensation) == (
        True,
        "slow is the gait now",
    )
    rig.supervisor.commands.set_twist((0.3, 0, 0), rig.now)
    assert (rig.supervisor.commands.at(rig.now)[0], heard) == (0.04, [rig.status])


def test_the_batterys_voltage_reaches_the_policy(path, profile):
    path.with_suffix(".settings.yaml").write_text("voltage_compensation: {enabled: true}")
    rig = Rig(path, profile)
    rig.tick(battery_v=8.4)
    rig.run().supervisor.commands.set_twist((0.25, 0, 0), rig.now)
    assert rig.tick().positions_rad[0] == pytest.approx(0.5 * 7.4 / 8.4)


def test_a_report_counts_before_the_next_sample_does(path, profile):
    rig = Rig(path, profile, torque_on=False)
    rig.report(hottest_joint="left_knee", hottest_c=65.0)
    assert rig.supervisor.enable(rig.now) == (False, "left_knee is at 65 C; let it cool")


def test_a_reset_counts_only_in_a_fault_and_once_the_plants_fault_is_gone(rig):
    rig.report(resets=1)
    assert rig.state is State.HOLDING
    rig.report(fault="one", torque_on=False)
    rig.report(fault="two", resets=2)
    assert (rig.state, rig.supervisor.torque_request) == (State.FAULT, None)
    rig.report(fault="")
    assert rig.state is State.FAULT
    rig.report(resets=3)
    assert rig.supervisor.reason == "the fault was reset"


def test_a_bad_reading_is_not_rehearsed(rig):
    rig.report(torque_on=False, read_only=True)
    assert set(rig.tick().stiffness) == {1}
    assert rig.tick(positions=math.nan) is None


def test_no_command_is_stiffer_than_the_holding_gain(path, profile):
    path.with_suffix(".settings.yaml").write_text("stiffness: 9")
    assert set(Rig(path, profile).run().tick().stiffness) == {4}


def test_the_mouth_and_a_sweep_are_added_to_the_policys_targets(rig):
    rig.run().supervisor.commands.set_head({"mouth": 0.3})
    rig.supervisor.excitation.set({"head_yaw": 0.2}, (rig.ticks + 1) * TICK_NS)
    assert rig.tick().positions_rad - HOME == pytest.approx(
        np.eye(15)[14] * 0.3 + np.eye(15)[7] * 0.2
    )


def test_the_ramp_and_the_stand_end_on_their_very_tick(path):
    limits = {"ramp_s": 0.5, "come_to_stand_s": 0.25, "sample_silence_s": 5.0, "slowest_hz": 0}
    supervisor = Rig(path, load_profile("official", Layer("test", {"limits": limits}))).supervisor
    stamps_ns = iter(range(10 * TICK_NS, 99 * TICK_NS, TICK_NS))

    def phase_at(now_s):
        supervisor.step(make_sample(next(stamps_ns)), now_s)
        return supervisor.phase

    supervisor.enable(1.0)
    assert [phase_at(s) for s in (1.0, 1.5 - JUST_AFTER_S, 1.5)][1:] == [
        Phase.RAMPING,
        Phase.RUNNING,
    ]
    supervisor.disable(2.0)
    assert [phase_at(s) for s in (2.25 - JUST_AFTER_S, 2.25)] == [Phase.SLOWING, Phase.HOLDING]
    assert supervisor.reason == "disabled"


def test_a_sample_without_its_imu_is_not_answered(rig):
    assert rig.supervisor.step(replace(make_sample(9 * TICK_NS), imu=None), rig.now) is None


def test_each_refusal_is_one(rig, path):
    for reading in ({"pitch_deg": 90}, {"positions": SEATED}):
        rig.tick(**reading)
        assert not rig.supervisor.enable(rig.now).success
    rig.report(fault="a servo is gone")
    assert not rig.supervisor.enable(rig.now).success


def test_a_swap_under_a_long_delay_needs_a_predictor(path, profile):
    waddle = load_policy("waddle")
    rig = Rig("waddle", profile, compensation=compensation_for(waddle, profile, None, None, print))
    rig.report(delay=DelayFigures(0.1, 0, 0.1), held_to_s=0.1)
    assert not rig.supervisor.swap_gait(load_policy(path), uncompensated()).success


def test_on_hardware_getting_up_is_off_by_default(path, profile):
    path.with_suffix(".settings.yaml").write_text("gets_up: true")
    supervisor = Supervisor(load_policy(path), profile, any_policy=True)
    supervisor.note_plant(PlantStatus(True, backend="hardware", robot=profile.build))
    supervisor.step(make_sample(1, pitch_deg=90), 0.0)
    assert "getting up is off" in supervisor.enable(0.0).message


def test_a_plant_in_a_fault_is_sent_nothing_and_no_policy_is_rehearsed(rig):
    rig.report(torque_on=False, read_only=True, fault="a servo is gone")
    assert rig.tick() is None


def test_of_two_reasons_to_stop_the_first_cutoffs_is_given(path, profile):
    rig = Rig(path, profile, torque_on=False)
    rig.tick(200, battery_v=6.2)
    assert "battery" in rig.supervisor.enable(rig.now).message
    rig.report(hottest_joint="mouth", hottest_c=70.0)
    assert rig.supervisor.enable(rig.now).message.startswith("mouth is at 70 C")


def test_the_caller_clears_a_request_for_torque(path, profile):
    supervisor = Rig(path, profile, torque_on=False).supervisor
    supervisor.enable(0.02)
    assert supervisor.torque_request is True
    assert supervisor.take_torque_request() is True
    assert supervisor.torque_request is None


def test_torque_that_is_in_doubt_is_said_so_until_it_is_confirmed_off(path, profile):
    rig = Rig(path, profile, torque_on=False)
    rig.report(torque_on=True, torque_doubt="no reply")
    rig.report(epoch=1)
    assert rig.supervisor.reason == "torque is not confirmed off"
    rig.report(torque_on=False, torque_doubt="")
    assert rig.supervisor.reason == "torque is off"


def test_holding_keeps_a_pose_that_is_not_home(path, profile):
    rig = Rig(path, profile, torque_on=False)
    rig.report(torque_on=True)
    assert rig.tick(positions=HOME + 0.1).positions_rad == pytest.approx(HOME + 0.1)


def test_a_runaway_is_measured_from_home(tmp_path, profile):
    rig = Rig(networks.write_constant(tmp_path / "far.onnx", 2.6), profile).run()
    rig.tick(20)
    assert rig.state is State.RUNNING
