"""The IMU board, which answers on the servo bus as one more device."""

from microduck_core.config.profile import Profile
from microduck_sim.virtual.device import VirtualDevice
from microduck_sim.virtual.families import FAMILIES
from microduck_sim.virtual.imu_sensor import ChipMotion


class ImuBoard(VirtualDevice):
    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self._id, self._baud = profile.imu.id, profile.bus.baud
        family = FAMILIES[profile.servo.facts.family]
        self._data_address = family.imu_address
        for address, data in family.imu_boards[profile.imu.board].items():
            self.set_register(address, data)

    @property
    def id(self) -> int:
        return self._id

    @property
    def baud(self) -> int:
        return self._baud

    def sense(self, motion: ChipMotion) -> None:
        self.memory[self._data_address : self._data_address + 12] = b"".join(motion.as_lsm6())
