"""A computer that stalls in the middle of a read is no fault of the bus."""

import numpy as np
import pytest

from support.rig import FAMILIES, ready

MS = 1_000_000


def split_replies(link, first_bytes, after_a_piece):
    """A reply comes in two pieces, as from a UART, and waits there while we do not run."""
    receive, discard, waiting = link.receive, link.discard_input, bytearray()

    def receive_some(deadline_ns):
        is_first = not waiting
        waiting.extend(receive(deadline_ns if is_first else 0))
        data = bytes(waiting[: first_bytes if is_first else None])
        del waiting[: len(data)]
        after_a_piece(is_first)
        return data

    link.receive = receive_some
    link.discard_input = lambda: (waiting.clear(), discard())


def stall_now_and_then(link, stall_ms, seed):
    rng = np.random.default_rng(seed)

    def stall(*_):
        link.wait_until(link.time_ns + stall_ms * MS * (rng.random() < 0.3))

    split_replies(link, 32, stall)
    send, discard = link.send, link.discard_input
    link.send = lambda data: (send(data), stall())
    link.discard_input = lambda: (discard(), stall())


@pytest.mark.parametrize("robot", FAMILIES)
@pytest.mark.parametrize("stall_ms", [6, 13, 24, 60])
def test_no_read_of_a_sound_bus_is_lost(robot, stall_ms):
    rig = ready(robot)
    stall_now_and_then(rig.link, stall_ms, seed=stall_ms)
    rig.run(2)
    assert (rig.loop.lost_reads, sum(rig.plant.condition.bad_replies)) == (0, 0)


@pytest.mark.parametrize("robot", FAMILIES)
def test_one_lost_read_does_not_lead_to_more(robot):
    """Each read then begins with a marker, whose answer may be found only after the timeout."""
    rig = ready(robot)
    link, receive = rig.link, rig.link.receive
    link.receive = lambda deadline_ns: link.wait_until(deadline_ns) or b""
    assert rig.tick() is None
    link.receive = lambda deadline_ns: (receive(deadline_ns), link.sleep(0.013))[0]
    assert all(rig.run(0.2))


@pytest.mark.parametrize("robot", FAMILIES)
def test_endless_noise_does_not_hold_up_a_read(robot):
    rig = ready(robot)
    rig.link.receive = lambda _deadline_ns: rig.link.sleep(0.0001) or bytes(10)
    for _ in range(3):
        started_ns = rig.now_ns
        assert rig.plant.read(started_ns) is None
        assert rig.now_ns - started_ns < 14.2 * MS


def stall_after_the_first_bytes(link):
    split_replies(link, 3, lambda is_first: link.sleep(2.0 * is_first))


@pytest.mark.parametrize("robot", FAMILIES)
def test_a_register_is_read_at_the_first_try(robot):
    rig = ready(robot)
    servos = rig.plant.servos
    stall_after_the_first_bytes(rig.link)
    assert servos.registers.read(servos.ids[0], servos.table.torque, tries=1) == 0


@pytest.mark.parametrize("robot", FAMILIES)
def test_a_scan_finds_every_device(robot):
    rig = ready(robot)
    everyone = rig.plant.servos.registers.scan()
    stall_after_the_first_bytes(rig.link)
    assert rig.plant.servos.registers.scan() == everyone != {}
