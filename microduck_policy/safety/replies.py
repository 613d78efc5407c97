"""The words of a reply. They come from the phase that the request has left the machine in."""

from microduck_core.plant.types import State
from microduck_policy.safety.reasons import AboutToRise
from microduck_policy.safety.state_machine import GETTING_DOWN, Phase, StateMachine

# Where a phase is only a step on the way, the reply says where that way leads.
_OUTLOOKS = {
    Phase.POWERING: "{start}, then running",
    Phase.RAMPING: "{start}, then running",
    Phase.SETTLING: "getting up, then running",
    Phase.SLOWING: "coming to a stand, then holding",
    Phase.STOPPING: "stopping: {stop_cause}; then relaxed",
    Phase.CROUCHING: "stopping: {stop_cause}; then relaxed",
    Phase.SINKING: "stopping: {stop_cause}; then relaxed",
}
_STILL_ON_ITS_WAY = (State.RAMPING, State.RECOVERING, State.HELD)


def outlook(machine: StateMachine) -> str:
    start = "rising" if isinstance(machine.cause, AboutToRise) else "ramping to the home pose"
    words = _OUTLOOKS.get(machine.phase, "{state}: {cause}")
    return words.format(start=start, **vars(machine))


def why_no_skill(machine: StateMachine) -> str:
    if machine.phase is Phase.STEADYING:
        return "the duck is still finding its balance; ask again in a second"
    if machine.phase in (Phase.SLOWING, *GETTING_DOWN, Phase.SINKING):
        return f"the duck is {outlook(machine)}"
    if machine.state is State.FAULT:
        return f"a fault is latched ({machine.cause}); call reset first"
    is_on_its_way = machine.state in _STILL_ON_ITS_WAY or machine.phase is Phase.SETTLING
    remedy = "ask again once it is running" if is_on_its_way else "enable it first"
    return f"the duck is {machine.state} ({machine.cause}); {remedy}"
