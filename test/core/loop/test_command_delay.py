import numpy as np
import pytest

from microduck_core.loop.command_delay import CommandDelay
from microduck_core.plant.types import DelayRange
from microduck_core.robot.joints import TICK_NS

TRAINED = DelayRange(0.015, 0.03, 0.1625)


def delays_ms(unheld_ms, wanted=TRAINED, busy_ms=0, hold=None):
    """The whole delay of each command, of which the servo takes 1 ms."""
    hold, delays = hold or CommandDelay(0.001, 0.2), []
    hold.wanted = wanted
    for tick, delay_ms in enumerate(unheld_ms):
        stamp_ns = tick * TICK_NS
        due_ns = hold.due_ns(stamp_ns, stamp_ns + round((delay_ms - 1) * 1e6), busy_ms / 1000)
        hold.note_written(stamp_ns, due_ns)
        delays.append((due_ns - stamp_ns) / 1e6 + 1)
    return np.array(delays)


def test_too_little_delay_is_held_to_the_middle_of_the_range():
    assert delays_ms([6, 9, 7] * 20) == pytest.approx(22.5)


def test_inside_the_range_or_unasked_nothing_is_held():
    for unheld, wanted in (([15, 29, 22, 30] * 30, TRAINED), ([5, 80, 9] * 9, None)):
        assert delays_ms(unheld, wanted) == pytest.approx(unheld)


def test_jitter_becomes_a_steady_delay_but_only_for_a_policy_that_can_predict():
    unheld = np.random.default_rng(0).uniform(72.5, 92.5, 1000)
    steady = delays_ms(unheld)[100:]
    assert 90 < steady.min() <= steady.max() < 92.6
    assert delays_ms(unheld, DelayRange(0.015, 0.03, 0.03)) == pytest.approx(unheld)


def test_one_stall_does_not_lengthen_the_hold():
    assert delays_ms([50] * 100 + [140] + [50] * 20)[101:] == pytest.approx(50)


def test_the_hold_follows_a_rise_within_five_ticks_and_eases_down():
    delays = delays_ms([50] * 100 + [90, 80] * 50 + [40] * 300)
    assert delays[110:200] == pytest.approx(90)
    assert np.diff(delays[200:]).min() >= -0.501
    assert delays[-1] == pytest.approx(40, abs=1.1)


@pytest.mark.parametrize(
    ("unheld_ms", "expected_ms"), [(7, 21), (42, 47), (50, 50), (59.5, 61), (61.5, 67)]
)
def test_a_held_write_keeps_clear_of_the_next_read(unheld_ms, expected_ms):
    assert delays_ms([unheld_ms] * 10, busy_ms=6) == pytest.approx(expected_ms)


def test_no_range_holds_a_command_past_the_maximum_delay():
    assert delays_ms([5] * 3, DelayRange(50, 60, 70)) == pytest.approx(200)


def test_the_figures_are_median_spread_and_worst():
    hold = CommandDelay(0.001, 0.2)
    assert (hold.figures, np.isnan(hold.newest_s)) == (None, True)
    delays_ms([999, *range(11, 60), 100], None, hold=hold)
    assert hold.figures == pytest.approx((0.0355, 0.045, 0.1))


def test_nor_does_a_burst_of_late_commands_though_a_lasting_jump_does():
    assert delays_ms([50] * 100 + [150] * 10 + [50] * 20)[110:] == pytest.approx(50)
    assert delays_ms([50] * 100 + [150, 140] * 10)[112:] == pytest.approx(150)
