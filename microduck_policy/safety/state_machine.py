"""Events in, the next phase out. A test holds the tables in docs/safety.md to these."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from microduck_core.plant.types import State
from microduck_core.safety.reasons import Reason
from microduck_policy.safety.reasons import AskedToRest, Stopping, WaitingForPlant


class Phase(StrEnum):
    """A step within one of the states that are reported."""

    RELAXED = auto()
    HOLDING = auto()
    POWERING = auto()  # waiting for the plant to switch torque on
    RAMPING = auto()
    STEADYING = auto()  # at zero command, after getting up or being set down
    RUNNING = auto()
    SLOWING = auto()  # coming to a stand, to hold
    STOPPING = auto()  # coming to a stand and sitting, in an orderly stop
    CROUCHING = auto()  # an orderly stop with no sitting policy, or no time for one
    HELD = auto()
    SINKING = auto()  # soft until at rest, in an orderly stop
    FALLEN = auto()
    SETTLING = auto()  # soft until at rest, to get up
    EASING = auto()  # to the home pose, lying
    RISING = auto()
    LANDING = auto()  # soft until at rest, after a fault
    FAULTED = auto()


class Event(Enum):
    ENABLE = auto()
    ENABLE_UNPOWERED = auto()
    DISABLE = auto()
    STOP = auto()
    CROUCH = auto()
    FALL = auto()
    RECOVER = auto()
    LIFT = auto()
    FAULT = auto()
    BLIND = auto()  # a fault with no sound pose to follow, and so with no soft landing
    DONE = auto()
    GIVE_UP = auto()
    TORQUE_ON = auto()
    TORQUE_OFF = auto()
    PLANT_FAULT = auto()
    SHUTDOWN = auto()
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
    Phase.STEADYING: State.RUNNING,
    Phase.RUNNING: State.RUNNING,
    Phase.SLOWING: State.RUNNING,
    Phase.STOPPING: State.RUNNING,
    Phase.CROUCHING: State.RUNNING,
    Phase.HELD: State.HELD,
    Phase.SINKING: State.LIMP,
    Phase.FALLEN: State.LIMP,
    Phase.SETTLING: State.LIMP,
    Phase.EASING: State.RECOVERING,
    Phase.RISING: State.RECOVERING,
    Phase.LANDING: State.FAULT,
    Phase.FAULTED: State.FAULT,
}

_IDLE = (Phase.RELAXED, Phase.HOLDING, Phase.SINKING, Phase.FALLEN, Phase.SETTLING)
_WALKING = (Phase.STEADYING, Phase.RUNNING)
_STILL = (Phase.HOLDING, Phase.RAMPING, Phase.HELD)
_GETTING_UP = (Phase.SETTLING, Phase.EASING, Phase.RISING)
_UPRIGHT = (*_STILL, *_WALKING, Phase.SLOWING)
GETTING_DOWN = (Phase.STOPPING, Phase.CROUCHING)
_POWERED = (*_UPRIGHT, *GETTING_DOWN, Phase.SINKING, Phase.FALLEN, *_GETTING_UP)
_ACTIVE = (Phase.POWERING, *_POWERED)

TRANSITIONS = (
    Transition(Event.ENABLE, _IDLE, Phase.RAMPING),
    Transition(Event.ENABLE, (Phase.SLOWING,), Phase.RUNNING),
    Transition(Event.ENABLE_UNPOWERED, (Phase.RELAXED,), Phase.POWERING, torque=True),
    Transition(Event.DISABLE, (Phase.POWERING,), Phase.RELAXED, torque=False),
    Transition(Event.DISABLE, (Phase.RAMPING, Phase.HELD), Phase.HOLDING),
    Transition(Event.DISABLE, _WALKING, Phase.SLOWING),
    Transition(Event.DISABLE, _GETTING_UP, Phase.FALLEN),
    Transition(Event.STOP, (Phase.POWERING,), Phase.RELAXED, torque=False),
    Transition(Event.STOP, (*_WALKING, Phase.SLOWING), Phase.STOPPING),
    Transition(Event.STOP, (*_STILL, Phase.FALLEN, *_GETTING_UP), Phase.SINKING),
    Transition(Event.CROUCH, (*_WALKING, Phase.SLOWING, Phase.STOPPING), Phase.CROUCHING),
    Transition(Event.FALL, _UPRIGHT, Phase.FALLEN),
    Transition(Event.FALL, GETTING_DOWN, Phase.SINKING),
    Transition(Event.RECOVER, (Phase.RAMPING, *_WALKING, Phase.RISING), Phase.SETTLING),
    Transition(Event.LIFT, _WALKING, Phase.HELD),
    Transition(Event.FAULT, _ACTIVE, Phase.LANDING),
    Transition(Event.BLIND, (*_ACTIVE, Phase.LANDING), Phase.FAULTED, torque=False),
    Transition(Event.DONE, (Phase.RAMPING, Phase.STEADYING), Phase.RUNNING),
    Transition(Event.DONE, (Phase.SLOWING,), Phase.HOLDING),
    Transition(Event.DONE, GETTING_DOWN, Phase.SINKING),
    Transition(Event.DONE, (Phase.SINKING,), Phase.RELAXED, torque=False),
    Transition(Event.DONE, (Phase.SETTLING,), Phase.EASING),
    Transition(Event.DONE, (Phase.EASING,), Phase.RISING),
    Transition(Event.DONE, (Phase.HELD, Phase.RISING), Phase.STEADYING),
    Transition(Event.DONE, (Phase.LANDING,), Phase.FAULTED, torque=False),
    Transition(Event.GIVE_UP, (Phase.POWERING,), Phase.RELAXED, torque=False),
    Transition(Event.GIVE_UP, (Phase.RAMPING,), Phase.HOLDING),
    Transition(Event.GIVE_UP, (*_WALKING, Phase.RISING), Phase.FALLEN),
    Transition(Event.TORQUE_ON, (Phase.RELAXED,), Phase.HOLDING),
    Transition(Event.TORQUE_ON, (Phase.POWERING,), Phase.RAMPING),
    Transition(Event.TORQUE_OFF, _POWERED, Phase.RELAXED),
    Transition(Event.PLANT_FAULT, tuple(Phase), Phase.FAULTED),
    Transition(Event.SHUTDOWN, _POWERED, Phase.SINKING),
    Transition(Event.RESET, (Phase.LANDING, Phase.FAULTED), Phase.RELAXED, torque=False),
    Transition(Event.NEW_PLANT, tuple(Phase), Phase.RELAXED),
    Transition(Event.NEW_PLANT_POWERED, tuple(Phase), Phase.HOLDING),
)
_BY_SOURCE = {(source, row.event): row for row in TRANSITIONS for source in row.sources}


class StateMachine:
    """Others read its fields, and only its own methods write them."""

    def __init__(self) -> None:
        self.phase, self.state = Phase.RELAXED, State.RELAXED
        self.cause: Reason = WaitingForPlant()
        self.stop_cause: Reason = AskedToRest()  # of the newest orderly stop
        self.torque_request: bool | None = None
        self.since_s = 0.0  # when the present phase began
        self.transitions = 0

    def fire(self, event: Event, cause: Reason, now_s: float) -> bool:
        """The only place where the phase changes. False if the table has no row for the event."""
        if (row := _BY_SOURCE.get((self.phase, event))) is None:
            return False
        if (self.phase, row.target) != (Phase.SLOWING, Phase.STOPPING):
            self.since_s = now_s  # a duck that is already slowing does not start again
        self.phase, self.state, self.cause = row.target, STATE_OF[row.target], cause
        self.torque_request = row.torque  # one that was not yet sent belongs to the phase we leave
        self.transitions += 1
        if isinstance(cause, Stopping):
            self.stop_cause = cause.cause
        return True

    def restate(self, cause: Reason) -> None:
        """The phase goes on, for another reason."""
        self.cause = cause

    def leave_out(self, pause_s: float) -> None:
        """This time does not count towards the present phase."""
        self.since_s += pause_s

    def take_torque_request(self) -> bool | None:
        request, self.torque_request = self.torque_request, None
        return request
