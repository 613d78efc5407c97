"""The node under pytest: in the test's own process, beside a duck that the test starts."""

import math

from duck_errand.errand import Errand
from std_msgs.msg import Bool

from microduck_bringup import testing


def test_the_errand_ends_at_its_distance_in_spite_of_a_shove() -> None:
    with testing.running_duck() as duck:
        arrivals, start = duck.listen(Bool, "arrived"), duck.position
        duck.add(Errand(context=duck.context))
        duck.wait_for_travel(0.1)
        duck.push(0.0, 0.15)
        duck.wait_for(lambda: arrivals and arrivals[-1].data, "arrival")
        duck.wait_until_still()
        assert 0.3 < math.dist(start, duck.position) < 0.6
        assert duck.state.startswith("running")
