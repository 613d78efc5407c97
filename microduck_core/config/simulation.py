"""The section of a profile that only the simulator reads."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from microduck_core.config.layers import NonNegative, Section
from microduck_core.robot.joints import JOINTS
from microduck_core.system.files import user_path

BUILT_IN_WORLDS = ("room", "table")

_Lag = Annotated[float, Meta(ge=0, le=1)]
_Shift = Annotated[float, Meta(ge=-0.1, le=0.1)]
_Angle = Annotated[float, Meta(ge=-45, le=45)]

Start = Literal["standing", "seated", "front", "back", "left", "right", "slouched", "tumbled"]
ZeroErrors = msgspec.defstruct(
    "ZeroErrors", [(name, _Angle, 0.0) for name in JOINTS], bases=(Section,), module=__name__
)


class Noise(Section, frozen=True):
    """Half-widths of uniform sensor noise."""

    gyro_rad_s: NonNegative
    tilt_rad: NonNegative
    position_rad: NonNegative
    velocity_rad_s: NonNegative


class Battery(Section, frozen=True):
    capacity_ah: Annotated[float, Meta(ge=1e-4)]
    resistance_ohm: Annotated[float, Meta(ge=0, le=1)]


class Heat(Section, frozen=True):
    """Each servo is one lump that warms, and cools into the air."""

    ambient_c: Annotated[float, Meta(ge=0, le=100)]
    capacity_j_per_k: Annotated[float, Meta(ge=0.1)]
    resistance_k_per_w: Annotated[float, Meta(ge=0.1)]


class Simulation(Section, frozen=True):
    actuator: str
    supply_v: Annotated[float, Meta(gt=0, le=30)]
    backlash_deg: Annotated[float, Meta(ge=0, le=10)]
    mass_scale: Annotated[float, Meta(ge=0.25, le=4)]
    delay_s: _Lag
    jitter_s: _Lag
    velocity_lag_s: _Lag
    noise: Noise
    battery: Battery
    heat: Heat
    floor_friction: Annotated[float, Meta(ge=0.01, le=10)] | None = None  # None: the model's own
    slope_deg: _Angle = 0.0  # rising along x
    trunk_shift_m: tuple[_Shift, _Shift, _Shift] = (0.0, 0.0, 0.0)  # of its centre of mass
    imu_error_deg: tuple[_Angle, _Angle] = (0.0, 0.0)  # a level trunk's roll and pitch, as read
    zero_error_deg: ZeroErrors = ZeroErrors()  # type: ignore[valid-type]  # a joint at 0, as read
    start: Start = "standing"
    world: str = ""  # a built-in one's name, or a MuJoCo scene's file
    sill_mm: Annotated[float, Meta(ge=0, le=100)] = 0.0  # the height of a sill across the way
    sill_at_m: Annotated[float, Meta(ge=0.15, le=100)] = 0.3  # where it crosses the x axis
    sill_angle_deg: Annotated[float, Meta(ge=-60, le=60)] = 0.0  # 0 is met head-on
    rough_mm: Annotated[float, Meta(ge=0, le=50)] = 0.0  # how far the floor rises and dips
    rough_seed: Annotated[int, Meta(ge=0)] = 0
    waits_for_goals: bool = False  # the virtual bus's world stands still while they are late


def located_world(world: str, folder: Path) -> str:
    """A built-in world's name as it is, or the absolute path of a file named from `folder`."""
    is_named = not world or world in BUILT_IN_WORLDS
    return world if is_named else str(folder.absolute() / user_path(world))
