"""No sequence of events lets a bad target reach a servo, or torque come on unasked."""

import math
import random

import numpy as np
import pytest

from microduck_core.loop.plant_loop import PlantLoop
from microduck_core.plant.interface import PlantError
from microduck_core.plant.types import Command, DelayRange
from microduck_core.robot.joints import JOINTS, TICK_NS
from microduck_lab.carrier import answer
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety.supervisor import Supervisor
from support import networks
from support.samples import HOME, RecordingPlant

FORGED_RAD = 1.2345  # only commands that must never be written aim here
READINGS = [
    None,
    {"positions": math.nan},
    {"positions": 4.0},
    {"velocities": math.inf},
    {"pitch_deg": 80},
    {"efforts": 1.0},
    {"battery_v": 6.4},
]


class WatchedPlant(RecordingPlant):
    torque = asked = stubborn = False
    writes = switch_ons = 0

    def write_targets(self, positions_rad, due_ns):
        assert positions_rad.shape == (len(JOINTS),)
        assert (np.abs(positions_rad) <= math.pi).all()
        assert FORGED_RAD not in positions_rad
        assert self.torque or self.asked, "a goal would switch a Feetech servo on"
        self.writes += 1
        return due_ns

    def set_gains(self, gains):
        assert ((gains >= 1) & (gains <= 800)).all()

    def set_torque(self, on):
        assert self.asked or not on
        self.torque, self.switch_ons = on, self.switch_ons + on
        if self.stubborn:
            raise PlantError("a servo did not confirm")


class World:
    def __init__(self, policy, profile, seed):
        self.rng, self.plant = random.Random(seed), WatchedPlant()
        self.policy, self.profile = policy, profile
        self.now, self.estopped, self.enable_is_pending, self.hung = 0, False, False, False
        self.restart_plant()
        self.restart_policy()

    def restart_plant(self):
        self.plant.torque = self.estopped = False
        self.loop = PlantLoop(self.plant, self.profile, self.now + TICK_NS)
        self.guard = self.loop.guard

    def restart_policy(self):
        self.supervisor, self.enable_is_pending = Supervisor(self.policy, self.profile), False

    def tick(self):
        self.now = self.loop.next_tick_ns + self.rng.choice([0] * 20 + [7 * TICK_NS])
        sample = self.loop.run_due(self.now)
        if not self.hung:
            self.plant.asked = self.enable_is_pending
            answer(self.supervisor, self.loop, sample, self.now)
            self.plant.asked = self.enable_is_pending = False

    def enable(self):
        self.enable_is_pending |= self.supervisor.enable(self.now / 1e9, ramp_s=0.04).success

    def torque_on(self):
        self.plant.asked = True
        self.guard.power(self.now)
        self.plant.asked = False

    def estop(self):
        self.estopped = True
        self.guard.estop(self.now)

    def reset(self):
        self.estopped = False
        self.guard.reset(self.now)

    def forge(self):
        stamp, joints, stiffness = self.now, JOINTS, np.ones(len(JOINTS))
        positions = np.full(len(JOINTS), FORGED_RAD)
        flaw = self.rng.randrange(5)
        if flaw == 0:
            positions[self.rng.randrange(15)] = self.rng.choice([math.nan, math.inf, -3.2])
        elif flaw == 1:
            stiffness[self.rng.randrange(15)] = self.rng.choice([math.nan, 0, -1, 4.1])
        elif flaw == 2:
            joints = self.rng.choice([JOINTS[1:], ("wing", *JOINTS[1:]), ("mouth", *JOINTS[1:])])
        else:
            stamp += self.rng.choice([1, TICK_NS, -11 * TICK_NS, -(10**12)])
        self.loop.scheduler.submit(Command(stamp, joints, positions, stiffness), self.now)

    def meddle(self):
        rng, plant = self.rng, self.plant
        if rng.random() < 0.6:
            plant.reading, plant.stubborn, self.hung = {}, False, False
            plant.condition.fault = plant.condition.refusal = ""
            self.supervisor.commands.set_twist((0.1, 0, 0), self.now / 1e9)
        else:
            rng.choice(
                [
                    lambda: setattr(plant, "reading", rng.choice(READINGS)),
                    lambda: setattr(plant, "reading", {"positions": HOME + 0.1}),
                    lambda: setattr(plant, "stubborn", True),
                    lambda: setattr(plant.condition, rng.choice(["fault", "refusal"]), "trouble"),
                    lambda: setattr(self, "hung", True),
                    lambda: setattr(self.loop.scheduler.delay, "wanted", DelayRange(0.1, 0.1, 0.1)),
                    lambda: self.supervisor.commands.set_twist((-1, 0, 0), self.now / 1e9),
                ]
            )()

    def relax(self):
        self.guard.relax(self.now)

    def disable(self):
        self.supervisor.disable(self.now / 1e9)


ODDS = {"tick": 100, "forge": 15, "meddle": 12, "enable": 8, "reset": 4, "torque_on": 2}
ODDS |= dict.fromkeys(["disable", "relax", "estop", "restart_plant", "restart_policy"], 0.7)


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_of_events_breaks_the_promises(tmp_path, profile, seed):
    policy = load_policy(networks.write_nan_when_reversing(tmp_path / "nan.onnx"))
    world, states = World(policy, profile, seed), set()
    for event in world.rng.choices(list(ODDS), list(ODDS.values()), k=12_000):
        getattr(world, event)()
        assert world.plant.torque == world.guard.torque_on
        assert not (world.estopped and world.plant.torque)
        states.add(world.supervisor.state)
    assert len(states) == 6
    assert min(world.plant.writes / 50, world.plant.switch_ons) > 20
