"""What every cutoff of the supervisor is shown, and what it answers."""

from dataclasses import dataclass

from microduck_core.config.profile import Profile
from microduck_core.plant.types import ImuSample, PlantStatus, Sample, State
from microduck_core.robot.joints import Array
from microduck_core.safety.reasons import Reason
from microduck_policy.control.skill_runner import SkillRunner
from microduck_policy.safety.pace import Pace


@dataclass(slots=True)
class Tick:
    sample: Sample
    imu: ImuSample
    plant: PlantStatus
    state: State
    runner: SkillRunner
    pace: Pace
    tilt_deg: float  # that a move gives the trunk on purpose
    goals_rad: Array | None  # what was sent in answer to the sample before
    actions_rad: Array | None = None  # the policy's targets less its home pose, once it has run


class Detector:
    """One cutoff. Its row in `cutoffs.CUTOFFS` says what happens when it trips."""

    warning: Reason | None = None

    def __init__(self, profile: Profile) -> None:
        self._profile, self._limits = profile, profile.limits

    def check(self, tick: Tick) -> Reason | None:
        raise NotImplementedError
