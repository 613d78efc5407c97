"""Many simulated ducks, each built a little differently, stepped together."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from microduck_core.joints import POLICY_JOINTS, TICK_S, Array
from microduck_core.profile import load_profile
from microduck_sim.bam_file import load_actuator
from microduck_sim.duck_spec import duck_spec
from microduck_sim.model import STEP_S, Indices, backlash_joint_name, compile_model, fit_out
from tools.gait.contract import DELAY_RANGE_S, HOME, JOINT_COUNT

# (robot, fit): the flock is shared equally among these.
BUILDS = (
    ("official", "xl330"),
    ("official", "xl330_refit"),
    ("hd1910", "hd1910"),
    ("hd1910", "hd1910_luwu"),
)
_FEET = ("left_foot", "right_foot")
_STEPS_PER_TICK = round(TICK_S / STEP_S)


class Flock:
    def __init__(self, size: int, threads: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._groups = [
            (slice(index, None, len(BUILDS)), load_actuator(fit), load_profile(robot).servo)
            for index, (robot, fit) in enumerate(BUILDS)
        ]
        spec = duck_spec(soles_only=True)
        fit_out(spec, self._groups[0][1], backlash_deg=1.0)
        for name in POLICY_JOINTS:
            spec.add_sensor(
                type=mujoco.mjtSensor.mjSENS_JOINTLIMITFRC,
                objtype=mujoco.mjtObj.mjOBJ_JOINT,
                objname=backlash_joint_name(name),
            )
        for foot in _FEET:
            spec.body(foot).add_site(name=foot, size=(0.08, 0, 0))
            spec.add_sensor(
                type=mujoco.mjtSensor.mjSENS_TOUCH, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=foot
            )
        self._model = compile_model(spec)
        self._model.mj.opt.iterations = 10
        self._model.mj.opt.tolerance = 1e-6
        self._batch = Batch(self._model.mj, size, threads)
        self.qpos: Array = self._batch.bind("qpos")
        self.qvel: Array = self._batch.bind("qvel")
        self._ctrl = self._batch.bind("ctrl")
        self._constraint_nm = self._batch.bind("qfrc_constraint")
        self._bias_nm = self._batch.bind("qfrc_bias")
        sensors = self._batch.bind("sensordata")
        self._stop_force_nm = sensors[:, :JOINT_COUNT]
        self.sole_forces_n: Array = sensors[:, JOINT_COUNT:]
        self._geom_positions = self._batch.bind("geom_xpos")
        self._frictionloss = self._batch.expand("dof_frictionloss")
        self._soles = [self._model.mj.geom(foot).id for foot in _FEET]
        self._supply_v = rng.uniform(6.6, 8.2, (size, 1))
        self._friction_scale = rng.uniform(0.85, 1.15, (size, 1))
        self._delay_s = np.zeros((size, 1))
        self._targets_rad = np.tile(HOME, (3, size, 1))  # newest first
        self._vary_bodies(size)

    def _vary_bodies(self, size: int) -> None:
        model, uniform = self._model, self._rng.uniform
        armature, damping = self._batch.expand("dof_armature"), self._batch.expand("dof_damping")
        for ducks, actuator, _ in self._groups:
            armature[ducks, model.motor_dofs] = actuator.armature_kg_m2
            damping[ducks, model.motor_dofs] = actuator.friction.friction_viscous
        armature[:, model.motor_dofs] *= uniform(0.9, 1.1, (size, 1))
        self._batch.expand("body_mass")[:] *= uniform(0.95, 1.12, (size, 1))
        self._batch.expand("body_ipos")[:, model.trunk_body] += uniform(-0.008, 0.008, (size, 3))
        self._batch.expand("geom_friction")[:, :, 0] = uniform(0.7, 1.3, (size, 1))
        plays = model.mj.dof_jntid[model.play_dofs]
        self._batch.expand("jnt_range")[:, plays] *= uniform(0.4, 1.3, (size, 1, 1))
        self._batch.set_const()

    def reset(self, ducks: Indices) -> None:
        self._batch.reset(ducks, stage=mujoco.mjtStage.mjSTAGE_NONE.value)
        start = HOME + self._rng.uniform(-0.04, 0.04, (len(ducks), JOINT_COUNT))
        self.qpos[np.ix_(ducks, self._model.motor_qpos)] = start
        self._targets_rad[:, ducks] = HOME
        low, high = DELAY_RANGE_S
        self._delay_s[ducks] = self._rng.uniform(low - 0.003, high + 0.003, (len(ducks), 1))
        self._batch.forward(ducks)

    @property
    def joint_positions_rad(self) -> Array:
        return self.qpos[:, self._model.motor_qpos] + self.qpos[:, self._model.play_qpos]

    @property
    def joint_velocities_rad_s(self) -> Array:
        return self.qvel[:, self._model.motor_dofs] + self.qvel[:, self._model.play_dofs]

    @property
    def sole_positions_m(self) -> Array:
        """Shape (duck, left then right, xyz)."""
        positions: Array = self._geom_positions[:, self._soles]
        return positions

    def tick(self, targets_rad: Array) -> None:
        self._targets_rad = np.stack([targets_rad, *self._targets_rad[:-1]])
        newest, previous, oldest = self._targets_rad
        for step in range(_STEPS_PER_TICK):
            steps_since_arrival = step + 1 - self._delay_s / STEP_S
            newest_share = np.clip(steps_since_arrival, 0, 1)
            previous_share = np.clip(steps_since_arrival + _STEPS_PER_TICK, 0, 1)
            self._step(
                oldest + previous_share * (previous - oldest) + newest_share * (newest - previous)
            )

    def _step(self, goal_rad: Array) -> None:
        model = self._model
        error_rad = goal_rad - self.joint_positions_rad
        speed_rad_s = self.qvel[:, model.motor_dofs]
        # A batch hides each hinge's friction force. The backlash hinge bears the same load and
        # has none, so read the load there, less the force of its own end stop.
        external_nm = (
            self._constraint_nm[:, model.play_dofs]
            + np.sign(self.qpos[:, model.play_qpos]) * self._stop_force_nm
            - self._bias_nm[:, model.play_dofs]
        )
        for ducks, actuator, servo in self._groups:
            self._frictionloss[ducks, model.motor_dofs] = self._friction_scale[
                ducks
            ] * actuator.friction.budget_nm(
                self._ctrl[ducks], external_nm[ducks], speed_rad_s[ducks]
            )
            self._ctrl[ducks] = actuator.torque_nm(
                error_rad[ducks], speed_rad_s[ducks], servo.walking_gain, self._supply_v[ducks]
            )
        self._batch.step()
