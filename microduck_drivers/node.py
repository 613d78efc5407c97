"""The driver node: a servo bus on the plant's topics."""

import os
import time
from dataclasses import replace

from sensor_msgs.msg import Imu

from microduck_core.errors import InputError
from microduck_core.plant.loop import PlantLoop
from microduck_core.ros import messages, names
from microduck_core.ros.plant_interface import PlantInterface
from microduck_core.ros.runtime import Runtime
from microduck_core.system.clock import wall_clock
from microduck_core.system.realtime import PLANT_PRIORITY
from microduck_drivers.imu.node import imu_diagnostic
from microduck_drivers.link import SerialLink
from microduck_drivers.plant import BusPlant
from microduck_drivers.port_facts import is_pseudo_terminal
from microduck_drivers.robotd_check import refuse_beside_robotd

_EMULATOR_WAIT_S = 60


def run(runtime: Runtime) -> None:
    profile = runtime.profile()
    port = runtime.parameter("port", "", "the servo bus, if not the profile's") or profile.bus.port
    is_virtual = runtime.parameter("virtual", False, "the port is a virtual bus")
    read_only = runtime.parameter("read_only", False, "write nothing to the servos")
    if is_virtual:
        _await_emulator(runtime, port)
    else:
        refuse_beside_robotd()
    if runtime.stop:
        return
    now_ns = wall_clock()
    with SerialLink(port, profile.bus.baud, now_ns) as link, runtime.sole_role("plant"):
        plant = BusPlant(profile, link, is_virtual=is_virtual, read_only=read_only)
        loop, has_imu = PlantLoop(plant, profile, now_ns()), profile.imu.source == "bus"
        backend = "virtual" if is_virtual else "hardware"
        edge = PlantInterface(runtime, loop, now_ns, backend, read_only=read_only, has_imu=has_imu)

        def note_imu(message: Imu) -> None:
            plant.outside_imu = replace(messages.imu_from_message(message), stamp_ns=now_ns())

        if has_imu:
            edge.more_diagnostics = lambda: [
                imu_diagnostic(runtime, plant.imu_filter, plant.condition.imu_trouble)
            ]
        else:
            runtime.node.create_subscription(Imu, names.IMU, note_imu, names.NEWEST)
        mode = ", read-only" if read_only else ""
        runtime.log.info(f"driving the {profile.name} robot on {port}{mode}")
        edge.chores += [plant.housekeep, runtime.begin_ticking(PLANT_PRIORITY).tidy]
        with edge:
            while not runtime.stop:
                edge.spin_once()


def _await_emulator(runtime: Runtime, port: str) -> None:
    deadline_s = time.monotonic() + _EMULATOR_WAIT_S
    while not (os.path.exists(port) or runtime.stop) and time.monotonic() < deadline_s:
        time.sleep(0.05)
    # The virtual back end skips checks that protect a real robot.
    if not (is_pseudo_terminal(port) or runtime.stop):
        raise InputError(f"{port} is not a virtual bus. For a real one, use the hardware back end.")
