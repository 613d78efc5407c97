"""One control step: observe, run the network, and turn its actions into joint targets."""

import copy
import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from microduck_core.plant.types import ImuSample, Sample
from microduck_core.robot.joints import HEAD_JOINTS, JOINT_INDEX, Array
from microduck_core.robot.rotations import gravity_in_trunk
from microduck_policy.control.commands import BODY, COMMAND_SIZE, HEAD, TWIST
from microduck_policy.delay.compensation import Compensation
from microduck_policy.delay.predictor import Floats
from microduck_policy.loading.network import ACTION_SIZE
from microduck_policy.loading.policy import Policy

_BATTERY_WEIGHT = 0.1  # of each new reading, at about one a second
_NO_ACTIONS = np.full(ACTION_SIZE, np.nan)


class PolicyFailure(Exception):
    """The policy gave nothing that a servo may be sent."""


class Inference(NamedTuple):
    step: int  # since the network's memory was zeroed
    memory: dict[str, Any]  # before this step
    observation: Floats
    actions: Array  # NaN if the network failed


class Controller:
    """Its arrays follow the policy's own joint order. `joint_slots` places them in `JOINTS`."""

    def __init__(
        self, policy: Policy, compensation: Compensation | None = None, *, as_move: bool = False
    ) -> None:
        self.policy, self._compensation = policy, compensation
        self.inference: Inference | None = None  # the newest
        settings = self._settings = policy.settings
        if not as_move:
            policy.require_gait()
        self._is_move = as_move
        self._smooths = settings.command_smoothing.enabled and not as_move
        self.joint_slots = np.array([JOINT_INDEX[joint] for joint in settings.joints])
        self.home_rad = np.array(settings.home_rad)
        self._network = policy.network
        self._scale = np.array(settings.action_scale)
        low_pass = settings.low_pass
        self._new_target_weights = np.array(
            [low_pass.head if joint in HEAD_JOINTS else low_pass.legs for joint in settings.joints]
        )
        self._battery_v: float | None = None
        self.reset()

    def forget(self) -> None:
        """Zero the network's memory, and the predictor's."""
        self._network.reset()
        if self._compensation is not None:
            self._compensation.reset()
        self._steps = 0

    def reset(self) -> None:
        self.forget()
        self._actions = np.zeros(len(self.home_rad))
        self.smoothed_intent = np.zeros(COMMAND_SIZE)
        self._targets_rad: Array | None = None
        self._recent_imu: deque[Array] = deque(maxlen=3)

    def take_over(self, other: "Controller") -> None:
        """Go on from its last action and its filters, as the official runtime does."""
        self.forget()
        order = np.argsort(other.joint_slots)[self.joint_slots]
        self._actions, self._battery_v = other._actions[order], other._battery_v
        self._targets_rad = None if other._targets_rad is None else other._targets_rad[order]
        self.smoothed_intent, self._recent_imu = other.smoothed_intent, other._recent_imu

    def twin(self) -> "Controller":
        """One that goes on from here without disturbing this one."""
        twin = copy.copy(self)
        twin._network, twin._recent_imu = copy.copy(self._network), self._recent_imu.copy()
        return twin

    def note_battery(self, voltage_v: float) -> None:
        if 0 < voltage_v < math.inf:
            mean_v = voltage_v if self._battery_v is None else self._battery_v
            self._battery_v = mean_v + _BATTERY_WEIGHT * (voltage_v - mean_v)

    def step(self, sample: Sample, imu: ImuSample, intent: Array) -> Array:
        """Return the targets, or raise `PolicyFailure`."""
        slots, gravity = self.joint_slots, gravity_in_trunk(imu.orientation)
        offsets_rad = sample.positions_rad[slots] - self.home_rad
        sensed = np.concatenate(
            [imu.gyro_rad_s, gravity, offsets_rad, sample.velocities_rad_s[slots]]
        )
        if self._compensation is None:
            return self.act(sensed, intent)
        targets_rad = self.act(self._compensation.foresee(sensed, sample.stamp_ns), intent)
        self._compensation.note_goals(targets_rad - self.home_rad)
        return targets_rad

    def act(self, sensed: Array, intent: Array) -> Array:
        """`sensed` is gyro, gravity, joint positions less home, and joint velocities."""
        observation, memory = self._observe(sensed, intent), self._network.memory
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
        self._actions = actions
        targets_rad: Array = self.home_rad + self._scale * self._voltage_factor() * actions
        if self._settings.low_pass.enabled and self._targets_rad is not None:
            previous_rad = self._targets_rad
            targets_rad = previous_rad + self._new_target_weights * (targets_rad - previous_rad)
        self._targets_rad = targets_rad
        return targets_rad

    def _observe(self, sensed: Array, intent: Array) -> Floats:
        if self._smooths:
            before, weight = self.smoothed_intent, self._settings.command_smoothing.weight
            intent = before + weight * (intent - before)
        # What a move is fed is no velocity, and the gait must not ease out of it.
        self.smoothed_intent = np.zeros(COMMAND_SIZE) if self._is_move else intent
        motion = sensed[:6]
        if self._settings.imu_median.enabled:
            self._recent_imu.extend([motion] if self._recent_imu else [motion] * 3)
            motion = np.sort(self._recent_imu, axis=0)[1]
        terms = {
            "base_ang_vel": motion[:3],
            "projected_gravity": motion[3:],
            "joint_pos": sensed[6 : 6 + ACTION_SIZE],
            "joint_vel": sensed[6 + ACTION_SIZE :],
            "actions": self._actions,
            "command": intent[TWIST],
            "head_command": intent[HEAD],
            "body_command": intent[BODY],
        }
        return np.concatenate([terms[name] for name in self._settings.layout], dtype=np.float32)

    def _voltage_factor(self) -> float:
        compensation = self._settings.voltage_compensation
        if not compensation.enabled or self._battery_v is None:
            return 1.0
        voltage_v = min(max(self._battery_v, compensation.min_v), compensation.max_v)
        return compensation.nominal_v / voltage_v
