"""Whether a policy may drive this plant."""

from microduck_core.config.profile import Profile
from microduck_core.plant.types import PlantStatus
from microduck_policy.loading.policy import Policy


def refusal_on_hardware(
    policies: list[Policy], profile: Profile, plant: PlantStatus | None, any_policy: bool
) -> str:
    if plant is None or plant.backend in ("sim", "virtual"):
        return ""
    if plant.robot != profile.build:
        return (
            f"the robot is a {plant.robot}, but the policy node was told of a "
            f"{profile.build}; give both sides the same profile"
        )
    reasons = [] if any_policy else [policy.why_not_on_hardware(profile) for policy in policies]
    unsuited = "; ".join(filter(None, reasons))
    return unsuited and f"{unsuited}. Choose another, or pass --any-policy."
