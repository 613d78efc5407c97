"""A publisher that knows whether anyone listens, so that a tick need not ask DDS."""

from typing import Any

from rclpy.event_handler import PublisherEventCallbacks
from rclpy.node import Node

from microduck_core.ros import qos


class OnDemand:
    """Build a message only while it has `listeners`. The node's executor keeps that count."""

    def __init__(self, node: Node, kind: type, topic: str) -> None:
        events = PublisherEventCallbacks(matched=self._count)
        self._publisher = node.create_publisher(kind, topic, qos.PUBLISH, event_callbacks=events)
        self.publish = self._publisher.publish
        self._count()

    def _count(self, _event: Any = None) -> None:
        self.listeners: int = self._publisher.get_subscription_count()
