"""Counting late samples, and the crouch that a crawling computer leads to."""

import dataclasses

import numpy as np
import pytest

from microduck_core.plant.types import PlantStatus, State
from microduck_policy.control.skills import SIT, load_skills
from microduck_policy.control.trajectory import joint_ranges_rad
from microduck_policy.safety import crouch
from microduck_policy.safety.pace import Pace
from microduck_policy.safety.state_machine import Phase
from support.rig import profile_of
from support.samples import make_sample
from support.supervised import Rig

PLANT = PlantStatus(True)


def paces(gaps_ms, **status):
    """After each gap. The status changes once the first sample has come."""
    pace, stamp_ns = Pace(), 10**9
    pace.note(stamp_ns, PLANT)
    for gap_ms in gaps_ms:
        stamp_ns += gap_ms * 10**6
        pace.note(stamp_ns, dataclasses.replace(PLANT, **status))
        yield pace


def step_after(rig, gaps_ticks, **reading):
    for ticks in gaps_ticks:
        rig.ticks += ticks - 1
        command = rig.tick(**reading)
    return command


@pytest.mark.parametrize(
    ("gaps_ms", "ticks"),
    [
        ([20, 34, 6, 20], [1, 1, 1, 1]),  # one late read
        ([39, 21, 41, 19], [2, 1, 2, 1]),
        ([28] * 5, [1, 2, 1, 1, 2]),
        ([2, 2, 2, 40], [1, 1, 1, 2]),  # early samples are no credit against a skipped tick
        ([100, 20, 20], [5, 1, 1]),
        ([120, 0, -40], [0, 0, 0]),
        ([40, 40, 220, 240], [2, 2, 11, 0]),
    ],
)
def test_ticks_are_counted_through_the_wander_of_the_stamps(gaps_ms, ticks):
    assert [pace.ticks for pace in paces(gaps_ms)] == ticks


def test_skipped_ticks_are_made_up_for_once_skipping_is_usual():
    gaps_ms = [40, 20, 60, 20, 240, *[20] * 7, 40]
    assert [pace.ticks_to_make_up for pace in paces(gaps_ms)] == [0, 0, 2, *[0] * 10]


@pytest.mark.parametrize(
    ("gaps_ms", "crawl_hz"),
    [
        ([80, 60], 14),
        ([40, 40, 60], 21),
        ([160, 160], 6),
        ([60, 60], None),
        ([40] * 8, None),
        ([40, 20, 160], None),
        ([80, 80, 20], None),
    ],
)
def test_a_crawl_is_a_few_late_samples_in_a_row(gaps_ms, crawl_hz):
    assert [pace.crawl_hz for pace in paces(gaps_ms)][-1] == crawl_hz


@pytest.mark.parametrize(
    ("status", "late"),
    [
        ({"missed_ticks": 6}, 2),
        ({"missed_ticks": 6, "world_pauses": True}, 0),
        ({"lost_reads": 1}, 1),
        ({"bridge_s": 0.6}, 0),
    ],
)
def test_the_bus_the_link_and_a_waiting_world_excuse_a_late_sample(status, late):
    assert [pace.late for pace in paces([80, 80], **status)][-1] == late


def test_a_crawl_leads_through_the_crouch_to_torque_off_and_cannot_be_called_off(profile):
    rig = Rig("waddle", profile).run()
    command, supervisor = step_after(rig, [4, 4]), rig.supervisor
    assert (supervisor.phase, "at 12 Hz" in supervisor.stopping_for) == (Phase.CROUCHING, True)
    assert command.positions_rad == pytest.approx(crouch.goals_rad(0, make_sample(0).imu))
    assert (command.tilt_deg, command.stiffness[0]) == (crouch.TILT_DEG, crouch.STIFFNESS)
    assert not supervisor.enable(rig.now).success
    assert not supervisor.disable(rig.now).success
    assert supervisor.start_skill(SIT).message.endswith("then relaxed")
    rig.tick(49)
    assert supervisor.phase is Phase.CROUCHING
    rig.tick(2)
    assert supervisor.phase is Phase.SINKING
    rig.tick(50)
    assert (rig.state, supervisor.reason[:22]) == (State.RELAXED, "stopped: the loop runs")


def test_samples_without_the_imu_are_not_blamed_on_the_computer(profile):
    rig = Rig("waddle", profile).run()
    for tick in range(12):
        rig.ticks += 1
        sample = make_sample(rig.ticks * 20_000_000)
        rig.supervisor.step(dataclasses.replace(sample, imu=None) if tick % 4 else sample, rig.now)
    assert rig.supervisor.explanation == "waddle"


@pytest.mark.parametrize(("slowest_hz", "phase"), [(12, Phase.RUNNING), (13, Phase.CROUCHING)])
def test_the_owners_own_slowest_rate_holds_for_the_crouch(slowest_hz, phase):
    rig = Rig("waddle", profile_of("official", limits={"slowest_hz": slowest_hz})).run()
    step_after(rig, [4, 4])
    assert rig.supervisor.phase is phase


def test_a_duck_that_is_sitting_down_or_has_another_bodys_stance_does_not_crouch(profile):
    sitting, other = (Rig("starter", profile, skills=load_skills("starter")).run() for _ in "ab")
    assert sitting.supervisor.start_skill(SIT).success
    other.supervisor.skill_runner.home_rad[3] += 0.5
    for rig in (sitting, other):
        step_after(rig, [4, 4])
        assert rig.supervisor.phase is Phase.RUNNING
        rig.supervisor.note_pause(0.25, rig.now)
        assert rig.state is State.FAULT


@pytest.mark.parametrize(("off_rad", "phase"), [(0, Phase.CROUCHING), (0.5, Phase.SINKING)])
def test_with_no_seat_an_orderly_stop_crouches_unless_the_body_is_another(profile, off_rad, phase):
    rig = Rig("waddle", profile).run()
    rig.supervisor.skill_runner.home_rad[3] += off_rad
    rig.report(bridge_s=0.6)
    rig.supervisor.rest(rig.now)
    assert rig.tick(70).is_gait
    command = rig.tick(7)
    assert rig.supervisor.phase is phase
    assert not command.is_gait, "or the plant's reflex would step in a gap"


def test_the_warning_of_a_slow_loop_does_not_change_with_every_sample(profile):
    rig, said = Rig("waddle", profile), set()
    for ticks in [2, 3, 2, 2, 4, 3, 2, 5] * 4:
        step_after(rig, [ticks])
        said.add(rig.supervisor.explanation)
    assert len(said) == 2


@pytest.mark.parametrize("roll_rad_s", [-30, 0, 30])
@pytest.mark.parametrize("elapsed_s", [0, 1])
def test_the_crouch_stays_short_of_the_end_stops(roll_rad_s, elapsed_s):
    imu = dataclasses.replace(make_sample(0).imu, gyro_rad_s=np.array([roll_rad_s, 0.0, 0.0]))
    goals_rad, (lowest_rad, highest_rad) = crouch.goals_rad(elapsed_s, imu), joint_ranges_rad()
    assert ((lowest_rad < goals_rad) & (goals_rad < highest_rad)).all()
