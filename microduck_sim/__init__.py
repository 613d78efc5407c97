"""The MuJoCo robot, with BAM actuators and backlash."""

import microduck_core  # noqa: F401 (it serves the released names)
