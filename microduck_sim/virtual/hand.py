"""A hand that holds the trunk in the air, while the physics moves the joints."""

from microduck_core.robot.joints import Array
from microduck_sim.physics import Physics

_LIFT_M = 0.15
_GRIP = 100.0  # added to the trunk's mass and inertia. Far more would upset the solver.


class Hand:
    def __init__(self, physics: Physics) -> None:
        self._physics, model = physics, physics.model
        self._pose = slice(model.trunk_qpos, model.trunk_qpos + 7)
        self._dofs = slice(model.trunk_dof, model.trunk_dof + 6)
        self._lifted_pose: Array | None = None

    @property
    def is_lifting(self) -> bool:
        return self._lifted_pose is not None

    def lift(self) -> None:
        mj = self._physics.model.mj
        self._lifted_pose = pose = self._physics.data.qpos[self._pose].copy()
        pose[2] = mj.qpos0[self._pose][2] + _LIFT_M
        mj.dof_armature[self._dofs] = _GRIP
        self.steady()

    def steady(self) -> None:
        """Take back what little the trunk has moved."""
        if self._lifted_pose is not None:
            data = self._physics.data
            data.qpos[self._pose], data.qvel[self._dofs] = self._lifted_pose, 0

    def let_go(self) -> None:
        if self.is_lifting:
            self._physics.model.mj.dof_armature[self._dofs] = 0
            self._lifted_pose = None
