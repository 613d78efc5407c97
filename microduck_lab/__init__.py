"""Offline work with the simulator and the policy together."""

from typing import TYPE_CHECKING

# Importing microduck_core also installs the hook that serves the released names.
from microduck_core.system.exports import lazy_exports

if TYPE_CHECKING:
    from microduck_lab.bags.reader import Bag
    from microduck_lab.blackbox.incident import Incident, load_incident
    from microduck_lab.lockstep import LockstepDuck
    from microduck_lab.rollout import RolloutResult, run_rollout
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "Bag",
    "Incident",
    "LockstepDuck",
    "RolloutResult",
    "load_incident",
    "run_rollout",
]
