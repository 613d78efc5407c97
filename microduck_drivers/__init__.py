"""Servo-bus and IMU drivers, and the workshop tools that set a robot up."""

import microduck_core  # noqa: F401 (it serves the released names)
