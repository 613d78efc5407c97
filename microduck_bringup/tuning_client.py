"""Reading and turning the knobs of a running duck, through its nodes' parameters."""

import json
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from rcl_interfaces import srv
from rclpy.parameter import Parameter, parameter_value_to_python
from std_msgs.msg import String

from microduck_bringup.client import DuckClient
from microduck_core.config.documents import Document
from microduck_core.config.knobs import TUNED, Knob, KnobValue
from microduck_core.errors import MicroduckError
from microduck_core.ros import names
from microduck_core.ros.tunable import plain

_ASK_AGAIN_S = 1.0  # DDS can lose the first answer to a new client
_STRAGGLER_WAIT_S = 2.0


class Side(NamedTuple):
    """The plant's node or the policy's."""

    node: str
    facts: Document  # from its settings' topic
    knobs: dict[str, Knob]
    fixed: dict[str, Any]  # its read-only parameters


class TuningClient:
    def __init__(self, client: DuckClient, timeout_s: float) -> None:
        self._client, self._node, self._timeout_s = client, client.runtime.node, timeout_s
        self._facts: dict[str, Document] = {}
        topics = (names.POLICY_SETTINGS, names.PLANT_SETTINGS)
        for topic in topics:
            self._listen(topic)

        def heard() -> list[str]:
            return [topic for topic in topics if topic in self._facts and self._publisher(topic)]

        if not client.wait_for(heard, timeout_s):
            raise client.absent("found no duck")
        client.wait_for(lambda: len(heard()) == len(topics), _STRAGGLER_WAIT_S)
        self.sides = {topic: self._read(topic) for topic in heard()}
        self.knobs = {key: knob for s in self.sides.values() for key, knob in s.knobs.items()}
        self.tuned = {key for side in self.sides.values() for key in side.facts.get(TUNED, ())}

    def set(self, changes: Mapping[str, KnobValue]) -> None:
        for side in self.sides.values():
            if own := {key: value for key, value in changes.items() if key in side.knobs}:
                listed = [Parameter(key, value=v).to_parameter_msg() for key, v in own.items()]
                kind, service = srv.SetParametersAtomically, "set_parameters_atomically"
                result = self._call(side.node, kind, service, parameters=listed).result
                if not result.successful:
                    raise MicroduckError(f"{side.node} refuses: {result.reason}")
                self.knobs |= {key: self.knobs[key]._replace(value=v) for key, v in own.items()}
                self.tuned |= own.keys()

    def _listen(self, topic: str) -> None:
        def take(message: String) -> None:
            self._facts[topic] = json.loads(message.data)

        self._node.create_subscription(String, topic, take, names.LATCHED)

    def _publisher(self, topic: str) -> str:
        """Empty until discovery has told us its name. A dead node lingers, so take the newest."""
        found = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))
        known = [each for each in found if "UNKNOWN" not in each.node_name]
        return f"{known[-1].node_namespace.rstrip('/')}/{known[-1].node_name}" if known else ""

    def _read(self, topic: str) -> Side:
        side = Side(node := self._publisher(topic), self._facts[topic], {}, {})
        keys = self._call(node, srv.ListParameters, "list_parameters").result.names
        values = self._call(node, srv.GetParameters, "get_parameters", names=keys).values
        described = self._call(node, srv.DescribeParameters, "describe_parameters", names=keys)
        for key, message, about in zip(keys, values, described.descriptors, strict=True):
            value: Any = plain(parameter_value_to_python(message))
            if about.read_only:
                side.fixed[key] = value
            elif about.description:
                spans = [*about.floating_point_range, *about.integer_range]
                ends = (spans[0].from_value, spans[0].to_value) if spans else ()
                side.knobs[key] = Knob(value, about.description, *ends)
        return side

    def _call(self, node: str, kind: Any, service: str, **fields: object) -> Any:
        client = self._node.create_client(kind, f"{node}/{service}")
        deadline_s = time.monotonic() + self._timeout_s
        while self._client.wait_for(client.service_is_ready, deadline_s - time.monotonic()):
            future = client.call_async(kind.Request(**fields))
            if self._client.wait_for(future.done, _ASK_AGAIN_S):
                return future.result()
            if time.monotonic() >= deadline_s:
                break
        raise self._client.absent(f"nothing answers {node}/{service}")
