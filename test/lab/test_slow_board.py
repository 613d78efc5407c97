"""A board that skips ticks: the duck walks on, or sits down in good order."""

import pytest

from microduck_core.plant.types import State
from microduck_core.robot.rotations import tilt_deg
from microduck_lab.carrier import answer
from microduck_lab.evaluate.bus_lockstep import BusLockstepDuck
from microduck_lab.lockstep import LockstepDuck
from microduck_policy.control.skills import load_skills
from microduck_policy.delay.compensation import compensation_for
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety.supervisor import Supervisor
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
@pytest.mark.parametrize("seed", range(2))
def test_when_a_turn_takes_over_two_ticks_commands_go_out_at_once_and_it_sits_down(robot, seed):
    """The real driver on the virtual bus, with time passing while the computer works."""
    gait, profile = load_policy("starter"), profile_of(robot)
    compensation = compensation_for(gait, profile, None, None, pytest.fail)
    supervisor = Supervisor(gait, profile, compensation, skills=load_skills("starter"))
    duck = BusLockstepDuck(supervisor, profile, None, seed)
    loop, link, delays_s = duck.loop, duck._link, []
    assert supervisor.enable(duck.now_ns / 1e9, ramp_s=0.3).success
    for _ in range(100 + 7 * seed):
        supervisor.commands.set_twist((0.2, 0, 0), duck.now_ns / 1e9)
        duck.tick()
    for _ in range(110):
        sample = loop.run_due(duck.now_ns)
        link.sleep(0.025)
        answer(supervisor, loop, sample, duck.now_ns)
        loop.write_due(duck.now_ns)
        link.sleep(0.02)
        duck._driver.housekeep()
        delays_s += [loop.scheduler.delay.newest_s] * (supervisor.state is State.RUNNING)
        assert not supervisor.cause.is_fall
    assert max(delays_s[5:]) < 0.04
    assert (supervisor.state, supervisor.skill_runner.is_seated) == (State.RELAXED, True)
    assert tilt_deg(duck.plant.truth.orientation) < 20
