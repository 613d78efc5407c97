"""Getting up after a fall, and pausing in a hand."""

import math

import numpy as np
import pytest

from microduck_core.config.layers import Layer
from microduck_core.config.profile import load_profile
from microduck_core.plant.types import State
from microduck_policy.control.skills import load_skills
from microduck_policy.delay.compensation import compensation_for
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety.detectors.lift import bearing_per_nm
from microduck_policy.safety.detectors.posture import has_risen, why_not_standing
from microduck_policy.safety.state_machine import Phase
from microduck_policy.safety.supervisor import Supervisor
from support import networks
from support.samples import HOME, make_sample
from support.supervised import Rig

DOWN = {"pitch_deg": 90}
SEATED = HOME + np.eye(15)[3] * 1.5 - np.eye(15)[12] * 1.5


@pytest.fixture
def make(tmp_path):
    """The gait turns its first joint by the root of vx. The get-up policy aims far past pi."""
    gait = networks.write_nan_when_reversing(tmp_path / "gait.onnx")
    getup = networks.write_constant(tmp_path / "getup.onnx", 5.0)
    getup.with_suffix(".settings.yaml").write_text("role: getup")

    def rig(torque_on=True, **limits):
        profile = load_profile("official", Layer("the test", {"limits": limits}))
        return Rig(gait, profile, torque_on, skills=load_skills(str(getup)))

    return rig


def until(rig, phase, **reading):
    """How many ticks it took, and the first command there."""
    for count in range(1, 1000):
        rig.supervisor.commands.set_twist((0.25, 0, 0), rig.now)
        command = rig.tick(**reading)
        if rig.supervisor.phase is phase:
            return count, command
    raise AssertionError(rig.supervisor.explanation)


def fall_and_rise(rig):
    until(rig, Phase.RISING, **DOWN)
    until(rig, Phase.RUNNING)


def test_a_fallen_duck_rests_eases_home_gets_up_and_stands_before_it_walks_on(make):
    rig = make().run()
    _, command = until(rig, Phase.SETTLING, **DOWN)
    assert (rig.state, set(command.stiffness), command.tilt_deg) == (State.LIMP, {0.25}, 0)
    rig.tick(30, gyro=(0, 2, 0), **DOWN)
    count, command = until(rig, Phase.EASING, positions=HOME + 0.4, **DOWN)
    assert (count in (10, 11), rig.state) == (True, State.RECOVERING)
    assert (command.positions_rad, command.tilt_deg) == (pytest.approx(HOME + 0.4), 180)
    assert rig.supervisor.enable(rig.now) == (True, "already recovering")
    command = rig.tick(20, **DOWN)
    assert (command.positions_rad, set(command.stiffness)) == (pytest.approx(HOME + 0.2), {1})
    until(rig, Phase.RISING, **DOWN)
    assert set(rig.tick(50, **DOWN).positions_rad[:14]) == {math.pi}
    rig.tick(50, positions=SEATED)
    rig.tick(50, pitch_deg=21)
    assert rig.supervisor.reason == "getting up, try 1 of 3"
    count, command = until(rig, Phase.STEADYING, pitch_deg=19)
    assert (count, rig.state, command.tilt_deg) == (51, State.RUNNING, 0)
    assert command.positions_rad[0] == 0
    count, command = until(rig, Phase.RUNNING)
    assert (count in (50, 51), command.positions_rad[0]) == (True, pytest.approx(0.5))


def test_enable_takes_a_seated_duck_up_by_the_get_up_policy(make):
    rig = make()
    rig.tick(positions=SEATED)
    assert rig.supervisor.enable(rig.now) == (True, "getting up, then running")
    until(rig, Phase.RISING, positions=SEATED)
    assert rig.supervisor.reason == "getting up, try 1 of 3"


def test_after_the_last_try_it_stays_limp_and_enable_starts_again(make):
    rig = make(recovery_tries=2, recovery_s=2.0).run()
    count, command = until(rig, Phase.FALLEN, **DOWN)
    assert rig.supervisor.reason.startswith("not up after 0.7 s, on try 2 of 2; it has no try left")
    assert (count / 50, set(command.stiffness)) == (pytest.approx(4.5, abs=0.11), {0.25})
    assert (rig.supervisor.cause.is_fall, rig.supervisor.cause.last.is_fall) == (True, True)
    rig.tick(200, **DOWN)
    assert (rig.state, rig.supervisor.enable(rig.now).success) == (State.LIMP, True)
    until(rig, Phase.EASING, **DOWN)
    assert rig.supervisor.reason == "getting up, try 1 of 2"


def test_a_duck_that_falls_again_at_once_runs_out_of_tries_and_one_that_walked_does_not(make):
    rig = make(recovery_tries=1).run()
    fall_and_rise(rig)
    rig.tick(460)
    fall_and_rise(rig)
    rig.tick(430)
    rig.tick(3, **DOWN)
    assert rig.supervisor.reason.startswith("fell while running: tilted 90 degrees; it has no try")


def test_enable_takes_a_relaxed_duck_that_lies_the_same_way(make):
    rig = make(torque_on=False)
    rig.tick(5, **DOWN)
    assert rig.supervisor.enable(rig.now).success
    assert (rig.tick(5, **DOWN), rig.supervisor.torque_request) == (None, True)
    rig.report(torque_on=True)
    assert set(rig.tick(**DOWN).stiffness) == {0.25}
    fall_and_rise(rig)


@pytest.mark.parametrize("phase", [Phase.SETTLING, Phase.EASING, Phase.RISING])
@pytest.mark.parametrize("stop", ["disable", "rest", "estop", "heat", "stall"])
def test_every_stop_holds_throughout_and_nothing_gets_up_after_it(make, phase, stop):
    rig = make(heat_confirm_s=0).run()
    until(rig, phase, **DOWN)
    if stop in ("disable", "rest"):
        getattr(rig.supervisor, stop)(rig.now)
    elif stop == "stall":
        rig.tick(31, efforts=0.5, **DOWN)
    else:
        rig.report(**{"estop": {"fault": "stop"}, "heat": {"hottest_c": 70}}[stop])
    commands = [rig.tick(**DOWN) for _ in range(150)]
    assert all(command is None or set(command.stiffness) == {0.25} for command in commands)
    ends = {"disable": State.LIMP, "rest": State.RELAXED, "heat": State.RELAXED}
    assert rig.state is ends.get(stop, State.FAULT)


def test_a_joint_may_strain_for_longer_while_getting_up_and_for_a_second_after(make):
    rig = make().run()
    until(rig, Phase.RISING, **DOWN)
    rig.tick(30, efforts=0.5, **DOWN)
    until(rig, Phase.STEADYING)
    rig.tick(20)
    rig.tick(30, efforts=0.5)
    assert rig.state is State.RUNNING
    rig.tick(efforts=0)
    rig.tick(7, efforts=0.5)
    assert "is blocked" in rig.supervisor.reason


def test_another_bodys_legs_are_judged_by_their_knees(profile):
    home, imu = 2 * HOME - SEATED, make_sample(0).imu
    knees = (SEATED - HOME) / 1.5
    assert (has_risen(home + 0.4 * knees, home), has_risen(home + 0.5 * knees, home)) == (1, 0)
    assert why_not_standing(home + 0.5 * knees, imu, home, profile.limits) == ""
    assert "knees 86 degrees from home" in why_not_standing(HOME, imu, home, profile.limits)


def test_a_get_up_policy_that_fails_is_a_fault(make, monkeypatch):
    rig = make().run()
    until(rig, Phase.RISING, **DOWN)
    monkeypatch.setattr(rig.supervisor.controller._network, "run", lambda _: 1 / 0)
    rig.tick(**DOWN)
    assert (rig.state, rig.supervisor.reason) == ("fault", "inference failed: division by zero")


def test_a_duck_that_was_not_walking_stays_down(make):
    rig = make()
    rig.tick(100, **DOWN)
    assert rig.supervisor.phase is Phase.FALLEN


@pytest.mark.parametrize(
    ("tries", "flag", "gets_up"),
    [(None, False, False), (None, True, True), (1, False, True), (0, True, False)],
)
def test_on_hardware_it_gets_up_only_if_asked_to(make, tries, flag, gets_up):
    rig = make(recovery_tries=tries)
    runner, profile = rig.supervisor.skill_runner, rig.supervisor._profile
    rig.supervisor = Supervisor(
        runner.gait, profile, any_policy=True, skills=runner.skills, recover=flag
    )
    rig.report(backend="hardware", robot=profile.build)
    rig.tick()
    rig.run().tick(100, **DOWN)
    assert (rig.state is State.RECOVERING) == gets_up
    assert ("getting up is off" in rig.supervisor.enable(rig.now).message) != gets_up


def test_under_a_long_delay_the_get_up_policy_does_not_run(make, profile):
    compensation = compensation_for(load_policy("waddle"), profile, None, None, print)
    skills = make().supervisor.skill_runner.skills
    rig = Rig("waddle", profile, compensation=compensation, skills=skills).run()
    rig.report(held_to_s=0.08)
    rig.tick(100, **DOWN)
    assert "the delay is longer than getup was" in rig.supervisor.enable(rig.now).message
    assert rig.supervisor.reason.startswith("fell while running: ")
    assert "; the delay is longer than getup was trained for, so stand" in rig.supervisor.reason
    rig.report(held_to_s=None)
    rig.tick(100, **DOWN)
    assert rig.state is State.LIMP, "it does not start under a hand"
    assert rig.supervisor.enable(rig.now).success


def bearing(share):
    per_nm = bearing_per_nm()
    return {"efforts": share * per_nm / (per_nm @ per_nm)}


def test_a_lifted_duck_eases_home_and_goes_on_at_zero_command_once_it_is_set_down(make):
    rig = make().run()
    rig.tick(50, **bearing(0.8))
    rig.tick(25, **bearing(0))
    rig.tick(100, **bearing(0.2))
    assert rig.state is State.RUNNING, "neither a light step nor light legs are a lift"
    count, command = until(rig, Phase.HELD, positions=HOME + 0.2, **bearing(0))
    assert (count < 30, command.positions_rad) == (True, pytest.approx(HOME + 0.2))
    assert rig.tick(10, **bearing(0)).positions_rad == pytest.approx(HOME + 0.12)
    command = rig.tick(100, **bearing(0.2))
    assert (command.positions_rad, set(command.stiffness)) == (pytest.approx(HOME), {4})
    rig.supervisor.excitation.set({"head_yaw": 0.2}, command.stamp_ns)
    assert rig.tick(**bearing(0.2)).positions_rad - HOME == pytest.approx(np.eye(15)[7] * 0.2)
    rig.tick(5, **bearing(0.2))
    assert rig.supervisor.enable(rig.now) == (True, "already held")
    count, command = until(rig, Phase.STEADYING, **bearing(0.8))
    assert (count < 10, command.positions_rad[0]) == (True, 0)


def test_a_duck_that_is_enabled_in_the_air_pauses_and_stays_limp_if_it_is_turned_over(make):
    rig = make().run()
    rig.tick(100)
    assert rig.state is State.RUNNING, "servos that report no effort show no lift"
    until(rig, Phase.HELD, **bearing(-0.2))
    rig.tick(200, **DOWN)
    assert (rig.supervisor.phase, rig.supervisor.cause.is_fall) == (Phase.FALLEN, True)


def test_the_pause_can_be_turned_off(make):
    rig = make(pause_when_held=False).run()
    rig.tick(100, **bearing(-0.2))
    assert rig.state is State.RUNNING


def test_each_phase_of_getting_up_ends_at_its_very_time(make):
    rig = make(recovery_s=3.33, sample_silence_s=9.0, slowest_hz=0).run()
    machine, allowed_s = rig.supervisor._machine, 3.33 - 0.8 - 0.5

    def phase_after(seconds, **reading):
        machine.since_s, rig.ticks = 0.0, rig.ticks + 1
        rig.supervisor.step(make_sample(rig.ticks * 20_000_000, **reading), seconds)
        return rig.supervisor.phase

    until(rig, Phase.EASING, **DOWN)
    assert [phase_after(s, **DOWN) for s in (0.799, 0.8)] == [Phase.EASING, Phase.RISING]
    assert phase_after(allowed_s, **DOWN) is Phase.RISING
    assert phase_after(allowed_s + 0.001, **DOWN) is Phase.SETTLING
    assert rig.supervisor.reason == "not up after 2 s, on try 1 of 3"
    until(rig, Phase.STEADYING)
    assert [phase_after(s) for s in (0.999, 1.0)] == [Phase.STEADYING, Phase.RUNNING]


def test_the_gait_starts_afresh_after_getting_up(make, monkeypatch):
    rig, calls = make().run(), []
    supervisor = rig.supervisor
    until(rig, Phase.EASING, **DOWN)
    monkeypatch.setattr(supervisor.skill_runner, "reset", lambda: calls.append("memory"))
    monkeypatch.setattr(supervisor._cutoffs, "restart_policy", lambda: calls.append("cutoffs"))
    until(rig, Phase.RISING, **DOWN)
    assert calls == ["memory"]
    until(rig, Phase.STEADYING)
    assert calls == ["memory", "cutoffs"]
    until(rig, Phase.HELD, **bearing(-0.2))
    until(rig, Phase.STEADYING, **bearing(0.8))
    assert calls == ["memory", "cutoffs"] * 2
