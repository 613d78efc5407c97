"""The flock that a gait is trained on: both robots, with soles that feel the floor."""

import mujoco
import numpy as np

from microduck_core.joints import Array
from microduck_core.profile import load_profile
from microduck_sim.bam_file import load_actuator
from microduck_sim.duck_spec import duck_spec
from microduck_sim.flock import Flock, add_load_sensors
from microduck_sim.model import Indices, compile_model, fit_out
from tools.gait.contract import DELAY_RANGE_S, HOME

# (robot, fit): the flock is shared equally among these.
BUILDS = (
    ("official", "xl330"),
    ("official", "xl330_refit"),
    ("hd1910", "hd1910"),
    ("hd1910", "hd1910_luwu"),
)
_FEET = ("left_foot", "right_foot")


class GaitFlock(Flock):
    def __init__(self, size: int, threads: int, rng: np.random.Generator) -> None:
        actuators = [load_actuator(fit) for _, fit in BUILDS]
        spec = duck_spec(soles_only=True)
        fit_out(spec, actuators[0], backlash_deg=1.0)
        add_load_sensors(spec)
        for foot in _FEET:
            spec.body(foot).add_site(name=foot, size=(0.08, 0, 0))
            spec.add_sensor(
                type=mujoco.mjtSensor.mjSENS_TOUCH, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=foot
            )
        super().__init__(compile_model(spec), actuators, size, threads, rng)
        gains = [load_profile(robot).servo.walking_gain for robot, _ in BUILDS]
        self.gains[:, 0] = np.resize(gains, size)
        self.sole_forces_n: Array = self._sensors[:, -len(_FEET) :]
        self._geom_positions = self._batch.bind("geom_xpos")
        self._soles = [self.model.mj.geom(foot).id for foot in _FEET]

    def start_afresh(self, ducks: Indices) -> None:
        self.reset(ducks, HOME)
        low, high = DELAY_RANGE_S
        self.delay_s[ducks] = self._rng.uniform(low - 0.003, high + 0.003, len(ducks))

    @property
    def sole_positions_m(self) -> Array:
        """Shape (duck, left then right, xyz)."""
        positions: Array = self._geom_positions[:, self._soles]
        return positions
