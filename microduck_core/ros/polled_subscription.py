"""A subscription that is looked into, and never wakes its node."""

from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node

from microduck_core.ros import names


class PolledSubscription:
    """It holds the newest message. However fast they come, each look costs the same."""

    def __init__(self, node: Node, kind: type, topic: str, *, raw: bool = False) -> None:
        self._kind, self._raw = kind, raw
        # The executor would hold on to an event handler, and the topic's type with it.
        no_events = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, names.NEWEST, event_callbacks=no_events
        )
        # rclpy has no public way to keep a subscription from the executor.
        node._subscriptions.remove(self._subscription)
        # The node no longer frees it, and DDS threads that outlive Python can crash its exit.
        node.context.on_shutdown(self.close)

    def take(self) -> Any:
        """None if nothing has come since the last look."""
        taken = self._subscription.handle.take_message(self._kind, self._raw)
        return taken and taken[0]

    def close(self) -> None:
        self._subscription.destroy()
