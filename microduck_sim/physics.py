"""Stepping the robot: BAM servos, with the firmware's loop closed through the backlash."""

from collections import deque

import mujoco
import numpy as np

from microduck_core.errors import MicroduckError
from microduck_core.joints import Array
from microduck_sim.actuator import Actuator
from microduck_sim.model import RobotModel
from microduck_sim.power import Power

_JAMMED_NM = 10.0


class Physics:
    """`gains` and `powered` hold one value a servo, in the order of `POLICY_JOINTS`."""

    def __init__(self, model: RobotModel, actuator: Actuator, power: Power) -> None:
        self.model = model
        self.data = mujoco.MjData(model.mj)
        self.power = power
        self.gains = np.zeros(len(model.motor_dofs))
        self.powered = np.zeros(len(model.motor_dofs), dtype=bool)
        self.step_s = float(model.mj.opt.timestep)
        self._actuator = actuator
        self._arrivals: deque[tuple[float, Array]] = deque()
        self._jammed: int | None = None
        self.place(model.standing_pose_rad)

    def place(self, pose_rad: Array) -> None:
        """Put the robot at rest where the model spawns it, with its goals at `pose_rad`."""
        time_s = self.data.time
        mujoco.mj_resetData(self.model.mj, self.data)
        self.data.time = time_s
        self.data.qpos[self.model.motor_qpos] = pose_rad
        mujoco.mj_forward(self.model.mj, self.data)
        self._friction_nm = self._dry_friction_nm()
        self._arrivals.clear()
        self._goals_rad = self._slewed_rad = np.array(pose_rad)

    def jam(self, servo: int | None) -> None:
        """Block one servo's gears, or none."""
        self._jammed = servo

    def set_goals(self, goals_rad: Array, from_s: float) -> None:
        """Give the firmware new goals from a simulated time, which may fall inside a step."""
        self._arrivals.append((from_s, goals_rad))

    def skip_to_newest_goals(self) -> None:
        if self._arrivals:
            self._goals_rad = self._slewed_rad = self._arrivals[-1][1]
            self._arrivals.clear()

    @property
    def positions_rad(self) -> Array:
        """Output-side angles, which the encoders read."""
        qpos, model = self.data.qpos, self.model
        motor: Array = qpos[model.motor_qpos]
        return motor + qpos[model.play_qpos] if len(model.play_qpos) else motor

    @property
    def velocities_rad_s(self) -> Array:
        qvel, model = self.data.qvel, self.model
        motor: Array = qvel[model.motor_dofs]
        return motor + qvel[model.play_dofs] if len(model.play_dofs) else motor

    def step(self) -> None:
        data, dofs, actuator = self.data, self.model.motor_dofs, self._actuator
        speed_rad_s = data.qvel[dofs]
        # What the world did to each hinge in the last step, without the hinge's own friction.
        external_nm = (data.qfrc_constraint - data.qfrc_bias)[dofs] - self._friction_nm
        budget_nm = actuator.friction.budget_nm(data.ctrl, external_nm, speed_rad_s)
        if self._jammed is not None:
            budget_nm[self._jammed] = _JAMMED_NM
        self.model.mj.dof_frictionloss[dofs] = budget_nm
        error_rad = self._goals_for_step() - self.positions_rad
        data.ctrl = self.powered * actuator.torque_nm(
            error_rad, speed_rad_s, self.gains, self.power.supply_v
        )
        time_s = data.time
        mujoco.mj_step(self.model.mj, data)
        # MuJoCo answers a blow-up by silently starting over.
        if data.warning.number[mujoco.mjtWarning.mjWARN_BADQACC]:
            raise MicroduckError(
                f"the simulation became unstable after {time_s:.2f} s. "
                "Check the gains, the actuator fit's armature and the model."
            )
        self._friction_nm = self._dry_friction_nm()
        self.power.step(data.ctrl, self._friction_nm, speed_rad_s, data.qvel[dofs], self.step_s)

    def _dry_friction_nm(self) -> Array:
        data = self.data
        torque_nm = np.zeros(self.model.mj.nv)
        friction_rows = slice(data.ne, data.ne + data.nf)
        own = data.efc_type[friction_rows] == mujoco.mjtConstraint.mjCNSTR_FRICTION_DOF.value
        torque_nm[data.efc_id[friction_rows][own]] = data.efc_force[friction_rows][own]
        return torque_nm[self.model.motor_dofs]

    def _goals_for_step(self) -> Array:
        """The mean goal over the coming step, so that a delay need not be whole steps."""
        end_s = self.data.time + self.step_s
        mean_rad = self._goals_rad
        while self._arrivals and self._arrivals[0][0] < end_s:
            from_s, goals_rad = self._arrivals.popleft()
            share = min((end_s - from_s) / self.step_s, 1.0)
            mean_rad = mean_rad + share * (goals_rad - self._goals_rad)
            self._goals_rad = goals_rad
        reach_rad = self._actuator.max_target_speed_rad_s * self.step_s
        if reach_rad < np.inf:
            mean_rad = np.clip(mean_rad, self._slewed_rad - reach_rad, self._slewed_rad + reach_rad)
            self._slewed_rad = mean_rad
        return mean_rad
