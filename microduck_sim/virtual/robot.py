"""The virtual robot: emulated devices on a wire, moving the simulator's duck."""

import math
from pathlib import Path

import numpy as np

from microduck_core.bench.pendulum import Pendulum
from microduck_core.config.profile import Profile
from microduck_core.errors import InputError
from microduck_core.robot.joints import POLICY_JOINTS
from microduck_sim.bam_file import load_actuator
from microduck_sim.pendulum_plant import PendulumPlant
from microduck_sim.plant import SimPlant
from microduck_sim.virtual.device import Sensed, VirtualDevice, VirtualServo
from microduck_sim.virtual.families import FAMILIES
from microduck_sim.virtual.imu_board import ImuBoard
from microduck_sim.virtual.imu_chips import CHIPS
from microduck_sim.virtual.imu_sensor import ImuSensor
from microduck_sim.virtual.wire import Wire

_COUNT_RAD = math.tau / 4096
_RESENSE_NS = 1_000_000


class VirtualRobot:
    """It is built as its profile says. Until torque comes on, a hand holds it still.

    With a bench's profile, it is one servo that swings `load`.
    """

    def __init__(
        self,
        profile: Profile,
        *,
        mjcf: Path | None = None,
        seed: int = 0,
        load: Pendulum | None = None,
    ) -> None:
        family, model = FAMILIES[profile.servo.facts.family], profile.servo.model
        if profile.bus.baud not in (bauds := profile.servo.facts.bauds):
            raise InputError(
                f"an {model} cannot run at {profile.bus.baud} baud. Use one of {bauds}."
            )
        rng = np.random.default_rng([seed, 2])
        self.profile = profile
        self.plant = (
            PendulumPlant(profile, load, seed) if load else SimPlant(profile, mjcf=mjcf, seed=seed)
        )
        self.is_held = True
        self.now_ns = self.unplugged_until_ns = 0
        self.sag: tuple[float, int] | None = None  # the voltage to go back to, and when
        self.servos: list[VirtualServo] = []
        zeros = []
        for joint in profile.joints:
            servo = family.servo(model)
            servo.prepare(joint.id, profile.bus.baud, joint.offset)
            self.servos.append(servo)
            zeros.append(servo.encoder_at(joint.zero, joint.offset))
        self.devices: dict[str, VirtualDevice] = dict(
            zip(profile.joint_names, self.servos, strict=True)
        )
        self.imu = ImuSensor(profile.imu, rng)
        self.imu_chip = CHIPS[profile.imu.source](self.imu) if profile.imu.source != "bus" else None
        self._board = ImuBoard(profile)
        if profile.has_bus_imu:
            self.devices["imu"] = self._board
        self.wire = Wire(list(self.devices.values()), rng=rng, protocol=family.protocol())
        self._zeros = np.array(zeros)
        self._signs = np.array([joint.sign for joint in profile.joints])
        self._kt_nm_per_a = load_actuator(profile.simulation.actuator).kt_nm_per_a
        self._drives = [servo.drive for servo in self.servos]
        self._sensed_ns = -_RESENSE_NS

    def advance(self, now_ns: int) -> None:
        """Bring the physics, and what every device senses, up to now."""
        self.now_ns = now_ns
        if now_ns - self._sensed_ns < _RESENSE_NS:
            return
        self._sensed_ns, plant = now_ns, self.plant
        if self.sag is not None and now_ns >= self.sag[1]:
            plant.power.resting_v, self.sag = self.sag[0], None
        if self.is_held:
            plant.start_clock(now_ns)
        sample = plant.read(now_ns)
        fitted = slice(len(self.servos))
        encoders = self._zeros + np.rint(self._signs * sample.positions_rad[fitted] / _COUNT_RAD)
        for servo, encoder, speed_rad_s, current_a, temperature_c in zip(
            self.servos,
            encoders.astype(int).tolist(),
            (self._signs * sample.velocities_rad_s[fitted]).tolist(),
            (self._signs * sample.efforts_nm[fitted] / self._kt_nm_per_a).tolist(),
            plant.condition.temperatures_c[fitted].tolist(),
            strict=True,
        ):
            sensed = Sensed(encoder, speed_rad_s, current_a, plant.power.supply_v, temperature_c)
            servo.sense(sensed, now_ns)
        assert sample.imu is not None
        self.imu.sense(sample.imu)
        self._board.sense(self.imu.motion)
        self.drive_motors(now_ns)

    def hear(self, data: bytes, baud: int, now_ns: int) -> None:
        """The host has sent these bytes. `wire.deliver` gives the answers once they are due."""
        self.advance(now_ns)
        self.wire.transmit(data, baud, now_ns)
        self.drive_motors(now_ns + len(data) * 10_000_000_000 // max(baud, 1))

    def i2c(self, address: int, write: bytes, read_size: int, now_ns: int) -> bytes | None:
        """None is a missing acknowledgement."""
        self.advance(now_ns)
        chip = self.imu_chip
        if chip is None or address != (self.profile.imu.address or chip.address):
            return None
        return chip.transfer(write, read_size, now_ns)

    def stand_up(self) -> None:
        self.plant.stand_up()
        self.is_held = not any(driven for driven, _, _ in self._drives)
        self._drives = []
        self.drive_motors(self.now_ns)

    def drive_motors(self, from_ns: int) -> None:
        """Pass any change in the control tables on to the physics."""
        drives = [servo.drive for servo in self.servos]
        if drives == self._drives:
            return
        self._drives, plant = drives, self.plant
        driven, gains, encoders = np.array(drives).T
        was_driven = plant.physics.powered.any()
        if self.is_held:
            plant.start_clock(from_ns)
        plant.write_targets((encoders - self._zeros) * self._signs * _COUNT_RAD, from_ns)
        plant.set_gains(gains)
        if driven.any() and not was_driven:
            plant.physics.skip_to_newest_goals()
            self.is_held = False
        plant.physics.powered[:] = driven[: len(POLICY_JOINTS)]
        plant.mouth_powered = bool(driven[-1])
