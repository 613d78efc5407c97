"""The entry point of every node: python -m microduck_bringup.run_node NODE"""

import argparse
import importlib
import sys

from microduck_core.errors import exit_status_of
from microduck_core.system.discovery import set_discovery_range
from microduck_core.system.stopping import StopRequest

_MODULES = {
    "sim": "microduck_sim.node",
    "virtual": "microduck_sim.virtual.node",
    "driver": "microduck_drivers.node",
    "imu": "microduck_drivers.imu.node",
    "policy": "microduck_policy.ros.node",
    "recorder": "microduck_bringup.recorder",
    "gamepad": "microduck_bringup.gamepad.node",
    "dashboard": "microduck_bringup.dashboard.node",
    "stroll": "microduck_bringup.stroll",
}


def main() -> int:
    words = sys.argv[1:]
    ours = words.index("--ros-args") if "--ros-args" in words else len(words)
    parser = argparse.ArgumentParser(description="Run one node. Its settings are ROS parameters.")
    parser.add_argument("node", choices=_MODULES)
    parser.add_argument("--network", action="store_true", help="discover other machines' nodes")
    parser.add_argument("--parent-pid", type=int, help="stop when this parent process has gone")
    arguments = parser.parse_args(words[:ours])
    stop = StopRequest(arguments.parent_pid)
    set_discovery_range(arguments.network)

    def job() -> int:
        # Imported late, so that Ctrl-C and a missing extra are both handled by now.
        from microduck_core.ros.runtime import ros_runtime

        module = importlib.import_module(_MODULES[arguments.node])
        with ros_runtime(arguments.node, stop, words[ours:]) as runtime:
            module.run(runtime)
        return 0

    status = exit_status_of(job, f"{arguments.node} node")
    stop.ignore_further_signals()
    return status


if __name__ == "__main__":
    sys.exit(main())
