"""The plant's clock: sample at 50 Hz, and write commands as they fall due."""

import os
from collections import deque
from dataclasses import replace

import numpy as np

from microduck_core.config.agreement import shared_settings
from microduck_core.config.profile import Profile
from microduck_core.loop.scheduler import Scheduler
from microduck_core.plant.interface import Plant
from microduck_core.plant.types import NS_PER_S, Command, FaultReport, PlantStatus, Reply, Sample
from microduck_core.robot.joints import JOINTS, TICK_NS
from microduck_core.safety.guard import Guard
from microduck_core.safety.reasons import Relayed
from microduck_core.sensing.imu_trim import ImuTrim

_OVERRUN_IF, _OF_THE_LAST = 3, 8  # ticks that came after a skipped one


class PlantLoop:
    world_pauses = False

    def __init__(self, plant: Plant, profile: Profile, start_ns: int) -> None:
        self.guard = Guard(plant, profile)
        self.scheduler = Scheduler(self.guard, plant, profile)
        self.next_tick_ns = start_ns
        self.samples = self.lost_reads = 0
        self.plant, self.profile = plant, profile
        # None where a node of its own publishes the IMU, and has trimmed it.
        self.imu_trim: ImuTrim | None = ImuTrim(*profile.imu.trim_deg)
        self._build, self._shared_settings = profile.build, shared_settings(profile)
        self._epoch = int.from_bytes(os.urandom(6))  # to tell a restarted plant from this one
        self._missed_ticks = self._withheld_until_ns = 0
        self._were_late: deque[bool] = deque(maxlen=_OF_THE_LAST)

    @property
    def next_event_ns(self) -> int:
        write_ns, tick_ns = self.scheduler.next_write_ns, self.next_tick_ns
        if write_ns is None or write_ns > tick_ns - self.scheduler.leeway_ns:
            return tick_ns
        return write_ns

    @property
    def world_waits_for_goals(self) -> bool:
        is_virtual = self.plant.condition.backend == "virtual"
        return self.world_pauses or (is_virtual and self.profile.simulation.waits_for_goals)

    @property
    def excused_ticks(self) -> int:
        """Those with no sample that the supervisor must not blame on a slow computer."""
        return self.lost_reads + self._missed_ticks * self.world_pauses

    @property
    def status(self) -> PlantStatus:
        guard, temperatures_c = self.guard, np.fmax(self.plant.condition.temperatures_c, 0)
        hottest = int(temperatures_c.argmax())
        return PlantStatus(
            torque_on=guard.torque_on or bool(guard.torque_doubt),
            fault=guard.fault,
            resets=guard.resets,
            epoch=self._epoch,
            delay=self.scheduler.delay.figures,
            held_to_s=self.scheduler.delay.held_to_s,
            missed_ticks=self._missed_ticks,
            rejected_commands=guard.rejected_commands,
            last_rejection=str(guard.last_rejection or ""),
            refusal=guard.refusal,
            backend=self.plant.condition.backend,
            robot=self._build,
            hottest_joint=JOINTS[hottest] if temperatures_c[hottest] else "",
            hottest_c=float(temperatures_c[hottest]) or None,
            fault_is_fall=guard.cause is not None and guard.cause.is_fall,
            torque_doubt=guard.torque_doubt,
            commanded=guard.is_commanded,
            world_pauses=self.world_pauses,
            shared_settings=self._shared_settings,
            bridge_s=self.scheduler.bridge.bound_s,
            lost_reads=self.lost_reads,
            has_tof=self.profile.has_tof(self.plant.condition.backend),
            may_get_up=guard.may_get_up,
            shutting_down=guard.is_shutting_down,
        )

    def expect_gaps(self) -> None:
        """The policy runs on another computer."""
        self.guard.is_offboard = True
        self.scheduler.bridge.bound_s = self.profile.limits.longest_gap_s(is_offboard=True)

    def latch(self, report: FaultReport, now_ns: int) -> None:
        """Latch the supervisor's fault, unless the report is from before a reset or a restart."""
        if (report.epoch, report.resets) == (self._epoch, self.guard.resets):
            self.guard.latch(Relayed(report.text, report.is_fall), now_ns)

    def submit(self, command: Command, now_ns: int) -> None:
        if not self.is_withheld(command.stamp_ns):
            self.scheduler.submit(command, now_ns)

    def withhold_commands(self, seconds: float) -> None:
        """For a test: lose the answers to the samples of the coming `seconds`."""
        self._withheld_until_ns = self.next_tick_ns + round(seconds * NS_PER_S)

    def is_withheld(self, stamp_ns: int) -> bool:
        return stamp_ns < self._withheld_until_ns

    def newest_tick_ns(self, now_ns: int) -> int:
        return now_ns - (now_ns - self.next_tick_ns) % TICK_NS

    def has_write_due(self, now_ns: int) -> bool:
        return (write_ns := self.scheduler.next_write_ns) is not None and write_ns <= now_ns

    def write_due(self, now_ns: int) -> None:
        """Even if a tick is overdue, as on a slow board. A simulator's world has not gone on."""
        if now_ns < self.next_tick_ns:
            self.run_due(now_ns)
        elif not self.world_pauses:
            self.scheduler.write_due(now_ns)

    def run_due(self, now_ns: int) -> Sample | None:
        """Do what is due, and return a sample if there is one to publish."""
        if now_ns < self.next_tick_ns:
            self.scheduler.write_due(now_ns)
            return None
        tick_ns = self.newest_tick_ns(now_ns)
        if self.samples or self.lost_reads:  # the node's start-up is no missed tick
            self._note_missed((tick_ns - self.next_tick_ns) // TICK_NS)
        self.next_tick_ns = tick_ns + TICK_NS
        # A command that is in hand must not wait behind a read that is late.
        read_ns = tick_ns if self.world_pauses else now_ns
        self.scheduler.write_due(read_ns + self.scheduler.leeway_ns)
        sample = self._read(tick_ns)
        if sample is None:
            self.lost_reads += 1
            self.guard.note_lost_read(now_ns)
        else:
            self.samples += 1
            self.scheduler.bridge.sample = sample
            self.guard.observe(sample)
        return sample

    def start_afresh(self, now_ns: int) -> Reply:
        """Hold the pose that the robot was just put in, and forget what went before."""
        self.guard.relax(now_ns)
        self.guard.reset(now_ns)
        self.guard.forget_samples()
        self._epoch += 1
        if (sample := self._read(now_ns)) is not None:
            self.guard.observe(sample)
        return self.guard.power(now_ns)

    def _note_missed(self, ticks: int) -> None:
        self._missed_ticks += ticks
        self._were_late.append(ticks > 0 and not self.world_pauses)
        self.scheduler.delay.is_overrun = self._were_late.count(True) >= _OVERRUN_IF

    def _read(self, due_ns: int) -> Sample | None:
        sample = self.plant.read(due_ns)
        if sample is None or sample.imu is None or self.imu_trim is None:
            return sample
        imu = self.imu_trim.apply(sample.imu)
        return sample if imu is sample.imu else replace(sample, imu=imu)
