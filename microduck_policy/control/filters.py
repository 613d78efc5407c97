"""A policy's scale and filters as plain numbers, so that one set can ease into another."""

from typing import NamedTuple, TypeVar

import numpy as np

from microduck_core.robot.joints import HEAD_JOINTS, RATE_HZ, Array
from microduck_policy.loading.settings import PolicySettings

EASE_TICKS = RATE_HZ
_ValueT = TypeVar("_ValueT", float, Array)


class Filters(NamedTuple):
    """A weight of 1 or a share of 0 is a filter that is off."""

    scale: Array
    target_weights: Array
    command_weight: float
    median_share: float
    voltage_share: float
    nominal_v: float
    foresight_share: float  # of the predicted readings in what the policy is shown

    def way_to(self, goal: "Filters") -> tuple["Filters", ...]:
        """One for each tick, ending with the goal."""
        return tuple(map(Filters._make, zip(*map(eased, self, goal), strict=True)))  # type: ignore[arg-type]


def filters_of(settings: PolicySettings, compensates: bool) -> Filters:
    low_pass, smoothing = settings.low_pass, settings.command_smoothing
    weights = [low_pass.head if name in HEAD_JOINTS else low_pass.legs for name in settings.joints]
    return Filters(
        np.ones(len(weights)) * settings.action_scale,
        np.array(weights) if low_pass.enabled else np.ones(len(weights)),
        smoothing.weight if smoothing.enabled else 1.0,
        float(settings.imu_median.enabled),
        float(settings.voltage_compensation.enabled),
        settings.voltage_compensation.nominal_v,
        float(compensates),
    )


def eased(start: _ValueT, goal: _ValueT) -> list[_ValueT]:
    """Even steps, the last of which is the goal exactly."""
    return [goal + (start - goal) * (left / EASE_TICKS) for left in reversed(range(EASE_TICKS))]
