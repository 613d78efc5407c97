"""Loading and running ONNX policies, under a supervisor."""

from typing import TYPE_CHECKING

# Importing microduck_core also installs the hook that serves the released names.
from microduck_core.system.exports import lazy_exports

if TYPE_CHECKING:
    from microduck_policy.control.commands import UserCommands
    from microduck_policy.control.controller import Controller, PolicyFailure
    from microduck_policy.control.skills import Skills, load_skills
    from microduck_policy.delay.compensation import Compensation, compensation_for
    from microduck_policy.loading.policy import Policy, load_policy
    from microduck_policy.loading.settings import PolicySettings
    from microduck_policy.safety.supervisor import Supervisor
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "Compensation",
    "Controller",
    "Policy",
    "PolicyFailure",
    "PolicySettings",
    "Skills",
    "Supervisor",
    "UserCommands",
    "compensation_for",
    "load_policy",
    "load_skills",
]
