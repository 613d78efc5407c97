"""Which network drives: the gait, the standing one, or one move at a time."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from microduck_core.plant.types import NS_PER_S, ImuSample, Reply, Sample
from microduck_core.robot.joints import HOME_RAD, TICK_S, Array
from microduck_policy.control.commands import COMMAND_SIZE, TWIST
from microduck_policy.control.controller import Controller
from microduck_policy.control.skills import RISE, SIT, SIT_TOGGLE, Move, Skills, Twist
from microduck_policy.delay.compensation import Compensation
from microduck_policy.loading.policy import Policy

# These three as in the official runtime.
_STANDS_BELOW = 0.05
_STANDING_STIFFNESS = 0.8
_SEATED_TWIST = (1.0, 0.0, 0.0)
_HELD_WITHIN_S = 0.3
_RECOVERY_S = 0.5  # a move may hand back a duck that is still righting itself


class _Part(NamedTuple):
    """A stretch of a move."""

    label: str
    move: Move
    seconds: float
    twist_at: Callable[[float], Twist]


class SkillRunner:
    """Moves are timed by the samples' stamps."""

    def __init__(self, gait: Policy, compensation: Compensation | None, skills: Skills) -> None:
        self.skills = skills
        self._stand = skills.stand and Controller(skills.stand)
        self._for_moves = {
            move.name: Controller(move.policy, as_move=True)
            for move in (*skills.moves.values(), *filter(None, [skills.seat]))
        }
        self.set_gait(gait, compensation)
        self.controller = self._gait  # the one that drove last
        self.reset()

    def set_gait(self, gait: Policy, compensation: Compensation | None) -> None:
        """It takes over at the next step that falls to the gait."""
        self._gait = Controller(gait, compensation)
        self.gait, self.compensation = gait, compensation
        self.home_rad = np.array(HOME_RAD)
        self.home_rad[self._gait.joint_slots] = self._gait.home_rad

    def reset(self) -> None:
        self.controller.reset()
        self.is_seated = False  # from when it starts to sit until it starts to rise
        self.stiffness = 1.0
        self.tilt_deg = 0.0  # that the duck may have on purpose
        self._parts: deque[_Part] = deque()
        self._began_s: float | None = None
        self._now_s = 0.0
        self._moved_s = self._asked_again_s = -math.inf

    @property
    def is_busy(self) -> bool:
        return bool(self._parts)

    @property
    def doing(self) -> str:
        if self._parts:
            return self._parts[0].label
        return "seated" if self.is_seated else self.gait.name

    @property
    def needs_prediction(self) -> bool:
        """The predictor is the gait's own, so under a long delay nothing else may drive."""
        return self.compensation is not None and self.compensation.horizon_s > 0

    def move_for(self, name: str) -> Move | None:
        return self.skills.moves.get(name, self.skills.seat) if name in self.skills.names else None

    def start(self, name: str) -> Reply:
        if (move := self.move_for(name)) is None:
            return Reply(False, f"there is no skill {name}; load a set with --skills")
        if self._parts:
            if self._parts[0].move is move and move.chains:
                self._asked_again_s = self._now_s
                return Reply(True, f"{name} goes on while it is asked for")
            return Reply(False, f"one move at a time, and this one is {self.doing}")
        if name == SIT_TOGGLE:
            name = RISE if self.is_seated else SIT
        if self.is_seated != (name == RISE):
            return Reply(
                False,
                "the duck is seated, and may only rise"
                if self.is_seated
                else "the duck is not seated",
            )
        if self.needs_prediction:
            return Reply(False, f"the delay is longer than {name} was trained for")
        if move is not self.skills.seat:
            self._queue(move)
        elif name == SIT:
            self._sit(move)
        else:
            self._rise(move)
        return Reply(True, self.doing)

    def rise_from_the_floor(self) -> None:
        """It first settles into the seat that it was trained to rise from."""
        assert self.skills.seat is not None
        self._sit(self.skills.seat)
        self._rise(self.skills.seat)

    def step(self, sample: Sample, imu: ImuSample, intent: Array) -> Array:
        """Targets for all the joints. Raises `PolicyFailure`."""
        self._now_s = sample.stamp_ns / NS_PER_S
        move, twist = self._move_now()
        if move is not None:
            self._moved_s, self.tilt_deg = self._now_s, move.tilt_deg
            controller, intent = self._for_moves[move.name], np.zeros(COMMAND_SIZE)
            intent[TWIST] = twist
        else:
            self.tilt_deg *= self._now_s - self._moved_s < _RECOVERY_S
            controller = self._stand if self._stand and self._may_stand(intent) else self._gait
        self.stiffness = _STANDING_STIFFNESS if controller is self._stand else 1.0
        if controller is not self.controller:
            controller.take_over(self.controller)
            self.controller = controller
        targets_rad = self.home_rad.copy()
        targets_rad[controller.joint_slots] = controller.step(sample, imu, intent)
        return targets_rad

    def _may_stand(self, intent: Array) -> bool:
        twists = (intent[TWIST], self.controller.smoothed_intent[TWIST])
        return (
            max(math.hypot(*each) for each in twists) <= _STANDS_BELOW and not self.needs_prediction
        )

    def _move_now(self) -> tuple[Move | None, Twist]:
        while self._parts:
            part = self._parts[0]
            self._began_s = self._now_s if self._began_s is None else self._began_s
            if (elapsed_s := self._now_s - self._began_s) < part.seconds - TICK_S / 2:
                return part.move, part.twist_at(elapsed_s)
            self._parts.popleft()
            self._began_s = None
            if not self._parts and self._now_s - self._asked_again_s < _HELD_WITHIN_S:
                self._queue(part.move)
                self.controller.forget()
        return (self.skills.seat if self.is_seated else None), _SEATED_TWIST

    def _queue(self, move: Move) -> None:
        self._asked_again_s = -math.inf
        self._parts.append(_Part(move.name, move, move.seconds, move.twist_at))
        if move.unwind_s:
            self._parts.append(_Part(move.name, move, move.unwind_s, lambda _: move.idle))

    def _sit(self, seat: Move) -> None:
        self.is_seated = True
        self._parts.append(_Part("sitting down", seat, seat.seconds, lambda _: _SEATED_TWIST))

    def _rise(self, seat: Move) -> None:
        self.is_seated = False
        self._parts.append(_Part("rising", seat, seat.unwind_s, lambda _: seat.idle))
