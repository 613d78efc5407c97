import math

import mujoco
import numpy as np
import pytest

from microduck_core.robot.rotations import gravity_in_trunk, roll_pitch_yaw_rad, tilt_deg


def test_the_helpers_agree_with_mujoco():
    for angles in np.random.default_rng(0).uniform(-1, 1, (50, 3)) * (3, 1.5, 3):
        orientation, matrix = np.empty(4), np.empty(9)
        mujoco.mju_euler2Quat(orientation, angles, "XYZ")
        mujoco.mju_quat2Mat(matrix, orientation)
        assert roll_pitch_yaw_rad(orientation) == pytest.approx(angles)
        assert gravity_in_trunk(orientation) == pytest.approx(-matrix[6:])
        assert tilt_deg(orientation) == pytest.approx(math.degrees(math.acos(matrix[8])))
