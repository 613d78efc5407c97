"""The gait's knobs as parameters of the policy node."""

from collections.abc import Callable

from microduck_core.config.knobs import KnobValue
from microduck_core.ros.runtime import Runtime
from microduck_core.ros.tunable import TunableParameters
from microduck_policy.control.tuning import Tuning
from microduck_policy.ros.gait_swap import GaitSwap


def offer_tuning(
    runtime: Runtime, tuning: Tuning, swap: GaitSwap, record: Callable[[str], None]
) -> None:
    """Each change goes to the log, the black box, and by the settings' topic to any bag."""

    def apply(changes: dict[str, KnobValue]) -> None:
        tuning.set(changes)
        swap.announce()
        for key, value in changes.items():
            record(text := f"tuned {key} = {value}")
            runtime.log.info(text)

    swap.on_swap = TunableParameters(runtime.node, tuning.knobs, apply).refresh
