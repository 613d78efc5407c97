"""Many simulated ducks, each built a little differently, stepped together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco.batch import Batch

from microduck_core.robot.joints import POLICY_JOINTS, TICK_S, Array
from microduck_sim.actuator import Actuator
from microduck_sim.model import STEP_S, Indices, RobotModel, backlash_joint_name

STEPS_PER_TICK = round(TICK_S / STEP_S)
_JOINT_COUNT = len(POLICY_JOINTS)
_TICKS_IN_FLIGHT = 16


def add_load_sensors(spec: mujoco.MjSpec) -> None:
    """A flock's model needs these, and backlash."""
    for name in POLICY_JOINTS:
        spec.add_sensor(
            name=f"{name}_end_stop",
            type=mujoco.mjtSensor.mjSENS_JOINTLIMITFRC,
            objtype=mujoco.mjtObj.mjOBJ_JOINT,
            objname=backlash_joint_name(name),
        )


class Variation(NamedTuple):
    """Ranges from duck to duck. All but the supply are factors."""

    supply_v: tuple[float, float] = (6.6, 8.2)
    friction: tuple[float, float] = (0.85, 1.15)
    armature: tuple[float, float] = (0.9, 1.1)
    backlash: tuple[float, float] = (0.4, 1.3)


class Flock:
    """The ducks are shared in turn among `actuators`. Set each one's `gains` and `delay_s`."""

    def __init__(
        self,
        model: RobotModel,
        actuators: Sequence[Actuator],
        size: int,
        threads: int,
        rng: np.random.Generator,
        variation: Variation = Variation(),  # noqa: B008
    ) -> None:
        self.model, self._rng = model, rng
        self._groups = [(slice(i, None, len(actuators)), each) for i, each in enumerate(actuators)]
        model.mj.opt.iterations = 10
        model.mj.opt.tolerance = 1e-6
        self._batch = Batch(model.mj, size, threads)
        self.qpos: Array = self._batch.bind("qpos")
        self.qvel: Array = self._batch.bind("qvel")
        self.gains, self.delay_s = np.zeros((size, 1)), np.zeros(size)
        self._ctrl = self._batch.bind("ctrl")
        self._constraint_nm = self._batch.bind("qfrc_constraint")
        self._bias_nm = self._batch.bind("qfrc_bias")
        self._sensors = self._batch.bind("sensordata")
        first = int(model.mj.sensor(f"{POLICY_JOINTS[0]}_end_stop").adr[0])
        self._stop_force_nm = self._sensors[:, first : first + _JOINT_COUNT]
        self._frictionloss = self._batch.expand("dof_frictionloss")
        self._supply_v = rng.uniform(*variation.supply_v, (size, 1))
        self._friction_scale = rng.uniform(*variation.friction, (size, 1))
        self._targets_rad = np.zeros((_TICKS_IN_FLIGHT, size, _JOINT_COUNT))  # newest first
        self._reach_rad = np.resize(
            [each.max_target_speed_rad_s * STEP_S for each in actuators], (size, 1)
        )
        self._slewed_rad = np.zeros((size, _JOINT_COUNT))
        self._vary_bodies(size, variation)

    def _vary_bodies(self, size: int, variation: Variation) -> None:
        model, uniform = self.model, self._rng.uniform
        armature, damping = self._batch.expand("dof_armature"), self._batch.expand("dof_damping")
        for ducks, actuator in self._groups:
            armature[ducks, model.motor_dofs] = actuator.armature_kg_m2
            damping[ducks, model.motor_dofs] = actuator.friction.friction_viscous
        armature[:, model.motor_dofs] *= uniform(*variation.armature, (size, 1))
        self._batch.expand("body_mass")[:] *= uniform(0.95, 1.12, (size, 1))
        self._batch.expand("body_ipos")[:, model.trunk_body] += uniform(-0.008, 0.008, (size, 3))
        self._batch.expand("geom_friction")[:, :, 0] = uniform(0.7, 1.3, (size, 1))
        plays = model.mj.dof_jntid[model.play_dofs]
        self._batch.expand("jnt_range")[:, plays] *= uniform(*variation.backlash, (size, 1, 1))
        self._batch.set_const()

    def reset(self, ducks: Indices, pose_rad: Array) -> None:
        self._batch.reset(ducks, stage=mujoco.mjtStage.mjSTAGE_NONE.value)
        start = pose_rad + self._rng.uniform(-0.04, 0.04, (len(ducks), _JOINT_COUNT))
        self.qpos[np.ix_(ducks, self.model.motor_qpos)] = start
        self._targets_rad[:, ducks] = self._slewed_rad[ducks] = pose_rad
        self._batch.forward(ducks)

    @property
    def joint_positions_rad(self) -> Array:
        return self.qpos[:, self.model.motor_qpos] + self.qpos[:, self.model.play_qpos]

    @property
    def joint_velocities_rad_s(self) -> Array:
        return self.qvel[:, self.model.motor_dofs] + self.qvel[:, self.model.play_dofs]

    @property
    def imu(self) -> Array:
        """Rows of gyro and gravity."""
        qpos, dof = self.model.trunk_qpos, self.model.trunk_dof
        w, x, y, z = self.qpos[:, qpos + 3 : qpos + 7].T
        gravity = [2 * (w * y - x * z), -2 * (w * x + y * z), 2 * (x * x + y * y) - 1]
        return np.column_stack([self.qvel[:, dof + 3 : dof + 6], *gravity])

    def tick(self, targets_rad: Array) -> None:
        for _ in self.steps(targets_rad):
            pass

    def steps(self, targets_rad: Array) -> Iterator[None]:
        """One tick, pausing after each physics step."""
        self._targets_rad[1:] = self._targets_rad[:-1]
        self._targets_rad[0] = targets_rad
        ducks = np.arange(len(targets_rad))
        for step in range(STEPS_PER_TICK):
            newest_has_had = step + 1 - self.delay_s / STEP_S
            age = np.maximum(np.floor(-newest_has_had / STEPS_PER_TICK).astype(int) + 1, 0)
            share = np.minimum(newest_has_had + age * STEPS_PER_TICK, 1)[:, None]
            newer, older = self._targets_rad[age, ducks], self._targets_rad[age + 1, ducks]
            self._step(older + share * (newer - older))
            yield

    def _step(self, goal_rad: Array) -> None:
        model = self.model
        if self._reach_rad.min() < np.inf:
            move_rad = np.clip(goal_rad - self._slewed_rad, -self._reach_rad, self._reach_rad)
            goal_rad = self._slewed_rad = self._slewed_rad + move_rad
        error_rad = goal_rad - self.joint_positions_rad
        speed_rad_s = self.qvel[:, model.motor_dofs]
        # A batch hides each hinge's friction force. The backlash hinge bears the same load and
        # has none, so read the load there, less the force of its own end stop.
        external_nm = (
            self._constraint_nm[:, model.play_dofs]
            + np.sign(self.qpos[:, model.play_qpos]) * self._stop_force_nm
            - self._bias_nm[:, model.play_dofs]
        )
        for ducks, actuator in self._groups:
            budget_nm = actuator.friction.budget_nm(
                self._ctrl[ducks], external_nm[ducks], speed_rad_s[ducks]
            )
            self._frictionloss[ducks, model.motor_dofs] = self._friction_scale[ducks] * budget_nm
            self._ctrl[ducks] = actuator.torque_nm(
                error_rad[ducks], speed_rad_s[ducks], self.gains[ducks], self._supply_v[ducks]
            )
        self._batch.step()
