"""The topics on which users say what they want of the duck."""

import functools
import math
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import Pose, Twist
from sensor_msgs.msg import JointState

from microduck_core.ros import messages, names
from microduck_core.ros.runtime import Runtime
from microduck_core.rotations import roll_pitch_yaw_rad
from microduck_policy.excitation import MAX_OFFSET_RAD
from microduck_policy.supervisor import Supervisor
from microduck_policy.twist_input import TwistInput


class WishInputs:
    def __init__(
        self, runtime: Runtime, supervisor: Supervisor, now_s: Callable[[], float]
    ) -> None:
        self._log, self._now_s = runtime.log, now_s
        self._intent, self._excitation = supervisor.intent, supervisor.excitation
        for kind, topic, callback, qos in (
            (JointState, names.HEAD_COMMAND, self._on_head, names.RECENT),
            (JointState, names.EXCITATION, self._on_excitation, names.NEWEST),
            (Pose, names.BODY_COMMAND, self._on_body, names.NEWEST),
            *(
                (Twist, source, functools.partial(self._on_twist, source), names.NEWEST)
                for source in (names.GAMEPAD_VEL, names.DASHBOARD_VEL)
            ),
        ):
            runtime.node.create_subscription(kind, topic, callback, qos)
        self.cmd_vel = TwistInput(
            runtime.node, lambda twist: self._intent.set_twist(twist, now_s())
        )

    def _on_twist(self, source: str, message: Twist) -> None:
        twist = (message.linear.x, message.linear.y, message.angular.z)
        self._intent.set_twist(twist, self._now_s(), source)

    def _on_head(self, message: JointState) -> None:
        paired = len(message.name) == len(message.position) > 0
        if not (
            paired and self._intent.set_head(dict(zip(message.name, message.position, strict=True)))
        ):
            self._log.warning(
                "head_command ignored: name any of neck_pitch, head_pitch, head_yaw, head_roll and "
                "mouth, each with a finite position",
                throttle_duration_sec=5,
            )

    def _on_excitation(self, message: JointState) -> None:
        offsets_rad = dict(zip(message.name, message.position, strict=False))
        if not self._excitation.set(offsets_rad, messages.stamp_ns(message.header.stamp)):
            self._log.warning(
                f"excitation ignored: name joints, each with at most {MAX_OFFSET_RAD} rad",
                throttle_duration_sec=5,
            )

    def _on_body(self, message: Pose) -> None:
        shift, turn = message.position, message.orientation
        quaternion = (turn.w, turn.x, turn.y, turn.z)
        length = math.hypot(*quaternion) or 1.0  # all zeros is taken as no turn
        angles_rad = roll_pitch_yaw_rad(np.array([part / length for part in quaternion]))
        if not self._intent.set_body((shift.x, shift.y, shift.z, *angles_rad)):
            self._log.warning("body_command ignored: it is not finite", throttle_duration_sec=5)
