"""The motions of a bench run. Each maps time to a goal, as a share of the reach; None lets go."""

import math
from collections.abc import Callable

import numpy as np

RUN_S = 6.0
_STEPS = (0.1, 0.4, 0.0, -0.6, -0.5, 0.3, 0.8, 0.2, -0.1, 0.0)
_CHIRP_FROM_HZ, _CHIRP_TO_HZ = 0.3, 5.0
# Slowly through zero, where the load changes sides and the gears cross their gap.
_REVERSALS = (0, 0.12, -0.12, 0.08, -0.08, 0.05, 0)


def _steps(time_s: float) -> float:
    return _STEPS[int((time_s - 0.1) / RUN_S * len(_STEPS))] if time_s > 0.1 else 0.0


def _chirp(time_s: float) -> float:
    rate = math.log(_CHIRP_TO_HZ / _CHIRP_FROM_HZ) / RUN_S
    turns = _CHIRP_FROM_HZ * math.expm1(rate * time_s) / rate
    return 0.7 * math.exp(-0.35 * rate * time_s) * math.sin(math.tau * turns)


def _lift_and_drop(time_s: float) -> float | None:
    """Up, partly down again so that the load drives the gears, and then free."""
    if time_s >= 3.5:
        return None
    return -float(np.interp(time_s, (0, 2, 2.2, 3.4), (0, 1, 1, 0.6)))


def _reversals(time_s: float) -> float:
    return float(np.interp(time_s, np.linspace(0, RUN_S, len(_REVERSALS)), _REVERSALS))


TRAJECTORIES: dict[str, Callable[[float], float | None]] = {
    "steps": _steps,
    "chirp": _chirp,
    "lift_and_drop": _lift_and_drop,
    "reversals": _reversals,
}
