"""The flock that a gait is trained on, with soles that feel the floor."""

import mujoco
import numpy as np

from microduck_core.robot.joints import Array
from microduck_lab.train.builds import Builds
from microduck_lab.train.contract import DELAY_RANGE_S, HOME
from microduck_sim.duck_spec import duck_spec
from microduck_sim.flock import Flock, add_load_sensors
from microduck_sim.model import Indices, compile_model, fit_out, scale_mass

_FEET = ("left_foot", "right_foot")


class GaitFlock(Flock):
    def __init__(self, size: int, threads: int, rng: np.random.Generator, builds: Builds) -> None:
        spec = duck_spec(soles_only=True)
        fit_out(spec, builds.actuators[0], builds.backlash_deg)
        add_load_sensors(spec)
        for foot in _FEET:
            spec.body(foot).add_site(name=foot, size=(0.08, 0, 0))
            spec.add_sensor(
                type=mujoco.mjtSensor.mjSENS_TOUCH, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=foot
            )
        scale_mass(model := compile_model(spec), builds.mass_scale)
        super().__init__(model, builds.actuators, size, threads, rng, builds.variation)
        self.gains[:, 0] = np.resize(builds.gains, size)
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
