"""A walk through the real drivers, beside the same walk in the simulator.

python -m benchmarks.virtual_bus
"""

import math
import sys

from benchmarks.stack import stack
from microduck_core.config.profile import BUILT_IN_ROBOTS
from microduck_core.errors import exit_status_of
from microduck_core.system.paths import virtual_link
from microduck_sim.virtual.control import send_fault

_SECONDS = 20


def distance_m(robot: str, backend: str, fault: str = "") -> float:
    """NaN if the duck did not keep walking."""
    with stack() as duck:
        duck.up("--backend", backend, "--robot", robot, "--enable")
        duck.walk(0, 0.5)
        if fault:
            send_fault(virtual_link(duck.client.runtime.node.get_namespace()), fault)
        start_m = duck.position_m
        if duck.walk(0.2, _SECONDS):
            return math.dist(start_m, duck.position_m)
        print(f"{robot} on {backend} ended in {duck.state}", file=sys.stderr)
        return math.nan


def main() -> int:
    print("| Robot | `sim` | `virtual` | with 5 % of a knee's replies corrupt |\n|---|---|---|---|")
    for robot in BUILT_IN_ROBOTS[:2]:
        base_m = distance_m(robot, "sim")
        others_m = [distance_m(robot, "virtual", fault) for fault in ("", "corrupt left_knee 0.05")]
        cells = " | ".join(f"{each:.2f} m ({each / base_m:.0%})" for each in others_m)
        print(f"| `{robot}` | {base_m:.2f} m | {cells} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(exit_status_of(main, "virtual_bus"))
