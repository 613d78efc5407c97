"""Noticing that the duck has been picked up, from the weight that its legs bear."""

import math
import operator

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.types import State
from microduck_core.robot.description import load_body
from microduck_core.robot.joints import HOME_RAD, JOINT_INDEX, JOINTS, TICK_S, Array
from microduck_core.robot.kinematics import Soles
from microduck_core.safety.falls import Debounce
from microduck_core.safety.reasons import Reason
from microduck_policy.safety.detectors.detector import Detector, Tick
from microduck_policy.safety.detectors.posture import is_our_stance

_SMOOTHING_S = 0.2
# Shares of the duck's weight. Legs that stand bear 0.4 to 1.2, and legs that hang 0 to -0.5.
_LIFTED_BELOW, _SET_DOWN_ABOVE = 0.1, 0.28
_HANGING_BELOW = -0.07  # for legs that have never been seen to bear weight
_SET_DOWN_S = 0.1


class Lifted(Reason):
    words = "the legs bear no weight; set the duck down on its feet"


def bearing_per_nm() -> Array:
    """The share of the weight on the soles for each joint's torque, near the home pose."""
    soles, home_rad, step_rad = Soles(), np.array(HOME_RAD), 1e-4
    newtons_per_nm = np.zeros(len(JOINTS))
    for foot, side in enumerate(("left", "right")):
        slots = [JOINT_INDEX[f"{side}_{joint}"] for joint in ("hip_pitch", "knee", "ankle")]
        before = soles.points_m(home_rad)[foot]
        toe, heel = before[0].argmax(), before[0].argmin()
        jacobian = []
        for slot in slots:
            moved = soles.points_m(home_rad + step_rad * np.eye(len(JOINTS))[slot])[foot] - before
            jacobian.append([moved[0].mean(), moved[2].mean(), moved[2, toe] - moved[2, heel]])
        # Solved together with the drag and the moment on the sole, so that neither counts.
        newtons_per_nm[slots] = -np.linalg.inv(np.array(jacobian) / step_rad)[1]
    return newtons_per_nm / (9.81 * sum(link.mass_kg for link in load_body().links))


class LiftDetector(Detector):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._bearing_per_nm, self._bearing = bearing_per_nm().tolist(), 0.0
        self._has_stood, self._changing = False, Debounce()

    def check(self, tick: Tick) -> Reason | None:
        efforts_nm = tick.sample.efforts_nm.tolist()
        if math.isfinite(bearing := sum(map(operator.mul, self._bearing_per_nm, efforts_nm))):
            self._bearing += (bearing - self._bearing) * TICK_S / _SMOOTHING_S
        is_borne, stamp_ns = self._bearing > _SET_DOWN_ABOVE, tick.sample.stamp_ns
        self._has_stood |= is_borne
        if tick.state is State.HELD:
            return None if self._changing.has_lasted(is_borne, _SET_DOWN_S, stamp_ns) else Lifted()
        threshold = _LIFTED_BELOW if self._has_stood else _HANGING_BELOW
        is_lifted = -1 < self._bearing < threshold and self._may_judge(tick)
        confirm_s = self._limits.held_confirm_s
        return Lifted() if self._changing.has_lasted(is_lifted, confirm_s, stamp_ns) else None

    def _may_judge(self, tick: Tick) -> bool:
        """In a move, in a seat or on other legs, the torques say nothing of the weight."""
        runner = tick.runner
        is_walking = tick.state is State.RUNNING and not (runner.is_busy or runner.is_seated)
        return self._limits.pause_when_held and is_walking and is_our_stance(runner.home_rad)
