import pytest

from benchmarks.delay import Gait
from benchmarks.gaps import stays_up
from benchmarks.lossy_walk import falls


@pytest.mark.parametrize("both_ways", [False, True])
def test_the_duck_walks_through_gaps_of_300_ms(both_ways):
    assert stays_up(Gait("waddle", 0.2), 300, seconds=8, seed=1, both_ways=both_ways)


def test_it_stands_through_them_too_and_stops_for_one_past_the_bound():
    assert stays_up(Gait("waddle", 0.2), 500, seconds=5, seed=0, both_ways=True, walks=False)
    assert not stays_up(Gait("waddle", 0.2), 700, seconds=5, seed=0, both_ways=False, walks=False)


@pytest.mark.parametrize("robot", ["official", "hd1910"])
def test_on_a_slow_and_lossy_link_with_gaps_the_reflex_keeps_the_duck_up(robot):
    assert falls(Gait("starter", 0.2, robot=robot), 30, has_reflex=True, is_steered=True) == 0


def test_the_stride_alone_does_not():
    assert falls(Gait("starter", 0.2), 40, has_reflex=False, is_steered=True) > 0
