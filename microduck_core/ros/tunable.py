"""Knobs as ROS parameters. They are a node's only ones that are not read-only."""

from array import array
from collections.abc import Callable, Mapping

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from microduck_core.config.knobs import Knob, KnobValue
from microduck_core.errors import InputError


class TunableParameters:
    """`apply` is given checked values, first those that the node was started with."""

    def __init__(
        self,
        node: Node,
        knobs: Callable[[], Mapping[str, Knob]],
        apply: Callable[[dict[str, KnobValue]], None],
    ) -> None:
        self._node, self._knobs, self._apply = node, knobs, apply
        self._shown: Mapping[str, Knob] = {}
        at_start = {}
        for key, knob in knobs().items():
            given = given_at_start(node, key)
            if given is not None and (value := knob.checked(key, given)) != knob.value:
                at_start[key] = value
        if at_start:
            apply(at_start)
        self.refresh()
        node.add_pre_set_parameters_callback(self._convert)
        node.add_on_set_parameters_callback(self._on_set)

    def refresh(self) -> None:
        """Call when the knobs have changed in some other way."""
        before, self._shown = self._shown, {}  # so that declaring one is not taken for setting it
        for key, knob in (knobs := self._knobs()).items():
            if before.get(key) != knob:
                if key in before:
                    # rclpy lets only a parameter of dynamic type be taken back.
                    self._node.describe_parameter(key).dynamic_typing = True
                    self._node.undeclare_parameter(key)
                self._node.declare_parameter(key, knob.value, _descriptor(knob), True)
        self._shown = knobs

    def _convert(self, parameters: list[Parameter]) -> list[Parameter]:
        """`ros2 param set` sends 1 as an integer, and `off` as false."""
        converted = []
        for parameter in parameters:
            try:
                converted.append(Parameter(parameter.name, value=self._checked(parameter)))
            except (KeyError, InputError):
                converted.append(parameter)
        return converted

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = {p.name: self._checked(p) for p in parameters if p.name in self._shown}
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if changes:
            self._apply(changes)
            self._shown = self._knobs()
        return SetParametersResult(successful=True)

    def _checked(self, parameter: Parameter) -> KnobValue:
        return self._shown[parameter.name].checked(parameter.name, plain(parameter.value))


def given_at_start(node: Node, key: str) -> object:
    """What the command line or a parameter file gives for a key that is not declared yet."""
    value = node.declare_parameter(key, None, ParameterDescriptor(dynamic_typing=True)).value
    node.undeclare_parameter(key)
    return plain(value)


def plain(value: object) -> object:
    return list(value) if isinstance(value, array | tuple) else value


def _descriptor(knob: Knob) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=knob.description, additional_constraints=knob.takes
    )
    if type(knob.value) is int:
        whole = IntegerRange(from_value=int(knob.low), to_value=int(knob.high))
        descriptor.integer_range = [whole]
    elif isinstance(knob.value, float | list):
        span = FloatingPointRange(from_value=float(knob.low), to_value=float(knob.high))
        descriptor.floating_point_range = [span]
    return descriptor
