"""The plant's clock: sample at 50 Hz, and write commands as they fall due."""

import secrets

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.plant.interface import Plant
from microduck_core.plant.types import Command, PlantStatus, Sample
from microduck_core.robot.joints import JOINTS, TICK_NS
from microduck_core.safety.guard import Guard


class PlantLoop:
    def __init__(self, plant: Plant, profile: Profile, start_ns: int) -> None:
        self.guard = Guard(plant, profile)
        self.next_tick_ns = start_ns
        self.samples = self.lost_reads = 0
        self.plant, self.profile = plant, profile
        self._build = profile.build
        self._epoch = secrets.randbits(48)  # so that a restarted plant is told from this one
        self._missed_ticks = 0

    @property
    def next_event_ns(self) -> int:
        write_ns = self.guard.next_write_ns
        return self.next_tick_ns if write_ns is None else min(write_ns, self.next_tick_ns)

    @property
    def status(self) -> PlantStatus:
        guard, temperatures_c = self.guard, np.fmax(self.plant.condition.temperatures_c, 0)
        hottest = int(temperatures_c.argmax())
        return PlantStatus(
            torque_on=guard.torque_on,
            fault=guard.fault,
            resets=guard.resets,
            epoch=self._epoch,
            delay=guard.hold.figures,
            held_to_s=guard.hold.held_to_s,
            missed_ticks=self._missed_ticks,
            rejected_commands=guard.rejected_commands,
            last_rejection=guard.last_rejection,
            refusal=self.plant.condition.refusal,
            robot=self._build,
            hottest_joint=JOINTS[hottest] if temperatures_c[hottest] else "",
            hottest_c=float(temperatures_c[hottest]) or None,
        )

    def submit(self, command: Command, now_ns: int) -> None:
        self.guard.submit(command, now_ns)

    def newest_tick_ns(self, now_ns: int) -> int:
        return now_ns - (now_ns - self.next_tick_ns) % TICK_NS

    def run_due(self, now_ns: int) -> Sample | None:
        """Do what is due, and return a sample if there is one to publish."""
        if now_ns < self.next_tick_ns:
            self.guard.write_due(now_ns)
            return None
        tick_ns = self.newest_tick_ns(now_ns)
        self._missed_ticks += (tick_ns - self.next_tick_ns) // TICK_NS
        self.next_tick_ns = tick_ns + TICK_NS
        self.guard.write_due(tick_ns)
        sample = self.plant.read(tick_ns)
        if sample is None:
            self.lost_reads += 1
            self.guard.note_lost_read(now_ns)
        else:
            self.samples += 1
            self.guard.observe(sample)
        return sample

    def start_afresh(self, now_ns: int) -> None:
        """Hold the pose that the robot was just put in, and forget what went before."""
        self.guard.relax(now_ns)
        self.guard.reset(now_ns)
        self.guard.forget_samples()
        self._epoch += 1
        if (sample := self.plant.read(now_ns)) is not None:
            self.guard.observe(sample)
            self.guard.power(now_ns)
