"""How the duck comes down when its computer slows: python -m benchmarks.crouch 30 20 12

The real driver runs on the virtual bus, on a simulated clock. So the host's speed does not count.
"""

import argparse
import statistics
from typing import NamedTuple
from unittest import mock

import numpy as np

from microduck_core.config.layers import Layer
from microduck_core.config.profile import Profile, load_profile
from microduck_core.plant.types import NS_PER_S, State
from microduck_core.robot.joints import RATE_HZ, Array
from microduck_core.robot.rotations import tilt_deg
from microduck_lab.carrier import answer
from microduck_lab.evaluate.bus_lockstep import BusLockstepDuck
from microduck_policy.control.skills import skills_for
from microduck_policy.delay.compensation import compensation_for
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety.state_machine import Phase
from microduck_policy.safety.supervisor import Supervisor

_TWISTS = ((0.2, 0, 0), (0, 0, 0), (-0.15, 0, 0), (0.1, 0.05, 0.8), (0.25, 0, -0.5))
_DOWN_DEG, _JOLT_S = 60, 0.02
_SHARE_BEFORE_THE_COMMAND = 0.55  # of a turn; the chores take the rest


class Ending(NamedTuple):
    how: str  # walked on, sat, crouched, or fell, which a fault counts as
    jolt_m_s: float  # the head's greatest change of velocity within 20 ms
    supervisor: Supervisor


class SlowDuck(BusLockstepDuck):
    def turn(self, seconds: float) -> None:
        """One tick, with time passing while the computer works."""
        loop, link = self.loop, self._link
        link.wait_until(loop.next_tick_ns)
        end_ns = self.now_ns + round(seconds * NS_PER_S)
        sample = loop.run_due(self.now_ns)
        link.sleep(_SHARE_BEFORE_THE_COMMAND * seconds)
        answer(self.supervisor, loop, sample, self.now_ns)
        loop.write_due(self.now_ns)
        self._driver.housekeep()
        link.wait_until(end_ns)


def walking_duck(profile: Profile, seed: int, policy: str = "starter") -> SlowDuck:
    """The seed picks the command, and the point of the stride."""
    gait = load_policy(policy)
    compensation = compensation_for(gait, profile, None, None, print)
    supervisor = Supervisor(gait, profile, compensation, skills=skills_for(gait))
    duck = SlowDuck(supervisor, profile, None, seed)
    supervisor.enable(duck.now_ns / NS_PER_S, ramp_s=0.3)
    for _ in range(80 + 7 * seed % RATE_HZ):
        supervisor.commands.set_twist(_TWISTS[seed % len(_TWISTS)], duck.now_ns / NS_PER_S)
        duck.tick()
    return duck


def slow_down(duck: SlowDuck, rate_hz: float, seconds: float = 7.0) -> Ending:
    supervisor, physics, phases = duck.supervisor, duck.plant.physics, set()
    twist, step = supervisor.commands.newest[:3].tolist(), physics.step
    head, places_m, worst_deg = physics.data.body("head"), list[Array](), 0.0

    def step_and_look() -> None:
        step()
        places_m.append(head.xipos.copy())

    with mock.patch.object(physics, "step", step_and_look):
        for _ in range(round(seconds * rate_hz)):
            supervisor.commands.set_twist(twist, duck.now_ns / NS_PER_S)
            duck.turn(1 / rate_hz)
            phases.add(supervisor.phase)
            worst_deg = max(worst_deg, tilt_deg(duck.plant.truth.orientation))
    velocities, steps = np.diff(places_m, axis=0) / physics.step_s, round(_JOLT_S / physics.step_s)
    jolt_m_s = float(np.linalg.norm(velocities[steps:] - velocities[:-steps], axis=1).max())
    if worst_deg > _DOWN_DEG or supervisor.cause.is_fall or supervisor.state is State.FAULT:
        return Ending("fell", jolt_m_s, supervisor)
    if supervisor.state is State.RUNNING:
        return Ending("walked on", jolt_m_s, supervisor)
    return Ending("crouched" if Phase.CROUCHING in phases else "sat", jolt_m_s, supervisor)


def main(given: argparse.Namespace) -> None:
    limits = Layer("--slowest-hz", {"limits": {"slowest_hz": given.slowest_hz}})
    profiles = [load_profile(robot, limits) for robot in ("official", "hd1910")]
    print("| Rate | Walked on | Sat | Crouched | Fell | The head's jolt: median, worst |")
    print("|---" * 6 + "|")
    for rate_hz in given.rates:
        ducks = (
            walking_duck(each, seed, given.policy)
            for each in profiles
            for seed in range(given.seeds)
        )
        endings = [slow_down(duck, rate_hz) for duck in ducks]
        hows, jolts = [each.how for each in endings], [each.jolt_m_s for each in endings]
        counts = " | ".join(
            str(hows.count(how)) for how in ("walked on", "sat", "crouched", "fell")
        )
        jolt = f"{statistics.median(jolts):.1f}, {max(jolts):.1f} m/s"
        print(f"| {rate_hz:g} Hz | {counts} | {jolt} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rates", nargs="+", type=float, metavar="hz")
    parser.add_argument("--policy", default="starter")
    parser.add_argument("--seeds", type=int, default=20, help="for each of the two robots")
    parser.add_argument("--slowest-hz", type=float, help="0 lets it walk on until it falls")
    main(parser.parse_args())
