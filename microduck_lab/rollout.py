"""A simulated walk under one command, and its figures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from microduck_core.errors import MicroduckError
from microduck_core.robot.joints import RATE_HZ, TICK_S, Array
from microduck_core.robot.rotations import roll_pitch_yaw_rad, tilt_deg
from microduck_lab.lockstep import LockstepDuck
from microduck_policy.control.commands import TWIST
from microduck_sim.floor import height_above_floor_m
from microduck_sim.plant import GroundTruth
from microduck_sim.power import Ledger, PowerFigures

_FALLEN_TILT_DEG = 60
_FALLEN_HEIGHT_M = 0.07
_SETTLING_TICKS = 2 * RATE_HZ


@dataclass(frozen=True)
class RolloutResult:
    fell: bool
    seconds: float  # less than was asked for, after a fall
    distance_m: float
    speed_mps: float
    velocity: tuple[float, float, float]
    trunk_height_m: float
    command: tuple[float, float, float]  # after clamping to the trained range
    state: str
    reason: str
    power: PowerFigures


def run_rollout(
    duck: LockstepDuck,
    twist: Sequence[float],
    seconds: float,
    after_tick: Callable[[], None] | None = None,
) -> RolloutResult:
    """Start the policy with no ramp, and run until the time is up or the duck falls."""
    supervisor = duck.supervisor
    if not (reply := supervisor.enable(duck.now_s, ramp_s=0)).success:
        raise MicroduckError(f"the policy could not start: {reply.message}.")
    duck.plant.power.ledger = Ledger()
    track, fell = [_pose(duck.plant.truth)], False
    for _ in range(max(round(seconds * RATE_HZ), 1)):
        supervisor.commands.set_twist(twist, duck.now_s)
        duck.tick()
        if after_tick is not None:
            after_tick()
        truth = duck.plant.truth
        track.append(_pose(truth))
        if fell := _has_fallen(truth, duck.plant.slope_deg):
            break
    poses = np.array(track)
    elapsed_s = (len(poses) - 1) / RATE_HZ
    # Whole seconds, so that the sway of each step does not count as travel.
    waypoints_m = np.vstack([poses[::RATE_HZ, :2], poses[-1, :2]])
    vx, vy, wz = supervisor.commands.at(duck.now_s)[TWIST].tolist()
    return RolloutResult(
        fell=fell,
        seconds=elapsed_s,
        distance_m=math.dist(poses[0, :2], poses[-1, :2]),
        speed_mps=float(np.linalg.norm(np.diff(waypoints_m, axis=0), axis=1).sum() / elapsed_s),
        velocity=_mean_velocity(
            poses[_SETTLING_TICKS:] if len(poses) > _SETTLING_TICKS + 1 else poses
        ),
        trunk_height_m=float(poses[:, 2].mean()),
        command=(vx, vy, wz),
        state=supervisor.state.value,
        reason=supervisor.explanation,
        power=duck.plant.power.figures,
    )


def _pose(truth: GroundTruth) -> tuple[float, ...]:
    return (*truth.position_m.tolist(), roll_pitch_yaw_rad(truth.orientation)[2])


def _has_fallen(truth: GroundTruth, slope_deg: float) -> bool:
    too_low = height_above_floor_m(truth.position_m, slope_deg) < _FALLEN_HEIGHT_M
    return too_low or tilt_deg(truth.orientation) > _FALLEN_TILT_DEG


def _mean_velocity(poses: Array) -> tuple[float, float, float]:
    """Mean vx, vy and wz in the heading frame, from rows of x, y, z and yaw."""
    yaw_rad = np.unwrap(poses[:, 3])
    moves_m = np.diff(poses[:, 0] + 1j * poses[:, 1])
    ahead_and_left = np.mean(moves_m * np.exp(-0.5j * (yaw_rad[1:] + yaw_rad[:-1]))) / TICK_S
    return (
        float(ahead_and_left.real),
        float(ahead_and_left.imag),
        float(np.diff(yaw_rad).mean() / TICK_S),
    )
