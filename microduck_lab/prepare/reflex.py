"""Fitting a gait's reflex: a ridge regression of the changes in its goals."""

from pathlib import Path

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.robot.joints import POLICY_JOINTS
from microduck_core.safety.reflex import Reflex
from microduck_lab.prepare.practice import Practice
from microduck_policy.loading.policy import Policy

_DUCKS = 96
_COUNT = len(POLICY_JOINTS)
# What counts as a large value of each input. The constant is left nearly free.
_UNITS = np.repeat([3.3, 0.33, 1, 20, 1, 0.1], [3, 3, _COUNT, _COUNT, 2 * _COUNT, 1])
_RIDGE = 1e-4
_RARE_PERCENT = 0.1  # of the goals, at each end of their range


def fit_reflex(policy: Policy, profile: Profile, mjcf: Path | None, ticks: int) -> Reflex:
    inputs, goals_rad = Practice(policy, profile, mjcf, _DUCKS).imitate(ticks)
    changes_rad, scaled = goals_rad - inputs[:, -1 - 2 * _COUNT : -1 - _COUNT], inputs / _UNITS
    moments = scaled.T @ scaled + _RIDGE * len(scaled) * np.eye(len(_UNITS))
    gains = np.linalg.solve(moments, scaled.T @ changes_rad) / _UNITS[:, None]
    range_rad = np.percentile(goals_rad, [_RARE_PERCENT, 100 - _RARE_PERCENT], axis=0)
    return Reflex(np.vstack([gains, range_rad]))
