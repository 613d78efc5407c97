"""Comparing a servo's EEPROM with what the profile needs."""

from typing import NamedTuple

from microduck_core.config.profile import Profile
from microduck_drivers.control_table import Register, Wanted
from microduck_drivers.registers import Registers
from microduck_drivers.tables import TABLES


class Difference(NamedTuple):
    name: str
    register: Register
    old: int
    new: int
    essential: bool = True

    def __str__(self) -> str:
        return f"{self.name} is {self.old}, not {self.new}"


def wrong_model(registers: Registers, profile: Profile, device_id: int) -> str:
    table = TABLES[profile.servo.model]
    if (found := registers.read(device_id, table.model)) == table.model_number:
        return ""
    return (
        f"id {device_id} is model {found}, not an {profile.servo.model} ({table.model_number}); "
        "correct servo.model in the profile, or fit the right servo"
    )


def differences(
    registers: Registers, profile: Profile, joint: str, device_id: int
) -> list[Difference]:
    table = TABLES[profile.servo.model]
    offset = Wanted(
        "homing offset", table.offset, profile.joints[profile.joint_names.index(joint)].offset
    )
    found = []
    for name, register, value, essential, mask in (*table.eeprom, offset):
        old = registers.read(device_id, register)
        if (new := old & ~mask | value) != old:
            found.append(Difference(name, register, old, new, essential))
    return found
