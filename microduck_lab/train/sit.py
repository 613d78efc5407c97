"""Sitting down as a few poses, found by a cross-entropy search. Rising plays them backwards."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from microduck_core.robot.joints import RATE_HZ, TICK_S, Array
from microduck_lab.train import contract
from microduck_lab.train.builds import Builds
from microduck_lab.train.contract import HOME, JOINT_COUNT
from microduck_lab.train.physics import tables
from microduck_lab.train.physics.flock import STANDING_HEIGHT_M, Spread, TrainingFlock
from microduck_lab.train.senses import Senses

STIFFNESS = 3.0  # times the walking gain, at which the joints sag too far to follow a pose
POSES, MOVE_S = 4, 0.45
SECONDS = POSES * MOVE_S
GENERATIONS = 40

_SPREAD = Spread(mass=(0.9, 1.25), slope_deg=3.0, trunk_shift_m=0.005)
_CANDIDATES, _DUCKS_EACH, _ELITE = 48, 8, 10
_REST_TICKS = 20
STEPS_A_GENERATION = _CANDIDATES * _DUCKS_EACH * 2 * (round(SECONDS * RATE_HZ) + _REST_TICKS)
# Hip pitch, knee and ankle of both legs, then the neck and the head.
_JOINTS = np.eye(JOINT_COUNT)[[2, 3, 4, 5, 6]]
_JOINTS[:3] += _JOINTS[:3] @ contract.action_mirror()
_SEAT_RAD = np.array([-0.35, 1.45, 0.0, *HOME[5:7]]) - HOME[2:7]  # as the simulator seats a duck
_REFLEX_UNIT = np.array([[3.0], [0.3]])


class Motion(NamedTuple):
    """It starts at home. A leading axis, if any, holds one motion a duck."""

    changes_rad: Array  # (pose, joint), each from the pose before
    reflex: Array  # (2, joint): offsets for a unit of forward lean, and of its rate

    def actions_rad(self, time_s: float, lean_and_rate: Array) -> Array:
        share = np.clip(time_s / MOVE_S - np.arange(POSES), 0, 1)
        balance = (lean_and_rate[..., None] * self.reflex).sum(axis=-2)
        actions: Array = share @ self.changes_rad + balance
        return actions


def search(
    builds: Builds, seed: int, generations: int, report: Callable[[int, float], None]
) -> Motion:
    """`report` gets each generation's number, and the share of ducks that sat and rose."""
    rng = np.random.default_rng(seed)
    flock = TrainingFlock(_CANDIDATES * _DUCKS_EACH, 1, rng, builds, _SPREAD, stiffness=STIFFNESS)
    senses = Senses(flock, rng)
    mean, spread = np.zeros((POSES + 1, len(_JOINTS))), np.full((POSES + 1, len(_JOINTS)), 0.2)
    for generation in range(generations):
        genes = mean + spread * rng.normal(size=(_CANDIDATES, *mean.shape))
        costs, succeeded = _sit_and_rise(flock, senses, _motion(np.repeat(genes, _DUCKS_EACH, 0)))
        costs = costs.reshape(_CANDIDATES, -1).mean(axis=1) + np.square(genes).sum(axis=(1, 2))
        elite = genes[np.argsort(costs)[:_ELITE]]
        mean += 0.7 * (elite.mean(axis=0) - mean)
        spread += 0.3 * (elite.std(axis=0) + 0.005 - spread)
        report(generation + 1, float(succeeded.mean()))
    return _motion(mean)


def _motion(genes: Array) -> Motion:
    """The genes are how far the poses on the way lie off a straight line, then the reflex."""
    off_line = np.insert(genes[..., : POSES - 1, :], POSES - 1, 0.0, axis=-2)
    changes = _SEAT_RAD / POSES + np.diff(off_line, axis=-2, prepend=0.0)
    return Motion(changes @ _JOINTS, _REFLEX_UNIT * genes[..., POSES - 1 :, :] @ _JOINTS)


def _sit_and_rise(flock: TrainingFlock, senses: Senses, motion: Motion) -> tuple[Array, Array]:
    ducks, state, exact = np.arange(flock.size), flock.state, senses.exact
    flock.rebuild(ducks)
    flock.place(ducks, HOME, STANDING_HEIGHT_M + 0.001, (1, 0, 0, 0))
    senses.redraw(ducks)
    down_s = np.minimum(np.arange(SECONDS * RATE_HZ + _REST_TICKS) * TICK_S, SECONDS)
    costs, least_upright = np.zeros(flock.size), np.ones(flock.size)
    for time_s in (*down_s, *(SECONDS - down_s)):
        senses.tick(motion.actions_rad(time_s, senses.read()[:, [3, 1]]))
        current_a = np.abs(state.torques_nm).max(axis=1) / state.build[:, tables.KT]
        costs += 0.3 * np.minimum(1 + exact[:, 5], 0.5) + 0.03 * np.minimum(exact[:, 1] ** 2, 4)
        costs += 0.3 * np.maximum(flock.impact_weights - 1.5, 0) + np.maximum(current_a - 0.7, 0)
        least_upright = np.minimum(least_upright, -exact[:, 5])
    stands = (exact[:, 5] < -0.97) & (state.position_m[:, 2] > 0.9 * STANDING_HEIGHT_M)
    succeeded = stands & (least_upright > 0.75)
    return np.minimum(costs, 20) + 10 * ~succeeded, succeeded
