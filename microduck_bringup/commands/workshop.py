"""The commands for a robot on the bench: scan, setup-servo, calibrate and doctor."""

import argparse
import dataclasses
import sys
from pathlib import Path

from microduck_bringup.commands.common import Commands, add_command, add_robot, report, whole_within
from microduck_core.errors import InputError, MicroduckError


class _Terminal:
    """It speaks on standard error, which leaves standard output to the report."""

    def say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def ask(self, text: str) -> str:
        self.say(text)
        if not (line := sys.stdin.readline()):
            raise MicroduckError("the input ended before an answer. Run this in a terminal.")
        return line.strip()


def add_commands(commands: Commands) -> None:
    scan = add_command(commands, "scan", "find ports, protocols, baud rates and ids", _scan)
    setup = add_command(commands, "setup-servo", "set a servo's EEPROM for a joint", _setup_servo)
    calibrate = add_command(commands, "calibrate", "measure joints and IMU by hand", _calibrate)
    doctor = add_command(commands, "doctor", "check the bus, the servos and the IMU", _doctor)
    for parser in (scan, setup, calibrate, doctor):
        add_robot(parser)
        parser.add_argument("--port", default="", help="the servo bus, if not the profile's")
    scan.add_argument(
        "--baud", type=whole_within(9600, 4_000_000), nargs="+", default=[], help="(default: all)"
    )
    setup.add_argument("joints", nargs="+", metavar="JOINT")
    setup.add_argument("--from-id", type=whole_within(0, 252), help="the id of a used servo")
    setup.add_argument("--yes", action="store_true", help="write without asking")
    calibrate.add_argument("--only", nargs="+", metavar="PART", help="joints, or imu")
    calibrate.add_argument("--out", type=Path, metavar="FILE", help="the new profile")
    doctor.add_argument(
        "--joints", nargs="*", metavar="JOINT", help="check directions by hand (default: all)"
    )


def _checked(names: list[str], *others: str) -> list[str]:
    from microduck_core.robot.joints import JOINTS

    if unknown := [name for name in names if name not in (*JOINTS, *others)]:
        raise InputError(f"there is no joint '{unknown[0]}'. Use {', '.join((*JOINTS, *others))}.")
    return list(dict.fromkeys(names or (*JOINTS, *others)))


def _scan(arguments: argparse.Namespace) -> int:
    from microduck_core.config.profile import load_profile
    from microduck_drivers.link import LinkError, SerialLink
    from microduck_drivers.workshop.bench import settle
    from microduck_drivers.workshop.scan import candidate_ports, scan

    bus, devices, problems = load_profile(arguments.robot).bus, [], []
    ports = [arguments.port] if arguments.port else candidate_ports(bus.port)
    for port in ports:
        _Terminal().say(f"scanning {port}")
        try:
            with SerialLink(port, bus.baud) as link:
                settle(link)
                devices += list(scan(link, arguments.baud))
        except LinkError as error:
            problems.append(str(error))
    if not ports:
        problems.append("found no USB serial port. Plug the adapter in, or give --port.")
    elif not (devices or problems):
        problems.append("no device answers. Check the servos' power and the cable.")
    lines = [
        f"{each.port}  {each.protocol}  {each.baud:>7} baud  id {each.id:>3}  "
        f"model {each.model_number} ({each.model})"
        for each in devices
    ]
    data = {"ports": ports, "devices": [each._asdict() for each in devices], "problems": problems}
    report(arguments, data, [*lines, *problems])
    return 0 if devices else 1


def _setup_servo(arguments: argparse.Namespace) -> int:
    from microduck_core.config.profile import load_profile
    from microduck_drivers.workshop.bench import open_servos
    from microduck_drivers.workshop.setup_servo import carry_out, plan_setup

    joints, guide, outcomes = _checked(arguments.joints), _Terminal(), {}
    with open_servos(load_profile(arguments.robot), arguments.port) as servos:
        for joint in joints:
            plan = plan_setup(servos, joint, arguments.from_id)
            result = "already set up"
            if plan.changes:
                guide.say(f"{joint}, now id {plan.id} at {plan.baud} baud:")
                for change in plan.changes:
                    guide.say(f"  {change.name}: {change.old} -> {change.new}")
                result = "left as it was"
                if arguments.yes or guide.ask("Write this to its EEPROM? [y/N]").lower() in (
                    "y",
                    "yes",
                ):
                    carry_out(servos, plan)
                    result = "written"
            changes = {each.name: {"old": each.old, "new": each.new} for each in plan.changes}
            outcomes[joint] = {"result": result, "changes": changes}
    report(arguments, outcomes, [f"{joint}: {each['result']}" for joint, each in outcomes.items()])
    return int(any(each["result"] == "left as it was" for each in outcomes.values()))


def _calibrate(arguments: argparse.Namespace) -> int:
    from microduck_core.config.profile import load_profile
    from microduck_drivers.workshop.bench import imu_chip, open_servos, require_torque_off
    from microduck_drivers.workshop.calibrate import calibrate_imu, calibrate_joint
    from microduck_drivers.workshop.calibration_file import free_path, save_calibration

    parts, guide = _checked(arguments.only or [], "imu"), _Terminal()
    profile, path = load_profile(arguments.robot), free_path(arguments.robot, arguments.out)
    joints, imu = {}, {}
    with open_servos(profile, arguments.port) as servos:
        require_torque_off(servos, servos.ids)
        guide.say("Left and right are the duck's own. docs/first-power-on.md shows the zero pose.")
        try:
            for part in parts:
                if part == "imu":
                    with imu_chip(profile, servos.link.port) as chip:
                        imu = calibrate_imu(servos, chip, guide)
                else:
                    joints[part] = calibrate_joint(servos, guide, part)
        except (MicroduckError, KeyboardInterrupt):
            if joints or imu:
                save_calibration(path, arguments.robot, joints, imu, profile)
                left = " ".join(parts[len(joints) + bool(imu) :])
                guide.say(
                    f"What was measured is in {path}. Go on with it as --robot, and --only {left}"
                )
            raise
    document = save_calibration(path, arguments.robot, joints, imu, profile)
    report(arguments, {"path": str(path), **document}, [f"wrote {path}; use it as --robot"])
    return 0


def _doctor(arguments: argparse.Namespace) -> int:
    from microduck_core.config.profile import load_profile
    from microduck_drivers.workshop.bench import imu_chip, open_servos
    from microduck_drivers.workshop.doctor import Doctor, Findings

    joints = [] if arguments.joints is None else _checked(arguments.joints)
    profile, findings = load_profile(arguments.robot), Findings()
    try:
        with open_servos(profile, arguments.port) as servos:
            doctor = Doctor(servos, findings)
            doctor.check_bus()
            try:
                with imu_chip(profile, servos.link.port) as chip:
                    doctor.check_imu(chip)
            except MicroduckError as error:
                findings.problems.append(f"The IMU: {error}")
            if joints:
                doctor.check_joints(_Terminal(), joints)
    except InputError:
        raise
    except MicroduckError as error:
        findings.problems.append(str(error))
    lines = [f"{name:<16}{value:g}" for name, value in findings.figures.items()]
    lines += [f"note: {note}" for note in findings.notes]
    lines += [f"problem: {problem}" for problem in findings.problems] or ["no problems found"]
    report(arguments, dataclasses.asdict(findings), lines)
    return 1 if findings.problems else 0
