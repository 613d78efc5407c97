"""What `enable` does with the duck as it is now, or why it is refused."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from microduck_core.config.limits import Limits
from microduck_core.plant.types import PlantStatus, State
from microduck_core.safety.reasons import Reason
from microduck_policy.control.skill_runner import SkillRunner
from microduck_policy.safety.detectors.detector import Tick
from microduck_policy.safety.detectors.posture import is_lying, why_not_standing
from microduck_policy.safety.squat import why_not_balanced
from microduck_policy.safety.state_machine import GETTING_DOWN, StateMachine

_UNDER_WAY = (State.RAMPING, State.RUNNING, State.RECOVERING, State.HELD)
STAND_IT_UP = "stand it up first (in simulation, call sim/reset)"


class Entry(Enum):
    UNDER_WAY = auto()  # it is enabled already
    RAMPING = auto()
    RISING = auto()  # by the sitting policy
    GETTING_UP = auto()  # by the get-up policy


class EntryFacts(NamedTuple):
    machine: StateMachine
    runner: SkillRunner
    limits: Limits
    plant: PlantStatus | None
    tick: Tick | None  # if it is fresh
    reason_to_stop: Reason | None
    disagreement: str  # between the two sides' servo settings
    unsuited: str  # why the gait may not drive this robot
    why_no_recovery: str
    can_sit: bool


# In each table, the first row that gives a reason refuses.
_Refusal = Callable[[EntryFacts], object]
_ALWAYS: tuple[_Refusal, ...] = (
    lambda f: (
        f.machine.state is State.FAULT
        and f"a fault is latched ({f.machine.cause}); call reset first"
    ),
    lambda f: f.plant and f.plant.shutting_down and f.plant.refusal,
    lambda f: f.reason_to_stop,
    lambda f: f.machine.phase in GETTING_DOWN and f.machine.stop_cause,
)
_AT_A_START: tuple[_Refusal, ...] = (
    lambda f: f.disagreement,
    lambda f: f.unsuited,
    lambda f: f.plant and not f.plant.is_powered and f.plant.refusal,
    lambda f: f.tick is None and "no fresh joint and IMU data; check that the plant is running",
    lambda f: f.runner.too_late,
)


def entry_for(facts: EntryFacts) -> Entry | str:
    """Text is a refusal."""
    is_under_way = facts.machine.state in _UNDER_WAY
    for refusal in _ALWAYS if is_under_way else (*_ALWAYS, *_AT_A_START):
        if reason := refusal(facts):
            return str(reason)
    return Entry.UNDER_WAY if is_under_way else _by_posture(facts)


def _by_posture(facts: EntryFacts) -> Entry | str:
    assert facts.tick is not None
    runner, positions_rad, imu = facts.runner, facts.tick.sample.positions_rad, facts.tick.imu
    if not (why := why_not_standing(positions_rad, imu, runner.home_rad, facts.limits)):
        return Entry.RAMPING
    if is_lying(imu, facts.limits):
        why_not = facts.why_no_recovery
        return f"{why}; {STAND_IT_UP}: {why_not}" if why_not else Entry.GETTING_UP
    if runner.skills.getup and not facts.why_no_recovery:  # it copes with any seat
        return Entry.GETTING_UP
    if not facts.can_sit:
        return f"{why}; {STAND_IT_UP}"
    if runner.rises_only_from_a_squat and (flaw := why_not_balanced(positions_rad, imu)):
        return f"{why}, and would fall over if it rose, because {flaw}; {STAND_IT_UP}"
    return Entry.RISING
