"""Servo-bus and IMU drivers, and the workshop tools that set a robot up."""

from typing import TYPE_CHECKING

# Importing microduck_core also installs the hook that serves the released names.
from microduck_core.system.exports import lazy_exports

if TYPE_CHECKING:
    from microduck_drivers.family import ServoFamily
    from microduck_drivers.imu.reading import Chip, ChipReading
    from microduck_drivers.link import BusLink, LinkError, SerialLink
    from microduck_drivers.plant import BusPlant
    from microduck_drivers.servos import Servos
    from microduck_drivers.workshop.bench import open_servos
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "BusLink",
    "BusPlant",
    "Chip",
    "ChipReading",
    "LinkError",
    "SerialLink",
    "ServoFamily",
    "Servos",
    "open_servos",
]
