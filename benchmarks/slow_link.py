"""Two network namespaces, joined by a link that delays and loses frames, as Wi-Fi does.

Run it only inside a network namespace of your own: it adds an interface to the one that it is in.
"""

import contextlib
import fcntl
import math
import multiprocessing
import os
import random
import select
import struct
import subprocess
import time
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from microduck_core.system.realtime import WORLD_PRIORITY, raise_priority

_TUNSETIFF, _TAP_WITHOUT_HEADER = 0x400454CA, 0x1002
_BURST_S = 0.04  # the mean length of a burst of loss


class Weather(NamedTuple):
    loss: float = 0.0  # the share of the time in which one way loses every frame
    gap_s: float = 0.0  # nothing passes, either way, for so long
    gap_every_s: float = 3.0


@contextlib.contextmanager
def second_host(
    delay_s: float, jitter_s: float, weather: Weather | None = None
) -> Iterator[list[str]]:
    """Yields the words that run a command on the other host. The delay is each way."""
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
        relay = fork.Process(
            target=_relay, args=(taps, delay_s, jitter_s, weather or Weather(), os.getpid())
        )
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


def _bursts(loss: float, rng: random.Random) -> Iterator[tuple[float, float]]:
    """When each begins and ends."""
    end_s = time.monotonic()
    while loss:
        start_s = end_s + rng.expovariate(loss / (1 - loss) / _BURST_S)
        yield start_s, (end_s := start_s + rng.expovariate(1 / _BURST_S))
    yield math.inf, math.inf


def _relay(
    taps: list[int], delay_s: float, jitter_s: float, weather: Weather, parent_pid: int
) -> None:
    """Frames keep their order. Every other gap holds them back, and the rest lose them."""
    queues: list[deque[tuple[float, bytes]]] = [deque(), deque()]
    rng = random.Random(0)
    raise_priority(WORLD_PRIORITY)
    bursts = [_bursts(weather.loss, rng) for _ in taps]
    coming = [next(each) for each in bursts]
    while os.getppid() == parent_pid:
        next_s = min((queue[0][0] for queue in queues if queue), default=time.monotonic() + 1)
        ready = select.select(taps, [], [], max(next_s - time.monotonic(), 0))[0]
        now_s = time.monotonic()
        gaps, into_s = divmod(now_s, weather.gap_every_s)
        gap_left_s = max(weather.gap_s - into_s, 0)
        for way, (tap, other, queue) in enumerate(zip(taps, taps[::-1], queues, strict=True)):
            while coming[way][1] < now_s:
                coming[way] = next(bursts[way])
            if tap in ready:
                frame = os.read(tap, 65536)
                if now_s < coming[way][0] and not (gap_left_s and gaps % 2):
                    way_s = gap_left_s + delay_s + rng.uniform(-jitter_s, jitter_s)
                    queue.append((now_s + way_s, frame))
            while queue and queue[0][0] <= time.monotonic():
                os.write(other, queue.popleft()[1])
