"""One physics step's work for a batch of replayed ducks, compiled."""

import numpy as np
from numpy.typing import NDArray

from microduck_core.robot.joints import Array
from microduck_sim.model import STEP_S
from microduck_sim.servo_step import Numbers, budget_nm, compiled, motor_volts


@compiled
def drive(
    now: int,
    goals_rad: Array,
    track: Array,
    motor: Numbers,
    friction: Numbers,
    gains: Array,
    supplies_v: Array,
    strengths: Array,
    places: NDArray[np.intp],
    slewed_rad: Array,
    qpos: Array,
    qvel: Array,
    ctrl: Array,
    constraint_nm: Array,
    bias_nm: Array,
    end_stop_nm: Array,
    frictionloss: Array,
) -> None:
    """Note each duck's angles and attitude in `track`, and set its servos as a flock does.

    `places` has rows of each motor's angle and speed. Its backlash hinge comes next in both.
    """
    kt, ohm, reach_rad = motor[0], motor[1], motor[5] * STEP_S
    for duck in range(len(qpos)):
        track[duck, now, -4:] = qpos[duck, 3:7]
        for servo in range(places.shape[1]):
            at, dof = places[0, servo], places[1, servo]
            play_rad, speed = qpos[duck, at + 1], qvel[duck, dof]
            track[duck, now, servo] = angle_rad = qpos[duck, at] + play_rad
            load_nm = constraint_nm[duck, dof + 1] - bias_nm[duck, dof + 1]
            load_nm += np.sign(play_rad) * end_stop_nm[duck, servo]
            frictionloss[duck, dof] = budget_nm(friction, ctrl[duck, servo], load_nm, speed)
            aim = slewed_rad[duck, servo]
            aim = min(max(goals_rad[duck, now, servo], aim - reach_rad), aim + reach_rad)
            slewed_rad[duck, servo] = aim
            volts = motor_volts(motor, aim - angle_rad, speed, gains[duck, servo], supplies_v[duck])
            ctrl[duck, servo] = (volts - kt * speed) * kt / ohm * strengths[servo]


@compiled
def follow(places: NDArray[np.intp], qpos: Array, angles_rad: Array, share: float) -> None:
    """Move each motor by a share of its joint's distance from the recorded angle."""
    for duck in range(len(qpos)):
        for servo, at in enumerate(places[0]):
            qpos[duck, at] += share * (
                angles_rad[duck, servo] - qpos[duck, at] - qpos[duck, at + 1]
            )


@compiled
def pull_trunk(
    now: int,
    attitudes: Array,
    gyros_rad_s: Array,
    springs: Array,
    qpos: Array,
    qvel: Array,
    applied_nm: Array,
) -> None:
    """Towards the recorded tilt and turning speed. An IMU's heading drifts, so that is free."""
    for duck in range(len(qpos)):
        ours, theirs = _up(qpos[duck, 3:7]), _up(attitudes[duck, now])
        for axis in range(3):
            second, third = (axis + 1) % 3, (axis + 2) % 3
            tilt_rad = theirs[second] * ours[third] - theirs[third] * ours[second]
            slip_rad_s = gyros_rad_s[duck, now, axis] - qvel[duck, 3 + axis]
            applied_nm[duck, 3 + axis] = springs[duck, 0] * tilt_rad + springs[duck, 1] * slip_rad_s


@compiled
def _up(orientation: Array) -> tuple[float, float, float]:
    w, x, y, z = orientation
    return 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
