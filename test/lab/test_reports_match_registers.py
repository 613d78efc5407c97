"""Whatever goes wrong and whatever is asked, what we report is what the emulator's servos do."""

import random

import pytest

from microduck_core.plant.types import State
from microduck_core.robot.joints import POLICY_JOINTS
from support.rig import FAMILIES, BusRig

FAULTS = [
    *("unplug", "unplug 0.05", "silence {}", "drop {} 0.75", "corrupt {} 0.5", "short {} 0.3"),
    *("late {} 25 0.3", "overload {}", "silence imu", "echo", "push 0 1.2", "reboot {}"),
]
ODDS = {"wait": 10, "enable": 8, "mend": 8, "spoil": 5, "reset": 5, "hang": 1, "restart": 1}
ODDS |= dict.fromkeys(["relax", "estop", "disable", "rest", "power"], 1)
# A lie that is found out and put right within this many ticks is the time that finding out takes.
GRACE_TICKS = 8


class World(BusRig):
    def __init__(self, robot, seed):
        super().__init__(robot, seed=seed)
        self.rng, self.doubted, self.seen = random.Random(seed), {}, set()
        self.supervise()
        self.run(0.7)

    def tick(self):
        sample = super().tick()
        status, drives = self.loop.status, [servo.drive for servo in self.robot.servos]
        any_on, all_on = any(on for on, _, _ in drives), all(on for on, _, _ in drives)
        gains, servo = {gain for on, gain, _ in drives if on}, self.profile.servo
        self.seen.add(status.torque)
        assert not (status.torque == "off" and any_on), "off is never said of a servo that holds"
        self.soon("on means on", all_on or status.torque != "on" or bool(status.fault))
        if self.supervisor is not None:
            state, words = self.supervisor.state, self.supervisor.explanation
            self.seen.add(state)
            assert not (state is State.RELAXED and any_on and "warning: torque" not in words)
            is_walking = all_on and gains == {servo.walking_gain}
            self.soon("running means driven", state is not State.RUNNING or is_walking)
            self.soon("limp means soft", state is not State.LIMP or gains <= {servo.soft_gain})
            self.soon("one fault on both sides", (state is State.FAULT) == bool(status.fault))
        return sample

    def soon(self, rule, holds):
        self.doubted[rule] = 0 if holds else self.doubted.get(rule, 0) + 1
        assert self.doubted[rule] <= GRACE_TICKS, (rule, self.loop.status)

    def wait(self):
        self.run(self.rng.choice([0.02, 0.1, 0.4]))

    def spoil(self):
        self.inject(self.rng.choice(FAULTS).format(self.rng.choice(POLICY_JOINTS)))

    def mend(self):
        self.inject("clear")
        if not any(servo.drive[0] for servo in self.robot.servos):
            self.world.stand_up()
            self.inject("hold")
        self.run(0.1)

    def hang(self):
        supervisor, self.supervisor = self.supervisor, None
        self.run(0.2)
        self.supervisor = supervisor

    def restart(self):
        self.supervise()

    def enable(self):
        self.supervisor.enable(self.now_s, ramp_s=0.1)

    def disable(self):
        self.supervisor.disable(self.now_s)

    def rest(self):
        self.supervisor.rest(self.now_s)

    def power(self):
        self.guard.power(self.now_ns)

    def reset(self):
        self.guard.reset(self.now_ns)

    def relax(self):
        self.check_the_reply(self.guard.relax(self.now_ns))

    def estop(self):
        self.check_the_reply(self.guard.estop(self.now_ns))

    def check_the_reply(self, reply):
        assert not (reply.success and any(servo.drive[0] for servo in self.robot.servos))


def play(robot, seed, events):
    world = World(robot, seed)
    for event in world.rng.choices(list(ODDS), list(ODDS.values()), k=events):
        getattr(world, event)()
        world.run(0.04)
    return world


@pytest.mark.parametrize("robot", FAMILIES)
def test_no_sequence_of_faults_and_calls_makes_a_report_untrue_or_a_refusal_stick(robot):
    world = play(robot, seed=1, events=150)
    assert world.seen >= {"on", "off", "unknown", State.RUNNING, State.FAULT, State.RELAXED}
    for step in (world.mend, world.estop, world.mend, world.reset, world.mend, world.enable):
        step()
        world.run(0.7)
    assert world.supervisor.state is State.RUNNING, world.supervisor.explanation
