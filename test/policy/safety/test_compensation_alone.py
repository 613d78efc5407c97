"""What the supervisor relies on in the compensation, with no physics behind it."""

import numpy as np
import pytest

from microduck_core.plant.types import DelayFigures, PlantStatus
from microduck_core.robot.joints import TICK_NS
from microduck_policy.delay.compensation import Compensation, compensation_for
from microduck_policy.delay.predictor import SENSED_SIZE
from microduck_policy.delay.predictor_file import find_predictor, made_for
from microduck_policy.loading.policy import load_policy
from support.rig import profile_of

WADDLE = load_policy("waddle")
UPRIGHT = -np.eye(SENSED_SIZE)[5]


def delayed(compensation, seconds):
    compensation.note_plant(PlantStatus(True, delay=DelayFigures(seconds, 0, seconds)))
    return compensation


def foresee(compensation, ticks, goal_rad=0.0):
    for tick in ticks:
        shown = compensation.foresee(UPRIGHT, tick * TICK_NS)
        compensation.note_goals(np.full(14, goal_rad))
    return shown


@pytest.fixture
def prepared(profile):
    return lambda delay_s: delayed(compensation_for(WADDLE, profile, None, None, print), delay_s)


def test_without_a_predictor_or_inside_the_trained_range_readings_pass_unchanged(prepared):
    for compensation in (delayed(Compensation((0.015, 0.03), None), 0.1), prepared(0.03)):
        assert (foresee(compensation, range(5)) is UPRIGHT, compensation.horizon_s) == (True, 0)


def test_joints_that_ignore_their_goals_show_the_prediction_to_be_useless(prepared):
    compensation = prepared(0.1)
    assert compensation.horizon_s == pytest.approx(0.0775)
    foresee(compensation, range(50), goal_rad=0.6)
    assert compensation.reason_to_stop == "", "it is too soon to say"
    foresee(compensation, range(50, 150), goal_rad=0.6)
    assert "no better than not predicting" in compensation.reason_to_stop
    compensation.error = compensation.error_without
    assert compensation.reason_to_stop == ""


def test_the_predictor_is_blamed_only_while_its_samples_come(prepared):
    compensation = prepared(0.1)
    foresee(compensation, [tick for tick in range(200) if tick % 8], goal_rad=0.6)
    assert "not predicting; samples are being missed" in compensation.reason_to_stop
    foresee(compensation, range(200, 300), goal_rad=0.6)
    assert compensation.reason_to_stop.endswith("--again`")


def test_a_swap_goes_on_from_the_old_readings_and_goals(prepared):
    old, new, same, fresh = (prepared(0.1) for _ in range(4))
    new.resume(old)  # which has seen nothing yet
    for each in (old, same):
        foresee(each, range(20), goal_rad=0.2)
    new.resume(old)
    expected = foresee(same, [20])
    assert foresee(new, [20]) == pytest.approx(expected)
    assert foresee(fresh, [20]) != pytest.approx(expected, abs=1e-3)


def test_another_robots_predictor_is_used_with_a_warning(profile):
    path, warnings = find_predictor(made_for(WADDLE, profile, None)), []
    assert compensation_for(WADDLE, profile_of("hd1910"), None, path, warnings.append).predictor
    unprepared = profile_of("official", simulation={"backlash_deg": 3})
    assert compensation_for(WADDLE, unprepared, None, None, warnings.append).predictor is None
    assert len(warnings) == 1
