"""The one seam between the stack and a robot, real or simulated."""

from typing import Protocol

from microduck_core.joints import Array
from microduck_core.signals import Sample


class Plant(Protocol):
    """Arrays follow `JOINTS`. Only the guard calls the methods that write.

    `due_ns` is when the call was scheduled. A simulator acts at exactly that time, and hardware
    as soon as it can.
    """

    @property
    def servo_delay_s(self) -> float:
        """From a write to its effect on the motor."""

    def read(self, due_ns: int) -> Sample | None:
        """Sample the robot. None means that the read was lost."""

    def write_targets(self, positions_rad: Array, due_ns: int) -> int:
        """Set the goals, and return when they were written."""

    def set_gains(self, gains: Array) -> None:
        """Set the firmware's position gains."""

    def set_torque(self, on: bool) -> None: ...
