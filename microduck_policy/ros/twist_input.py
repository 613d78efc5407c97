"""Listening to cmd_vel as Twist or TwistStamped, whichever is being published."""

import contextlib

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node

from microduck_core.ros import names
from microduck_core.ros.polled_subscription import PolledSubscription

_TYPES = {"geometry_msgs/msg/Twist": Twist, "geometry_msgs/msg/TwistStamped": TwistStamped}
_CHECK_EVERY_S = 0.2
_GIVE_WAY_AFTER_S = 1.0


def twist_in(message: Twist | TwistStamped) -> tuple[float, float, float]:
    twist = message.twist if isinstance(message, TwistStamped) else message
    return twist.linear.x, twist.linear.y, twist.angular.z


class TwistInput:
    """DDS lets a process use one type on a topic, so the subscription follows the publishers."""

    def __init__(self, node: Node) -> None:
        self._node, self._topic = node, node.resolve_topic_name(names.CMD_VEL)
        self._type_name = next(iter(_TYPES))
        self._subscription: PolledSubscription | None = None
        self._checked_s = self._heard_s = 0.0

    def take(self, now_s: float) -> tuple[float, float, float] | None:
        """The newest since the last call. With both types on offer, a silent one gives way."""
        if self._subscription is not None and (message := self._subscription.take()) is not None:
            self._checked_s = self._heard_s = now_s
            return twist_in(message)
        if now_s - self._checked_s >= _CHECK_EVERY_S:
            self._checked_s = now_s
            self._follow_publishers(now_s)
        return None

    def _follow_publishers(self, now_s: float) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        offered = {publisher.topic_type for publisher in publishers} & _TYPES.keys()
        others = offered - {self._type_name}
        if self._subscription is None:
            with contextlib.suppress(RuntimeError):  # the old type lingers: try at the next check
                self._subscription = PolledSubscription(
                    self._node, _TYPES[self._type_name], names.CMD_VEL
                )
                self._heard_s = now_s
        elif others and (others == offered or now_s - self._heard_s > _GIVE_WAY_AFTER_S):
            self._subscription.close()
            self._subscription, self._type_name = None, others.pop()
