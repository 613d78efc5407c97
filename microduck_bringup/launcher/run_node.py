"""The entry point of every node: python -m microduck_bringup.launcher.run_node NODE"""

import argparse
import contextlib
import importlib
import json
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from microduck_bringup.launcher.robot import NODE_MODULES
from microduck_core.errors import InputError, MicroduckError, exit_status_of
from microduck_core.system.ros_shell import check_ros_shell
from microduck_core.system.stopping import StopRequest

if TYPE_CHECKING:
    from microduck_core.ros.runtime import Runtime

_NETWORK_HELP = "discover other machines"
_MODULE = "microduck_bringup.launcher.run_node"
# These talk to hardware. Under simulated time, their timeouts would stop with the clock.
_ON_WALL_TIME = ("virtual", "driver", "imu", "robotd_client")


@contextlib.contextmanager
def _component(host: "Runtime", name: str, words: list[str]) -> Iterator[None]:
    module = importlib.import_module(NODE_MODULES[name])
    with contextlib.ExitStack() as stack:
        runtime = stack.enter_context(contextlib.closing(host.component(name, words)))
        runtime.parameter("network", host.on_network, _NETWORK_HELP)
        if (node := stack.enter_context(module.start(runtime))) is None:
            stack.close()  # this robot has no use for it
        else:
            runtime.name_unknown_parameters()
            host.components[name] = node
        try:
            yield
        except MicroduckError:  # the host's, which is no failure of this node
            stack.close()
            raise


def main() -> int:
    words = sys.argv[1:]
    ours = words.index("--ros-args") if "--ros-args" in words else len(words)
    parser = argparse.ArgumentParser(description="Run one node. Its settings are ROS parameters.")
    parser.add_argument("node", choices=NODE_MODULES)
    parser.add_argument("--network", action="store_true", help="discover other machines' nodes")
    parser.add_argument("--parent-pid", type=int, help="stop when this parent process has gone")
    parser.add_argument(
        "--with",
        dest="components",
        type=json.loads,
        default={},
        help="more nodes for a plant's process, as JSON: each one's name, and its ROS arguments",
    )
    arguments = parser.parse_args(words[:ours])
    stop = StopRequest(arguments.parent_pid)
    # ROS would load its code generator, 3 MB, with the first message. It allows for its absence.
    sys.modules["rosidl_generator_py.generate_py_impl"] = None  # type: ignore[assignment]

    def job() -> int:
        check_ros_shell()
        # Imported late, so that Ctrl-C and a missing extra are both handled by now.
        from microduck_core.ros.runtime import ros_runtime

        module = importlib.import_module(NODE_MODULES[arguments.node])
        network = arguments.network
        with ros_runtime(arguments.node, stop, words[ours:], network=network) as runtime:
            if runtime.uses_sim_time and arguments.node in _ON_WALL_TIME:
                raise InputError("it runs on wall time. Leave out use_sim_time.")
            if runtime.parameter("network", network, _NETWORK_HELP) <= network:
                with contextlib.ExitStack() as stack:
                    for name, own_words in arguments.components.items():
                        stack.enter_context(_component(runtime, name, own_words))
                    module.run(runtime)
                return 0
        # A process sets DDS up once, and does so before it can read a parameter.
        if not stop:
            os.execv(sys.executable, [sys.executable, "-P", "-m", _MODULE, "--network", *words])
        return 0

    status = exit_status_of(job, f"{arguments.node} node")
    stop.ignore_further_signals()
    return status


if __name__ == "__main__":
    sys.exit(main())
