"""The instructions of one tick, counted by valgrind. Unlike times, they hardly move between runs.

valgrind is too slow for a bus on wall time, so the driver and the policy node run on the recorded
answers of a virtual robot. The kernel's work is not counted.
"""

import contextlib
import pickle
import re
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path

from geometry_msgs.msg import Twist

from benchmarks.stack import own_home
from microduck_bringup.client.duck import twist_message
from microduck_core import topics
from microduck_core.config.profile import load_profile
from microduck_core.errors import MicroduckError
from microduck_core.loop.plant_loop import PlantLoop
from microduck_core.plant.types import NS_PER_S
from microduck_core.ros import qos
from microduck_core.ros.plant_interface import PlantInterface
from microduck_core.ros.runtime import ros_runtime
from microduck_core.system.stopping import StopRequest
from microduck_drivers.plant import BusPlant
from microduck_lab.evaluate.bus_lockstep import Loopback
from microduck_policy.ros import node as policy_node
from microduck_sim.virtual.robot import VirtualRobot

_WARM_TICKS, _COUNTED_TICKS = 300, 500
_Tape = list[tuple[int, bytes]]  # when each `receive` returned, and what it gave


class _Recording(Loopback):
    tape: _Tape

    def receive(self, deadline_ns: int) -> bytes:
        data = super().receive(deadline_ns)
        self.tape.append((self.time_ns, data))
        return data


class _Playing(Loopback):
    def __init__(self, baud: int, tape: _Tape) -> None:
        self.baud, self.is_open, self.time_ns, self._tape = baud, True, NS_PER_S, deque(tape)

    def send(self, data: bytes) -> None:
        pass

    def receive(self, deadline_ns: int) -> bytes:
        self.time_ns, data = self._tape.popleft()
        return data

    def discard_input(self) -> None:
        pass

    def wait_until(self, time_ns: int) -> None:
        self.time_ns = max(self.time_ns, time_ns)


def _walk(robot: str, link: Loopback, ticks: int) -> None:
    words = ["--ros-args", "-r", "__ns:=/instructions", "-p", f"robot:={robot}"]
    own_words = ["--ros-args", "-p", "use_sim_time:=true", "-p", "enable:=true"]
    with contextlib.ExitStack() as stack:
        runtime = stack.enter_context(ros_runtime("driver", StopRequest(), words))
        own = stack.enter_context(contextlib.closing(runtime.component("policy", own_words)))
        policy = runtime.components["policy"] = stack.enter_context(policy_node.start(own))
        plant = BusPlant(profile := runtime.profile(), link, is_virtual=True)
        loop = PlantLoop(plant, profile, link.now_ns())
        edge = PlantInterface(runtime, loop, link.now_ns, "virtual")
        edge.chores += [plant.housekeep, runtime.begin_ticking(None).tidy]
        cmd_vel = own.node.create_publisher(Twist, topics.CMD_VEL, qos.PUBLISH)

        def step() -> None:
            link.wait_until(edge.next_due_ns)
            edge.serve_requests(0)
            if edge.run_due() is not None and loop.samples % 5 == 0:
                cmd_vel.publish(twist_message(0.2, 0, 0))

        edge.step = step
        with edge:
            while loop.samples < ticks:
                step()
            if policy.supervisor.state != "running":
                raise MicroduckError(f"the walk ended in {policy.supervisor.explanation}")
            runtime.stop.is_urgent = True  # no landing, whose length would differ between runs


def count(*module_words: object) -> int:
    """The instructions of one Python program, from its start to its end."""
    valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes"]
    command = [*valgrind, "--cachegrind-out-file=/dev/null", sys.executable, "-m", *module_words]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise MicroduckError(f"it failed under valgrind:\n{done.stderr}")
    return max(int(n.replace(",", "")) for n in re.findall(r"I +refs: +([\d,]+)", done.stderr))


def instructions_a_tick(robot: str) -> tuple[float, float]:
    """Ours, and the echo's. Each is the difference between a long run and a short one."""
    ticks = _WARM_TICKS, _WARM_TICKS + _COUNTED_TICKS
    ours = []
    for each in ticks:
        link = _Recording(VirtualRobot(load_profile(robot)))
        link.tape = []
        with own_home(), tempfile.NamedTemporaryFile() as tape:
            _walk(robot, link, each)
            Path(tape.name).write_bytes(pickle.dumps(link.tape))
            ours.append(count(__spec__.name, robot, tape.name, each))
    echo = [count("benchmarks.budget.echo", "both", "instructions", each) for each in ticks]
    return (ours[1] - ours[0]) / _COUNTED_TICKS, (echo[1] - echo[0]) / _COUNTED_TICKS


if __name__ == "__main__":
    name, tape_path, tick_count = sys.argv[1:]
    played = _Playing(load_profile(name).bus.baud, pickle.loads(Path(tape_path).read_bytes()))
    _walk(name, played, int(tick_count))
