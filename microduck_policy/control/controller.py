"""One control step: observe, run the network, and turn its actions into joint targets."""

import copy
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from microduck_core.plant.types import ImuSample, Sample
from microduck_core.robot.joints import JOINT_INDEX, Array
from microduck_core.robot.rotations import gravity_in_trunk
from microduck_policy.control.commands import BODY, COMMAND_SIZE, HEAD, TWIST
from microduck_policy.control.filters import Filters, filters_of
from microduck_policy.delay.compensation import Compensation
from microduck_policy.delay.predictor import Floats
from microduck_policy.loading.policy import Policy
from microduck_policy.loading.settings import LAYOUT, PolicySettings
from microduck_policy.loading.signature import ACTION_SIZE
from microduck_policy.observation.builder import Observer
from microduck_policy.observation.terms import Inputs

_BATTERY_WEIGHT = 0.1  # of each new reading, at about one a second
_NO_ACTIONS = np.full(ACTION_SIZE, np.nan)
_NO_CLOCK = np.zeros(2)
_OFFSETS, _VELOCITIES = slice(6, 6 + ACTION_SIZE), slice(6 + ACTION_SIZE, None)


class PolicyFailure(Exception):
    """The policy gave nothing that a servo may be sent."""


class Inference(NamedTuple):
    step: int  # since the network's memory was zeroed
    memory: Floats  # the recurrent state before this step
    observation: Floats
    actions: Array  # before any clip; NaN if the network failed


class Controller:
    """Its arrays follow the policy's own joint order. `joint_slots` places them in `JOINTS`."""

    def __init__(
        self,
        policy: Policy,
        compensation: Compensation | None = None,
        *,
        as_move: bool = False,
        follows_head: bool = False,  # a move that is given the user's head and body commands
        compensates: bool = True,  # false keeps the compensation for a later `retune`
    ) -> None:
        self.policy, self._compensation = policy, compensation
        self.inference: Inference | None = None  # the newest
        settings = self._settings = policy.settings
        if not as_move:
            policy.require_gait()
        self._is_move, self._smooths = as_move, follows_head or not as_move
        self.joint_slots = np.array([JOINT_INDEX[joint] for joint in settings.joints])
        self.home_rad = np.array(settings.home_rad)
        self._network, self._observer = policy.network, Observer(settings.observation)
        self._clock = settings.gait_clock if "phase" in settings.layout else None
        self.user_input: Array | None = None  # for the term `input`; None is zeros
        self._no_input = np.zeros(settings.observation.size_of("input"))
        self._has_more_terms = not {*settings.layout} <= {*LAYOUT, "phase"}
        self._action_clip = settings.action_clip
        self._battery_v: float | None = None
        self._easing: tuple[Filters, ...] = (filters_of(settings, compensates),)
        self.reset()

    def forget(self) -> None:
        """Zero the network's memory, its history and clock, and the predictor's."""
        self._network.reset()
        self._observer.reset()
        if self._compensation is not None:
            self._compensation.reset()
        self._steps = self._clock_ticks = 0
        self._shown: Array | None = None  # to the network, on the tick before

    def reset(self) -> None:
        self.forget()
        self._actions = np.zeros(len(self.home_rad))
        self.smoothed_intent = np.zeros(COMMAND_SIZE)
        self._targets_rad: Array | None = None
        self._recent_imu: deque[Array] = deque(maxlen=3)
        self._finish_easing()

    def take_over(self, other: "Controller", *, keeps_targets: bool = False) -> None:
        """Go on from its last action and its filters, as the official runtime does.

        With `keeps_targets`, that action is restated in our own scale and about our own home.
        """
        self.forget()
        order = np.argsort(other.joint_slots)[self.joint_slots]
        self._actions, self._battery_v = other._actions[order], other._battery_v
        self._targets_rad = None if other._targets_rad is None else other._targets_rad[order]
        self.smoothed_intent, self._recent_imu = other.smoothed_intent, other._recent_imu
        self._finish_easing()
        if keeps_targets:
            offsets_rad = (
                other.home_rad[order] - self.home_rad + other._scale[order] * self._actions
            )
            self._actions = offsets_rad / self._scale

    @property
    def remembers(self) -> bool:
        """Whether what it does depends on more than this tick's readings and the last action."""
        predicts = self._compensation is not None and self._compensation.horizon_s > 0
        has_history = self._settings.observation.frames > 1
        keeps_time = self._clock is not None or self.policy.table is not None
        return predicts or has_history or self._network.is_recurrent or keeps_time

    def can_resume(self, other: "Controller") -> bool:
        """Whether the other's memory, history and clock mean the same to this one."""
        return self._network.sha256 == other._network.sha256 and all(
            getattr(self._settings, key) == getattr(other._settings, key)
            for key in ("observation", "gait_clock", "joints", "home_rad")
        )

    def resume(self, other: "Controller") -> None:
        """Go on in the middle of its stride, and ease from its filters into our own."""
        memory, foresight = other._network.state, copy.copy(other._compensation)
        self.take_over(other)  # which may zero what the two share
        self._network.state, self._observer.frames = memory, other._observer.frames
        self._steps, self._clock_ticks = other._steps, other._clock_ticks
        if self._compensation is not None and foresight is not None:
            self._compensation.resume(foresight)
        self._easing = other._filters.way_to(self._filters)

    def retune(self, settings: PolicySettings, compensates: bool) -> None:
        """Ease into the scale and the filters of these settings."""
        if self._compensation is not None and not self._filters.foresight_share:
            self._compensation.reset()
        self._easing = self._filters.way_to(filters_of(settings, compensates))

    def twin(self) -> "Controller":
        """A copy that can be stepped without disturbing this one."""
        twin = copy.copy(self)
        twin._network, twin._observer = copy.copy(self._network), copy.copy(self._observer)
        twin._recent_imu = self._recent_imu.copy()
        return twin

    def note_battery(self, voltage_v: float) -> None:
        if 0 < voltage_v < math.inf:
            mean_v = voltage_v if self._battery_v is None else self._battery_v
            self._battery_v = mean_v + _BATTERY_WEIGHT * (voltage_v - mean_v)
            self._use(self._filters)

    def step(self, sample: Sample, imu: ImuSample, intent: Array, skipped: int = 0) -> Array:
        """Return the targets, or raise `PolicyFailure`. It first makes up for `skipped` ticks."""
        if self._easing:
            self._use(self._easing[0])
            self._easing = self._easing[1:]
        slots, gravity = self.joint_slots, gravity_in_trunk(imu.orientation)
        offsets_rad = sample.positions_rad[slots] - self.home_rad
        sensed = np.concatenate(
            [imu.gyro_rad_s, gravity, offsets_rad, sample.velocities_rad_s[slots]]
        )
        shown, share = sensed, self._filters.foresight_share
        if foresight := self._compensation if share else None:
            shown = foresight.foresee(sensed, sample.stamp_ns)
            shown = shown if share == 1 else sensed + share * (shown - sensed)
        before, self._shown = (shown if self._shown is None else self._shown), shown
        # Only the network runs for these, since more work would make a slow board slower still.
        for tick in range(skipped):
            self.act(before + (tick + 1) / (skipped + 1) * (shown - before), intent)
        targets_rad = self.act(shown, intent)
        if foresight:
            foresight.note_goals(targets_rad - self.home_rad)
        return targets_rad

    def act(self, sensed: Array, intent: Array) -> Array:
        """`sensed` is gyro, gravity, joint positions less home, and joint velocities."""
        observation, memory = self._observe(sensed, intent), self._network.state
        actions = _NO_ACTIONS
        try:
            if not math.isfinite(sum(observation.tolist())):
                raise ValueError("its input holds NaN or infinity")
            actions = self._network.run(observation)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise PolicyFailure(
                f"inference failed: {' '.join(str(error).split())[:200]}"
            ) from error
        finally:
            self.inference = Inference(self._steps, memory, observation, actions)
            self._steps += 1
        if not math.isfinite(sum(actions.tolist())):
            slot = int(np.argmin(np.isfinite(actions)))
            value = "NaN" if math.isnan(actions[slot]) else "infinity"
            raise PolicyFailure(f"the policy gave {value} for {self._settings.joints[slot]}")
        if (most := self._action_clip) is not None:
            actions = np.minimum(np.maximum(actions, -most), most)
        self._actions = actions
        targets_rad: Array = self.home_rad + self._scale * actions
        if self._low_passes and (previous_rad := self._targets_rad) is not None:
            targets_rad = previous_rad + self._filters.target_weights * (targets_rad - previous_rad)
        self._targets_rad = targets_rad
        return targets_rad

    def _observe(self, sensed: Array, intent: Array) -> Floats:
        filters, motion = self._filters, sensed
        smoothed, twist = intent, intent[TWIST]
        if self._smooths and (weight := filters.command_weight) < 1:
            smoothed = self.smoothed_intent + weight * (intent - self.smoothed_intent)
        if self._is_move:
            # A skill's command is not a velocity, so the gait's command filter must not start from
            # it.
            smoothed = smoothed.copy()
            smoothed[TWIST] = 0
        elif smoothed is not intent:
            twist = smoothed[TWIST]
        self.smoothed_intent = smoothed
        if share := filters.median_share:
            raw = sensed[:6]
            self._recent_imu.extend([raw] if self._recent_imu else [raw] * 3)
            median = np.sort(self._recent_imu, axis=0)[1]
            motion = median if share == 1 else raw + share * (median - raw)
        clock = _NO_CLOCK
        if self._clock is not None:
            clock, self._clock_ticks = self._clock.read(self._clock_ticks, twist)
        gyro, gravity, head, body = motion[:3], motion[3:6], smoothed[HEAD], smoothed[BODY]
        offsets, speeds = sensed[_OFFSETS], sensed[_VELOCITIES]
        inputs = Inputs(gyro, gravity, offsets, speeds, self._actions, twist, head, body, clock)
        return self._observer.observe(self._with_more(inputs) if self._has_more_terms else inputs)

    def _with_more(self, inputs: Inputs) -> Inputs:
        order, given = np.argsort(self.joint_slots), self.user_input
        inputs = inputs._replace(
            angles_rad=(inputs.offsets_rad + self.home_rad)[order],
            speeds_rad_s=inputs.velocities_rad_s[order],
            user_input=given
            if given is not None and len(given) == len(self._no_input)
            else self._no_input,
        )
        if (table := self.policy.table) is None:
            return inputs
        repeats = self._settings.terms.table.at_end == "repeats"
        row = self._steps % len(table) if repeats else min(self._steps, len(table) - 1)
        return inputs._replace(table_row=table[row])

    def _finish_easing(self) -> None:
        self._use(self._easing[-1] if self._easing else self._filters)
        self._easing = ()

    def _use(self, filters: Filters) -> None:
        """Work out here what would otherwise be worked out on every tick."""
        self._filters: Filters = filters
        self._low_passes = min(filters.target_weights.tolist()) < 1
        self._scale = filters.scale * self._voltage_factor()
        if not filters.median_share:
            self._recent_imu.clear()

    def _voltage_factor(self) -> float:
        filters, limits = self._filters, self._settings.voltage_compensation
        if self._battery_v is None:
            return 1.0
        voltage_v = min(max(self._battery_v, limits.min_v), limits.max_v)
        return 1 + filters.voltage_share * (filters.nominal_v / voltage_v - 1)
