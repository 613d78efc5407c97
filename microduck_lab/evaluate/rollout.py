"""A simulated run of the whole stack, and its figures."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from microduck_core.errors import InputError, MicroduckError
from microduck_core.loop.plant_loop import PlantLoop
from microduck_core.plant.types import NS_PER_S, Sample, State
from microduck_core.robot.joints import HEAD_JOINTS, JOINT_INDEX, RATE_HZ, TICK_S, Array
from microduck_lab.evaluate.scenario.script import (
    Disturbance,
    Order,
    Outcome,
    Scenario,
    Twist,
    steady_walk,
)
from microduck_lab.evaluate.scenario.track import Conduct, Footing, Track
from microduck_lab.evaluate.scenario.verdict import Verdict, judge
from microduck_lab.lockstep import LockstepDuck
from microduck_policy.control.commands import TWIST
from microduck_policy.safety.state_machine import Phase
from microduck_policy.safety.supervisor import Supervisor
from microduck_sim.plant import SimPlant
from microduck_sim.servo.power import Ledger, PowerFigures

_SETTLING_S = 2.0
_HEAD = slice(JOINT_INDEX[HEAD_JOINTS[0]], JOINT_INDEX[HEAD_JOINTS[-1]] + 1)
_UNPOWERED = (State.FAULT, State.RELAXED)


class SimulatedDuck(Protocol):
    """The stack in one process, with the simulator somewhere behind its loop."""

    @property
    def supervisor(self) -> Supervisor: ...
    @property
    def plant(self) -> SimPlant: ...
    @property
    def loop(self) -> PlantLoop: ...
    @property
    def now_ns(self) -> int: ...
    def tick(self) -> Sample | None: ...


@dataclass(frozen=True)
class RolloutResult:
    fell: bool  # it went down, other than in an orderly stop
    seconds: float  # less than was asked for, after a fall or a stop
    distance_m: float
    speed_mps: float
    velocity: tuple[float, float, float]
    trunk_height_m: float
    command: tuple[float, float, float]  # after clamping to the trained range
    state: str
    reason: str
    power: PowerFigures
    upright_s: float | None = 0.0  # from when it stayed upright to the end
    outcome: Outcome = "walked"
    position_m: tuple[float, ...] = (0.0, 0.0, 0.0)  # of the trunk, at the end
    head_rad: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)  # measured, from home; a mean, as `velocity`
    touched: tuple[str, ...] = ()  # the world's shapes that any part but a sole has met


def run_rollout(duck: LockstepDuck, twist: Sequence[float], seconds: float) -> RolloutResult:
    """Start the policy with no ramp, and run until the time is up or the duck is down."""
    vx, vy, wz = twist
    rollout = Rollout(duck, steady_walk((vx, vy, wz), seconds))
    if rollout.refusal:
        raise MicroduckError(f"the policy could not start: {rollout.refusal}.")
    return rollout.run()


class Rollout:
    """A scenario, from the moment that the policy is enabled with no ramp."""

    def __init__(
        self,
        duck: SimulatedDuck,
        scenario: Scenario,
        inject: Callable[[str], None] | None = None,  # for a duck that has a bus
    ) -> None:
        if scenario.has_bus_faults and inject is None:
            raise InputError(f"{scenario.name} has bus faults, and this duck has no bus.")
        self.duck, self.scenario, self._inject = duck, scenario, inject
        self.twist: Twist = (0.0, 0.0, 0.0)
        self._input: Sequence[float] = ()
        self.after_tick: list[Callable[[Sample | None], None]] = []
        self._refusals: list[str] = []
        self._events = deque(scenario.events)  # that are still to come
        reply = duck.supervisor.enable(self._now_s, ramp_s=0)
        self.refusal = "" if reply.success else reply.message
        duck.plant.power.ledger = Ledger()
        self._track = Track(duck.loop.profile.simulation.start)
        self._heads_rad: list[Array] = []
        self._note(0)

    def run(self) -> RolloutResult:
        duck, track, events = self.duck, self._track, self._events
        ticks = max(round(self.scenario.seconds * RATE_HZ), 1)
        for tick in range(ticks):
            due_s = (tick + 0.5) * TICK_S if tick < ticks - 1 else self.scenario.seconds
            while events and events[0].at_s < due_s and not self.refusal:
                self._carry_out(events.popleft())
            duck.supervisor.commands.set_twist(self.twist, self._now_s)
            if self._input:
                duck.supervisor.commands.set_input(self._input, self._now_s)
            sample = duck.tick()
            for listener in self.after_tick:
                listener(sample)
            self._note(tick + 1)
            if sample is not None:
                self._heads_rad.append(sample.positions_rad[_HEAD])
            if self.refusal or (track.outcome != "walked" and track.is_over(self._might_get_up)):
                break
        vx, vy, wz = duck.supervisor.commands.at(self._now_s)[TWIST].tolist()
        home_rad = duck.supervisor.skill_runner.home_rad[_HEAD]
        heads_rad = self._heads_rad[round(_SETTLING_S * RATE_HZ) :] or self._heads_rad or [home_rad]
        return RolloutResult(
            fell=track.fell,
            seconds=track.seconds,
            distance_m=track.distance_m,
            speed_mps=track.speed_m_s,
            velocity=track.velocity(_SETTLING_S) or track.velocity() or (0.0, 0.0, 0.0),
            trunk_height_m=track.trunk_height_m,
            command=(vx, vy, wz),
            state=track.state.value,
            reason=self._reason,
            power=duck.plant.power.figures,
            upright_s=track.upright_s,
            outcome=track.outcome,
            position_m=track.position_m,
            head_rad=tuple((np.mean(heads_rad, axis=0) - home_rad).tolist()),
            touched=tuple(track.touched),
        )

    @property
    def verdict(self) -> Verdict:
        """Once it has run."""
        power_w = self.duck.plant.power.figures.mean_w
        return judge(
            self.scenario, self._track, power_w, self._reason, self._refusals, self._events
        )

    @property
    def _now_s(self) -> float:
        return self.duck.now_ns / NS_PER_S

    @property
    def _might_get_up(self) -> bool:
        supervisor = self.duck.supervisor
        has_given_up = supervisor.phase is Phase.FALLEN or supervisor.state in _UNPOWERED
        return supervisor.skill_runner.getup is not None and not has_given_up

    @property
    def _reason(self) -> str:
        return f"not started: {self.refusal}" if self.refusal else self.duck.supervisor.explanation

    def _carry_out(self, event: Order | Disturbance) -> None:
        duck = self.duck
        if isinstance(event, Order):
            self.twist, self._input = event.twist or self.twist, event.input or self._input
            if event.head:
                duck.supervisor.commands.set_head(dict(zip(HEAD_JOINTS, event.head, strict=True)))
            if event.body:
                duck.supervisor.commands.set_body(event.body)
            if event.skill and not (reply := duck.supervisor.start_skill(event.skill)).success:
                self._refusals.append(f"{event}: {reply.message}")
        elif event.push_m_s:
            duck.plant.push(*event.push_m_s)
        elif event.gap_ms:
            duck.loop.withhold_commands(event.gap_ms / 1000)
        elif event.hand == "set_down" and not duck.plant.hand.is_holding:
            self._refusals.append(f"{event}: no hand holds the duck")
        elif event.hand:
            (duck.plant.hand.lift if event.hand == "lift" else duck.plant.hand.set_down)()
        elif event.fault and self._inject:
            self._inject(event.fault)

    def _note(self, tick: int) -> None:
        supervisor, truth = self.duck.supervisor, self.duck.plant.truth
        runner, state = supervisor.skill_runner, supervisor.state
        is_moving = state is State.RUNNING and (runner.is_seated or bool(runner.tilt_deg))
        conduct = Conduct(
            state,
            is_falling=supervisor.cause.is_fall,
            is_stopping=bool(supervisor.stopping_for),
            is_posing=is_moving or supervisor.phase is Phase.CROUCHING,
        )
        plant = self.duck.plant
        plant.touches.note(plant.physics.data)
        footing = Footing(plant.physics.height_m, truth.world_velocity_m_s[2], plant.touches.names)
        self._track.note(tick / RATE_HZ, truth.position_m, truth.orientation, footing, conduct)
