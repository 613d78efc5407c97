"""Samples that never come: lost on a link that the plant bridges, or skipped by a slow board."""

import numpy as np
import pytest

from microduck_core.plant.types import State
from microduck_core.robot.joints import TICK_NS
from microduck_policy.delay.compensation import compensation_for
from microduck_policy.delay.rejoin import MissedSamples
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety.state_machine import Phase
from support import networks
from support.rig import profile_of
from support.samples import make_sample
from support.supervised import Rig


def run_at(rig, answered_of_ten, seconds, counter=""):
    """The plant counts each skipped tick under `counter`."""
    for tick in range(round(seconds * 50)):
        if (tick * answered_of_ten) % 10 < answered_of_ten:
            rig.tick()
        else:
            rig.ticks += 1
            if counter:
                rig.report(**{counter: getattr(rig.status, counter) + 1})


@pytest.fixture
def rig(profile):
    return Rig("waddle", profile).run()


def test_a_loop_at_40_hz_walks_on_and_names_the_cause_until_it_passes(rig):
    rig.report(board_trouble="the board is throttled")
    run_at(rig, 8, 6.5, "missed_ticks")
    assert rig.state is State.RUNNING
    assert "runs at 40 Hz and not at 50: the board is throttled" in rig.supervisor.explanation
    run_at(rig, 10, 6.5)
    assert rig.supervisor.explanation == "waddle"


def test_a_loop_under_the_limit_stops_in_good_order(rig):
    run_at(rig, 5, 1)
    assert "29 Hz and not at 50: the computer is too slow" in rig.supervisor.stopping_for


def predicting(**limits):
    profile = profile_of("official", limits=limits)
    compensation = compensation_for(load_policy("waddle"), profile, None, None, pytest.fail)
    rig = Rig("waddle", profile, compensation=compensation).run()
    rig.report(held_to_s=0.08)
    return rig


def test_with_a_predictor_40_hz_is_too_slow_as_soon_as_it_is_sure():
    rig = predicting()
    run_at(rig, 8, 1.9)
    assert not rig.supervisor.stopping_for
    run_at(rig, 8, 0.2)
    assert "40 Hz and not at 50" in rig.supervisor.stopping_for


def test_with_a_predictor_a_few_skipped_ticks_or_the_owners_own_limit_let_it_walk_on():
    for rig, answered_of_ten in ((predicting(), 9), (predicting(slowest_hz=35), 8)):
        run_at(rig, answered_of_ten, 10)
        assert (rig.state, rig.supervisor.stopping_for) == (State.RUNNING, "")


def test_neither_the_bus_nor_the_link_is_blamed_on_the_computer(rig):
    run_at(rig, 8, 6.5, "lost_reads")
    assert rig.supervisor.explanation == "waddle"
    rig.report(bridge_s=0.6)
    run_at(rig, 5, 6.5)
    assert rig.supervisor.explanation == "waddle"


def test_the_policy_waits_out_a_gap_that_the_plant_bridges_and_keeps_its_clock(rig):
    rig.report(bridge_s=0.6)
    rig.tick()
    steps = rig.supervisor.controller.inference.step
    rig.ticks += 30
    rig.supervisor.note_time(rig.now)
    rig.tick()
    assert (rig.state, rig.supervisor.controller.inference.step) == (State.RUNNING, steps + 31)
    rig.supervisor.note_time(rig.now + 0.81)
    assert (rig.state, "800 ms" in rig.supervisor.reason) == (State.FAULT, True)


def test_missed_samples_are_those_of_a_stride_earlier():
    def sample(tick):
        made = make_sample(tick * TICK_NS)
        made.positions_rad[:] = np.sin(np.pi * tick / 10 + np.arange(15))
        return made, made.imu

    missed = MissedSamples()
    assert not any(missed.before(*sample(tick), 0.5) for tick in range(35))
    stand_ins = [each for each, _ in missed.before(*sample(60), 0.5)]
    assert [each.stamp_ns // TICK_NS for each in stand_ins] == list(range(35, 60))
    assert stand_ins[-1].positions_rad == pytest.approx(sample(59)[0].positions_rad)
    assert missed.before(*sample(87), 0.5) == [], "past the bound it starts afresh"


def test_the_gait_keeps_time_on_a_board_that_skips_ticks(rig):
    run_at(rig, 8, 1)
    rig.tick()
    steps = rig.supervisor.controller.inference.step
    run_at(rig, 8, 1)
    assert rig.supervisor.controller.inference.step == steps + 50


@pytest.mark.parametrize(
    ("answered_of_ten", "counter", "stall_s", "phase"),
    [
        (7, "missed_ticks", 0.19, Phase.RUNNING),
        (7, "missed_ticks", 0.21, Phase.CROUCHING),
        (7, "missed_ticks", 0.31, Phase.LANDING),
        (7, "lost_reads", 0.11, Phase.CROUCHING),
        (10, "", 0.11, Phase.CROUCHING),
        (10, "", 0.29, Phase.CROUCHING),
        (10, "", 0.31, Phase.LANDING),
    ],
)
def test_only_a_board_that_skips_ticks_may_stall_for_twice_as_long(
    rig, answered_of_ten, counter, stall_s, phase
):
    run_at(rig, answered_of_ten, 1, counter)
    rig.supervisor.note_pause(stall_s, rig.now)
    assert rig.supervisor.phase is phase
    rig.supervisor.note_pause(0.19, rig.now)
    assert rig.supervisor.phase is phase


@pytest.mark.parametrize(("ticks", "phase"), [(1, Phase.CROUCHING), (52, Phase.SINKING)])
def test_a_second_stall_does_not_drop_a_duck_that_is_getting_down(rig, ticks, phase):
    rig.supervisor.note_pause(0.11, rig.now)
    rig.tick(ticks)
    rig.supervisor.note_pause(0.29, rig.now)
    assert rig.supervisor.phase is phase
    rig.supervisor.note_pause(0.31, rig.now)
    assert rig.state is State.FAULT


def test_a_brief_stall_is_a_fault_where_no_gait_drives(profile):
    rig = Rig("waddle", profile)
    rig.supervisor.note_pause(0.11, rig.now)
    assert rig.state is State.FAULT


@pytest.mark.parametrize("excuse", [{}, {"bridge_s": 0.6}, {"lost_reads": 1}])
def test_six_late_samples_of_eight_stop_the_duck_unless_the_link_or_the_bus_lost_them(
    tmp_path, profile, excuse
):
    rig = Rig(networks.write_counter(tmp_path / "gait.onnx"), profile).run()
    rig.tick(8)
    rig.report(**excuse)
    for _ in range(6):
        assert not rig.supervisor.stopping_for
        rig.ticks += 1
        rig.tick()
    assert ("runs at 29 Hz" in rig.supervisor.stopping_for) == (not excuse)
    if not excuse:  # its clock has kept time, but for the first tick that was skipped
        assert rig.supervisor.controller.inference.step == 8 + 11


def test_one_lost_read_does_not_hide_a_slow_board(rig):
    rig.tick(8)
    rig.report(lost_reads=1)
    run_at(rig, 5, 0.4)
    assert "and not at 50" in rig.supervisor.stopping_for
