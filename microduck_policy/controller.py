"""One control step: observe, run the network, and turn its actions into joint targets."""

import math
from collections import deque

import numpy as np

from microduck_core.errors import InputError
from microduck_core.joints import HEAD_JOINTS, JOINT_INDEX, Array
from microduck_core.rotations import gravity_in_trunk
from microduck_core.signals import ImuSample, Sample
from microduck_policy.intent import BODY, HEAD, INTENT_SIZE, TWIST
from microduck_policy.policy import Policy

_BATTERY_WEIGHT = 0.1  # of each new reading, at about one a second


class PolicyFailure(Exception):
    """The policy gave nothing that a servo may be sent."""


class Controller:
    """Its arrays follow the policy's own joint order. `joint_slots` places them in `JOINTS`."""

    def __init__(self, policy: Policy) -> None:
        settings = self._settings = policy.settings
        if settings.role != "gait":
            raise InputError(
                f"{policy.name} is a one-off move ({policy.origins['role'].origin}), "
                "and cannot be driven by velocity commands. Choose a walking policy."
            )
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

    def reset(self) -> None:
        self._network.reset()
        self._actions = np.zeros(len(self.home_rad))
        self._intent = np.zeros(INTENT_SIZE)
        self._targets_rad: Array | None = None
        self._recent_imu: deque[Array] = deque(maxlen=3)

    def note_battery(self, voltage_v: float) -> None:
        if 0 < voltage_v < math.inf:
            mean_v = voltage_v if self._battery_v is None else self._battery_v
            self._battery_v = mean_v + _BATTERY_WEIGHT * (voltage_v - mean_v)

    def step(self, sample: Sample, imu: ImuSample, intent: Array) -> Array:
        """Return the targets, or raise `PolicyFailure`."""
        observation = self._observe(sample, imu, intent).astype(np.float32)
        try:
            actions = self._network.run(observation)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise PolicyFailure(
                f"inference failed: {' '.join(str(error).split())[:200]}"
            ) from error
        if not np.isfinite(actions).all():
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

    def _observe(self, sample: Sample, imu: ImuSample, intent: Array) -> Array:
        smoothing = self._settings.command_smoothing
        if smoothing.enabled:
            intent = self._intent + smoothing.weight * (intent - self._intent)
        self._intent = intent
        motion = np.concatenate([imu.gyro_rad_s, gravity_in_trunk(imu.orientation)])
        if self._settings.imu_median.enabled:
            self._recent_imu.extend([motion] if self._recent_imu else [motion] * 3)
            motion = np.sort(self._recent_imu, axis=0)[1]
        terms = {
            "base_ang_vel": motion[:3],
            "projected_gravity": motion[3:],
            "joint_pos": sample.positions_rad[self.joint_slots] - self.home_rad,
            "joint_vel": sample.velocities_rad_s[self.joint_slots],
            "actions": self._actions,
            "command": intent[TWIST],
            "head_command": intent[HEAD],
            "body_command": intent[BODY],
        }
        return np.concatenate([terms[name] for name in self._settings.layout])

    def _voltage_factor(self) -> float:
        compensation = self._settings.voltage_compensation
        if not compensation.enabled or self._battery_v is None:
            return 1.0
        voltage_v = min(max(self._battery_v, compensation.min_v), compensation.max_v)
        return compensation.nominal_v / voltage_v
