"""The robot's description and profiles, and the plant interface with its loop and guard."""

from typing import TYPE_CHECKING

from microduck_core.compat.finder import install
from microduck_core.system.exports import lazy_exports

if TYPE_CHECKING:
    from microduck_core.blackbox.layout import BlackBox, read_box
    from microduck_core.config.layers import Layer, Setting
    from microduck_core.config.profile import Profile, load_profile
    from microduck_core.errors import InputError, MicroduckError
    from microduck_core.plant.interface import Condition, Plant, PlantError
    from microduck_core.plant.loop import PlantLoop
    from microduck_core.plant.types import Command, ImuSample, PlantStatus, Reply, Sample, State
    from microduck_core.robot.joints import (
        HOME_RAD,
        JOINTS,
        POLICY_JOINTS,
        RATE_HZ,
        TICK_NS,
        TICK_S,
    )
    from microduck_core.robot.odometry import Odometry
    from microduck_core.robot.urdf import urdf_text
    from microduck_core.safety.guard import Guard
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "HOME_RAD",
    "JOINTS",
    "POLICY_JOINTS",
    "RATE_HZ",
    "TICK_NS",
    "TICK_S",
    "BlackBox",
    "Command",
    "Condition",
    "Guard",
    "ImuSample",
    "InputError",
    "Layer",
    "MicroduckError",
    "Odometry",
    "Plant",
    "PlantError",
    "PlantLoop",
    "PlantStatus",
    "Profile",
    "Reply",
    "Sample",
    "Setting",
    "State",
    "load_profile",
    "read_box",
    "urdf_text",
]
__version__ = "0.1.0"

install()
