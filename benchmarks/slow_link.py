"""Two network namespaces, joined by a link that delays and loses frames, as Wi-Fi does.

Run it only inside a network namespace of your own: it adds an interface to the one that it is in.
"""

import contextlib
import fcntl
import multiprocessing
import os
import random
import select
import struct
import subprocess
import time
from collections import deque
from collections.abc import Iterator

from benchmarks.weather import Way, Weather
from microduck_core.system.realtime import WORLD_PRIORITY, raise_priority

_TUNSETIFF, _TAP_WITHOUT_HEADER = 0x400454CA, 0x1002


@contextlib.contextmanager
def second_host(weather: Weather) -> Iterator[list[str]]:
    """Yields the words that run a command on the other host."""
    taps = [_tap("here"), _tap("there")]
    command = ["unshare", "--net", "sh", "-c", "echo; read line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout is not None
        holder.stdout.readline()
        there = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        subprocess.run(["ip", "link", "set", "there", "netns", str(holder.pid)], check=True)
        for number, (inside, name) in enumerate([([], "here"), (there, "there")], 1):
            steps = f"link set lo up\naddr add 192.0.2.{number}/24 dev {name}\nlink set {name} up\n"
            steps += f"route add default dev {name}\n"
            subprocess.run([*inside, "ip", "-batch", "-"], input=steps, text=True, check=True)
        fork = multiprocessing.get_context("fork")
        relay = fork.Process(target=_relay, args=(taps, weather, os.getpid()))
        relay.start()
        try:
            yield there
        finally:
            relay.kill()
            relay.join()
            for tap in taps:
                os.close(tap)


def _tap(name: str) -> int:
    descriptor = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(descriptor, _TUNSETIFF, struct.pack("16sH22x", name.encode(), _TAP_WITHOUT_HEADER))
    return descriptor


def _relay(taps: list[int], weather: Weather, parent_pid: int) -> None:
    queues: list[deque[tuple[float, bytes]]] = [deque(), deque()]
    rng = random.Random(0)
    raise_priority(WORLD_PRIORITY)
    ways = [Way(weather, rng, time.monotonic()) for _ in taps]
    while os.getppid() == parent_pid:
        next_s = min((queue[0][0] for queue in queues if queue), default=time.monotonic() + 1)
        ready = select.select(taps, [], [], max(next_s - time.monotonic(), 0))[0]
        for way, tap, other, queue in zip(ways, taps, taps[::-1], queues, strict=True):
            if tap in ready:
                frame = os.read(tap, 65536)
                if (arrival_s := way.arrival_s(time.monotonic())) is not None:
                    queue.append((arrival_s, frame))
            while queue and queue[0][0] <= time.monotonic():
                os.write(other, queue.popleft()[1])
