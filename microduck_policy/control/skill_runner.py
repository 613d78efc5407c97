"""Which network drives: the gait, the standing one, the get-up policy, or one move at a time."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from microduck_core.plant.types import NS_PER_S, ImuSample, Reply, Sample
from microduck_core.robot.joints import HOME_RAD, TICK_S, Array
from microduck_policy.control.commands import COMMAND_SIZE, TWIST
from microduck_policy.control.controller import Controller
from microduck_policy.control.filters import eased
from microduck_policy.control.gait_change import GaitChange
from microduck_policy.control.motion import Motion
from microduck_policy.control.skills import END, RISE, SIT, SIT_TOGGLE, Move, Skills, Twist
from microduck_policy.delay.compensation import Compensation
from microduck_policy.loading.policy import Policy
from microduck_policy.loading.settings import PolicySettings

# These two as in the official runtime.
_STANDS_BELOW = 0.05
STANDING_STIFFNESS = 0.8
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
        self._getup = skills.getup and Controller(skills.getup, as_move=True)
        self._for_moves = {
            move.name: Controller(move.policy, as_move=True, follows_head=move is skills.seat)
            for move in (*skills.moves.values(), *filter(None, [skills.seat]))
        }
        self._compensates, self._gain_shares = True, [1.0]  # the first is in force
        self._change: GaitChange | None = None
        self._motion: Motion | None = None  # the gait drives meanwhile
        self._began_s: float | None = None
        self.user_input: Array | None = None  # for a network with the term `input`
        self._adopt(gait, compensation)
        self.controller = self._gait  # the one that drove last
        self.reset()

    def set_gait(self, gait: Policy, compensation: Compensation | None) -> None:
        """It takes over from a walking gait as soon as that is safe."""
        is_walking = self.gait_drives or self._change is not None
        self._adopt(gait, compensation)
        if self._motion is not None:  # it was checked against the other gait's ranges
            self._motion = self._began_s = None
        self._change = GaitChange(self.controller, self._gait) if is_walking else None

    def tune(self, settings: PolicySettings, compensates: bool, gain_share: float) -> None:
        """Ease the gait into these filters, and every network into this share of the gain."""
        self._compensates = compensates
        self.compensation = self.offered_compensation if compensates else None
        self._gait.retune(settings, compensates)
        self._gain_shares = [self._gain_shares[0], *eased(self._gain_shares[0], gain_share)]

    def reset(self) -> None:
        self._gait.take_over(self.controller)  # for what it knows of the battery
        self._gait.reset()
        self.controller = self._gait
        self._change = None
        self.is_seated = False  # from when it starts to sit until it starts to rise
        del self._gain_shares[:-1]
        self.stiffness = self._gain_shares[0]
        self.tilt_deg = 0.0  # that the duck may have on purpose
        self._parts: deque[_Part] = deque()
        self._motion = self._began_s = None
        self._now_s = 0.0
        self._moved_s = self._asked_again_s = -math.inf

    @property
    def is_busy(self) -> bool:
        return bool(self._parts)

    @property
    def is_changing_gait(self) -> bool:
        return self._change is not None

    @property
    def gait_drives(self) -> bool:
        return self.controller is self._gait

    @property
    def doing(self) -> str:
        if self._parts:
            return self._parts[0].label
        if self._motion is not None:
            return self._motion.name
        if self._change is not None and self._change.needs_a_stand:
            return f"stopping to swap to {self.gait.name}"
        return "seated" if self.is_seated else self.gait.name

    @property
    def needs_prediction(self) -> bool:
        """The predictor is the gait's own, so under a long delay it keeps the gait driving."""
        return self.compensation is not None and self.compensation.horizon_s > 0

    @property
    def too_late(self) -> str:
        """Why the gait cannot take the delay, if it cannot."""
        return "" if self.compensation is None else self.compensation.too_late

    @property
    def is_delay_long(self) -> bool:
        """Longer than the gait was trained for, whether or not it is compensated."""
        return self.needs_prediction or bool(self.too_late)

    def is_too_late_for(self, move: Move) -> bool:
        """A move has no predictor, so it must have been trained for the delay."""
        if self.compensation is None or not self.is_delay_long:
            return False
        return self.compensation.delay_s > move.policy.settings.trained_delay_s[1]

    @property
    def rises_only_from_a_squat(self) -> bool:
        seat = self.skills.seat
        return seat is not None and seat.policy.settings.rises_from == "soles"

    @property
    def getup(self) -> Policy | None:
        """The policy that can rise from the floor, if there is one."""
        return self.skills.getup or (self.gait if self.gait.settings.gets_up else None)

    def move_for(self, name: str) -> Move | None:
        seat = self.skills.seat if name in (SIT, RISE, SIT_TOGGLE) else None
        return self.skills.moves.get(name, seat)

    def start(self, name: str) -> Reply:
        if self._motion is not None:
            return Reply(False, f"one move at a time, and this one is {self.doing}")
        if name in self.skills.motions:
            return self._start_motion(self.skills.motions[name])
        if (move := self.move_for(name)) is None:
            if name == END and END in self.skills.names:
                was_held = self.end_pose()
                return Reply(was_held, self.doing if was_held else "no pose is held")
            return Reply(False, f"there is no skill {name}; load a set with --skills")
        if self._parts:
            return self._ask_again(move, self._parts[0])
        if name == SIT_TOGGLE:
            name = RISE if self.is_seated else SIT
        if self.is_seated != (name == RISE):
            return Reply(
                False,
                "the duck is seated, and may only rise"
                if self.is_seated
                else "the duck is not seated",
            )
        if self.is_too_late_for(move):
            return Reply(False, f"the delay is longer than {name} was trained for")
        if move is not self.skills.seat:
            self._queue(move)
        elif name == SIT:
            self._sit(move)
        else:
            self._rise(move)
        return Reply(True, self.doing)

    def end_pose(self) -> bool:
        """Start to come out of a held pose, and say whether there was one. A stop must call it."""
        if self._motion is not None:
            self._motion = self._began_s = None
        if is_held := bool(self._parts) and self._parts[0].seconds == math.inf:
            self._parts.popleft()
            self._began_s = None
        return is_held

    def rise_from_the_floor(self) -> None:
        """It first settles into the seat that it was trained to rise from."""
        assert self.skills.seat is not None
        self._sit(self.skills.seat)
        self._rise(self.skills.seat)

    def play_motion(self, stamp_ns: int, commands: Array, mouth_rad: float) -> float:
        """Lay any motion that is under way over the commands. Returns the mouth's angle."""
        if self._motion is None:
            return mouth_rad
        now_s = stamp_ns / NS_PER_S
        self._began_s = now_s if self._began_s is None else self._began_s
        if now_s - self._began_s >= self._motion.seconds:
            self._motion = self._began_s = None
            return mouth_rad
        return self._motion.play(now_s - self._began_s, commands, mouth_rad)

    def step(self, sample: Sample, imu: ImuSample, intent: Array, skipped: int = 0) -> Array:
        """Targets for all the joints. Raises `PolicyFailure`."""
        self._now_s = sample.stamp_ns / NS_PER_S
        move, twist = self._move_now()
        if move is not None:
            self._moved_s, self.tilt_deg = self._now_s, move.tilt_deg
            controller = self._for_moves[move.name]
            intent = intent.copy() if self.is_seated else np.zeros(COMMAND_SIZE)
            intent[TWIST] = twist
        elif self._change is not None and self._change.is_stopping(self._now_s):
            controller, intent = self.controller, self._change.intent
        else:
            self.tilt_deg *= self._now_s - self._moved_s < _RECOVERY_S
            controller = self._stand if self._stand and self._may_stand(intent) else self._gait
        return self._drive(controller, sample, imu, intent, skipped)

    def step_getup(self, sample: Sample, imu: ImuSample) -> Array:
        """As `step`, with `getup` at zero command. Call `reset` before each try."""
        return self._drive(self._getup or self._gait, sample, imu, np.zeros(COMMAND_SIZE))

    def _start_motion(self, motion: Motion) -> Reply:
        if self._parts or self.is_seated:
            return Reply(False, f"{motion.name} needs the gait, and the duck is {self.doing}")
        if beyond := motion.beyond(self.gait.settings.command_ranges):
            return Reply(False, f"{motion.name} does not suit {self.gait.name}: {beyond}")
        self._motion = motion
        return Reply(True, self.doing)

    def _adopt(self, gait: Policy, compensation: Compensation | None) -> None:
        self._gait = Controller(gait, compensation, compensates=self._compensates)
        self.gait, self.offered_compensation = gait, compensation
        self.compensation = compensation if self._compensates else None
        self.home_rad = np.array(HOME_RAD)
        self.home_rad[self._gait.joint_slots] = self._gait.home_rad

    def _drive(
        self,
        controller: Controller,
        sample: Sample,
        imu: ImuSample,
        intent: Array,
        skipped: int = 0,
    ) -> Array:
        if controller is not self.controller:
            if self._change is not None and controller is self._gait:
                self._change.hand_over()
            else:
                controller.take_over(self.controller)
            self.controller, self._change = controller, None
        if len(self._gain_shares) > 1:
            del self._gain_shares[0]
        softness = STANDING_STIFFNESS if controller is self._stand else 1.0
        self.stiffness = softness * controller.policy.settings.stiffness * self._gain_shares[0]
        targets_rad, controller.user_input = self.home_rad.copy(), self.user_input
        targets_rad[controller.joint_slots] = controller.step(sample, imu, intent, skipped)
        return targets_rad

    def _may_stand(self, intent: Array) -> bool:
        twists = (intent[TWIST], self.controller.smoothed_intent[TWIST])
        return (
            max(math.hypot(*each) for each in twists) <= _STANDS_BELOW and not self.needs_prediction
        )

    def _ask_again(self, move: Move, part: _Part) -> Reply:
        if part.seconds == math.inf:
            return Reply(part.move is move, f"{part.label} is held until the skill '{END}'")
        if part.move is move and move.chains:
            self._asked_again_s = self._now_s
            return Reply(True, f"{move.name} goes on while it is asked for")
        return Reply(False, f"one move at a time, and this one is {self.doing}")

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
        seat = self.skills.seat if self.is_seated else None
        return seat, seat.twist_at(0.0) if seat else (0.0, 0.0, 0.0)

    def _queue(self, move: Move) -> None:
        self._asked_again_s = -math.inf
        self._parts.append(_Part(move.name, move, move.seconds, move.twist_at))
        if move.unwind_s:
            label = f"ending {move.name}" if move.is_held else move.name
            self._parts.append(_Part(label, move, move.unwind_s, lambda _: move.idle))

    def _sit(self, seat: Move) -> None:
        self.is_seated = True
        self._parts.append(_Part("sitting down", seat, seat.seconds, seat.twist_at))

    def _rise(self, seat: Move) -> None:
        self.is_seated = False
        self._parts.append(_Part("rising", seat, seat.unwind_s, lambda _: seat.idle))
