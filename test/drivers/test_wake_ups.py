"""Each wake-up costs CPU, so a tick has as few as it can."""

import numpy as np
import pytest

from microduck_core.plant.types import Command
from microduck_core.robot.joints import JOINTS
from support.rig import FAMILIES, BusRig, ready

both = pytest.mark.parametrize("robot", FAMILIES)


def read_s(rig):
    return (rig.now_ns - rig.sample.stamp_ns) / 1e9


@both
def test_the_wait_for_a_reply_follows_the_adapters_latency(robot):
    rig, waits = ready(robot), []
    rig.run(1)
    usual_s, receive = min(rig.tick() and read_s(rig) for _ in range(6)), rig.link.receive
    rig.link.receive = lambda deadline_ns: waits.append(deadline_ns > 0) or receive(deadline_ns)
    rig.inject("late left_knee 1 1")
    rig.run(3)
    waits.clear()
    rig.run(2)
    assert sum(waits) < 50, "of 100 ticks' reads, and 17 slow ones that are still learning"
    rig.inject("clear")
    rig.run(3)
    assert min(rig.tick() and read_s(rig) for _ in range(6)) < usual_s + 0.0002


@both
@pytest.mark.parametrize("faults", [(), ("echo",)])
def test_a_held_command_goes_out_in_the_wake_up_of_the_next_read(robot, faults):
    rig = BusRig(robot, *faults).walk()
    rig.run(2)
    loop = rig.loop
    assert abs(loop.scheduler.next_write_ns - loop.next_tick_ns) <= loop.scheduler.leeway_ns
    assert loop.next_event_ns == loop.next_tick_ns
    assert loop.status.delay.worst_s == pytest.approx(loop.status.held_to_s, abs=0.0005)
    assert (rig.supervisor.state, loop.lost_reads) == ("running", 0)
    assert not any(rig.plant.condition.bad_replies)


@both
@pytest.mark.parametrize("is_soft", [True, False])
def test_a_command_that_is_not_held_does_not_wait_for_the_read(robot, is_soft):
    rig = BusRig(robot).walk()
    rig.run(1)
    loop, servo = rig.loop, rig.profile.servo
    sample = rig._run_next_event()
    if not is_soft:
        loop.scheduler.delay.wanted = None
    rig.link.wait_until(loop.next_tick_ns - 1_500_000)
    stiffness = np.full(len(JOINTS), servo.soft_stiffness if is_soft else 1.0)
    loop.submit(Command(sample.stamp_ns, JOINTS, sample.positions_rad, stiffness), rig.now_ns)
    assert loop.next_event_ns == rig.now_ns
