"""A servo bus behind the plant seam."""

import contextlib

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.interface import Condition, PlantError
from microduck_core.plant.types import NS_PER_S, ImuSample, Sample
from microduck_core.robot.joints import TICK_S, Array
from microduck_drivers import eeprom
from microduck_drivers.imu.board import board_reading
from microduck_drivers.imu.filter import ImuFilter
from microduck_drivers.link import BusLink, LinkError
from microduck_drivers.monitor import Monitor
from microduck_drivers.registers import NoAnswer
from microduck_drivers.servos import Servos

_REOPEN_EVERY_NS = NS_PER_S // 2
_SLOW_READ_MARGIN_S = 0.002
_BUSY_WEIGHT = 0.1
_XL330_MOTION_PROFILE = 108  # acceleration and velocity, 4 bytes each
_READ_ONLY = "read-only mode writes nothing to the servos"


class BusPlant:
    """It writes nothing until it is asked to switch torque, and no goal while torque is off."""

    def __init__(
        self,
        profile: Profile,
        link: BusLink,
        *,
        is_virtual: bool = False,
        read_only: bool = False,
    ) -> None:
        self.servo_delay_s = profile.bus.write_delay_s + profile.servo.delay_s
        self.servos = Servos(profile, link)
        self.imu_filter = ImuFilter(profile.imu)
        # From an IMU that is not on the bus, stamped with when it arrived.
        self.outside_imu: ImuSample | None = None
        self.condition = Condition.of(len(profile.joints), "the servos have not been read yet")
        self._profile, self._link, self._read_only = profile, link, read_only
        self._monitor = Monitor(self.servos, self.condition)
        self._standing_refusal = _READ_ONLY if read_only else ""
        is_harmless = is_virtual or read_only or profile.is_bench
        if profile.servo.facts.needs_calibration and not (profile.calibrated or is_harmless):
            self._standing_refusal = (
                f"the profile {profile.name} has not been calibrated, and builds with this servo "
                "differ in their zeros and directions; run `microduck calibrate`"
            )
        self._eeprom_refusal: str | None = None  # None until it has been read
        self._outside_turn: list[int] = []
        self._goal_rows: dict[int, bytes] = {}
        self._gain_rows: dict[int, bytes] = {}
        self._lost_in_a_row = self._reopen_ns = self._battery_due_ns = self._tick_ns = 0
        self._read_s = 0.0

    def read(self, due_ns: int) -> Sample | None:
        servos, self._tick_ns = self.servos, due_ns
        try:
            if not self._link.is_open and not self._reopen():
                return self._lose(self.condition.loss)
            stamp_ns = self._link.now_ns()
            blocks = servos.read_state()
        except LinkError as error:
            return self._lose(str(error))
        self._read_s = (self._link.now_ns() - stamp_ns) / NS_PER_S
        missing = [device_id for device_id in servos.ids if device_id not in blocks]
        culprits = (servos.bus.silent or missing) if missing else []
        for index, device_id in enumerate(servos.ids if culprits or servos.bus.stumbled else ()):
            self.condition.bad_replies[index] += device_id in (*culprits, *servos.bus.stumbled)
        if len(culprits) >= len(servos.ids):
            return self._lose("no servo answers; check the power, the cable and the baud rate")
        if culprits:
            return self._lose(f"no sound reply from {servos.named(culprits)}; check its cable")
        self._lost_in_a_row = 0
        readings = servos.units.readings([blocks[device_id] for device_id in servos.ids])
        turn = self._profile.servo.counts_per_turn
        self._outside_turn = [
            device_id
            for device_id, count in zip(servos.ids, readings.counts, strict=True)
            if not 0 <= count < turn
        ]
        sample = Sample(
            stamp_ns, *readings[1:], self._imu(blocks, stamp_ns), self._battery_v(stamp_ns)
        )
        self.condition.refusal = self._refusal()
        return sample

    def housekeep(self) -> None:
        """Call after a good sample has gone out, while the policy is thinking."""
        with contextlib.suppress(LinkError, NoAnswer):  # the next read reports it
            if self._eeprom_refusal is None and not self._monitor.torque:
                self._inspect()
            else:
                timeout_s = self._read_s + _SLOW_READ_MARGIN_S
                if self._monitor.after_tick(min(timeout_s, self._profile.bus.read_timeout_s)):
                    busy_s = (self._link.now_ns() - self._tick_ns) / NS_PER_S
                    self.condition.bus_busy_s += _BUSY_WEIGHT * (busy_s - self.condition.bus_busy_s)

    def write_targets(self, positions_rad: Array, due_ns: int) -> int:
        self._goal_rows = self.servos.units.goal_rows(positions_rad)
        written_ns = self._link.now_ns()
        if self._monitor.torque:  # a goal would switch a Feetech servo on
            with contextlib.suppress(LinkError):
                self._write_goals()
        return written_ns

    def set_gains(self, gains: Array) -> None:
        rows = self.servos.units.gain_rows(gains)
        if self._monitor.torque and rows != self._monitor.gain_rows:
            self._monitor.gain_rows = rows
            with contextlib.suppress(LinkError):
                self.servos.bus.write(self.servos.table.gains.address, rows)
        self._gain_rows = rows

    def set_torque(self, on: bool) -> None:
        if self._read_only:
            raise PlantError(_READ_ONLY)
        if on:
            try:
                self._switch_on()
            except LinkError as error:
                raise PlantError(str(error)) from error
        else:
            self._monitor.torque = False
            self.servos.cut_torque()

    def recover(self) -> None:
        condition = self.condition
        condition.fault = ""
        if self._read_only:
            return
        with contextlib.suppress(LinkError):
            self._monitor.read_faults(self._profile.bus.read_timeout_s)
            for device_id, fault in zip(self.servos.ids, condition.servo_faults, strict=True):
                if fault or device_id in self._outside_turn:
                    self.servos.bus.reboot(device_id)
                    self._eeprom_refusal = None

    def _switch_on(self) -> None:
        servos, table = self.servos, self.servos.table
        if unconfirmed := servos.write_checked(table.gains, self._gain_rows):
            raise PlantError(f"{servos.named(unconfirmed)} did not take its gains")
        self._monitor.gain_rows = self._gain_rows
        if table.watchdog is not None:
            servos.bus.write(table.watchdog.address, servos.same_rows(b"\0"))  # clears a trip
            servos.bus.write(_XL330_MOTION_PROFILE, servos.same_rows(bytes(8)))
        # A servo may snap to an old goal, or drop the new one as torque comes on: write it twice.
        self._write_goals()
        if unconfirmed := servos.write_checked(table.torque, servos.same_rows(b"\1")):
            raise PlantError(f"{servos.named(unconfirmed)} did not switch its torque on")
        self._write_goals()
        self._monitor.torque = True
        if table.watchdog is not None and (ticks := round(self._profile.bus.watchdog_s / TICK_S)):
            # A trip is reported to move a servo that has a homing offset, so those go without.
            ids = [joint.id for joint in self._profile.joints if joint.offset == 0]
            servos.bus.write(table.watchdog.address, servos.same_rows(bytes([ticks]), ids))

    def _write_goals(self) -> None:
        self.servos.bus.write(self.servos.units.goal_address, self._goal_rows)

    def _reopen(self) -> bool:
        if self._link.now_ns() < self._reopen_ns:
            return False
        self._reopen_ns = self._link.now_ns() + _REOPEN_EVERY_NS
        self._link.open()
        if self._monitor.torque is False:  # it could not be sent while the adapter was out
            self.servos.bus.write(self.servos.table.torque.address, self.servos.same_rows(b"\0"))
        return True

    def _lose(self, why: str) -> Sample | None:
        self.condition.loss = why
        self._lost_in_a_row += 1
        if self._lost_in_a_row > self._profile.limits.lost_reads:
            self.condition.refusal = why
            self.condition.voltages_v[:] = self.condition.temperatures_c[:] = np.nan
            self._eeprom_refusal = None  # a servo may have been swapped meanwhile
        return None

    def _inspect(self) -> None:
        servos, profile, refusal = self.servos, self._profile, ""
        for joint, device_id in zip(profile.joint_names, servos.ids, strict=True):
            refusal = eeprom.wrong_model(servos.registers, profile, device_id)
            found = (
                [] if refusal else eeprom.differences(servos.registers, profile, joint, device_id)
            )
            if wrong := [str(difference) for difference in found if difference.essential]:
                refusal = (
                    f"in the EEPROM of {servos.named([device_id])}, {' and '.join(wrong)}; "
                    f"run `microduck setup-servo {joint}`"
                )
            if refusal:
                break
        servos.choose_read(servos.tick_ids, profile.bus.read_timeout_s)
        self._monitor.read_faults(profile.bus.read_timeout_s)
        self._eeprom_refusal = refusal

    def _refusal(self) -> str:
        servos = self.servos
        if self._standing_refusal or self._eeprom_refusal:
            return self._standing_refusal or str(self._eeprom_refusal)
        if self._eeprom_refusal is None:
            return "the servos' settings are still being read"
        if self._outside_turn:
            return (
                f"{servos.named(self._outside_turn)} reads outside one turn; "
                "turn it back by hand, or call reset"
            )
        for device_id, fault in zip(servos.ids, self.condition.servo_faults, strict=True):
            if fault:
                return f"{servos.named([device_id])} has latched {fault}; call reset"
        return self.condition.imu_trouble

    def _imu(self, blocks: dict[int, bytes], stamp_ns: int) -> ImuSample | None:
        if self._profile.is_bench:
            return None
        if (imu_id := self.servos.imu_id) is None:
            imu, age_limit_ns = self.outside_imu, self._profile.limits.imu_age_s * NS_PER_S
            fresh = imu is not None and stamp_ns - imu.stamp_ns <= age_limit_ns
            self.condition.imu_trouble = "" if fresh else "the IMU node sends no data; see its log"
            return imu if fresh else None
        if imu_id not in blocks:
            self.condition.imu_trouble = f"no sound reply from {self.servos.named([imu_id])}"
            return None
        imu = self.imu_filter.accept(board_reading(blocks[imu_id], self._profile.imu), stamp_ns)
        self.condition.imu_trouble = self.imu_filter.trouble
        return imu

    def _battery_v(self, stamp_ns: int) -> float | None:
        voltage_v = self._monitor.new_battery_v
        if voltage_v is None or stamp_ns < self._battery_due_ns:
            return None
        self._monitor.new_battery_v, self._battery_due_ns = None, stamp_ns + NS_PER_S
        return voltage_v
