"""The drivers on one host and the policy on another: python -m benchmarks.offboard

Both hosts are network namespaces of its own. It needs unshare, nsenter, ip and /dev/net/tun.
"""

import argparse
import json
import math
import os
import socket
import sys
from typing import Any

from benchmarks.slow_link import second_host
from benchmarks.stack import stack
from microduck_core.errors import MicroduckError, exit_status_of


def walk(laptop: list[str], compensation: str, arguments: argparse.Namespace) -> dict[str, Any]:
    with stack(network=True) as duck:
        robot = ("--robot", arguments.robot)
        duck.up("--side", "plant", "--backend", "virtual", *robot)
        duck.seconds_until(lambda: duck.client.plant)
        second = duck.up("--side", "plant", *robot, inside=laptop)
        duck.seconds_until(lambda: second.said("already running") or second.said("simulating"))
        second.close()
        duck.up(
            "--side", "policy", "--enable", "--compensation", compensation, *robot, inside=laptop
        )
        duck.seconds_until(lambda: duck.state.startswith("running"))
        plant, start_m = duck.client.plant, duck.position_m
        walked = duck.walk(0.2, arguments.seconds)
        plant = duck.client.plant if walked else plant  # a fault clears the figures
        figures = plant.delay if plant else None
        return {
            "compensation": compensation,
            "walked": walked,
            "distance_m": round(math.dist(start_m, duck.position_m), 2),
            "delay_ms": figures and [round(each * 1000, 1) for each in figures],
            "state": duck.state,
            "second_plant_refused": second.said("on another machine"),
        }


def measure(arguments: argparse.Namespace) -> int:
    if not arguments.isolated:
        inside = ["unshare", "--user", "--map-root-user", "--net", sys.executable]
        os.execvp("unshare", [*inside, "-m", "benchmarks.offboard", "--isolated", *sys.argv[1:]])
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise MicroduckError("this is no empty network namespace. Leave out --isolated.")
    os.environ.pop("ROS_AUTOMATIC_DISCOVERY_RANGE", None)  # it would overrule --network
    with second_host(arguments.delay_ms / 1000, arguments.jitter_ms / 1000) as laptop:
        for compensation in ("off", "on"):
            print(json.dumps(walk(laptop, compensation, arguments)), flush=True)
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay-ms", type=float, default=45, help="each way")
    parser.add_argument("--jitter-ms", type=float, default=5, help="each way")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--robot", default="official")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    sys.exit(exit_status_of(lambda: measure(parser.parse_args()), "offboard"))
