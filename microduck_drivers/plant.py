"""A servo bus behind the plant seam."""

import contextlib
from collections.abc import Callable

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.interface import Condition, PlantError
from microduck_core.plant.types import NS_PER_S, ImuSample, Sample, TofFrame
from microduck_core.robot.joints import TICK_NS, Array
from microduck_drivers.bus.link import BusLink, LinkError
from microduck_drivers.imu.board import board_reading
from microduck_drivers.imu.filter import ImuFilter
from microduck_drivers.servos import power_up
from microduck_drivers.servos.chain import Servos
from microduck_drivers.servos.inspection import Inspection
from microduck_drivers.servos.monitor import TICKS_BETWEEN_READS, Monitor
from microduck_drivers.servos.travel import travel_problems

_REOPEN_EVERY_NS = NS_PER_S // 2
_SLOW_READ_MARGIN_S = 0.002
_BUSY_WEIGHT = 0.1
_DRIVEN_BEYOND_RAD = 0.01  # this far from its goal, a servo with torque has some duty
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
        self.take_tof: Callable[[], TofFrame | None] = lambda: None
        self.condition = Condition.of(len(profile.joints), "virtual" if is_virtual else "hardware")
        self.condition.refusal = "the servos have not been read yet"
        self._profile, self._link, self._read_only = profile, link, read_only
        self._monitor = Monitor(self.servos, self.condition)
        self._torque, self._gains = self._monitor.torque_state, self._monitor.gain_state
        self._inspection = Inspection(self.servos)
        self._standing_refusal = _READ_ONLY if read_only else _profile_refusal(profile, is_virtual)
        self._outside_turn: list[int] = []
        self._unheard: list[int] = []  # in the newest tick
        self._goals_rad = self._goals_before_rad = np.zeros(len(profile.joints))
        self._goal_rows: dict[int, bytes] = {}
        self._lost_in_a_row = self._reopen_ns = self._tick_ns = 0
        self._slow_read_s = profile.bus.read_timeout_s

    def read(self, due_ns: int) -> Sample | None:
        servos, self._tick_ns = self.servos, due_ns
        try:
            if not self._link.is_open and not self._reopen():
                return self._lose(self.condition.loss, servos.ids)
            stamp_ns = self._link.now_ns()
            blocks = servos.read_state()
        except LinkError as error:
            return self._lose(str(error), servos.ids)
        read_s = (self._link.now_ns() - stamp_ns) / NS_PER_S
        is_flawless = len(blocks) == len(servos.tick_ids) and not servos.bus.stumbled
        culprits = [] if is_flawless else self._note_bad_replies(blocks)
        if len(culprits) >= len(servos.ids):
            why = "no servo answers; check the power, the cable and the baud rate"
            return self._lose(why, culprits)
        if culprits:
            why = f"no sound reply from {servos.named(culprits)}; check its cable"
            return self._lose(why, culprits)
        self._lost_in_a_row, self._unheard = 0, []
        self._slow_read_s = min(read_s + _SLOW_READ_MARGIN_S, self._profile.bus.read_timeout_s)
        state = servos.family.raw_state(b"".join([blocks[each] for each in servos.ids]))
        readings, turn = servos.units.in_si(state), self._profile.servo.counts_per_turn
        self._outside_turn = []
        if min(state.counts) < 0 or max(state.counts) >= turn:
            pairs = zip(servos.ids, state.counts, strict=True)
            self._outside_turn = [device_id for device_id, count in pairs if not 0 <= count < turn]
        self._watch_duties(state.duties, readings.positions_rad)
        imu = self._imu(blocks, stamp_ns)
        sample = Sample(stamp_ns, *readings, imu, self._battery_v(), self.take_tof())
        self.condition.refusal = self._refusal()
        return sample

    def housekeep(self) -> None:
        """Call after a good sample has gone out, while the policy is thinking."""
        with contextlib.suppress(LinkError):  # the next read reports it
            if self._monitor.after_tick(self._slow_read_s):
                busy_s = (self._link.now_ns() - self._tick_ns) / NS_PER_S
                self.condition.bus_busy_s += _BUSY_WEIGHT * (busy_s - self.condition.bus_busy_s)
            elif not self._torque.told:
                self._inspect()

    def write_targets(self, positions_rad: Array, due_ns: int) -> int:
        self._goals_rad, self._goal_rows = positions_rad, self.servos.units.goal_rows(positions_rad)
        written_ns = self._link.now_ns()
        if self._torque.told:  # a goal would switch a Feetech servo on
            with contextlib.suppress(LinkError):
                self._write_goals()
        return written_ns

    def set_gains(self, gains: Array) -> None:
        self._gains.choose(gains)
        self._send_gains()

    def set_torque(self, on: bool) -> None:
        if self._read_only:
            raise PlantError(_READ_ONLY)
        if on:
            try:
                self._switch_on()
            except LinkError as error:
                raise PlantError(str(error)) from error
            return
        if not self._link.is_open:
            with contextlib.suppress(LinkError):  # the switch then says that the port has gone
                self._reopen()
        just_read = self._link.now_ns() - self._tick_ns < 2 * TICK_NS
        self._torque.switch_off(self._unheard if just_read else [], self._slow_read_s)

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
                    self._inspection.forget()

    def _note_bad_replies(self, blocks: dict[int, bytes]) -> list[int]:
        """Returns the devices that are to blame, if a servo's reading is missing."""
        servos = self.servos
        missing = [device_id for device_id in servos.ids if device_id not in blocks]
        culprits = (servos.bus.silent or missing) if missing else []
        stumbled = [*culprits, *servos.bus.stumbled]
        self._monitor.note_silence(stumbled)
        for index, device_id in enumerate(servos.ids):
            self.condition.bad_replies[index] += device_id in stumbled
        return culprits

    def _switch_on(self) -> None:
        servos = self.servos
        self._torque.doubt(servos.ids, "torque-on is not confirmed")
        power_up.set_current_limit(servos, self._inspection.stored)
        power_up.clear_watchdog(servos)
        self._gains.send_and_confirm()
        # A servo may snap to an old goal, or drop the new one as torque comes on: write it twice.
        self._write_goals()
        power_up.confirm_goals(servos, self._goal_rows)
        power_up.replace_leftovers(servos)
        self._torque.switch_on()
        self._write_goals()
        power_up.arm_watchdog(servos)

    def _write_goals(self) -> None:
        self.servos.bus.write(self.servos.units.goal_address, self._goal_rows)

    def _send_gains(self) -> None:
        if self._torque.told:
            with contextlib.suppress(LinkError):
                self._gains.send()

    def _watch_duties(self, duties: list[int], positions_rad: Array) -> None:
        """A servo's PWM duty, which every tick reads, shows if its torque has changed by itself."""
        older_rad, self._goals_before_rad = self._goals_before_rad, self._goals_rad
        if not self._torque.told:
            pairs = zip(self.servos.ids, duties, strict=True)
            self._torque.suspect(device_id for device_id, duty in pairs if duty)
        elif 0 in duties:
            # The newest goal may not have taken effect, so the one before must agree.
            for slot in [slot for slot, duty in enumerate(duties) if not duty]:
                at_rad = positions_rad.item(slot)
                square = (self._goals_rad.item(slot) - at_rad) * (older_rad.item(slot) - at_rad)
                if square > _DRIVEN_BEYOND_RAD**2:
                    self._torque.suspect([self.servos.ids[slot]])

    def _reopen(self) -> bool:
        if self._link.now_ns() < self._reopen_ns:
            return False
        self._reopen_ns = self._link.now_ns() + _REOPEN_EVERY_NS
        self._link.open()
        self._unheard = []
        if self._torque.told is False:  # it could not be sent while the adapter was out
            self.servos.bus.write(self.servos.table.torque.address, self.servos.same_rows(b"\0"))
        return True

    def _lose(self, why: str, culprits: list[int]) -> Sample | None:
        self.condition.loss, self._monitor.new_battery_v = why, None
        self._lost_in_a_row += 1
        self._unheard = [each for each in culprits if each in self.servos.ids]
        self._monitor.note_silence(self._unheard)
        self._send_gains()  # a servo that cannot be heard may still listen
        if self._lost_in_a_row > self._profile.limits.lost_reads:
            self.condition.refusal = why
            self.condition.voltages_v[:] = self.condition.temperatures_c[:] = np.nan
            self._torque.doubt(self._unheard, "no reply")
            self._inspection.forget()
        return None

    def _inspect(self) -> None:
        inspection, timeout_s = self._inspection, self._profile.bus.read_timeout_s
        if inspection.is_complete:
            if self._monitor.ticks % TICKS_BETWEEN_READS == TICKS_BETWEEN_READS // 2:
                inspection.read_some()
            return
        inspection.read_some()
        if inspection.is_complete:
            self.servos.choose_read(self.servos.tick_ids, timeout_s)
            self._monitor.read_faults(timeout_s)

    def _refusal(self) -> str:
        servos = self.servos
        if refusal := self._standing_refusal or self._inspection.refusal:
            return refusal
        if self._outside_turn:
            return (
                f"{servos.named(self._outside_turn)} reads outside one turn; "
                "turn it back by hand, or call reset"
            )
        if any(faults := self.condition.servo_faults):
            slot = next(slot for slot, fault in enumerate(faults) if fault)
            return f"{servos.named([servos.ids[slot]])} has latched {faults[slot]}; call reset"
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

    def _battery_v(self) -> float | None:
        """Only the sample after the read carries it, since the load at that time matters."""
        voltage_v, self._monitor.new_battery_v = self._monitor.new_battery_v, None
        return voltage_v


def _profile_refusal(profile: Profile, is_virtual: bool) -> str:
    is_harmless = is_virtual or profile.is_bench
    if profile.servo.facts.needs_calibration and not (profile.calibrated or is_harmless):
        return (
            f"the profile {profile.name} has not been calibrated, and builds with this servo "
            "differ in their zeros and directions; run `microduck calibrate`"
        )
    return next(iter(travel_problems(profile)), "").removesuffix(".")
