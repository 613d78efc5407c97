"""Showing the policy the state that the robot will be in when its command arrives."""

import itertools
import shlex
from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.types import NS_PER_S, DelayRange, PlantStatus
from microduck_core.robot.joints import RATE_HZ, TICK_NS, Array
from microduck_policy.delay.predictor import HORIZON_S, SENSED_SIZE, History, Predictor
from microduck_policy.delay.predictor_file import find_predictor, load_predictor, made_for
from microduck_policy.loading.policy import Policy

_JUDGE_ONE_IN = 3
_JUDGED = 2 * RATE_HZ // _JUDGE_ONE_IN
_MAX_GAP_TICKS = 10
_HARMLESS_LOST = 4  # samples, of the hundred or so that the prediction is judged on
_UNFILED = 30  # more than fill the history
_TOLERANCE_S = 0.002
_UNPREDICTED_TOLERANCE_S = 0.005  # the least robust gaits that were tried fall soon after this


class Compensation:
    """With no predictor, it has the plant pad a delay that is too short, and refuses a long one."""

    def __init__(
        self,
        trained_s: tuple[float, float],
        predictor: Predictor | None,
        prepare_command: str = "microduck policy prepare",  # that makes this gait's predictor
    ) -> None:
        self._prepare_command = prepare_command
        low_s, high_s = trained_s
        longest_s = high_s if predictor is None else max((low_s + high_s) / 2 + HORIZON_S, high_s)
        self.delay_range = DelayRange(low_s, high_s, longest_s)
        self.predictor = predictor
        self.reflex = predictor.reflex if predictor else None
        self.delay_s = self.horizon_s = 0.0
        self.too_late = ""  # why the delay cannot be made up for
        self._history, self._turns = History(), itertools.cycle(range(_JUDGE_ONE_IN))
        self.reset()

    def reset(self) -> None:
        self._stamp_ns: int | None = None
        self._sensed: Array = np.zeros(SENSED_SIZE)
        # Changes to the history wait until it is needed, which on board is never.
        self._unfiled: deque[tuple[Callable[..., None], tuple[Array, ...]]] = deque(maxlen=_UNFILED)
        self._awaited: deque[tuple[int, Array, Array]] = deque()  # when, foreseen, read then
        self._errors: deque[tuple[float, float]] = deque(maxlen=_JUDGED)
        self._lost: deque[int] = deque(maxlen=_JUDGED * _JUDGE_ONE_IN)  # before each sample
        self.error = self.error_without = 0.0  # means, with the prediction and with none

    def resume(self, other: "Compensation") -> None:
        """Go on from its readings and goals, which must be about the same home pose."""
        if other._stamp_ns is not None:
            self._stamp_ns, self._sensed = other._stamp_ns, other._sensed
            self._history, self._unfiled = other._history, other._unfiled
            self._history.look_ahead(self.horizon_s)

    @property
    def reason_to_stop(self) -> str:
        if self.predictor is None or len(self._errors) < _JUDGED or self.too_late:
            return self.too_late
        if self.error <= max(self.error_without, float(self.predictor.harmless_error)):
            return ""
        remedy = (
            "samples are being missed, so check the computer's load, the bus and the link"
            if sum(self._lost) > _HARMLESS_LOST
            else "check the profile's simulation settings, "
            f"and run `{self._prepare_command} --again`"
        )
        ahead_ms = self.horizon_s * 1000
        return f"predicting {ahead_ms:.0f} ms ahead is no better than not predicting; {remedy}"

    def note_plant(self, status: PlantStatus) -> None:
        wanted, median_s = self.delay_range, status.delay.median_s if status.delay else 0.0
        self.too_late = ""
        if self.predictor is None:
            self.delay_s = median_s
            if round(median_s - wanted.high_s, 5) > _UNPREDICTED_TOLERANCE_S:
                self.too_late = (
                    f"the delay is {median_s * 1000:.0f} ms, and the gait was trained for "
                    f"{wanted.high_s * 1000:g} ms at most; run `{self._prepare_command}`, "
                    "and start the duck again"
                )
            return
        self.delay_s = status.held_to_s or median_s
        delay_s = min(self.delay_s, wanted.longest_s)
        horizon_s = delay_s - wanted.middle_s if round(delay_s, 5) > wanted.high_s else 0.0
        if horizon_s != self.horizon_s:
            self.horizon_s = horizon_s
            self._history.look_ahead(horizon_s)
        if median_s > wanted.longest_s + _TOLERANCE_S:
            self.too_late = (
                f"the delay is {median_s * 1000:.0f} ms, and the predictor is prepared for "
                f"{wanted.longest_s * 1000:g} ms at most"
            )

    def foresee(self, sensed: Array, stamp_ns: int) -> Array:
        """Follow each call with `note_goals`."""
        if self.predictor is None:
            return sensed
        if (before_ns := self._stamp_ns) is None:
            self._history.start(sensed)
        else:
            lost = min(round((stamp_ns - before_ns) / TICK_NS) - 1, _MAX_GAP_TICKS)
            self._unfiled += [(History.repeat, ())] * lost
            self._lost.append(lost)
            self._judge(self.predictor, sensed, stamp_ns, before_ns)
        self._unfiled.append((History.add_reading, (sensed,)))
        self._stamp_ns, self._sensed = stamp_ns, sensed
        if not self.horizon_s:
            self._errors.clear()
            self._awaited.clear()
            self.error = self.error_without = 0.0
            return sensed
        while self._unfiled:
            file, values = self._unfiled.popleft()
            file(self._history, *values)
        foreseen = self.predictor.predict(self._history.features())
        if next(self._turns) == 0:
            self._awaited.append((stamp_ns + round(self.horizon_s * NS_PER_S), foreseen, sensed))
        return foreseen

    def note_goals(self, offsets_rad: Array) -> None:
        if self.predictor is not None:
            self._unfiled.append((History.add_goals, (offsets_rad,)))

    def _judge(self, predictor: Predictor, sensed: Array, stamp_ns: int, before_ns: int) -> None:
        while self._awaited and self._awaited[0][0] <= stamp_ns:
            due_ns, foreseen, unforeseen = self._awaited.popleft()
            share = min((stamp_ns - due_ns) / max(stamp_ns - before_ns, 1), 1)
            outcome = sensed + share * (self._sensed - sensed)
            errors = np.array([foreseen - outcome, unforeseen - outcome]) @ predictor.error_weights
            new = np.sqrt((errors * errors).sum(axis=1)).tolist()
            old = self._errors[0] if len(self._errors) == _JUDGED else (0.0, 0.0)
            self._errors.append(new)
            self.error += (new[0] - old[0]) / _JUDGED
            self.error_without += (new[1] - old[1]) / _JUDGED


def compensation_for(
    policy: Policy,
    profile: Profile,
    mjcf: Path | None,
    path: Path | None,
    warn: Callable[[str], None],
) -> Compensation:
    """With the predictor at `path`, or else the one that was prepared for these, if any."""
    purpose, predictor = made_for(policy, profile, mjcf), None
    if path := path or find_predictor(purpose):
        predictor, note = load_predictor(path, purpose)
        if note:
            warn(note)
    words = ["microduck", "policy", "prepare", policy.source, "--robot", profile.source]
    words += ["--mjcf", str(mjcf.absolute())] if mjcf else []
    return Compensation(policy.settings.trained_delay_s, predictor, shlex.join(words))
