"""A policy's settings: how it was trained, and so how it must be run."""

from typing import Annotated, Literal

from msgspec import Meta

from microduck_core.config.layers import Layer, NonNegative, Positive, Section
from microduck_core.robot.joints import HOME_RAD, POLICY_JOINTS

FORMAT_VERSION = 1

TERM_SIZES = {
    "base_ang_vel": 3,
    "projected_gravity": 3,
    "joint_pos": len(POLICY_JOINTS),
    "joint_vel": len(POLICY_JOINTS),
    "actions": len(POLICY_JOINTS),
    "command": 3,
    "head_command": 4,
    "body_command": 6,
}

_Weight = Annotated[float, Meta(gt=0, le=1)]
_Range = tuple[Annotated[float, Meta(le=0)], NonNegative]


class LowPass(Section, frozen=True):
    """Each weight is that of the new target."""

    enabled: bool
    legs: _Weight
    head: _Weight


class VoltageCompensation(Section, frozen=True):
    enabled: bool
    nominal_v: Positive
    min_v: Positive
    max_v: Positive

    def __post_init__(self) -> None:
        if self.min_v > self.max_v:
            raise ValueError("min_v must not be above max_v")


class CommandSmoothing(Section, frozen=True):
    enabled: bool
    weight: _Weight


class ImuMedian(Section, frozen=True):
    enabled: bool


class CommandRanges(Section, frozen=True):
    """In the order that the policy reads them."""

    vx_m_s: _Range
    vy_m_s: _Range
    wz_rad_s: _Range
    neck_pitch_rad: _Range
    head_pitch_rad: _Range
    head_yaw_rad: _Range
    head_roll_rad: _Range
    body_x_m: _Range
    body_y_m: _Range
    body_z_m: _Range
    body_roll_rad: _Range
    body_pitch_rad: _Range
    body_yaw_rad: _Range


class PolicySettings(Section, frozen=True):
    role: Literal["gait", "skill", "pose", "getup", "roller"]
    tilt_deg: Annotated[float, Meta(ge=0, le=180)]  # of a move, on purpose; 0 goes by its name
    simulation_only: bool
    body: str
    servo_gains: dict[str, int]
    layout: tuple[str, ...]
    joints: tuple[str, ...]
    home_rad: tuple[Annotated[float, Meta(ge=-3.1416, le=3.1416)], ...]
    action_scale: Positive | tuple[Positive, ...]
    trained_delay_s: tuple[NonNegative, NonNegative]
    low_pass: LowPass
    voltage_compensation: VoltageCompensation
    command_smoothing: CommandSmoothing
    imu_median: ImuMedian
    command_ranges: CommandRanges
    gets_up: bool = False  # a gait that also rises from the floor

    @property
    def nominal_delay_s(self) -> float:
        return sum(self.trained_delay_s) / 2


def default_layer(observation_size: int) -> Layer:
    """The contract as pollen-robotics/microduck_rl trains it, with no filters."""
    head_limits = (1.1, 1.1, 1.4, 0.31)
    limits = (0.4, 0.3, 1.0, *head_limits, 0.005, 0.005, 0.005, 0.05, 0.05, 0.05)
    ranges = zip(CommandRanges.__struct_fields__, limits, strict=True)
    return Layer(
        "default",
        {
            "role": "gait",
            "gets_up": False,
            "tilt_deg": 0,
            "simulation_only": False,
            "body": "unknown",
            "servo_gains": {},
            "layout": list(TERM_SIZES)[: 8 if observation_size == 61 else 6],
            "joints": list(POLICY_JOINTS),
            "home_rad": list(HOME_RAD[: len(POLICY_JOINTS)]),
            "action_scale": 1.0,
            "trained_delay_s": [0.015, 0.03],
            "low_pass": {"enabled": False, "legs": 0.7, "head": 0.5},
            "voltage_compensation": {
                "enabled": False,
                "nominal_v": 7.4,
                "min_v": 6.0,
                "max_v": 9.5,
            },
            "command_smoothing": {"enabled": False, "weight": 0.2},
            "imu_median": {"enabled": False},
            "command_ranges": {name: [-limit, limit] for name, limit in ranges},
        },
    )
