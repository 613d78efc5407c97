"""Released classes that answered in sentences, on top of today's detectors."""

from types import SimpleNamespace
from typing import cast

from microduck_core.config.limits import Limits
from microduck_core.config.profile import Profile
from microduck_core.plant.types import PlantStatus, Sample
from microduck_core.robot.joints import Array
from microduck_policy.safety.battery import BatteryDetector
from microduck_policy.safety.heat import HeatDetector
from microduck_policy.safety.runaway import RunawayDetector
from microduck_policy.safety.stall import StallDetector


class Vitals:
    def __init__(self, limits: Limits) -> None:
        profile = cast(Profile, SimpleNamespace(limits=limits))  # `note` reads nothing else
        self._heat, self._battery = HeatDetector(profile), BatteryDetector(profile)

    @property
    def warning(self) -> str:
        return str(self._heat.warning or self._battery.warning or "")

    @property
    def reason_to_stop(self) -> str:
        return str(self._heat.cause or self._battery.cause or "")

    def note_heat(self, status: PlantStatus, stamp_ns: int) -> None:
        self._heat.note(status, stamp_ns)

    def note_battery(self, voltage_v: float, stamp_ns: int) -> None:
        self._battery.note(voltage_v, stamp_ns)


class Saturation:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._stall = profile, StallDetector(profile)
        self.restart_policy()

    def in_actions(self, offsets_rad: Array, stamp_ns: int) -> str:
        return str(self._runaway.in_actions(offsets_rad, stamp_ns) or "")

    def in_load(self, sample: Sample) -> str:
        return str(self._stall.in_load(sample) or "")

    def restart_policy(self) -> None:
        self._runaway = RunawayDetector(self._profile)
