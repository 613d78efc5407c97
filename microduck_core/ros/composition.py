"""A policy node in the plant's own process, where samples and commands pass by a call."""

import traceback
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np
from sensor_msgs.msg import JointState

from microduck_core import topics
from microduck_core.errors import shortened
from microduck_core.loop.plant_loop import PlantLoop
from microduck_core.plant.types import Command, FaultReport, PlantStatus, Sample
from microduck_core.ros import cdr
from microduck_core.ros.polled_subscription import PolledSubscription
from microduck_core.ros.runtime import Runtime
from microduck_core.safety.reasons import PolicyCrashed

ResultT = TypeVar("ResultT")


class PlantRequests(Protocol):
    """What a policy node asks of its plant. The answers come in the plant's status."""

    @property
    def is_reachable(self) -> bool: ...

    def latch(self, report: FaultReport) -> None: ...

    def switch_torque(self, on: bool) -> object: ...


class PolicyEnd(Protocol):
    """The policy node, as the plant calls it."""

    def note_status(self, status: PlantStatus) -> None: ...

    def note_tick(self) -> None: ...

    def answer(self, sample: Sample) -> Command | None: ...

    def publish_command(self, command: Command, besides: int) -> None: ...

    def after_answer(self, sample: Sample, command: Command | None) -> None: ...

    def decide(self, plant: PlantRequests) -> None: ...


class ComposedPolicy:
    """An exception in the policy becomes a fault, and the guard lands the duck."""

    def __init__(
        self, runtime: Runtime, policy: PolicyEnd, loop: PlantLoop, now_ns: Callable[[], int]
    ) -> None:
        self._runtime, self._policy, self._loop, self._now_ns = runtime, policy, loop, now_ns
        self._command: Command | None = None  # the answer to the newest sample
        self._published: Command | None = None
        # Polled, or each command that the policy publishes for a bag would wake the plant.
        self._others = PolledSubscription(runtime.node, JointState, topics.JOINT_COMMANDS, raw=True)
        self._topic = runtime.node.resolve_topic_name(topics.JOINT_COMMANDS)
        self._has_rivals = False

    def note_status(self, status: PlantStatus) -> None:
        self._has_rivals = self._runtime.node.count_publishers(self._topic) > 1
        self.safely(self._policy.note_status, status)

    def note_tick(self) -> None:
        self._policy.note_tick()

    def answer(self, sample: Sample) -> None:
        self._command = self.safely(self._policy.answer, sample)
        if self._command is not None:
            # Where the world waits for the answer, a stall of the host is no delay to the duck.
            answered_ns = sample.stamp_ns if self._loop.world_waits_for_goals else self._now_ns()
            self._loop.submit(self._command, answered_ns)

    def after_answer(self, sample: Sample) -> None:
        self.safely(self._after_answer, sample)

    def decide(self, plant: PlantRequests) -> None:
        self.safely(self._policy.decide, plant)

    def safely(self, call: Callable[[Any], ResultT], argument: object) -> ResultT | None:
        try:
            return call(argument)
        except Exception as error:
            self._loop.guard.latch(PolicyCrashed(shortened(repr(error))), self._now_ns())
            self._runtime.log.warning_now_and_then("the policy failed", traceback.format_exc())
            return None

    def _after_answer(self, sample: Sample) -> None:
        if self._has_rivals and (data := self._others.take()) is not None:
            command, own = cdr.command_in(data), self._published
            is_same = own is not None and own.stamp_ns == command.stamp_ns
            if not (own and is_same and np.array_equal(own.positions_rad, command.positions_rad)):
                self._loop.submit(command, self._now_ns())
        if self._command is not None:
            self._policy.publish_command(self._command, besides=1)
            self._published = self._command
        self._policy.after_answer(sample, self._command)
