"""Measuring a robot's bus, and naming each problem with its remedy. It only reads."""

import contextlib
import math
import statistics
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from microduck_core.errors import MicroduckError
from microduck_core.robot.joints import JOINTS, TICK_S
from microduck_core.robot.rotations import to_matrix
from microduck_drivers import eeprom
from microduck_drivers.imu.reading import Chip
from microduck_drivers.port_facts import latency_timer_file
from microduck_drivers.registers import NoAnswer
from microduck_drivers.servos import Servos
from microduck_drivers.tables import volts_and_celsius
from microduck_drivers.workshop.bench import Guide, read_still_imu, require_torque_off
from microduck_drivers.workshop.by_hand import watch_stroke
from microduck_drivers.workshop.setup_servo import find_stranger

_TIMED_READS = 100
_PATIENT_READ_S = 0.1
_MAX_BAD_SHARE = 0.02
_MAX_TILT_DEG = 5
_MAX_BIAS_RAD_S = 0.03
_MAX_ZERO_ERROR_DEG = 15
_SUPPLY_V = (4.5, 8.6)  # from below a 5 V supply to above a full 2S pack
_MAX_SUPPLY_SPREAD_V = 0.5


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)  # each ends with its remedy
    notes: list[str] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)


class Doctor:
    def __init__(self, servos: Servos, findings: Findings) -> None:
        self._servos, self._profile, self._findings = servos, servos.profile, findings
        self._problem = findings.problems.append
        self._present: dict[int, str] = {}

    def check_bus(self) -> None:
        self._check_profile()
        self._check_latency_timer()
        self._call_the_roll()
        if self._present:
            self._check_eeprom()
            self._check_gains()
            self._check_health()
            self._time_reads()

    def check_imu(self, chip: Chip | None) -> None:
        imu, still = self._profile.imu, read_still_imu(self._servos, chip)
        down = to_matrix(np.array(imu.mount) / math.hypot(*imu.mount)) @ still.down
        tilt_deg = math.degrees(math.acos(np.clip(-down[2], -1, 1)))
        bias_rad_s = math.dist(still.gyro_rad_s, imu.gyro_bias_rad_s)
        self._findings.figures["imu_tilt_deg"] = round(tilt_deg, 1)
        remedy = "run `microduck calibrate --only imu`"
        if not still.was_still:
            self._problem("The IMU was moving. Rest the duck upright, and run this again.")
        elif tilt_deg > _MAX_TILT_DEG:
            self._problem(
                f"The IMU reads a tilt of {tilt_deg:.1f} degrees. If the trunk is level, {remedy}."
            )
        elif bias_rad_s > _MAX_BIAS_RAD_S:
            self._problem(
                f"The gyro reads {bias_rad_s:.3f} rad/s at rest. To correct it, {remedy}."
            )

    def check_joints(self, guide: Guide, joints: list[str]) -> None:
        require_torque_off(self._servos, self._servos.ids)
        turn = self._profile.servo.counts_per_turn
        for joint in joints:
            wiring = self._profile.joints[JOINTS.index(joint)]
            count, sign = watch_stroke(self._servos, guide, joint)
            error_deg = abs(count - wiring.zero) * 360 / turn
            remedy = f"Run `microduck calibrate --only {joint}`."
            if sign != wiring.sign:
                self._problem(f"{joint} is reversed. {remedy}")
            elif error_deg > _MAX_ZERO_ERROR_DEG:
                self._problem(f"{joint} reads {error_deg:.0f} degrees at its zero. {remedy}")

    def _check_profile(self) -> None:
        profile, factory_gain = self._profile, self._servos.table.factory_gain
        if profile.servo.is_feetech and not profile.calibrated:
            self._problem(
                f"The profile {profile.name} is not calibrated. Run `microduck calibrate`."
            )
        if profile.servo.is_feetech and profile.servo.holding_gain > 2 * factory_gain:
            self._problem(
                f"The profile's gains go up to {profile.servo.holding_gain}, which can make an "
                f"{profile.servo.model} oscillate and overheat. Keep them near {factory_gain} or "
                "below: XL330 gains do not carry over."
            )

    def _check_latency_timer(self) -> None:
        path = latency_timer_file(self._servos.link.port)
        with contextlib.suppress(OSError, ValueError):  # most adapters have none
            if (timer_ms := int(path.read_text())) > 1:
                self._problem(
                    f"The adapter's USB latency timer holds each reply for {timer_ms} ms. "
                    f"Run `echo 1 | sudo tee {path}`."
                )

    def _call_the_roll(self) -> None:
        servos, missing = self._servos, {}
        for joint, device_id in zip(JOINTS, servos.ids, strict=True):
            try:
                servos.registers.read_bytes(device_id, servos.table.state)
                if wrong := eeprom.wrong_model(servos.registers, self._profile, device_id):
                    self._problem(f"{joint}: {wrong}.")
                else:
                    self._present[device_id] = joint
            except NoAnswer as silence:
                if silence.garbled:
                    self._problem(
                        f"Two servos seem to share id {device_id}: its replies are garbled. "
                        "Connect the wrong one alone, and run "
                        f"`microduck setup-servo JOINT --from-id {device_id}`."
                    )
                else:
                    missing[device_id] = joint
        self._findings.figures["servos_found"] = len(self._present)
        if not missing:
            return
        try:
            has_fresh = find_stranger(servos) is not None
        except MicroduckError:
            has_fresh = True
        who = "no servo" if len(missing) == len(JOINTS) else servos.named(missing)
        if has_fresh:
            joint = next(iter(missing.values())) if len(missing) == 1 else "JOINT"
            remedy = f"A factory-fresh servo answers: run `microduck setup-servo {joint}`."
        else:
            remedy = "Check the power and the cables, then run `microduck scan`."
        self._problem(f"{'Found' if who == 'no servo' else 'Missing:'} {who}. {remedy}")

    def _check_eeprom(self) -> None:
        sufferers: dict[str, list[str]] = {}
        for device_id, joint in self._present.items():
            for wrong in eeprom.differences(
                self._servos.registers, self._profile, joint, device_id
            ):
                cost = f", which adds {wrong.old * 2} us to every reply"
                sufferers.setdefault(f"{wrong}{cost * ('delay' in wrong.name)}", []).append(joint)
        for wrong_value, joints in sufferers.items():
            self._problem(
                f"In the EEPROM, {wrong_value}. Run `microduck setup-servo {' '.join(joints)}`."
            )

    def _check_gains(self) -> None:
        servos, servo = self._servos, self._profile.servo
        known = (servos.table.factory_gain, servo.soft_gain, servo.walking_gain, servo.holding_gain)
        for device_id in self._present:
            gains = servos.units.gains_in(
                servos.registers.read_bytes(device_id, servos.table.gains)
            )
            if gains["P"] not in known or gains["I"]:
                self._problem(
                    f"{servos.named([device_id])} has gains P {gains['P']}, I {gains['I']}, "
                    f"D {gains['D']}, which are neither the factory's nor the profile's. Enabling "
                    "replaces them; if another program set them on purpose, correct the profile."
                )

    def _check_health(self) -> None:
        servos, limits, voltages_v = self._servos, self._profile.limits, {}
        for device_id in self._present:
            name, registers = servos.named([device_id]), servos.registers
            supply = registers.read_bytes(device_id, servos.table.supply)
            voltages_v[name], heat_c = volts_and_celsius(supply)
            if words := servos.table.faults_in_words(
                registers.read(device_id, servos.table.faults)
            ):
                self._problem(f"{name} has latched {words}. Free the joint; switch off and on.")
            elif heat_c >= limits.servo_warn_c:
                self._problem(f"{name} is at {heat_c} C. Let it cool.")
        supply_v, weakest = (
            statistics.median(voltages_v.values()),
            min(voltages_v, key=voltages_v.__getitem__),
        )
        self._findings.figures["supply_v"] = supply_v
        if not _SUPPLY_V[0] <= supply_v <= _SUPPLY_V[1]:
            self._problem(f"The supply is {supply_v:.1f} V. Use a 2S pack, or a 5 V bench supply.")
        elif supply_v < limits.bench_supply_below_v:
            self._findings.notes.append(
                f"{supply_v:.1f} V is taken for a bench supply. Servos are weaker than on a pack."
            )
        elif supply_v <= limits.battery_warn_v:
            self._problem(f"The battery is low, at {supply_v:.1f} V. Charge it.")
        if supply_v - voltages_v[weakest] > _MAX_SUPPLY_SPREAD_V:
            self._problem(f"{weakest} gets only {voltages_v[weakest]:.1f} V. Check its connectors.")

    def _time_reads(self) -> None:
        servos, figures = self._servos, self._findings.figures
        link, state, ids = servos.link, servos.table.state, list(self._present)
        if servos.imu_id is not None:
            with contextlib.suppress(NoAnswer):  # the IMU's own check reports it
                servos.registers.read_bytes(servos.imu_id, state)
                ids.insert(0, servos.imu_id)
        if self._profile.bus.fast_read and not self._profile.servo.is_feetech:
            servos.bus.try_fast_reads(state, ids, _PATIENT_READ_S)
            if not servos.bus.reads_fast:
                self._findings.notes.append(
                    "A device lacks fast sync read, so the plain one is used."
                )
        times_ms, bad = [], Counter[int]()
        for _ in range(_TIMED_READS):
            started_ns = link.now_ns()
            servos.bus.read(state, ids, _PATIENT_READ_S)
            times_ms.append((link.now_ns() - started_ns) / 1e6)
            bad.update(servos.bus.stumbled)
            link.sleep(TICK_S / 10)
        read_ms, limit_ms = statistics.median(times_ms), self._profile.bus.read_timeout_s * 1000
        figures |= {"read_median_ms": round(read_ms, 2), "read_worst_ms": round(max(times_ms), 2)}
        if read_ms > limit_ms:
            self._problem(
                f"A read takes {read_ms:.1f} ms, and a tick allows {limit_ms:g}. Clear any return "
                "delay and latency timer, or raise bus.baud."
            )
        for device_id, count in bad.items():
            if count > _MAX_BAD_SHARE * _TIMED_READS:
                self._problem(
                    f"{count} of {_TIMED_READS} replies from {servos.named([device_id])} were lost "
                    "or corrupt. Check its cable."
                )
