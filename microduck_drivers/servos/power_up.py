"""What is put right in the servos just before their torque comes on."""

from collections.abc import Mapping

from microduck_core.plant.interface import PlantError
from microduck_core.robot.joints import TICK_S
from microduck_drivers.bus.register import Register
from microduck_drivers.servos import eeprom
from microduck_drivers.servos.chain import Servos
from microduck_drivers.servos.control_table import Wanted, span_of
from microduck_drivers.servos.registers import PATIENT_TRIES

_EEPROM_WRITE_S = 0.02
GOAL_IGNORED = "took no goal in the format"


def set_current_limit(servos: Servos, stored: Mapping[int, bytes]) -> None:
    """A servo whose torque was left on refuses it. The goal current, in RAM, then does its job."""
    if (limit := servos.table.current_limit) is None:
        return
    if ids := [each for each, block in stored.items() if eeprom.compared(block, 0, [limit])]:
        row = limit.register.encode(limit.value)
        servos.bus.write(limit.register.address, servos.same_rows(row, ids))
        servos.link.sleep(_EEPROM_WRITE_S)


def confirm_goals(servos: Servos, rows: Mapping[int, bytes]) -> None:
    """With torque, a servo that ignores this format would run to whatever goal it had before."""
    if not servos.profile.servo.facts.has_goal_formats:
        return
    block = Register(servos.units.goal_address, len(rows[servos.ids[0]]))
    if deaf := servos.write_checked(block, rows, PATIENT_TRIES):
        raise PlantError(
            f"{servos.named(deaf)} {GOAL_IGNORED} {servos.profile.bus.goal_format}; "
            "`microduck check-joints` tries the others"
        )


def replace_leftovers(servos: Servos) -> None:
    """The cap on the duty is left alone: it is written with the gains."""
    table = servos.table
    wanted = [each for each in table.ram if each.register != table.max_duty]
    span = span_of(wanted)
    found = servos.read(span, servos.profile.bus.read_timeout_s)
    for each in wanted:
        ids = [
            device_id
            for device_id in servos.ids
            if device_id not in found or eeprom.compared(found[device_id], span.address, [each])
        ]
        if ids:
            _write(servos, each, ids)


def clear_watchdog(servos: Servos) -> None:
    """A servo whose watchdog has tripped takes no goal."""
    if (watchdog := servos.table.watchdog) is not None:
        servos.bus.write(watchdog.address, servos.same_rows(b"\0"))


def arm_watchdog(servos: Servos) -> None:
    profile, watchdog = servos.profile, servos.table.watchdog
    if watchdog is not None and (ticks := round(profile.bus.watchdog_s / TICK_S)):
        # A trip is reported to move a servo that has a homing offset, so those go without.
        ids = [joint.id for joint in profile.joints if joint.offset == 0]
        _write(servos, Wanted("watchdog", watchdog, ticks), ids)


def _write(servos: Servos, wanted: Wanted, ids: list[int]) -> None:
    rows = servos.same_rows(wanted.register.encode(wanted.value), ids)
    if unconfirmed := servos.write_checked(wanted.register, rows, PATIENT_TRIES):
        raise PlantError(f"{servos.named(unconfirmed)} did not take its {wanted.name}")
