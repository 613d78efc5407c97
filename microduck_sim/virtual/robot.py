"""The virtual robot: emulated devices on a wire, moving the simulator's duck."""

import math
from pathlib import Path

import numpy as np

from microduck_core.bench.pendulum import Pendulum
from microduck_core.config.profile import Profile
from microduck_core.errors import InputError
from microduck_core.plant.types import NS_PER_S, Sample, TofFrame
from microduck_core.robot.joints import POLICY_JOINTS, TICK_NS, Array
from microduck_sim.pendulum_plant import PendulumPlant
from microduck_sim.plant import SimPlant
from microduck_sim.servo.bam_file import load_actuator
from microduck_sim.virtual.device import Sensed, VirtualDevice, VirtualServo
from microduck_sim.virtual.families import FAMILIES
from microduck_sim.virtual.hand import Hand
from microduck_sim.virtual.imu_board import ImuBoard
from microduck_sim.virtual.imu_chips import CHIPS
from microduck_sim.virtual.imu_sensor import ImuSensor
from microduck_sim.virtual.wire import Wire

_COUNT_RAD = math.tau / 4096
_RESENSE_NS = 1_000_000
_GOALS_LATE_NS, _LONGEST_WAIT_NS = TICK_NS * 5 // 4, NS_PER_S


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
        self.is_held = True  # the physics stands still
        self.hand = Hand(self.plant.physics)
        self.now_ns = self.unplugged_until_ns = self._clock_ns = 0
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
        self.imu_board = ImuBoard(profile)
        if profile.has_bus_imu:
            self.devices["imu"] = self.imu_board
        self.wire = Wire(list(self.devices.values()), family.protocol(), rng)
        self._zeros = np.array(zeros)
        self._signs = np.array([joint.sign for joint in profile.joints])
        self._actuator = load_actuator(profile.simulation.actuator)
        self._max_duties = [servo.max_duty for servo in self.servos]
        self._drives = [servo.drive for servo in self.servos]
        self._sensed_ns, self._sync_writes, self._written_ns = -_RESENSE_NS, 0, 0
        self._tof_frame: TofFrame | None = None

    def advance(self, now_ns: int) -> None:
        """Bring the physics, and what every device senses, up to now."""
        self.now_ns = now_ns
        if now_ns - self._sensed_ns < _RESENSE_NS:
            return
        self._sensed_ns, plant = now_ns, self.plant
        if self.sag is not None and now_ns >= self.sag[1]:
            plant.power.resting_v, self.sag = self.sag[0], None
        if self.is_held or self._waits_for_goals:
            self._start_clock(now_ns)
        self.hand.steady()
        sample = plant.read(now_ns)
        self._tof_frame = sample.tof or self._tof_frame
        fitted = slice(len(self.servos))
        encoders = self._zeros + np.rint(self._signs * self._angles_rad(sample) / _COUNT_RAD)
        currents_a, duties = self._currents_and_duties(sample)
        for servo, encoder, speed_rad_s, current_a, temperature_c, duty in zip(
            self.servos,
            encoders.astype(int).tolist(),
            (self._signs * sample.velocities_rad_s[fitted]).tolist(),
            (self._signs * currents_a[fitted]).tolist(),
            plant.condition.temperatures_c[fitted].tolist(),
            (self._signs * duties[fitted]).tolist(),
            strict=True,
        ):
            supply_v = plant.power.supply_v
            servo.sense(
                Sensed(encoder, speed_rad_s, current_a, supply_v, temperature_c, duty), now_ns
            )
        assert sample.imu is not None
        self.imu.sense(sample.imu)
        if (until_ns := self.imu_board.stale_until_ns) is not None and now_ns >= until_ns:
            self.imu_board.flag(None)
        self.imu_board.sense(self.imu.motion)
        self.drive_motors(now_ns)

    def hear(self, data: bytes, baud: int, now_ns: int) -> None:
        """The host has sent these bytes. `wire.deliver` gives the answers once they are due."""
        self.advance(now_ns)
        self.wire.transmit(data, baud, now_ns)
        if (writes := sum(servo.sync_writes for servo in self.servos)) != self._sync_writes:
            self._sync_writes, self._written_ns = writes, now_ns
        self.drive_motors(now_ns + len(data) * 10_000_000_000 // max(baud, 1))

    def take_tof(self) -> TofFrame | None:
        """The depth sensor's newest frame, once."""
        frame, self._tof_frame = self._tof_frame, None
        return frame

    def i2c(self, address: int, write: bytes, read_size: int, now_ns: int) -> bytes | None:
        """None is a missing acknowledgement."""
        self.advance(now_ns)
        chip = self.imu_chip
        if chip is None or address != (self.profile.imu.address or chip.address):
            return None
        return chip.transfer(write, read_size, now_ns)

    def stand_up(self) -> None:
        """Unless the duck is stiff enough to stand, the hand stays until it is."""
        self.hand.let_go()
        self.plant.stand_up()
        self.is_held = self.imu.is_being_turned = not self._is_stiff
        self._drives = []
        self.drive_motors(self.now_ns)

    def lift(self, orientation: Array) -> None:
        """Hold the trunk clear of the floor, whatever the torque does, until `stand_up`."""
        self.plant.hold_trunk(orientation)
        self.hand.lift()
        self.is_held = not self.plant.physics.powered.any()
        self.imu.is_being_turned = True

    @property
    def _is_stiff(self) -> bool:
        soft_gain = self.profile.servo.soft_gain
        return any(driven and gain > soft_gain for driven, gain, _ in self._drives)

    @property
    def _waits_for_goals(self) -> bool:
        """So that a test machine which stalls the driver does not fell the duck."""
        return (
            self.profile.simulation.waits_for_goals
            and _GOALS_LATE_NS < self.now_ns - self._written_ns < _LONGEST_WAIT_NS
            and self._is_stiff
        )

    def _start_clock(self, now_ns: int) -> None:
        self._clock_ns = now_ns
        self.plant.start_clock(now_ns)

    def _angles_rad(self, sample: Sample) -> Array:
        """Carried on from the last physics step, or a read would be up to a step late."""
        physics, angles_rad = self.plant.physics, sample.positions_rad[: len(self.servos)].copy()
        age_ns = max(sample.stamp_ns - self._clock_ns, 0) % round(physics.step_s * NS_PER_S)
        angles_rad[: len(physics.gains)] += physics.velocities_rad_s * (age_ns / NS_PER_S)
        return angles_rad

    def _currents_and_duties(self, sample: Sample) -> tuple[Array, Array]:
        """Of the motors. The last is the mouth's, which has no load."""
        physics, motor = self.plant.physics, self._actuator
        powered = np.append(physics.powered, False)
        currents_a = sample.efforts_nm / motor.kt_nm_per_a * powered
        speeds_rad_s = np.append(physics.data.qvel[physics.model.motor_dofs], 0.0)
        volts = (currents_a * motor.resistance_ohm + speeds_rad_s * motor.kt_nm_per_a) * powered
        return currents_a, np.clip(volts / self.plant.power.supply_v, -1, 1)

    def drive_motors(self, from_ns: int) -> None:
        """Pass any change in the control tables on to the physics."""
        drives = [servo.drive for servo in self.servos]
        max_duties = [servo.max_duty for servo in self.servos]
        if (drives, max_duties) == (self._drives, self._max_duties):
            return
        was_stiff = self._is_stiff
        self._drives, self._max_duties, plant = drives, max_duties, self.plant
        driven, gains, encoders = np.array(drives).T
        was_driven = plant.physics.powered.any()
        if self.is_held:
            self._start_clock(from_ns)
        plant.write_targets((encoders - self._zeros) * self._signs * _COUNT_RAD, from_ns)
        plant.set_gains(gains)
        plant.physics.max_duties[:] = max_duties[: len(POLICY_JOINTS)]
        if driven.any() and not was_driven:
            plant.physics.skip_to_newest_goals()
        if (driven.any() and not was_driven) or (self._is_stiff and not was_stiff):
            self.is_held = False
        plant.physics.powered[:] = driven[: len(POLICY_JOINTS)]
        plant.mouth_powered = bool(driven[-1])
