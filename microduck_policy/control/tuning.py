"""The gait's settings that may be turned while it walks."""

from collections.abc import Mapping

from microduck_core.config.knobs import TUNED, Knob, KnobValue
from microduck_core.config.layers import Layer, Setting, merge, nested
from microduck_core.config.profile import Profile
from microduck_core.errors import InputError
from microduck_policy.control.skill_runner import STANDING_STIFFNESS, SkillRunner
from microduck_policy.loading.settings import PolicySettings

WALKING_GAIN, COMPENSATION = "servo.walking_gain", "compensation"
_SCALE_SHARES = (0.1, 2.0)  # of the policy's own
_FILTERS: dict[str, tuple[str, float, float]] = {
    "low_pass.enabled": ("smooth the joint targets", 0, 0),
    "low_pass.legs": ("the weight of each new target of a leg", 0.1, 1),
    "low_pass.head": ("the weight of each new target of the head", 0.1, 1),
    "voltage_compensation.enabled": ("scale actions up as the battery falls", 0, 0),
    "voltage_compensation.nominal_v": ("the voltage at which actions are left alone", 5, 9),
    "command_smoothing.enabled": ("ease into each new command", 0, 0),
    "command_smoothing.weight": ("the share of the gap that each tick closes", 0.02, 1),
    "imu_median.enabled": ("show the policy the median of three IMU samples", 0, 0),
}


class Tuning:
    """The gait's own knobs start afresh with each gait. The gain and compensation last."""

    def __init__(self, runner: SkillRunner, profile: Profile) -> None:
        self._runner, self._servo = runner, profile.servo
        self._gait = runner.gait
        self._own: dict[str, KnobValue] = {}
        self._lasting: dict[str, KnobValue] = {}

    @property
    def changes(self) -> dict[str, KnobValue]:
        if self._gait is not self._runner.gait:
            self._gait, self._own = self._runner.gait, {}
        return self._own | self._lasting

    @property
    def of_the_gait(self) -> list[str]:
        """The tuned keys that a swap drops."""
        return [key for key in self.changes if key in self._own]

    @property
    def origins(self) -> dict[str, Setting]:
        """The gait's settings in force."""
        tuned = {key: Setting(self._own[key], TUNED) for key in self.of_the_gait}
        return self._gait.origins | tuned

    def knobs(self) -> dict[str, Knob]:
        changes, settings, servo = self.changes, self._gait.settings, self._servo
        scale = settings.action_scale
        scales = list(scale) if isinstance(scale, tuple) else [scale]
        knobs = {
            "action_scale": Knob(
                scales if len(set(scales)) > 1 else float(scales[0]),
                "the radians of target for each unit of action",
                round(_SCALE_SHARES[0] * min(scales), 9),
                _SCALE_SHARES[1] * max(scales),
            )
        }
        for key, (description, low, high) in _FILTERS.items():
            section, name = key.split(".")
            value = getattr(getattr(settings, section), name)
            knobs[key] = Knob(value, description, min(low, value), max(high, value))
        # The guard takes the soft gain for a duck that has gone limp.
        least_gain = min(int(servo.soft_gain / STANDING_STIFFNESS) + 1, servo.walking_gain)
        knobs[WALKING_GAIN] = Knob(
            servo.walking_gain, "the gain while a policy drives", least_gain, servo.holding_gain
        )
        if self._runner.offered_compensation is not None:
            knobs[COMPENSATION] = Knob("on", "make up for too little or too much delay")
        return {
            key: knob._replace(value=changes.get(key, knob.value)) for key, knob in knobs.items()
        }

    def set(self, given: Mapping[str, object]) -> None:
        """All of them ease in, or else none does."""
        knobs = self.knobs()
        if unknown := [key for key in given if key not in knobs]:
            raise InputError(f"{unknown[0]} cannot be tuned. Use {', '.join(knobs)}.")
        for key, value in {key: knobs[key].checked(key, v) for key, v in given.items()}.items():
            (self._lasting if key in (WALKING_GAIN, COMPENSATION) else self._own)[key] = value
        values = nested({key: setting.value for key, setting in self.origins.items()})
        settings, _ = merge(PolicySettings, [Layer(TUNED, values)])
        gain = self._lasting.get(WALKING_GAIN, self._servo.walking_gain)
        assert isinstance(gain, int)
        compensates = self._lasting.get(COMPENSATION) != "off"
        self._runner.tune(settings, compensates, gain / self._servo.walking_gain)
