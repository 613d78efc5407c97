"""The IMU board, which answers on the servo bus as one more device."""

from microduck_core.config.profile import Profile
from microduck_sim.virtual.device import VirtualDevice
from microduck_sim.virtual.imu_sensor import ChipMotion


class ImuBoard(VirtualDevice):
    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self._id, self._baud = profile.imu.id, profile.bus.baud
        self._data_address = 56 if profile.servo.is_feetech else 124
        if not profile.servo.is_feetech:
            self.put(0, 1200, 2)
            self.put(6, 52)  # firmware
        elif profile.imu.board == "kit":
            self.put(3, 0x4D49, 2)
            self.put(69, 0x81)  # status
        else:
            self.memory[:5] = bytes([6, 0, 0, 0, 0xF2])

    @property
    def id(self) -> int:
        return self._id

    @property
    def baud(self) -> int:
        return self._baud

    def sense(self, motion: ChipMotion) -> None:
        self.memory[self._data_address : self._data_address + 12] = b"".join(motion.as_lsm6())
