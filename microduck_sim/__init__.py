"""The MuJoCo robot, with BAM actuators and backlash."""

from typing import TYPE_CHECKING

# Importing microduck_core also installs the hook that serves the released names.
from microduck_core.system.exports import lazy_exports

if TYPE_CHECKING:
    from microduck_sim.actuator import Actuator
    from microduck_sim.bam_file import load_actuator
    from microduck_sim.loop import SimLoop
    from microduck_sim.model import RobotModel, build_model
    from microduck_sim.plant import GroundTruth, SimPlant
    from microduck_sim.virtual.robot import VirtualRobot
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "Actuator",
    "GroundTruth",
    "RobotModel",
    "SimLoop",
    "SimPlant",
    "VirtualRobot",
    "build_model",
    "load_actuator",
]
