"""A small process beside the driver, which cuts the torque if the driver dies or hangs.

The driver sends it a byte on every tick. It loads neither ROS nor numpy until torque has been cut,
and it has a session of its own, so that Ctrl-Z and a kill of the driver's group both miss it.
"""

import contextlib
import marshal
import os
import select
import signal
import time
from typing import NamedTuple

import serial

from microduck_core.errors import MicroduckError
from microduck_core.system import process_facts, stop_line
from microduck_core.system.realtime import PLANT_PRIORITY, raise_priority
from microduck_core.system.role_lock import tell_whoever_waits, watchdog_lock
from microduck_core.system.stopping import LONGEST_SWITCH_OFF_S

TORQUE_OFF, TORQUE_MAY_BE_ON, GOODBYE = b"0", b"1", b"."
_POLL_S = 0.04
_LEAST_PATIENCE_S = 0.24
_PORT_WAIT_S = 0.5  # for the kernel to take the port from a process that has died
_PACKET_REPEATS = 3


class Orders(NamedTuple):
    port: str
    baud: int
    torque_off_packet: bytes
    pickled_profile: bytes  # as the driver loaded it, whatever has become of its file since
    stop_line: str
    patience_s: float  # for a driver that falls silent


def _watch(driver_pid: int, orders: Orders) -> bool:
    """Until the driver has ended. Says whether it did so in good order."""
    os.set_blocking(0, False)
    hang_up = select.poll()
    hang_up.register(0, 0)  # so that a beat does not wake us
    # Counted in polls, so that a pause of the whole machine is not blamed on the driver.
    patient_polls = round(max(orders.patience_s, _LEAST_PATIENCE_S) / _POLL_S)
    # A frozen driver is woken, and has a third as long again to cut the torque itself.
    fatal_polls = patient_polls + patient_polls // 3
    newest, silent_polls = TORQUE_OFF, 0
    while True:
        polls = 1 if silent_polls else 2  # it wakes less often while all is well
        has_ended = hang_up.poll(polls * _POLL_S * 1000)
        silent_polls += polls
        with contextlib.suppress(BlockingIOError):
            while beats := os.read(0, 4096):
                newest, silent_polls = beats[-1:], 0
        if has_ended:
            return newest == GOODBYE
        if newest == TORQUE_MAY_BE_ON and silent_polls == patient_polls:
            with contextlib.suppress(OSError):
                stop_line.StopCall(orders.stop_line, stop_line.STALLED).close()
            process_facts.wake(driver_pid)
        elif newest == TORQUE_MAY_BE_ON and silent_polls == fatal_polls:
            _say("the driver is hung, and is being killed")
            os.kill(driver_pid, signal.SIGKILL)


def _send_torque_off(orders: Orders) -> None:
    deadline_s = time.monotonic() + _PORT_WAIT_S
    while time.monotonic() < deadline_s:
        with (
            contextlib.suppress(OSError),
            serial.Serial(orders.port, orders.baud, write_timeout=_POLL_S, exclusive=True) as port,
        ):
            for _ in range(_PACKET_REPEATS):  # the driver may have left half a packet on the wire
                port.write(orders.torque_off_packet)
                time.sleep(_POLL_S / 5)
            return
        time.sleep(_POLL_S / 5)


def _confirm_torque_off(orders: Orders) -> str:
    """Repeat it until the servos confirm, and say how that went."""
    import pickle

    from microduck_drivers.bus.link import PortInUse
    from microduck_drivers.workshop.bench import relax_port

    profile = pickle.loads(orders.pickled_profile)
    deadline_s = time.monotonic() + LONGEST_SWITCH_OFF_S
    while True:
        try:
            relax_port(profile, orders.port)
        except MicroduckError as error:
            # Whoever has taken the port may be driving the duck by now.
            if isinstance(error, PortInUse) or time.monotonic() > deadline_s:
                return f"torque is NOT confirmed off: {error}"
            time.sleep(_POLL_S)
        else:
            return "torque is off, and the servos have confirmed it"


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # a full disk, or a terminal that has gone
        os.write(2, f"watchdog: {text}\n".encode(errors="replace"))


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # it ends when the driver has
        signal.signal(number, signal.SIG_IGN)
    with open(0, "rb", buffering=0, closefd=False) as pipe:
        driver_pid, *fields = marshal.load(pipe)  # importing pickle would cost 0.6 MB
    orders = Orders(*fields)
    with watchdog_lock(driver_pid) as lock:
        raise_priority(PLANT_PRIORITY)
        if not _watch(driver_pid, orders):
            _send_torque_off(orders)
            _say("the driver ended without warning, so its torque is being cut")
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
            _say(verdict := _confirm_torque_off(orders))
            tell_whoever_waits(lock, verdict)


if __name__ == "__main__":
    main()
