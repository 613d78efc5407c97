"""Listening to cmd_vel as Twist or TwistStamped, whichever is being published."""

import contextlib
from collections.abc import Callable

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rclpy.subscription import Subscription

from microduck_core.ros import names

_TYPES = {"geometry_msgs/msg/Twist": Twist, "geometry_msgs/msg/TwistStamped": TwistStamped}
_CHECK_EVERY_S = 0.2
_GIVE_WAY_AFTER_S = 1.0


class TwistInput:
    """DDS lets a process use one type on a topic, so the subscription follows the publishers."""

    def __init__(self, node: Node, on_twist: Callable[[tuple[float, float, float]], None]) -> None:
        self._node, self._on_twist = node, on_twist
        self._topic = node.resolve_topic_name(names.CMD_VEL)
        self._type_name = next(iter(_TYPES))
        self._subscription: Subscription | None = None
        self._heard = False
        self._checked_s = self._heard_s = 0.0

    def follow_publishers(self, now_s: float) -> None:
        """Call between spins of the executor. With both types on offer, a silent one gives way."""
        if now_s - self._checked_s < _CHECK_EVERY_S:
            return
        self._checked_s = now_s
        if self._subscription is None:
            self._subscribe()
        elif not self._heard:
            self._leave_if_replaced(now_s)
            return
        self._heard, self._heard_s = False, now_s

    def _leave_if_replaced(self, now_s: float) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        offered = {publisher.topic_type for publisher in publishers} & _TYPES.keys()
        others = offered - {self._type_name}
        if others and (others == offered or now_s - self._heard_s > _GIVE_WAY_AFTER_S):
            # The executor lets go of it only on a later spin, so the next check subscribes.
            self._node.destroy_subscription(self._subscription)
            self._subscription, self._type_name = None, others.pop()

    def _subscribe(self) -> None:
        with contextlib.suppress(RuntimeError):  # the old type lingers: try again at the next check
            self._subscription = self._node.create_subscription(
                _TYPES[self._type_name], names.CMD_VEL, self._on_message, names.NEWEST
            )

    def _on_message(self, message: Twist | TwistStamped) -> None:
        self._heard = True
        twist = message.twist if isinstance(message, TwistStamped) else message
        self._on_twist((twist.linear.x, twist.linear.y, twist.angular.z))
