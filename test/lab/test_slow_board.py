"""A board that skips ticks: the duck walks on, sits down or crouches."""

import pytest

from benchmarks.crouch import slow_down, walking_duck
from microduck_core.plant.types import State
from microduck_core.robot.rotations import tilt_deg
from microduck_lab.lockstep import LockstepDuck
from microduck_policy.control.skills import load_skills
from microduck_policy.delay.compensation import compensation_for
from microduck_policy.loading.policy import load_policy
from support.rig import FAMILIES, profile_of


def walk_at_40_hz(robot, delay_s, seed=0):
    """Gives the supervisor, and the worst tilt while there was torque."""
    gait, profile = load_policy("starter"), profile_of(robot, simulation={"delay_s": delay_s})
    compensation = compensation_for(gait, profile, None, None, pytest.fail)
    duck = LockstepDuck(gait, profile, compensation, seed=seed, skills=load_skills("starter"))
    assert duck.supervisor.enable(duck.now_s, ramp_s=0).success
    worst_deg = 0.0
    for tick in range(600):
        duck.supervisor.commands.set_twist((0.2, 0, 0), duck.now_s)
        if tick > 100 and tick % 5 == 0:
            duck.loop.run_due(duck.loop.next_tick_ns)
        else:
            duck.tick()
        if duck.supervisor.state is State.RUNNING:
            worst_deg = max(worst_deg, tilt_deg(duck.plant.truth.orientation))
    return duck.supervisor, worst_deg


@pytest.mark.parametrize("robot", FAMILIES)
def test_under_a_short_delay_it_walks_on(robot):
    supervisor, worst_deg = walk_at_40_hz(robot, 0.0225)
    assert (supervisor.state, worst_deg < 25) == (State.RUNNING, True)
    assert "the loop runs at 40 Hz" in supervisor.explanation


@pytest.mark.parametrize("robot", FAMILIES)
@pytest.mark.parametrize("delay_s", [0.0625, 0.1025])
def test_under_a_delay_that_needs_the_predictor_it_sits_down(robot, delay_s):
    supervisor, worst_deg = walk_at_40_hz(robot, delay_s)
    assert (supervisor.state, worst_deg < 35) == (State.RELAXED, True)
    assert supervisor.explanation.count("40 Hz and not at 50: the computer is too slow") == 1


@pytest.mark.parametrize("robot", FAMILIES)
@pytest.mark.parametrize("seed", range(3))
def test_at_half_the_rate_it_stops_within_half_a_second_and_sits_down(robot, seed):
    gait, profile = load_policy("starter"), profile_of(robot)
    compensation = compensation_for(gait, profile, None, None, pytest.fail)
    duck = LockstepDuck(gait, profile, compensation, seed=seed, skills=load_skills("starter"))
    supervisor, slow_from = duck.supervisor, 100 + 7 * seed
    assert supervisor.enable(duck.now_s, ramp_s=0).success
    for tick in range(slow_from + 350):
        supervisor.commands.set_twist((0.2, 0, 0), duck.now_s)
        if tick > slow_from and tick % 2:
            duck.loop.run_due(duck.loop.next_tick_ns)
        else:
            duck.tick()
        if tick == slow_from + 25:
            assert "and not at 50" in supervisor.stopping_for
        assert not supervisor.cause.is_fall
    assert supervisor.state is State.RELAXED


@pytest.mark.parametrize("robot", FAMILIES)
@pytest.mark.parametrize(("rate_hz", "seed"), [(22, 0), (15, 3), (10, 4), (8, 2)])
def test_far_below_the_rate_it_crouches_at_once(robot, rate_hz, seed):
    ending = slow_down(walking_duck(profile_of(robot), seed), rate_hz, seconds=3)
    assert (ending.how, ending.supervisor.state) == ("crouched", State.RELAXED)
    assert "too slowly to sit down, so the duck crouches" in ending.supervisor.reason


@pytest.mark.parametrize("robot", FAMILIES)
def test_a_gait_with_no_sitting_policy_comes_to_a_stand_and_crouches(robot):
    ending = slow_down(walking_duck(profile_of(robot), 0, "waddle"), 27, seconds=6)
    assert (ending.how, ending.supervisor.state) == ("crouched", State.RELAXED)
    assert ending.jolt_m_s < 1


def test_without_the_crouch_it_would_fall():
    duck = walking_duck(profile_of("official", limits={"slowest_hz": 0}), 0)
    assert slow_down(duck, 10, seconds=3).how == "fell"


@pytest.mark.parametrize("robot", FAMILIES)
def test_once_the_board_has_cooled_it_rises_from_the_crouch_and_walks(robot):
    duck = walking_duck(profile_of(robot), 0)
    supervisor = slow_down(duck, 15, seconds=3).supervisor
    for _ in range(310):  # until the warning has passed
        duck.tick()
    assert supervisor.enable(duck.now_ns / 1e9).success
    for _ in range(400):
        duck.tick()
    assert supervisor.explanation == "stride"
    assert duck.plant.truth.position_m[2] > 0.1


def test_a_driver_that_is_steadily_a_little_late_is_reported_at_its_true_rate():
    ending = slow_down(walking_duck(profile_of("official"), 0), 36, seconds=6.5)
    assert ending.how == "walked on"
    assert "the loop runs at 36 Hz" in ending.supervisor.explanation


@pytest.mark.parametrize("robot", FAMILIES)
@pytest.mark.parametrize("turn_s", [0.034, 0.04])
def test_when_a_turn_takes_up_to_two_ticks_commands_go_out_at_once(robot, turn_s):
    duck, delays_s = walking_duck(profile_of(robot), 0), []
    for _ in range(round(7 / turn_s)):
        duck.turn(turn_s)
        if duck.supervisor.state is State.RUNNING:
            delays_s.append(duck.loop.scheduler.delay.newest_s)
            assert len(delays_s) < 8 or duck.loop.scheduler.delay.held_to_s is None
    assert max(delays_s[8:]) < duck.loop.plant.servo_delay_s + 0.03
    assert (duck.supervisor.state, duck.loop.guard.fault) == (State.RELAXED, "")
    assert tilt_deg(duck.plant.truth.orientation) < 30


@pytest.mark.parametrize("robot", FAMILIES)
def test_the_crouch_catches_a_duck_that_was_left_for_over_200_ms(robot):
    duck = walking_duck(profile_of(robot), 0)
    duck.turn(0.22)
    duck.supervisor.note_pause(0.22, duck.now_ns / 1e9)
    assert slow_down(duck, 12, seconds=3).how == "crouched"
