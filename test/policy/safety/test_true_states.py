"""What the supervisor reports rests on what the plant has confirmed."""

import math

import numpy as np
import pytest

from microduck_core.config.agreement import shared_settings
from microduck_core.config.layers import Layer
from microduck_core.config.profile import load_profile
from microduck_core.plant.types import FaultReport, State
from microduck_core.robot.joints import JOINTS, TICK_NS
from microduck_policy.safety.pause import PauseWatch
from microduck_policy.safety.supervisor import Supervisor
from support import networks
from support.samples import HOME
from support.supervised import Rig

# Recorded on a robot by the official runtime, which has the mouth after the head.
SEATS = """
-0.06 0.58 -1.55 0.21 0.46 1.00 1.48 -0.03 -0.05 0.00 -0.28 -0.45 1.07 -0.82 -0.68
-0.01 -0.05 -0.57 1.10 -0.10 1.06 1.48 -0.16 0.12 0.00 0.06 -0.16 0.72 -0.89 0.34
-0.03 0.01 1.67 1.52 -0.07 1.12 1.47 -0.08 0.04 0.00 -0.14 -0.03 -1.77 -1.60 0.06
"""


def changed(**sections):
    return load_profile("official", Layer("the test", sections))


@pytest.fixture
def path(tmp_path):
    return networks.write_nan_when_reversing(tmp_path / "gait.onnx")


@pytest.fixture
def rig(path, profile):
    return Rig(path, profile).run()


def test_a_fault_is_reported_until_the_plant_has_latched_it(rig):
    rig.report(epoch=0, resets=2)
    assert rig.supervisor.fault_report is None
    rig.tick(gyro=(math.nan, 0, 0))
    assert rig.supervisor.fault_report == FaultReport("the IMU gave NaN or infinity", False, 0, 2)
    rig.report(fault="the IMU gave NaN or infinity")
    assert (rig.supervisor.fault_report, rig.tick()) == (None, None)
    rig.supervisor.note_time(rig.now + 1)
    assert rig.supervisor.torque_request is None, "the guard's landing is not cut short"


def test_the_plants_fault_replaces_only_silence_or_an_earlier_one_of_its_own(path, profile):
    rig = Rig(path, profile).run()
    rig.supervisor.note_time(rig.now + 1)
    assert rig.supervisor.reason == "no joint and IMU data for 100 ms"
    for text in ("left_knee is silent", "the duck is falling"):
        rig.report(fault=text, fault_is_fall=True, resets=rig.status.resets + 1)
        assert (rig.supervisor.reason, rig.supervisor.cause.is_fall) == (text, True)
    rig = Rig(path, profile).run()
    rig.tick(gyro=(math.nan, 0, 0))
    rig.report(fault="no valid command")
    assert rig.supervisor.reason == "the IMU gave NaN or infinity"


def test_torque_that_may_be_on_is_said_so(rig):
    rig.report(torque_doubt="the adapter is gone", fault="reads lost")
    warning = "(warning: torque may be on: the adapter is gone)"
    assert rig.supervisor.explanation == f"reads lost {warning}"
    rig.report(fault="", epoch=1)
    assert (rig.state, rig.supervisor.reason) == (State.RELAXED, "torque is not confirmed off")
    assert rig.tick() is None
    rig.supervisor.enable(rig.now)
    assert rig.supervisor.torque_request is True


def test_relaxed_carries_a_warning_until_the_plant_confirms_it(rig):
    rig.supervisor.rest(rig.now)
    rig.tick(170)
    assert rig.supervisor.explanation == "stopped: asked to rest (warning: torque is not off yet)"
    rig.report(torque_on=False)
    assert rig.supervisor.explanation == "stopped: asked to rest"


def test_a_rest_while_torque_is_awaited_does_not_stick(path, profile):
    rig = Rig(path, profile, torque_on=False)
    rig.supervisor.enable(rig.now)
    assert rig.supervisor.rest(rig.now).message == "relaxed: stopped: asked to rest"
    assert (rig.supervisor.stopping_for, rig.supervisor.torque_request) == ("", False)
    assert rig.supervisor.enable(rig.now).success


@pytest.mark.parametrize(("rejected", "words"), [(0, "receives none"), (9, "rejection: too old)")])
def test_a_policy_whose_commands_the_plant_does_not_take_is_not_running(rig, rejected, words):
    rig.report(commanded=True, rejected_commands=5)
    rig.tick(100)
    rig.report(commanded=False, rejected_commands=5 + rejected, last_rejection="too old")
    rig.tick(40)
    assert rig.state is State.RUNNING
    rig.tick()
    assert (rig.state, words in rig.supervisor.reason) == (State.FAULT, True)


def test_profiles_that_differ_say_so_and_other_gains_refuse_enable(path, profile):
    rig = Rig(path, profile, torque_on=False)
    rig.report(shared_settings=shared_settings(changed(servo={"holding_gain": 600})))
    words = "servo.holding_gain is 600 at the plant and 800 at the policy node; give both sides"
    assert words in rig.supervisor.explanation
    assert rig.supervisor.enable(rig.now) == (False, f"{words} the same profile and release")
    rig.report(shared_settings=shared_settings(changed(limits={"ramp_s": 1, "lost_reads": 9})))
    assert "and 1 more differ" in rig.supervisor.explanation
    assert rig.supervisor.enable(rig.now).success
    rig.report(shared_settings=shared_settings(profile))
    assert "warning" not in rig.supervisor.explanation


def test_a_stalled_policy_names_itself_and_lands_softly(rig):
    rig.supervisor.note_pause(0.1, rig.now + 0.1)
    rig.supervisor.note_time(rig.now + 0.11)
    assert rig.state is State.RUNNING
    rig.ticks += 20
    rig.supervisor.note_pause(0.4, rig.now)
    rig.supervisor.note_time(rig.now)
    assert rig.supervisor.reason.startswith("the policy node did not run for 400 ms")
    assert (set(rig.tick().stiffness), rig.supervisor.torque_request) == ({0.25}, None)


def test_a_simulated_duck_outlasts_a_pause_of_either_side_but_not_a_dead_plant(path, profile):
    rig = Rig(path, profile)
    rig.report(world_pauses=True)
    rig.supervisor.enable(rig.now)
    rig.tick(positions=HOME + 0.4)
    rig.ticks += 50
    rig.supervisor.note_pause(1.0, rig.now)
    assert rig.tick(50).positions_rad == pytest.approx(HOME + 0.2), "the ramp does not leap"
    rig.supervisor.note_time(rig.now + 1.19)
    assert rig.state is State.RAMPING
    rig.supervisor.note_time(rig.now + 1.21)
    assert rig.supervisor.reason == "no joint and IMU data for 1200 ms"


def test_after_a_pause_only_the_newest_sample_is_answered():
    watch, start_ns = PauseWatch(5.0), 10**18
    assert (watch.pause_before(5.03), watch.is_fresh(start_ns, 5.03)) == (0, True)
    assert watch.pause_before(5.345) == pytest.approx(0.315)
    fresh = [watch.is_fresh(start_ns + tick * TICK_NS, 5.346) for tick in range(1, 17)]
    assert fresh == [False] * 14 + [True] * 2
    watch.pause_before(9)
    assert watch.is_fresh(0, 9), "a restarted plant may have any clock"


@pytest.mark.parametrize("seat", SEATS.strip().splitlines())
def test_each_recorded_seat_is_known_by_the_trunks_height(path, profile, seat):
    pose = dict(zip([*JOINTS[:9], "mouth", *JOINTS[9:14]], map(float, seat.split()), strict=True))
    rig = Rig(path, profile)
    rig.tick(positions=np.array([pose[joint] for joint in JOINTS]))
    assert "the duck is seated (its trunk is at " in rig.supervisor.enable(rig.now).message
    rig.tick(positions=HOME + 0.9 * (np.eye(15)[3] - np.eye(15)[12]))
    assert rig.supervisor.enable(rig.now).success, "a crouch is no seat"


def discharge(rig, resting_v, sag_v, seconds=8, seed=0):
    """A load that changes from one reading to the next, as a walk's does."""
    for load in np.random.default_rng(seed).uniform(0.2, 1.8, seconds):
        efforts = np.eye(15)[7] * 0.2 * math.sqrt(load)
        rig.tick(49, efforts=efforts)
        rig.tick(efforts=efforts, battery_v=resting_v - sag_v * load)
    return rig.supervisor.explanation


@pytest.mark.parametrize(
    ("limits", "volts", "words"),
    [
        ({}, 6.1, "at 6.1 V; charge it, or set limits.supply to bench if it is a bench supply"),
        ({}, 6.4, "or set limits.supply to bench"),
        ({"supply": "bench"}, 6.4, "gait"),
        ({"supply": "battery"}, 5.0, "the battery is empty, at 5.0 V; charge it"),
    ],
)
def test_the_profile_says_whether_the_supply_is_a_battery(path, limits, volts, words):
    assert words in discharge(Rig(path, changed(limits=limits)).run(), volts, 0, seconds=4)


def test_charge_is_judged_without_the_sag_but_a_sag_is_not_believed_without_bound(path, profile):
    rig = Rig(path, profile).run()
    rig.tick(battery_v=6.9)
    assert discharge(rig, 6.9, 0.33, seconds=12, seed=8) == "gait"
    assert "empty, at 6.5 V; charge it" in discharge(rig, 6.5, 0.33, seconds=4)
    rig = Rig(path, changed(limits={"battery_sag_v": 0.05})).run()
    assert "empty" in discharge(rig, 6.9, 1.5, seconds=6, seed=8)


def test_efforts_that_are_not_known_leave_the_voltage_as_it_is(rig):
    for _ in range(4):
        rig.tick(49, efforts=math.nan)
        rig.tick(efforts=math.nan, battery_v=6.5)
    assert "empty, at 6.5 V" in rig.supervisor.reason


def test_before_the_plant_is_heard_there_is_nothing_to_warn_of(rig, profile):
    supervisor = Supervisor(rig.supervisor.skill_runner.gait, profile)
    supervisor.note_pause(5, 5)
    assert (supervisor.explanation, supervisor.is_ready(5)) == ("waiting for the plant", False)
