"""The walking task: commands, observations and rewards for a flock."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from microduck_core.robot.joints import RATE_HZ, TICK_S, Array
from microduck_lab.train import contract
from microduck_lab.train.builds import Builds
from microduck_lab.train.contract import HEAD, HOME, JOINT_COUNT
from microduck_lab.train.flock import GaitFlock
from microduck_policy.control.observation import Observer
from microduck_policy.control.terms import Inputs
from microduck_sim.model import Indices

CRITIC_INPUT_COUNT = contract.INPUT_COUNT + 9

_EPISODE_TICKS = 20 * RATE_HZ
_SOLE_REST_HEIGHT_M = 0.0043
_NOISE = np.concatenate(
    [np.full(3, 0.03), np.full(3, 0.01), np.full(JOINT_COUNT, 0.002), np.full(JOINT_COUNT, 0.25)]
)
_LEG_POSE_WEIGHTS = [3.0, 2.0, 0.7, 0.5, 0.5]
_POSE_WEIGHTS = np.array([*_LEG_POSE_WEIGHTS, 4.0, 4.0, 3.0, 3.0, *_LEG_POSE_WEIGHTS])


@dataclass(frozen=True)
class Outcome:
    reward: Array
    fell: NDArray[np.bool_]
    ended: NDArray[np.bool_]
    figures: dict[str, float]
    disturbed: NDArray[np.bool_] | None = None  # by a push or a new command, after this step
    reeling: NDArray[np.bool_] | None = None  # from a push, during this step


class WalkingTask:
    """`travel` goes from 0 (learn to step) to 1 (learn to go where told, smoothly)."""

    def __init__(self, size: int, threads: int, seed: int, builds: Builds) -> None:
        self.travel = 0.0
        self._size = size
        self._rng = np.random.default_rng(seed)
        self._flock = GaitFlock(size, threads, self._rng, builds)
        self._observer = Observer(contract.NETWORK_INPUT)
        self._twist, self._head_rad = np.zeros((size, 3)), np.zeros((size, 4))
        self._phase_turns = np.zeros(size)
        self._actions = np.zeros((size, JOINT_COUNT))
        self._mean_twist = np.zeros((size, 3))
        self._late_velocities = np.zeros((size, JOINT_COUNT))
        self._late_imu = np.zeros((size, 6))
        self._imu_is_late = np.zeros((size, 1), dtype=bool)
        self._sensor_bias = np.zeros((size, len(_NOISE)))
        self._age_ticks = np.zeros(size, dtype=int)
        self._reset(np.arange(size))
        self._age_ticks = self._rng.integers(0, _EPISODE_TICKS, size)

    def observe(self) -> tuple[Array, Array]:
        """The actor's noisy input, and the critic's exact one."""
        flock, imu = self._flock, self._flock.imu
        angle = math.tau * self._phase_turns
        clock = np.stack([np.sin(angle), np.cos(angle)], axis=1) * self._moving()[:, None]
        offsets = flock.joint_positions_rad - HOME
        sensed = np.hstack(
            [np.where(self._imu_is_late, self._late_imu, imu), offsets, self._late_velocities]
        )
        sensed += self._sensor_bias + _NOISE * self._rng.uniform(-1, 1, sensed.shape)
        exact = np.hstack([imu, offsets, flock.joint_velocities_rad_s])
        hidden = [
            4 * self._heading_twist(),
            self._mean_twist * (5, 8, 1.5),
            100 * self._sole_lifts_m(),
            100 * (flock.qpos[:, 2:3] - 0.116),
        ]
        return self._inputs(sensed, clock), np.hstack([self._inputs(exact, clock), *hidden])

    def _inputs(self, sensed: Array, clock: Array) -> Array:
        gyro, gravity, offsets, speeds = np.split(sensed, [3, 6, 6 + JOINT_COUNT], axis=1)
        commands = self._twist, self._head_rad, np.zeros((self._size, 6))
        inputs = Inputs(gyro, gravity, offsets, speeds, self._actions, *commands, clock)
        return self._observer.observe(inputs).astype(float)

    def step(self, outputs: Array) -> Outcome:
        flock, rng = self._flock, self._rng
        actions = outputs * contract.ACTION_UNIT_RAD
        actions[:, HEAD] += self._head_rad
        self._late_velocities, self._late_imu = flock.joint_velocities_rad_s, self._flock.imu
        flock.tick(HOME + actions)
        self._mean_twist += (self._heading_twist() - self._mean_twist) * (TICK_S / 0.2)
        reward, figures = self._reward(actions)
        self._actions = actions
        self._phase_turns = (self._phase_turns + contract.CLOCK_HZ * TICK_S) % 1 * self._moving()
        self._age_ticks += 1

        fell = (self._flock.imu[:, 5] > -0.7) | (flock.qpos[:, 2] < 0.085)
        ended = fell | (self._age_ticks >= _EPISODE_TICKS)
        pushed = self._every(seconds=4)
        flock.qvel[pushed, :2] += rng.uniform(-1, 1, (len(pushed), 2)) * (0.05 + 0.2 * self.travel)
        self._draw_commands(self._every(seconds=4))
        if ended.any():
            self._reset(np.flatnonzero(ended))
        return Outcome(np.where(fell, -20.0, reward), fell, ended, figures)

    def _reward(self, actions: Array) -> tuple[Array, dict[str, float]]:
        moving, imu, lifts_m = self._moving(), self._flock.imu, self._sole_lifts_m()
        # Linear in the lift, so that the first small one already pays.
        swing = np.clip(2 * np.sin(math.tau * self._phase_turns), -1, 1)
        stepping = np.clip((lifts_m[:, 0] - lifts_m[:, 1]) * swing / 0.01, -1, 1)
        # Shifting weight comes before any lift, and pays from the very first try.
        left_n, right_n = self._flock.sole_forces_n.T
        shifting = swing * (right_n - left_n) / (left_n + right_n + 1.0)
        motion = np.mean(np.abs(self._flock.joint_velocities_rad_s), axis=1)
        stillness = np.exp(-np.abs(lifts_m).sum(axis=1) / 0.006) * np.exp(-motion / 2)
        error = np.abs(self._mean_twist - self._twist)
        offsets = self._flock.joint_positions_rad - HOME
        offsets[:, HEAD] -= self._head_rad
        change = np.sum((actions - self._actions) ** 2, axis=1)
        reward = (
            np.where(moving, 2.5 * stepping + (2.0 - self.travel) * shifting, 2.5 * stillness)
            + np.exp(-np.sum(error[:, :2] ** 2, axis=1) / 0.01)
            + np.exp(-(error[:, 2] ** 2) / 0.1)
            + np.exp(-np.sum(imu[:, 3:5] ** 2, axis=1) / 0.02)
            - (0.4 + 0.6 * self.travel) * offsets**2 @ _POSE_WEIGHTS
            - (0.03 + 0.5 * self.travel) * change
            - 0.03 * self.travel * np.sum(imu[:, :2] ** 2, axis=1)
            + 2.0
            + self.travel * (3.5 - error @ (16.0, 14.0, 2.0))
        )
        figures = {
            "stepping": float(stepping[moving].sum() / max(moving.sum(), 1)),
            "shifting": float(shifting[moving].sum() / max(moving.sum(), 1)),
            "vx_error": float(error[:, 0].mean()),
            "vy_error": float(error[:, 1].mean()),
            "wz_error": float(error[:, 2].mean()),
        }
        # Never negative, or falling over would be a way out.
        return np.maximum(reward, 0.0), figures

    def _every(self, seconds: float) -> Indices:
        return np.flatnonzero(self._rng.random(self._size) < TICK_S / seconds)

    def _moving(self) -> NDArray[np.bool_]:
        moving: NDArray[np.bool_] = np.linalg.norm(self._twist, axis=1) > contract.MOVING_ABOVE
        return moving

    def _sole_lifts_m(self) -> Array:
        return self._flock.sole_positions_m[:, :, 2] - _SOLE_REST_HEIGHT_M

    def _heading_twist(self) -> Array:
        w, x, y, z = self._flock.qpos[:, 3:7].T
        yaw = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        vx, vy = self._flock.qvel[:, :2].T
        imu = self._flock.imu
        yaw_rate = -np.sum(imu[:, :3] * imu[:, 3:], axis=1)
        cos, sin = np.cos(yaw), np.sin(yaw)
        return np.column_stack([cos * vx + sin * vy, cos * vy - sin * vx, yaw_rate])

    def _draw_commands(self, ducks: Indices) -> None:
        rng, count = self._rng, len(ducks)
        # Some go past the limit and are clipped, since users often hold a stick at its end.
        twist = np.clip(rng.uniform(-1.15, 1.15, (count, 3)), -1, 1) * contract.MAX_TWIST
        twist *= rng.random((count, 3)) < (0.7, 0.5, 0.55)
        twist *= rng.random((count, 1)) > 0.12
        self._twist[ducks] = twist
        head = rng.uniform(-1, 1, (count, 4)) * contract.MAX_HEAD_RAD
        self._head_rad[ducks] = head * (rng.random((count, 1)) < 0.35 * self.travel)

    def _reset(self, ducks: Indices) -> None:
        rng, count = self._rng, len(ducks)
        self._flock.start_afresh(ducks)
        self._draw_commands(ducks)
        for state in (self._phase_turns, self._actions, self._mean_twist, self._late_velocities):
            state[ducks] = 0
        self._age_ticks[ducks] = 0
        self._late_imu[ducks] = (0, 0, 0, 0, 0, -1)
        self._imu_is_late[ducks] = rng.random((count, 1)) < 0.3
        self._sensor_bias[ducks, 3:5] = rng.uniform(-0.03, 0.03, (count, 2))
        self._sensor_bias[ducks, 6:20] = rng.uniform(-0.012, 0.012, (count, JOINT_COUNT))
