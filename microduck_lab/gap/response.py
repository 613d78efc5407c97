"""A joint's frequency response inside the closed loop, from the sweep that was injected.

The policy's targets depend on the joint's own disturbances, so regressing position on target is
biased. The injected signal does not, so both are taken against it instead.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares
from scipy.signal import coherence, csd, welch

from microduck_core.bench.chirp import HIGHEST_HZ, LOWEST_HZ, PERIOD_S
from microduck_core.robot.joints import POLICY_JOINTS, RATE_HZ, Array
from microduck_lab.gap.walk import Walk
from microduck_lab.series import held_means

LEAST_COHERENCE = 0.6
_GRID_HZ = 200
_LEAST_PERIODS = 2.5
_LEAST_POINTS = 5
_NOISE_ABOVE_HZ = 15
_SPECTRA = {
    "fs": _GRID_HZ,
    "window": "boxcar",
    "nperseg": round(PERIOD_S * _GRID_HZ),
    "noverlap": 0,
}


class Response(NamedTuple):
    """The last two are None where too few frequencies are coherent."""

    frequencies_hz: Array
    ratios: NDArray[np.complex128]
    coherence: Array
    delay_s: float | None = None  # from the write to the first motion
    bandwidth_hz: float | None = None  # leaving dry friction aside


def responses(walk: Walk) -> dict[str, Response]:
    found = {}
    for slot, joint in enumerate(POLICY_JOINTS, start=1):
        active_s = walk.excitation[walk.excitation[:, slot] != 0, 0]
        # The longest burst, in case the joint was swept twice.
        bursts = np.split(active_s, np.flatnonzero(np.diff(active_s) > PERIOD_S / 2) + 1)
        if len(burst := max(bursts, key=len)) and burst[-1] - burst[0] >= _LEAST_PERIODS * PERIOD_S:
            tables = (walk.excitation, walk.targets, walk.positions)
            injected, targets, positions = (table[:, [0, slot]] for table in tables)
            found[joint] = response_of(injected, targets, positions, burst[0], burst[-1] + 0.1)
    return found


def response_of(
    injected: Array, targets: Array, positions: Array, from_s: float, to_s: float
) -> Response:
    """Each is rows of time and value."""
    grid_s = np.arange(from_s, min(to_s, positions[-1, 0]), 1 / _GRID_HZ)
    sweep, goal = held_means(grid_s, *injected.T), held_means(grid_s, *targets.T)
    times_s, firsts = np.unique(positions[:, 0], return_index=True)
    angle = CubicSpline(times_s - from_s, positions[firsts, 1])(grid_s - from_s)
    frequencies_hz, with_angle = csd(sweep, angle, **_SPECTRA)
    swept = (frequencies_hz >= LOWEST_HZ) & (frequencies_hz <= HIGHEST_HZ)
    with np.errstate(invalid="ignore", divide="ignore"):  # a joint that never moved
        ratios = np.nan_to_num(with_angle / csd(sweep, goal, **_SPECTRA)[1])
        agreement = np.nan_to_num(coherence(sweep, angle, **_SPECTRA)[1])
    return _with_figures(Response(frequencies_hz[swept], ratios[swept], agreement[swept]))


def _second_order(figures: Array, frequencies_hz: Array, sizes: Array) -> NDArray[np.complex128]:
    """Dry friction acts as a damping that grows as the motion shrinks. Left out, it hides delay."""
    gain, delay_s, natural_hz, damping, friction = figures
    ratio = 1j * frequencies_hz / natural_hz
    turn = np.exp(-1j * math.tau * frequencies_hz * delay_s)
    return np.asarray(
        gain * turn / (1 + 2 * damping * ratio + ratio**2 + 1j * friction * gain / sizes)
    )


def _with_figures(response: Response) -> Response:
    sound = response.coherence >= LEAST_COHERENCE
    if sound.sum() < _LEAST_POINTS:
        return response
    frequencies_hz, ratios = response.frequencies_hz[sound], response.ratios[sound]
    agreement = np.minimum(response.coherence[sound], 0.98)
    weights = np.sqrt(agreement / (1 - agreement))

    def misfit(figures: Array) -> Array:
        errors = weights * np.log(_second_order(figures, frequencies_hz, np.abs(ratios)) / ratios)
        return np.concatenate([errors.real, errors.imag])

    bounds = ((0.01, -0.02, 0.2, 0.05, 0), (5, 0.1, 50, 5, 0.9))
    fits = [
        least_squares(misfit, (1, 0.01, hz, 0.8, 0.1), bounds=bounds, x_scale="jac")
        for hz in (1, 3, 9)
    ]
    _, delay_s, natural_hz, damping, _ = min(fits, key=lambda fit: fit.cost).x.tolist()
    term = 1 - 2 * damping**2
    bandwidth_hz = natural_hz * math.sqrt(term + math.hypot(term, 1))
    return response._replace(delay_s=delay_s, bandwidth_hz=bandwidth_hz)


def sensor_noise(walk: Walk) -> dict[str, float]:
    """Standard deviations, from the spectrum above all that a standing duck does."""

    def spread(columns: Array) -> float:
        frequencies_hz, density = welch(columns, RATE_HZ, nperseg=RATE_HZ, axis=0)
        floor = density[(frequencies_hz >= _NOISE_ABOVE_HZ) & (frequencies_hz < RATE_HZ / 2)]
        return math.sqrt(float(np.median(floor.mean(axis=0))) * RATE_HZ / 2)

    return {
        "position_rad": spread(walk.positions[:, 1:]),
        "velocity_rad_s": spread(walk.velocities[:, 1:]),
        "tilt_rad": spread(walk.imu[:, 1:3]),
        "gyro_rad_s": spread(walk.imu[:, 3:]),
    }
