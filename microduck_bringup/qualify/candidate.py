"""A policy on a robot, as the flags name them. It is small enough to send to a worker."""

import functools
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from microduck_bringup.simulation import Simulation, load_with_skills, profile_for
from microduck_core.config.profile import Profile
from microduck_lab.qualify.axes import AXIS_NAMED, Setup
from microduck_lab.qualify.search import Edge, find_edge
from microduck_lab.qualify.trials import Trial, Tried
from microduck_lab.scenario.script import Scenario

_loaded = functools.cache(load_with_skills)


@dataclass(frozen=True)
class Candidate:
    policy: str
    robot: str
    mjcf: Path | None = None
    compensates: bool = True
    predictor: Path | None = None  # the profile's, where its own delay needs one

    @property
    def profile(self) -> Profile:
        return profile_for(Scenario(1, robot=self.robot))

    @property
    def simulation(self) -> Simulation:
        return Simulation(*_loaded(self.policy), self.mjcf, self.compensates, self.predictor)

    def attempt(self, trial: Trial) -> Tried:
        scenario = replace(trial.scenario, robot=self.robot, start="standing")
        return self._run(scenario, trial.seed, _flags_of(trial.scenario))

    def attempt_file(self, path: Path, scenario: Scenario, seed: int) -> Tried:
        return self._run(scenario, seed, ["--scenario", str(path)])

    def search(self, axis: str, side: int, walk_m_s: float, seed: int) -> Edge:
        return find_edge(AXIS_NAMED[axis], Setup(self.profile, walk_m_s), side, seed, self.attempt)

    def _run(self, scenario: Scenario, seed: int, flags: list[str]) -> Tried:
        profile = profile_for(scenario)
        rollout = self.simulation.rollout(scenario, profile, seed)
        result = rollout.run()
        words = ["microduck", "rollout", f"--policy={self.policy}", f"--robot={scenario.robot}"]
        words += [f"--mjcf={self.mjcf}"] if self.mjcf else []
        words += [f"--predictor={self.predictor}"] if self.predictor else []
        words += [] if self.compensates else ["--compensation=off"]
        if scenario.start and "--scenario" not in flags and self._starts_off_its_feet:
            words.append("--start=standing")
        replay = shlex.join([*words, *flags, "--seed", str(seed)])
        return Tried(scenario.name, result, rollout.verdict.failures, replay)

    @functools.cached_property
    def _starts_off_its_feet(self) -> bool:
        return self.profile.simulation.start != "standing"


def _flags_of(scenario: Scenario) -> list[str]:
    """For a trial, which has one twist, pushes and settings."""
    words = ["--cmd", *map(str, scenario.commands[0].twist or ())]
    words += ["--seconds", f"{scenario.seconds:g}"]
    for push in scenario.disturbances:
        words += ["--push", str(push.at_s), *map(str, push.push_m_s or ())]
    for key, value in scenario.set.items():
        text = json.dumps(value).replace('"', "")  # only joints' names are quoted
        words += ["--set", f"{key}={text}"]
    return words
