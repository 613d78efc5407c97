"""Refusing what a profile asks of a servo that would ignore it."""

from collections.abc import Iterator

from microduck_core.config.layers import Setting
from microduck_core.config.servo import Servo
from microduck_core.errors import InputError
from microduck_core.robot.joints import JOINTS

_USUAL_GOAL_FORMAT = "position_time_speed"


def refuse_what_is_ignored(servo: Servo, settings: dict[str, Setting]) -> None:
    for key, why, remedy in _ignored(servo, settings):
        setting = settings[key]
        raise InputError(
            f"{setting.origin}: '{key}' is {setting.value!r}, but an {servo.model} {why}. {remedy}."
        )


def _ignored(servo: Servo, settings: dict[str, Setting]) -> Iterator[tuple[str, str, str]]:
    facts = servo.facts
    if settings["bus.baud"].value not in facts.bauds:
        yield "bus.baud", "cannot run at that rate", f"Use {', '.join(map(str, facts.bauds))}"
    if settings["bus.watchdog_s"].value and not facts.has_watchdog:
        yield "bus.watchdog_s", "has no bus watchdog", "Set it to 0"
    if settings["bus.goal_format"].value != _USUAL_GOAL_FORMAT and not facts.has_goal_formats:
        yield "bus.goal_format", "takes its goals in one form only", "Remove the key"
    if servo.counts_per_turn != facts.counts_per_turn:
        yield "servo.counts_per_turn", f"counts {facts.counts_per_turn} a turn", "Remove the key"
    for key in (f"joints.{joint}.offset" for joint in JOINTS):
        if abs(settings[key].value) > facts.max_offset:
            why = f"applies no offset beyond {facts.max_offset} either way"
            yield key, why, "Refit the horn, or put the rest into the joint's zero"
