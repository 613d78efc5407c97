"""The drivers on one host and the policy on another: python -m benchmarks.offboard

Both hosts are network namespaces of its own. It needs unshare, nsenter, ip and /dev/net/tun.
"""

import argparse
import json
import math
import os
import socket
import subprocess
import sys
import time
from typing import Any

from benchmarks.slow_link import second_host
from benchmarks.stack import MICRODUCK, stack
from benchmarks.weather import Weather
from microduck_bringup.launcher.robot import RobotArguments
from microduck_core.errors import MicroduckError, exit_status_of


def walk(laptop: list[str], compensation: str, arguments: argparse.Namespace) -> dict[str, Any]:
    with stack(network=True) as duck:
        robot = ("--robot", arguments.robot, *["--lockstep"] * arguments.lockstep)
        duck.up("--side", "plant", "--backend", "sim" if arguments.lockstep else "virtual", *robot)
        duck.seconds_until(lambda: duck.client.plant)
        second = duck.up("--side", "plant", *robot, inside=laptop)
        duck.seconds_until(lambda: second.said("already running") or second.said("simulating"))
        second.close()
        if arguments.doctor:
            where = ("--network", "--namespace", duck.client.runtime.node.get_namespace())
            subprocess.run([*laptop, *MICRODUCK, "doctor", "--link=10", *where], check=False)
        policy = ("--policy", arguments.policy, "--compensation", compensation)
        duck.up("--side", "policy", "--enable", *policy, *robot, inside=laptop)
        duck.seconds_until(lambda: duck.state.startswith("running"))
        plant, start_m, started_s = duck.client.plant, duck.position_m, time.monotonic()
        walked = duck.walk(
            0.2, arguments.seconds, lambda: math.dist(start_m, duck.position_m) > arguments.metres
        )
        plant = duck.client.plant if walked else plant  # a fault clears the figures
        figures = plant.delay if plant else None
        return {
            "compensation": compensation,
            "walked": walked,
            "seconds": round(time.monotonic() - started_s),
            "distance_m": round(math.dist(start_m, duck.position_m), 2),
            "path_m": round(duck.path_m, 1),
            "delay_ms": figures and [round(each * 1000, 1) for each in figures],
            "state": duck.state,
            "second_plant_refused": second.said("on another machine"),
        }


def measure(arguments: argparse.Namespace) -> int:
    if not arguments.isolated:
        as_root = ["--user", "--map-root-user"] if os.geteuid() else []  # not real-time, then
        inside = ["unshare", *as_root, "--net", sys.executable]
        os.execvp("unshare", [*inside, "-m", "benchmarks.offboard", "--isolated", *sys.argv[1:]])
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise MicroduckError("this is no empty network namespace. Leave out --isolated.")
    os.environ.pop("ROS_AUTOMATIC_DISCOVERY_RANGE", None)  # it would overrule --network
    weather = Weather(
        arguments.delay_ms / 1000,
        arguments.jitter_ms / 1000,
        arguments.loss,
        arguments.gap_ms / 1000,
    )
    with second_host(weather) as laptop:
        if arguments.clock_offset_s:
            laptop = [*laptop, "unshare", "--time", f"--monotonic={arguments.clock_offset_s}", "--"]
        for compensation in arguments.compensation:
            print(json.dumps(walk(laptop, compensation, arguments)), flush=True)
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay-ms", type=float, default=45, help="each way")
    parser.add_argument("--jitter-ms", type=float, default=5, help="each way")
    parser.add_argument("--loss", type=float, default=0, help="the share lost, in bursts")
    parser.add_argument("--gap-ms", type=float, default=0, help="every 3 s")
    parser.add_argument("--clock-offset-s", type=int, default=0, help="of the policy's host")
    parser.add_argument("--compensation", nargs="+", choices=("off", "on"), default=["off", "on"])
    parser.add_argument("--policy", default=RobotArguments.policy)
    parser.add_argument("--doctor", action="store_true", help="let it measure the link first")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--metres", type=float, default=math.inf, help="stop this far away")
    parser.add_argument("--lockstep", action="store_true", help="with the profile's own delay")
    parser.add_argument("--robot", default="official")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    sys.exit(exit_status_of(lambda: measure(parser.parse_args()), "offboard"))
