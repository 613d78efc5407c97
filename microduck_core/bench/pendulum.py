"""The load on a servo's test bench."""

from typing import NamedTuple

_GRAVITY_M_S2 = 9.80665


class Pendulum(NamedTuple):
    """A point mass at the end of a uniform arm. It hangs at angle zero."""

    mass_kg: float = 0.0
    length_m: float = 0.0
    arm_mass_kg: float = 0.0

    @property
    def inertia_kg_m2(self) -> float:
        return (self.mass_kg + self.arm_mass_kg / 3) * self.length_m**2

    @property
    def level_torque_nm(self) -> float:
        """What it takes to hold the arm level."""
        return (self.mass_kg + self.arm_mass_kg / 2) * self.length_m * _GRAVITY_M_S2
