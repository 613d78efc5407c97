"""The sweep that is injected into a standing duck, one joint at a time."""

import numpy as np

from microduck_core.robot.joints import RATE_HZ, Array

PERIOD_S = 2.0
LOWEST_HZ, HIGHEST_HZ = 1.0, 8.0


def chirp_rad(amplitude_rad: float, periods: int) -> Array:
    """One value a tick: a chirp that repeats exactly, so that its spectrum does not leak."""
    times_s = np.arange(round(PERIOD_S * RATE_HZ)) / RATE_HZ
    turns = LOWEST_HZ * times_s + (HIGHEST_HZ - LOWEST_HZ) * times_s**2 / (2 * PERIOD_S)
    # A joint follows slow motions in full, which could topple the duck, and fast ones hardly.
    shares = np.interp(times_s, (0, PERIOD_S / 3), (0.5, 1))
    return np.tile(amplitude_rad * shares * np.sin(2 * np.pi * turns), periods)
