"""What each servo model can be asked for, and its units. docs/drivers.md gives the sources."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class ServoModel:
    family: str  # the protocol that it speaks
    actuator: str  # the built-in fit that is nearest to it
    bauds: tuple[int, ...]
    max_gain: int
    max_offset: int  # in counts, either way
    current_step_a: float
    counts_per_turn: int = 4096
    steady_gain: int | None = None  # above this it may oscillate
    needs_calibration: bool = False  # builds differ in their zeros and directions
    has_watchdog: bool = False
    has_goal_formats: bool = False
    reports_supply_current: bool = False  # which is the motor's current times the duty
    resistance_ohm: float = math.inf  # the winding's, where its current or its cap needs it
    holding_current_a: float = math.inf  # its gears stand this much at the holding gain


_HD1910 = ServoModel(
    family="feetech",
    actuator="hd1910",
    bauds=(38_400, 57_600, 76_800, 115_200, 128_000, 250_000, 500_000, 1_000_000),
    max_gain=254,
    max_offset=4095,
    current_step_a=0.0065,
    steady_gain=64,
    needs_calibration=True,
    has_goal_formats=True,
)

SERVO_MODELS = {
    "xl330": ServoModel(
        family="dynamixel",
        actuator="xl330",
        bauds=(9600, 57_600, 115_200, 1_000_000, 2_000_000, 3_000_000, 4_000_000),
        max_gain=16383,
        max_offset=1024,
        current_step_a=0.001,
        has_watchdog=True,
        reports_supply_current=True,
        resistance_ohm=2.81,  # BAM's fit
        holding_current_a=1.0,  # the official runtime's current limit
    ),
    "hd1910": _HD1910,
    "sts3215": replace(_HD1910, max_offset=2047),
}
