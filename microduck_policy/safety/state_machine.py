"""Events in, the next phase out. A test holds the tables in docs/safety.md to these."""

from enum import Enum, auto
from typing import NamedTuple

from microduck_core.plant.types import State


class Phase(Enum):
    """A step within one of the states that are reported."""

    RELAXED = auto()
    HOLDING = auto()
    POWERING = auto()  # waiting for the plant to switch torque on
    RAMPING = auto()
    RUNNING = auto()
    SLOWING = auto()  # coming to a stand, to hold
    STOPPING = auto()  # coming to a stand and sitting, in an orderly stop
    SINKING = auto()  # soft until at rest, in an orderly stop
    FALLEN = auto()
    LANDING = auto()  # soft until at rest, after a fault
    FAULTED = auto()


class Event(Enum):
    ENABLE = auto()
    ENABLE_UNPOWERED = auto()
    DISABLE = auto()
    STOP = auto()
    FALL = auto()
    FAULT = auto()
    BLIND = auto()  # a fault with no sound pose to follow, and so with no soft landing
    DONE = auto()
    GIVE_UP = auto()
    TORQUE_ON = auto()
    TORQUE_OFF = auto()
    PLANT_FAULT = auto()
    RESET = auto()
    NEW_PLANT = auto()
    NEW_PLANT_POWERED = auto()


class Transition(NamedTuple):
    event: Event
    sources: tuple[Phase, ...]
    target: Phase
    torque: bool | None = None  # what the plant is asked to switch it to


STATE_OF = {
    Phase.RELAXED: State.RELAXED,
    Phase.HOLDING: State.HOLDING,
    Phase.POWERING: State.RAMPING,
    Phase.RAMPING: State.RAMPING,
    Phase.RUNNING: State.RUNNING,
    Phase.SLOWING: State.RUNNING,
    Phase.STOPPING: State.RUNNING,
    Phase.SINKING: State.LIMP,
    Phase.FALLEN: State.LIMP,
    Phase.LANDING: State.FAULT,
    Phase.FAULTED: State.FAULT,
}

_IDLE = (Phase.RELAXED, Phase.HOLDING, Phase.SINKING, Phase.FALLEN)
_UPRIGHT = (Phase.HOLDING, Phase.RAMPING, Phase.RUNNING, Phase.SLOWING)
_POWERED = (*_UPRIGHT, Phase.STOPPING, Phase.SINKING, Phase.FALLEN)
_ACTIVE = (Phase.POWERING, *_POWERED)

TRANSITIONS = (
    Transition(Event.ENABLE, _IDLE, Phase.RAMPING),
    Transition(Event.ENABLE, (Phase.SLOWING,), Phase.RUNNING),
    Transition(Event.ENABLE_UNPOWERED, (Phase.RELAXED,), Phase.POWERING, torque=True),
    Transition(Event.DISABLE, (Phase.POWERING,), Phase.RELAXED, torque=False),
    Transition(Event.DISABLE, (Phase.RAMPING,), Phase.HOLDING),
    Transition(Event.DISABLE, (Phase.RUNNING,), Phase.SLOWING),
    Transition(Event.STOP, (Phase.POWERING,), Phase.RELAXED, torque=False),
    Transition(Event.STOP, (Phase.RUNNING, Phase.SLOWING), Phase.STOPPING),
    Transition(Event.STOP, (Phase.HOLDING, Phase.RAMPING, Phase.FALLEN), Phase.SINKING),
    Transition(Event.FALL, (Phase.POWERING,), Phase.RELAXED, torque=False),
    Transition(Event.FALL, _UPRIGHT, Phase.FALLEN),
    Transition(Event.FALL, (Phase.STOPPING,), Phase.SINKING),
    Transition(Event.FAULT, _ACTIVE, Phase.LANDING),
    Transition(Event.BLIND, (*_ACTIVE, Phase.LANDING), Phase.FAULTED, torque=False),
    Transition(Event.DONE, (Phase.RAMPING,), Phase.RUNNING),
    Transition(Event.DONE, (Phase.SLOWING,), Phase.HOLDING),
    Transition(Event.DONE, (Phase.STOPPING,), Phase.SINKING),
    Transition(Event.DONE, (Phase.SINKING,), Phase.RELAXED, torque=False),
    Transition(Event.DONE, (Phase.LANDING,), Phase.FAULTED, torque=False),
    Transition(Event.GIVE_UP, (Phase.POWERING,), Phase.RELAXED, torque=False),
    Transition(Event.GIVE_UP, (Phase.RAMPING,), Phase.HOLDING),
    Transition(Event.TORQUE_ON, (Phase.RELAXED,), Phase.HOLDING),
    Transition(Event.TORQUE_ON, (Phase.POWERING,), Phase.RAMPING),
    Transition(Event.TORQUE_OFF, _POWERED, Phase.RELAXED),
    Transition(Event.PLANT_FAULT, tuple(Phase), Phase.FAULTED),
    Transition(Event.RESET, (Phase.LANDING, Phase.FAULTED), Phase.RELAXED, torque=False),
    Transition(Event.NEW_PLANT, tuple(Phase), Phase.RELAXED),
    Transition(Event.NEW_PLANT_POWERED, tuple(Phase), Phase.HOLDING),
)
_BY_SOURCE = {(source, row.event): row for row in TRANSITIONS for source in row.sources}


def transition(phase: Phase, event: Event) -> Transition | None:
    """None means that the event changes nothing in this phase."""
    return _BY_SOURCE.get((phase, event))
