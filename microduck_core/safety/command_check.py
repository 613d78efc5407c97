"""Whether a command makes sense in itself, whoever sent it and whenever."""

import math
from collections.abc import Container

from microduck_core.plant.types import Command
from microduck_core.robot.joints import JOINT_INDEX

# The servo's travel. Not the joint's range: trained policies aim past that on purpose.
TRAVEL_RAD = math.pi


def flaw_in(command: Command, max_stiffness: float, joints: Container[str] = JOINT_INDEX) -> str:
    """Say what is wrong with a command, or return an empty string."""
    count = len(command.joints)
    if count == 0 or len(command.positions_rad) != count or len(command.stiffness) != count:
        return (
            f"{count} names, {len(command.positions_rad)} positions and {len(command.stiffness)} "
            "stiffnesses: give one of each for every joint"
        )
    if len(set(command.joints)) != count:
        return "a joint is named twice"
    for joint, position, stiffness in zip(
        command.joints, command.positions_rad.tolist(), command.stiffness.tolist(), strict=True
    ):
        if joint not in joints:
            return f"there is no joint {joint[:40]!r}"
        # Written so that NaN fails both tests.
        if not abs(position) <= TRAVEL_RAD:
            return f"{joint} target {position:.3g} rad is outside the servo's travel of +-pi"
        if not 0 < stiffness <= max_stiffness:
            return (
                f"{joint} stiffness {stiffness:.3g} must be above 0 and at most {max_stiffness:g}"
            )
    return ""
