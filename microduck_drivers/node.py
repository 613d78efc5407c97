"""The driver node: a servo bus on the plant's topics."""

import contextlib
import os
import pickle
import time
from collections.abc import Callable
from dataclasses import replace

from sensor_msgs.msg import Imu

from microduck_core import topics
from microduck_core.config.wiring import Tof
from microduck_core.errors import InputError, MicroduckError
from microduck_core.loop.plant_loop import PlantLoop
from microduck_core.plant.types import ImuSample
from microduck_core.ros import messages, qos
from microduck_core.ros.plant_interface import PlantInterface
from microduck_core.ros.runtime import Runtime
from microduck_core.sensing.tof_reader import TofReader
from microduck_core.sensing.tofd import TOFD_SOCKET, frames_from_tofd
from microduck_core.system.clock import wall_clock
from microduck_core.system.fault_memory import bus_name
from microduck_core.system.realtime import PLANT_PRIORITY
from microduck_core.system.stop_line import line_name
from microduck_drivers.bus.link import SerialLink
from microduck_drivers.bus.port_facts import is_pseudo_terminal
from microduck_drivers.bus.robotd_check import refuse_beside_robotd, watch_for_robotd
from microduck_drivers.imu.node import imu_diagnostic
from microduck_drivers.plant import BusPlant
from microduck_drivers.watchdog import Orders
from microduck_drivers.watchdog_link import Watchdog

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
    with (
        SerialLink(port, profile.bus.baud, now_ns) as link,
        runtime.sole_role("plant"),
        contextlib.ExitStack() as stack,
    ):
        plant = BusPlant(profile, link, is_virtual=is_virtual, read_only=read_only)
        watchdog = None if read_only else stack.enter_context(_watchdog(runtime, plant, port))
        edge = _interface(runtime, plant, now_ns, port, read_only)
        if profile.has_tof(plant.condition.backend):
            reader = _tof_reader(runtime, profile.tof, f"{port}.tof" * is_virtual, now_ns)
            plant.take_tof = stack.enter_context(contextlib.closing(reader)).take
        if not is_virtual:
            stack.callback(watch_for_robotd(plant.condition).set)
        has_watchdog = True

        def beat(may_hold: bool) -> None:
            nonlocal has_watchdog
            if watchdog is not None and not watchdog.beat(may_hold):
                has_watchdog = False
                runtime.stop.note_crash()

        mode = ", read-only" if read_only else ""
        runtime.log.info(f"driving the {profile.name} robot on {port}{mode}")
        edge.heartbeat = beat
        edge.chores += [plant.housekeep, runtime.begin_ticking(PLANT_PRIORITY).tidy]
        with edge:
            while not runtime.stop:
                edge.spin_once()
    if not has_watchdog:
        raise MicroduckError("its watchdog process has ended, so it landed the duck and stopped.")


def _watchdog(runtime: Runtime, plant: BusPlant, port: str) -> Watchdog:
    node, profile = runtime.node, plant.servos.profile
    orders = Orders(
        port,
        profile.bus.baud,
        plant.servos.torque_off_packet,
        pickle.dumps(profile),
        line_name(node.context.get_domain_id(), node.get_namespace()),
        profile.limits.sample_silence_s,
    )
    return Watchdog(orders)


def _tof_reader(runtime: Runtime, tof: Tof, emulated: str, now_ns: Callable[[], int]) -> TofReader:
    """A virtual duck serves its own sensor as tofd does, unless the profile names another tofd."""
    frames, device = frames_from_tofd, tof.device or emulated or TOFD_SOCKET
    if tof.source == "i2c" and emulated:
        device = emulated
    elif tof.source == "i2c":
        from microduck_drivers.tof import I2C_BUS, frames_from_i2c

        frames, device = frames_from_i2c, tof.device or I2C_BUS
    return TofReader(lambda: frames(device, now_ns), runtime.log.warning_now_and_then)


def _interface(
    runtime: Runtime, plant: BusPlant, now_ns: Callable[[], int], port: str, read_only: bool
) -> PlantInterface:
    profile = plant.servos.profile
    has_imu = profile.imu.source == "bus"
    edge = PlantInterface(
        runtime,
        PlantLoop(plant, profile, now_ns()),
        now_ns,
        plant.condition.backend,
        read_only=read_only,
        has_imu=has_imu,
        bus=bus_name(port),
    )

    def note_imu(sample: ImuSample) -> None:
        plant.outside_imu = replace(sample, stamp_ns=now_ns())

    if has_imu:
        edge.more_diagnostics = lambda: [
            imu_diagnostic(runtime, plant.imu_filter, plant.condition.imu_trouble)
        ]
    elif (imu := runtime.components.get("imu")) is not None:
        imu.on_sample = note_imu
    else:
        runtime.node.create_subscription(
            Imu, topics.IMU, lambda imu: note_imu(messages.imu_from_message(imu)), qos.NEWEST
        )
    return edge


def _await_emulator(runtime: Runtime, port: str) -> None:
    deadline_s = time.monotonic() + _EMULATOR_WAIT_S
    while not (os.path.exists(port) or runtime.stop) and time.monotonic() < deadline_s:
        time.sleep(0.05)
    # The virtual back end skips checks that protect a real robot.
    if not (is_pseudo_terminal(port) or runtime.stop):
        raise InputError(f"{port} is not a virtual bus. For a real one, use the hardware back end.")
