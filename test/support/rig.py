"""The real drivers against the virtual robot, in one process and on a clock of our own."""

import errno

from microduck_core.config.layers import Layer
from microduck_core.config.profile import load_profile
from microduck_core.loop.plant_loop import PlantLoop
from microduck_core.robot.joints import JOINT_INDEX, RATE_HZ
from microduck_drivers.plant import BusPlant
from microduck_drivers.servos.chain import Servos
from microduck_lab.carrier import answer
from microduck_lab.evaluate import bus_lockstep
from microduck_policy.delay.compensation import compensation_for
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety.supervisor import Supervisor
from microduck_sim.loop import SimLoop
from microduck_sim.plant import SimPlant
from microduck_sim.virtual.faults import inject
from microduck_sim.virtual.robot import VirtualRobot

FAMILIES = ["official", "hd1910"]
START_NS = 10**9


def profile_of(robot, **values):
    if robot == "sts3215":
        robot, values = "hd1910", values | {"servo": {"model": "sts3215"}}
    return load_profile(robot, Layer("the test", values))


class Loopback(bus_lockstep.Loopback):
    def __init__(self, robot):
        super().__init__(robot)
        self.sent = []

    def send(self, data):
        super().send(data)
        self.sent.append(data)

    def transfer(self, address, write, read_size):
        """It serves as the I2C bus too."""
        if (data := self.robot.i2c(address, write, read_size, self.time_ns)) is None:
            raise OSError(errno.EREMOTEIO, "no acknowledgement")
        return data


def bench(profile, *faults, built_as=None):
    """The servos of a virtual robot, which may be built otherwise than the profile says."""
    link = Loopback(VirtualRobot(built_as or profile))
    for fault in faults:
        inject(link.robot, fault)
    link.robot.advance(link.time_ns + 1_000_000)
    link.sleep(0.002)
    link.baud = profile.bus.baud
    return Servos(profile, link)


class Rig:
    supervisor = None
    twist = (0, 0, 0)

    @property
    def guard(self):
        return self.loop.guard

    @property
    def now_s(self):
        return self.now_ns / 1e9

    def tick(self):
        while self.loop.next_event_ns < self.loop.next_tick_ns:
            self._run_next_event()
        self.sample = self._run_next_event()
        if self.supervisor is not None:
            self.supervisor.commands.set_twist(self.twist, self.now_s)
            answer(self.supervisor, self.loop, self.sample, self.now_ns)
        return self.sample

    def run(self, seconds):
        return [self.tick() for _ in range(round(seconds * RATE_HZ))]

    def ticks_until(self, condition, limit_s=5):
        for count in range(round(limit_s * RATE_HZ)):
            if condition():
                return count
            self.tick()
        raise AssertionError(
            f"not within {limit_s} s: {self.guard.fault or self.plant.condition.refusal}"
        )

    def supervise(self):
        policy = load_policy("waddle")
        compensation = compensation_for(policy, self.profile, None, None, print)
        self.supervisor = Supervisor(policy, self.profile, compensation)

    def walk(self, vx=0.2):
        self.supervise()
        self.twist = (vx, 0, 0)
        self.run(0.7)
        reply = self.supervisor.enable(self.now_s, ramp_s=0.2)
        assert reply.success, reply.message
        self.ticks_until(lambda: self.supervisor.state == "running")
        return self


class BusRig(Rig):
    def __init__(self, profile, *faults, is_virtual=True, read_only=False, seed=0):
        self.profile = profile_of(profile) if isinstance(profile, str) else profile
        self.robot = VirtualRobot(self.profile, seed=seed)
        self.link, self.world = Loopback(self.robot), self.robot.plant
        self.inject(*faults)
        self.plant = BusPlant(self.profile, self.link, is_virtual=is_virtual, read_only=read_only)
        self.loop = PlantLoop(self.plant, self.profile, START_NS)

    @property
    def now_ns(self):
        return self.link.time_ns

    def inject(self, *faults):
        for fault in faults:
            inject(self.robot, fault)

    def servo(self, joint):
        return self.robot.servos[JOINT_INDEX[joint]]

    def _run_next_event(self):
        self.link.wait_until(self.loop.next_event_ns)
        if (sample := self.loop.run_due(self.now_ns)) is not None:
            self.plant.housekeep()
        return sample


class SimRig(Rig):
    def __init__(self, profile, seed=0):
        self.profile = profile_of(profile) if isinstance(profile, str) else profile
        self.plant = self.world = SimPlant(self.profile, seed=seed)
        self.loop, self.now_ns = SimLoop(self.plant, self.profile, START_NS, seed), START_NS

    def _run_next_event(self):
        self.now_ns = self.loop.next_event_ns
        return self.loop.run_due(self.now_ns)


def ready(robot, *faults, **options):
    rig = BusRig(robot, *faults, **options)
    rig.run(0.7)
    return rig


def powered(robot, *faults):
    rig = ready(robot, *faults)
    assert (reply := rig.guard.power(rig.now_ns)).success, reply.message
    return rig
