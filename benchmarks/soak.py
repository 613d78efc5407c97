"""A long walk on the virtual bus, with recording, bus errors and the default limits.

A duck that stops is stood up again, and walks on in the same processes. Any stop is a failure.

python -m benchmarks.soak [--minutes 30] [--one-core] [--flood] [--swap FILE] [--patient]
"""

import argparse
import contextlib
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable

import psutil
from diagnostic_msgs.msg import DiagnosticArray

from benchmarks.host_stalls import host_stalls
from benchmarks.stack import Stack, Up, stack
from microduck_bringup.testing import PATIENT_LIMITS, write_profile
from microduck_core import topics
from microduck_core.errors import exit_status_of
from microduck_core.robot.joints import RATE_HZ
from microduck_core.ros import qos
from microduck_core.ros.diagnostics import name_prefix
from microduck_core.system.paths import home_folder, virtual_link
from microduck_lab.records.bags.reader import Bag
from microduck_lab.records.bags.upkeep import bag_facts
from microduck_sim.virtual.control import send_fault

_SPEEDS_M_S = (0.2, 0.1, 0.0, -0.1, 0.15, 0.0)
_STRETCH_S = 10
_BLAME_S = 3.0  # from a stall to the end of the crouch that it causes
_FAULTS = ("corrupt left_knee 0.005", "drop right_ankle 0.002", "short imu 0.002")
_FULL_PACK = {"simulation.supply_v": 8.0}
_FLOOD = """
import sys, time, rclpy
from geometry_msgs.msg import Twist, Vector3
rclpy.init()
publisher = rclpy.create_node("flood", namespace=sys.argv[1]).create_publisher(Twist, "cmd_vel", 1)
start_s, sent = time.monotonic(), 0
while True:
    publisher.publish(Twist(linear=Vector3(x=0.2)))
    sent += 1
    time.sleep(max(start_s + sent / 2000 - time.monotonic(), 0))
    if sent % 40000 == 0:
        print(f"flooding at {sent / (time.monotonic() - start_s):.0f} Hz", flush=True)
"""


def memory_mb(up: Up) -> list[float]:
    return [up.node(name).memory_info().rss / 1e6 for name in ("driver", "recorder")]


def stand_up_again(duck: Stack) -> None:
    duck.vx_m_s = 0.0
    for service in (topics.RELAX, topics.SIM_RESET, topics.RESET):
        duck.client.call(service, 10)
    duck.seconds_until(lambda: duck.client.call(topics.ENABLE, 10).success)
    duck.seconds_until(lambda: duck.state.startswith(("ramping", "running")))


def walk(
    duck: Stack, up: Up, given: argparse.Namespace, stalls_ms: Callable[[float], list[float]]
) -> bool:
    loop: list[dict[str, str]] = []
    name = f"{name_prefix(duck.client.runtime.node.get_namespace())}loop"

    def note(report: DiagnosticArray) -> None:
        for status in report.status:
            if status.name == name:
                loop.append({"message": status.message} | {v.key: v.value for v in status.values})

    duck.client.runtime.node.create_subscription(
        DiagnosticArray, topics.DIAGNOSTICS, note, qos.RECENT
    )
    duck.seconds_until(lambda: loop)
    duck.walk(0, 3)
    loop[:-1], started_s = [], time.monotonic()
    memories_mb: list[list[float]] = []
    stolen_s, speeds_m_s, stops = psutil.cpu_times().steal, itertools.cycle(_SPEEDS_M_S), 0
    while len(memories_mb) * _STRETCH_S < given.minutes * 60:
        if not duck.walk(None if given.flood else next(speeds_m_s), _STRETCH_S):
            stops, now_s = stops + 1, time.monotonic()
            stalls = sorted(map(round, stalls_ms(now_s - _BLAME_S)))
            print(f"at {(now_s - started_s) / 60:.1f} minutes: {duck.state}")
            print(f"  stalls of the host just before, in ms: {stalls}", flush=True)
            stand_up_again(duck)
            continue
        memories_mb.append(memory_mb(up))
        if given.swap:
            print(duck.client.swap_gait(given.swap, 10).message)
    ticks = (time.monotonic() - started_s) * RATE_HZ
    missed, lost = (
        int(loop[-1][key]) - int(loop[0][key]) for key in ("missed_ticks", "lost_reads")
    )
    print(f"{ticks / RATE_HZ / 60:.1f} minutes, with {stops} stops")
    stalls = sorted(map(round, stalls_ms(started_s)))
    print(f"stalls of the host: {len(stalls)}, the longest in ms: {stalls[-8:]}")
    print(f"{missed} ticks missed ({missed / ticks:.3%}), {lost} reads lost ({lost / ticks:.3%})")
    # On a virtual machine, this explains reads that the emulator had no time to answer.
    print(f"CPU time that a hypervisor withheld: {psutil.cpu_times().steal - stolen_s:.0f} s")
    print(f"slowest second: {min(float(each['rate_hz']) for each in loop):.1f} Hz")
    print(f"the loop reported: {sorted({each['message'] for each in loop})}")
    for label, index in (
        ("a tenth", len(memories_mb) // 10),
        ("half", len(memories_mb) // 2),
        ("the end", -1),
    ):
        for driver, recorder in memories_mb[index:][:1]:
            print(f"MB at {label}: driver and policy {driver:.1f}, recorder {recorder:.1f}")
    return not stops


def soak(given: argparse.Namespace) -> int:
    with stack() as duck, contextlib.ExitStack() as cleanup:
        namespace, bag = duck.client.runtime.node.get_namespace(), home_folder() / "bag"
        core = str(min(os.sched_getaffinity(0)))
        confined = ["taskset", "--cpu-list", core] if given.one_core else []
        duck.client.runtime.node.destroy_subscription(duck.truth_subscription)
        settings = _FULL_PACK | (PATIENT_LIMITS if given.patient else {})
        robot = write_profile(home_folder(), settings=settings)
        up = duck.up(
            "--robot", str(robot), "--backend", "virtual", "--record", str(bag), inside=confined
        )
        duck.seconds_until(
            lambda: up.said("recording to") and duck.state.startswith("relaxed: torque")
        )
        others = []
        if given.one_core:
            # The emulator stands for servos, which do not share the computer's core.
            for thread in up.node("virtual").threads():
                os.sched_setaffinity(thread.id, {max(os.sched_getaffinity(0))})
            others.append([*confined, sys.executable, "-c", "while True: pass"])
        if given.flood:
            others.append([sys.executable, "-c", _FLOOD, namespace])
        for command in others:
            cleanup.callback(cleanup.enter_context(subprocess.Popen(command)).kill)
        for fault in _FAULTS:
            send_fault(virtual_link(namespace), fault)
        duck.seconds_until(lambda: duck.client.call(topics.ENABLE, 10).success)
        print(f"real-time priority: {not up.said('without real-time')}")
        is_up = walk(duck, up, given, cleanup.enter_context(host_stalls()))
        up.close()
        facts = bag_facts(Bag(bag))
        megabytes = sum(file.stat().st_size for file in bag.iterdir()) / 1e6
        print(f"bag: {facts['messages']} messages, {megabytes:.0f} MB, damage {facts['damage']}")
    return 0 if is_up else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--one-core", action="store_true", help="which a busy process shares")
    parser.add_argument("--flood", action="store_true", help="cmd_vel at 2 kHz")
    parser.add_argument("--swap", metavar="FILE", help="swap to this gait every ten seconds")
    parser.add_argument("--patient", action="store_true", help="limits for a machine that stalls")
    arguments = parser.parse_args()
    sys.exit(exit_status_of(lambda: soak(arguments), "soak"))
