"""Whether a fallen duck may try to get up, and when it has."""

from dataclasses import dataclass

from microduck_core.plant.types import NS_PER_S
from microduck_core.robot.rotations import tilt_deg
from microduck_core.safety.falls import Debounce
from microduck_core.safety.reasons import Reason
from microduck_policy.safety.detectors.detector import Tick
from microduck_policy.safety.detectors.posture import has_risen

_UPRIGHT_DEG = 20
_STANDS_FOR_S = 1.0  # a get-up policy may still be swinging its head back
_FORGIVEN_AFTER_S = 10  # a duck that falls again sooner has not really got up


class AboutToGetUp(Reason):
    words = "coming to rest, to get up"


@dataclass(frozen=True)
class GettingUp(Reason):
    words = "getting up, try {number} of {tries}"
    number: int
    tries: int


@dataclass(frozen=True)
class StillDown(Reason):
    words = "not up after {seconds:g} s, on try {number} of {tries}"
    seconds: float
    number: int
    tries: int

    @property
    def is_fall(self) -> bool:
        return True


@dataclass(frozen=True)
class GaveUp(Reason):
    words = "{last}; {why}, so stand it up, or call enable to try again"
    last: Reason
    why: str = "it has no try left"

    @property
    def is_fall(self) -> bool:
        return True


class Recovery:
    def __init__(self) -> None:
        self.tries_used = 0
        self._standing = Debounce()
        self._up_since_s: float | None = None

    def note_fall(self, tick: Tick) -> None:
        now_s = tick.sample.stamp_ns / NS_PER_S
        if self._up_since_s is not None and now_s - self._up_since_s > _FORGIVEN_AFTER_S:
            self.tries_used = 0

    def begin_try(self) -> None:
        self.tries_used, self._standing, self._up_since_s = self.tries_used + 1, Debounce(), None

    def has_got_up(self, tick: Tick) -> bool:
        is_up = tilt_deg(tick.imu.orientation) < _UPRIGHT_DEG and has_risen(
            tick.sample.positions_rad, tick.runner.home_rad
        )
        if has_got_up := self._standing.has_lasted(is_up, _STANDS_FOR_S, tick.sample.stamp_ns):
            self._up_since_s = tick.sample.stamp_ns / NS_PER_S
        return has_got_up
