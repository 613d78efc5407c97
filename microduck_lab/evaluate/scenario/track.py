"""Where a duck went in a run, and how the run came out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from microduck_core.config.simulation import Start
from microduck_core.plant.types import State
from microduck_core.robot.joints import Array
from microduck_core.robot.rotations import roll_pitch_yaw_rad, tilt_deg
from microduck_lab.evaluate.scenario.script import Outcome, Twist

_DOWN_TILT_DEG, _DOWN_HEIGHT_M = 60, 0.07
_UP_AGAIN_TILT_DEG, _UP_AGAIN_HEIGHT_M = 30, 0.085
_DROPPING_M_S = 0.8  # after 3 cm of free fall, however upright it still is
_HIGHEST_M = 0.25  # counted for a trunk that leans out over a drop
_RELAXING_TICKS = 5  # for the plant to confirm that the torque is off


class Footing(NamedTuple):
    """How the duck truly stands in its world."""

    height_m: float  # of the trunk, over what is under it
    climb_m_s: float
    touched: Sequence[str]  # so far, with any part but a sole


class Conduct(NamedTuple):
    """What the stack says that it is doing."""

    state: State
    is_falling: bool = False  # it gave up because it saw a fall
    is_stopping: bool = False  # an orderly stop is under way, or done
    is_posing: bool = False  # a move, the seat or the crouch has the trunk low or tilted on purpose


class Track:
    """Note the start, and then each tick. It goes by the true pose, which control never sees."""

    def __init__(self, start: Start) -> None:
        self._is_leaving_its_seat = start in ("seated", "slouched")  # which is no fall, and no stop
        self.fell = False  # it went down, other than in an orderly stop
        self.upright_s: float | None = 0.0  # since when it has been upright
        self._outcome: Outcome = "walked"
        self._conduct = Conduct(State.RUNNING)
        self._relaxed_ticks = 0
        self.position_m = (0.0, 0.0, 0.0)
        self.touched: Sequence[str] = ()
        self._rows: list[tuple[float, ...]] = []  # time, x, y, height over the floor, yaw

    @property
    def seconds(self) -> float:
        return self._rows[-1][0]

    @property
    def state(self) -> State:
        return self._conduct.state

    @property
    def outcome(self) -> Outcome:
        return "stopped" if self._conduct.is_stopping and self._outcome != "fell" else self._outcome

    def is_over(self, might_get_up: bool) -> bool:
        if self._outcome == "stopped":
            return self._relaxed_ticks > _RELAXING_TICKS or (self.fell and self.upright_s is None)
        return self._outcome == "fell" and self.upright_s is None and not might_get_up

    def note(
        self,
        time_s: float,
        position_m: Array,
        orientation: Array,
        footing: Footing,
        conduct: Conduct,
    ) -> None:
        x_m, y_m, z_m = position_m.tolist()
        self.position_m, self.touched = (x_m, y_m, z_m), footing.touched
        height_m, tilt = min(footing.height_m, _HIGHEST_M), tilt_deg(orientation)
        is_dropping = bool(footing.climb_m_s < -_DROPPING_M_S)
        self._rows.append((time_s, x_m, y_m, height_m, roll_pitch_yaw_rad(orientation)[2]))
        self._conduct = conduct
        self._relaxed_ticks += conduct.state is State.RELAXED
        if is_down := tilt > _DOWN_TILT_DEG or height_m < _DOWN_HEIGHT_M or is_dropping:
            self.upright_s = None
        elif self.upright_s is None and tilt < _UP_AGAIN_TILT_DEG and height_m > _UP_AGAIN_HEIGHT_M:
            self.upright_s = time_s
        is_driven = conduct.state in (State.RAMPING, State.RUNNING, State.HELD)
        if is_driven and self.upright_s is not None and not conduct.is_posing:
            self._is_leaving_its_seat = False
        if self._is_leaving_its_seat:
            is_down = False
            is_driven |= conduct.state in (State.LIMP, State.RECOVERING) and not conduct.is_stopping
        has_fallen = conduct.is_falling or (is_down and not conduct.is_posing)
        if self._outcome == "stopped":
            self.fell |= has_fallen and conduct.state is State.FAULT
        elif has_fallen and (is_driven or conduct.is_falling or not conduct.is_stopping):
            self._outcome, self.fell = "fell", True
        elif self._outcome != "fell":
            self._outcome = self._outcome if is_driven else "stopped"
        elif is_driven and self.upright_s is not None:
            self._outcome = "recovered"

    @property
    def distance_m(self) -> float:
        return math.dist(self._rows[0][1:3], self._rows[-1][1:3])

    @property
    def speed_m_s(self) -> float:
        """From second to second, so that the sway of each step does not count as travel."""
        rows = np.array(self._rows)
        seconds = np.searchsorted(rows[:, 0], np.arange(self.seconds))
        waypoints_m = rows[[*seconds, -1], 1:3]
        return float(np.linalg.norm(np.diff(waypoints_m, axis=0), axis=1).sum() / self.seconds)

    @property
    def trunk_height_m(self) -> float:
        return float(np.mean([row[3] for row in self._rows]))

    def velocity(self, from_s: float = 0.0, until_s: float = math.inf) -> Twist | None:
        """Mean vx, vy and wz in the heading frame. None if the run did not last until then."""
        rows = np.array([row for row in self._rows if from_s <= row[0] <= until_s])
        if len(rows) < 2:
            return None
        seconds, yaw_rad = rows[-1, 0] - rows[0, 0], np.unwrap(rows[:, 4])
        moves_m = np.diff(rows[:, 1] + 1j * rows[:, 2])
        mean_m_s = np.sum(moves_m * np.exp(-0.5j * (yaw_rad[1:] + yaw_rad[:-1]))) / seconds
        turned_rad = yaw_rad[-1] - yaw_rad[0]
        return float(mean_m_s.real), float(mean_m_s.imag), float(turned_rad / seconds)
