"""The IMU board, which answers on the servo bus as one more device."""

from microduck_core.config.profile import Profile
from microduck_sim.virtual.device import VirtualDevice
from microduck_sim.virtual.families import FAMILIES
from microduck_sim.virtual.imu_sensor import ChipMotion

_STATUS = {"kit": (0x81, 0x80), "ft6": (0, 2)}  # when sound, and while its attitude is stale


class ImuBoard(VirtualDevice):
    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self._id, self._baud = profile.imu.id, profile.bus.baud
        self.stale_until_ns: int | None = None
        self._board = profile.imu.board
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

    def flag(self, until_ns: int | None) -> None:
        """Mark its attitude as stale, or as sound. Only a Feetech bus reads that byte."""
        self.stale_until_ns, (sound, stale) = until_ns, _STATUS[self._board]
        self.put(self._data_address + 13, sound if until_ns is None else stale)

    def sense(self, motion: ChipMotion) -> None:
        self.memory[self._data_address : self._data_address + 12] = b"".join(motion.as_lsm6())
