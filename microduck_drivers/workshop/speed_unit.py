"""Measuring the unit of a servo's speed register against its own positions."""

import itertools
import math
import statistics
from collections.abc import Mapping, Sequence

from microduck_core.config.servo import Servo
from microduck_core.plant.types import NS_PER_S, Sample
from microduck_core.robot.joints import TICK_S

# The two units that sources give for a Feetech servo, in encoder steps a second.
_PUBLISHED_STEPS_PER_S = (1, 50)
_TOLERANCE = 1.5  # as a factor: a slow move's speed readings are coarse and noisy
_LEAST_TRAVEL_RAD = math.radians(15)
_LONGEST_GAP_S = 2.5 * TICK_S


def speed_ratio(moves: Sequence[Sequence[Sample]], slot: int) -> float | None:
    """Travel by the reported speeds over travel by the positions. None if there was too little."""
    by_speed_rad = by_position_rad = 0.0
    for samples in moves:
        way = math.copysign(1, samples[-1].positions_rad[slot] - samples[0].positions_rad[slot])
        for before, after in itertools.pairwise(samples):
            if (gap_s := (after.stamp_ns - before.stamp_ns) / NS_PER_S) <= _LONGEST_GAP_S:
                speed_rad_s = (before.velocities_rad_s[slot] + after.velocities_rad_s[slot]) / 2
                by_speed_rad += way * speed_rad_s * gap_s
                by_position_rad += way * (after.positions_rad[slot] - before.positions_rad[slot])
    return float(by_speed_rad / by_position_rad) if by_position_rad >= _LEAST_TRAVEL_RAD else None


def speed_problems(ratios: Mapping[str, float], servo: Servo) -> list[str]:
    """`ratios` has each joint's `speed_ratio`."""
    wrong = {joint: ratio for joint, ratio in ratios.items() if not _agree(ratio, 1)}
    if not wrong:
        return []
    ratio = statistics.median(wrong.values())
    if ratio > 0 and all(_agree(each, ratio) for each in ratios.values()):
        measured_rad_s = servo.velocity_step_rad_s / ratio
        published = (steps * math.tau / servo.counts_per_turn for steps in _PUBLISHED_STEPS_PER_S)
        unit_rad_s = next((x for x in published if _agree(x, measured_rad_s)), measured_rad_s)
        return [
            f"The servos' speeds read {ratio:.3g} times what their positions show. In the "
            f"profile, set servo.velocity_step_rad_s to {unit_rad_s:.4g}."
        ]
    return [
        f"{joint}'s speed reads {ratio:.3g} times what its position shows. The profile has one "
        "unit for all, so give it the firmware and settings of the others, or replace it."
        for joint, ratio in wrong.items()
    ]


def _agree(value: float, other: float) -> bool:
    return other / _TOLERANCE <= value <= other * _TOLERANCE
