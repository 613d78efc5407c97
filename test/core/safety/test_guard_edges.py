"""The guard at the very edge of each limit, and what it reports when the servos do not obey."""

import math

import numpy as np
import pytest

from microduck_core.plant.types import Command, DelayRange, FaultReport
from microduck_core.robot.joints import JOINT_INDEX, JOINTS, TICK_NS
from microduck_core.robot.rotations import tilt_deg
from microduck_core.safety import reasons
from microduck_core.safety.losses import LossCount
from support.guarded import MS, Rig
from support.rig import profile_of
from support.samples import HOME, make_sample

SOFT, WALKING = np.full(15, 0.25), np.ones(15)


def limited(**limits):
    return profile_of("official", limits=limits)


@pytest.fixture
def rig(profile):
    return Rig(profile)


def drive(rig, ticks, stiffness=WALKING, tilt_deg=0.0):
    """Answer each sample until there is a fault, and say how many were answered."""
    for count in range(ticks):
        if rig.guard.fault:
            return count
        rig.loop.scheduler.submit(Command(rig.now, JOINTS, HOME, stiffness, tilt_deg), rig.now + MS)
        rig.tick()
    return ticks


def lose(rig, pattern, reading=None):
    for letter in pattern:
        rig.plant.reading = reading if letter == "x" else {}
        rig.tick()


def test_the_fourth_lost_read_in_a_row_cuts_the_torque_and_the_third_does_not(rig):
    rig.plant.condition.loss = "no servo answers"
    lose(rig, "xxx.xxx")
    assert (rig.guard.fault, rig.plant.torque) == ("", True)
    lose(rig, "x")
    assert (rig.guard.fault, rig.plant.torque) == ("4 reads lost in a row: no servo answers", False)


def test_reads_lost_without_torque_are_no_fault_and_a_later_loss_keeps_the_first_reason(profile):
    rig = Rig(profile, powered=False)
    lose(rig, "x" * 20 + ".")
    assert (rig.guard.fault, rig.plant.calls) == ("", [])
    assert rig.guard.power(rig.now).success
    lose(rig, "....")
    assert rig.guard.fault == "", "what was lost before torque came on does not count"
    rig.guard.latch(reasons.EmergencyStop(), rig.now)
    lose(rig, "xxxx")
    assert (rig.guard.fault, rig.plant.torque) == ("emergency stop", False)


@pytest.mark.parametrize(
    ("reading", "words"),
    [(None, "10 of the last 25 reads were lost: "), ({"has_imu": False}, "the IMU is silent")],
)
def test_reads_lost_on_and_off_are_a_fault_with_a_soft_landing(rig, reading, words):
    lose(rig, ("xxx.xxx.xxx" + "." * 15) * 2 + "xxx.xxx.xxx" + "." * 14 + "x.", reading)
    assert rig.guard.fault == ""
    lose(rig, "." * 25 + "xxx.xxx.xxx" + "." * 12 + "x.", reading)
    assert (rig.guard.fault, rig.plant.torque, set(rig.plant.gains)) == (words, True, {50})


def test_a_fault_or_an_imu_trouble_that_the_plant_names_is_passed_on(profile):
    rig = Rig(profile)
    rig.plant.condition.imu_trouble = "the IMU is upside down"
    lose(rig, "xxxx", {"has_imu": False})
    assert rig.guard.fault == "the IMU is upside down"
    rig = Rig(profile)
    rig.plant.condition.fault = "left_knee reports overload"
    rig.tick()
    assert rig.guard.fault == "left_knee reports overload"


def test_a_bench_needs_no_imu(profile):
    rig = Rig(profile.on_bench("left_knee"), powered=False)
    rig.guard.torque_on = True
    lose(rig, "x" * 30, {"has_imu": False})
    assert rig.guard.fault == ""


def test_a_command_exactly_as_old_as_the_limit_is_taken_and_an_answered_stamp_is_not(rig):
    rig.tick(10)
    command = Command(0, JOINTS, HOME, WALKING)
    assert not rig.loop.scheduler.submit(command, 200 * MS + 1)
    assert rig.loop.scheduler.submit(command, 200 * MS)
    assert not rig.loop.scheduler.submit(command, 200 * MS)
    assert rig.loop.status.last_rejection == "that sample or a newer one is already answered"
    assert rig.guard.rejected_commands == 2


def test_torque_needs_a_sample_no_older_than_the_limit(profile):
    rig = Rig(profile, powered=False)
    assert not rig.guard.power(100 * MS + 1).success
    assert rig.guard.power(100 * MS) == (True, "torque is on, holding the measured pose")
    rig.plant.calls.clear()
    assert (rig.guard.power(10**12), rig.plant.calls) == ((True, "torque is already on"), [])


def test_a_refusal_or_a_joint_past_half_a_turn_keeps_the_torque_off(profile):
    rig = Rig(profile, powered=False)
    rig.plant.condition.refusal = "not calibrated"
    assert rig.guard.power(rig.now) == (False, "not calibrated")
    rig.plant.condition.refusal = ""
    rig.plant.reading = {"positions": np.eye(15)[3] * -3.15}
    rig.tick()
    assert rig.guard.power(rig.now).message.startswith("left_knee reads over half a turn")
    rig.plant.reading = {"positions": np.eye(15)[3] * -math.pi}
    rig.tick()
    assert rig.guard.power(rig.now).success


@pytest.mark.parametrize(
    ("flaw", "rejection"),
    [
        ({"stiffness": 8.0}, "left_knee stiffness 8 must be above 0 and at most 4"),
        ({"age": 13}, "it came 261 ms after its sample, and limits.max_delay_s allows 200 ms"),
        ({"age": 100}, "it came 2001 ms after its sample, and limits.max_delay_s allows 200 ms"),
    ],
)
def test_commands_that_are_all_rejected_are_a_fault_that_names_why(rig, flaw, rejection):
    rig.tick(100)
    for _ in range(6):
        assert rig.guard.fault == ""
        rig.send(stiffness=flaw.get("stiffness", 1), stamp=rig.now - flaw.get("age", 0) * TICK_NS)
        rig.tick()
    assert rig.guard.fault == f"no valid command for 100 ms (last rejection: {rejection})"


def test_foreign_stamps_and_answers_from_before_torque_came_on_do_not_fell_a_holding_duck(rig):
    rig.guard.relax(rig.now)
    rig.tick()
    rig.guard.power(rig.now)
    for _ in range(20):
        assert (rig.send(stamp=rig.now + 1), rig.send(stamp=0)) == (False, False)
        rig.tick()
    assert (rig.guard.fault, rig.loop.status.commanded) == ("", False)


def test_a_rejection_that_was_followed_by_a_good_command_is_not_blamed(rig):
    rig.send(math.nan)
    rig.send()
    rig.tick(6)
    assert rig.guard.fault == "no valid command for 100 ms"


def test_only_a_command_that_softens_every_joint_skips_the_hold_and_takes_older_ones_along(profile):
    rig = Rig(profile, hold_s=0.1)
    rig.send(HOME + 0.1, np.where(np.arange(15), 0.25, 0.26), JOINTS)
    rig.tick()
    assert rig.plant.calls == []
    rig.send(HOME + 0.2, SOFT, JOINTS)
    assert rig.loop.scheduler.next_write_ns == rig.now + MS
    rig.loop.scheduler.write_due(rig.now + MS)
    assert rig.plant.calls.count("targets") == 2
    assert (rig.plant.goals[0], rig.loop.scheduler.next_write_ns) == (0.2, None)


def test_a_later_command_does_not_move_one_that_is_due_before_it(profile):
    rig = Rig(profile, hold_s=0.05)
    for position in (0.1, 0.2):
        rig.send(position)
        rig.tick()
    rig.send(HOME, SOFT, JOINTS)
    rig.loop.scheduler.write_due(rig.now + MS)
    assert rig.plant.calls.count("targets") == 3
    rig.tick()
    rig.send(0.3)
    rig.tick()
    rig.send(0.4)
    assert rig.loop.scheduler.next_write_ns == rig.now - TICK_NS + 50 * MS


def test_the_smallest_stiffness_is_a_gain_of_one_and_is_reported_as_that(rig):
    written = []
    rig.guard.on_write = written.append
    rig.send(stiffness=1e-6)
    rig.tick()
    knee = JOINT_INDEX["left_knee"]
    assert (rig.plant.gains[knee], written[0].stiffness[knee]) == (1, 1 / 200)
    rig.guard.relax(rig.now)
    assert set(written[1].stiffness) == {0}


def test_torque_off_forgets_the_delay_the_allowed_tilt_and_the_fall(profile):
    rig = Rig(profile, hold_s=0.03)
    rig.plant.reading = {"pitch_deg": 70}
    assert drive(rig, 100, tilt_deg=90) == 100
    assert rig.loop.status.delay is not None
    rig.guard.relax(rig.now)
    assert (rig.loop.status.delay, rig.loop.status.held_to_s) == (None, None)
    for _ in range(2):
        rig.plant.reading = {}
        rig.tick()
        rig.guard.reset(rig.now)
        rig.guard.power(rig.now)
        rig.plant.reading = {"pitch_deg": 70}
        rig.tick(6)
        assert rig.guard.fault == ""
        rig.tick()
        assert rig.loop.status.fault_is_fall
        rig.guard.relax(rig.now)


def test_a_landing_keeps_the_goal_of_a_joint_that_reads_nonsense(rig):
    rig.plant.reading = {"positions": np.array([math.nan, 4.0, -math.pi, *[0.3] * 12])}
    rig.plant.condition.fault = "trouble"
    rig.tick()
    assert rig.plant.goals[:4].tolist() == [*HOME[:2], -math.pi, 0.3]


def test_torque_that_is_not_confirmed_off_is_unknown_a_fault_and_tried_on_every_tick(rig):
    written = []
    rig.guard.on_write, rig.plant.trouble = written.append, "the adapter is gone"
    assert rig.guard.relax(rig.now) == (False, "the adapter is gone")
    lose(rig, ".x.")
    status = rig.loop.status
    assert (status.torque, status.torque_on, status.torque_known) == ("unknown", True, False)
    assert status.fault == "torque-off is not confirmed: the adapter is gone"
    assert (rig.plant.calls, written) == (["off"] * 4, [])
    assert rig.guard.reset(rig.now) == (
        False,
        "the fault stays until torque is confirmed off: the adapter is gone",
    )
    rig.plant.trouble, rig.plant.calls = "", []
    rig.tick(5)
    assert (rig.plant.calls, rig.loop.status.torque, rig.guard.resets) == (["off"], "off", 0)
    assert rig.guard.reset(rig.now) == (True, f"cleared: {status.fault}")
    assert (rig.guard.resets, rig.plant.calls[-1]) == (1, "recover")


def test_an_emergency_stop_says_whether_it_is_confirmed(rig):
    rig.plant.trouble = "no answer"
    assert (rig.guard.estop(rig.now), rig.guard.fault) == ((False, "no answer"), "emergency stop")
    rig.plant.trouble = ""
    assert rig.guard.estop(rig.now) == (True, "torque is off until reset")
    assert rig.guard.relax(rig.now) == (True, "torque is off")


def test_a_plant_that_cannot_be_written_to_is_not_stuck_in_a_fault(profile):
    for was_on in (False, True):
        rig = Rig(profile, powered=was_on)
        if was_on:
            rig.guard.relax(rig.now)
        rig.plant.trouble = "read-only"
        assert (rig.guard.relax(rig.now).success, rig.guard.fault) == (False, "")
        rig.guard.estop(rig.now)
        assert (rig.guard.reset(rig.now).success, rig.guard.fault) == (True, "")
        rig.plant.trouble = ""
        assert rig.guard.power(rig.now).success
        rig.tick()
        assert rig.loop.status.torque == "on"


def test_torque_that_does_not_come_on_everywhere_is_a_fault_and_is_cut(profile):
    rig = Rig(profile, powered=False)
    rig.plant.trouble = "left_knee did not switch its torque on"
    assert rig.guard.power(rig.now) == (False, rig.plant.trouble)
    assert (rig.plant.calls[-2:], rig.guard.fault) == (["on", "off"], rig.plant.trouble)
    assert not rig.guard.reset(rig.now).success


def test_the_plants_own_doubt_makes_torque_unknown_only_while_it_should_be_off(rig):
    rig.plant.condition.torque_doubt = "left on by another program"
    assert rig.loop.status.torque == "on"
    rig.guard.relax(rig.now)
    assert rig.loop.status.torque_doubt == "left on by another program"


def test_a_reported_fault_softens_at_once_and_a_stale_report_is_ignored(rig):
    epoch = rig.loop.status.epoch
    rig.guard.reset(rig.now)
    for stale in (FaultReport("old", False, epoch, 0), FaultReport("old", False, epoch + 1, 1)):
        rig.loop.latch(stale, rig.now)
    assert rig.guard.fault == ""
    rig.send()
    for text in ("the policy gave NaN", "a second one"):
        rig.loop.latch(FaultReport(text, True, epoch, 1), rig.now)
    assert (rig.guard.fault, rig.loop.status.fault_is_fall) == ("the policy gave NaN", True)
    assert (rig.plant.calls, set(rig.plant.gains)) == (["targets", "gains"], {50})
    rig.tick(34)
    assert (rig.plant.torque, set(rig.plant.gains)) == (True, {50})
    rig.tick(2)
    rig.plant.calls.clear()
    rig.tick(100)
    assert (rig.plant.torque, rig.plant.calls) == (False, [])


def test_a_fault_with_no_pose_to_follow_cuts_the_torque(rig):
    rig.guard.forget_samples()
    rig.guard.latch(reasons.EmergencyStop(), rig.now)
    assert (rig.plant.calls, rig.guard.fault) == (["off"], "emergency stop")


def test_a_reset_in_a_soft_landing_cuts_the_torque(rig):
    rig.guard.latch(reasons.EmergencyStop(), rig.now)
    rig.guard.reset(rig.now)
    assert rig.plant.calls[-2:] == ["off", "recover"]


@pytest.mark.parametrize(("pitch_deg", "gain"), [(59, 800), (61, 50)])
def test_a_duck_that_lies_is_powered_softly(profile, pitch_deg, gain):
    rig = Rig(profile, powered=False)
    rig.plant.reading = {"pitch_deg": pitch_deg}
    rig.tick()
    rig.guard.power(rig.now)
    assert set(rig.plant.gains) == {gain}


@pytest.mark.parametrize(
    ("soft_ticks", "tilt_deg", "limits", "seconds"),
    [
        (12, 180, {}, 10.1),
        (12, 180, {"recovery_s": 4.0}, 4.1),
        (12, 180, {"recovery_tries": 0}, 0.1),
        (12, 179, {}, 0.1),
        (3, 180, {}, 0.1),
    ],
)
def test_a_duck_may_lie_stiff_only_to_get_up_after_a_rest_and_not_for_long(
    soft_ticks, tilt_deg, limits, seconds
):
    rig = Rig(limited(**limits))
    rig.plant.reading = {"pitch_deg": 90}
    drive(rig, 200, SOFT)
    drive(rig, 1, tilt_deg=tilt_deg)
    drive(rig, soft_ticks, SOFT)
    assert drive(rig, 600, tilt_deg=tilt_deg) / 50 == pytest.approx(seconds, abs=0.011)
    assert isinstance(rig.guard.cause, reasons.StiffInAFall)


def test_withheld_commands_are_a_gap_of_that_length(rig):
    rig.loop.withhold_commands(0.06)
    taken = []
    for _ in range(5):
        rig.tick()
        rig.loop.submit(Command(rig.now, JOINTS, HOME, WALKING), rig.now)
        taken.append(rig.guard.is_commanded)
    assert taken == [False, False, False, True, True]


def test_a_plant_that_starts_afresh_without_a_reading_stays_off(rig):
    rig.loop.scheduler.delay.wanted, rig.plant.reading = DelayRange(0, 0, 0), None
    rig.loop.start_afresh(rig.now)
    assert (rig.plant.torque, rig.guard.power(rig.now).success) == (False, False)


def test_a_fault_refuses_torque(rig):
    rig.guard.estop(rig.now)
    assert (rig.guard.power(rig.now).success, rig.plant.torque) == (False, False)


def test_lost_reads_count_from_the_very_first():
    losses = LossCount(allowed_in_a_row=3)
    for count in range(1, 5):
        losses.note(True)
        assert (losses.in_a_row, losses.is_outage) == (count, count == 4)


def test_an_imu_that_was_slow_to_start_is_not_held_against_the_duck(profile):
    rig = Rig(profile, powered=False)
    lose(rig, "x" * 20 + ".", {"has_imu": False})
    assert rig.guard.power(rig.now).success
    assert drive(rig, 5) == 5


def test_the_duck_that_was_moved_takes_no_answer_to_an_earlier_sample(rig):
    rig.guard.forget_samples()
    assert not rig.send()


def test_an_echo_of_the_sample_from_before_torque_on_is_not_a_commander(profile):
    rig = Rig(profile)
    assert rig.send()
    rig.guard.relax(rig.now)
    rig.guard.power(rig.now)
    assert rig.send(), "the sample that torque came on with may be answered"
    rig.guard.relax(rig.now)
    rig.guard.observe(make_sample(rig.now + 1))
    rig.guard.power(rig.now + 1)
    assert (rig.send(), rig.guard.is_commanded) == (False, False)


def test_a_fault_drops_the_commands_that_are_held(profile):
    rig = Rig(profile, hold_s=0.06)
    assert rig.send(position=1.0)
    rig.guard.latch(reasons.EmergencyStop(), rig.now)
    assert rig.loop.scheduler.next_write_ns is None


def test_a_soft_command_overtakes_held_ones_though_the_oldest_is_due(profile):
    rig = Rig(profile, hold_s=0.03)
    rig.send()
    rig.tick()
    rig.send()
    rig.guard.observe(make_sample(stamp_ns := rig.now + 10 * MS))
    assert rig.loop.scheduler.submit(Command(stamp_ns, JOINTS, HOME, SOFT), stamp_ns + MS)
    rig.loop.scheduler.write_due(stamp_ns + MS)
    assert list(rig.guard.stiffness) == list(SOFT)


def test_a_late_answer_is_told_from_a_foreign_one_for_two_seconds():
    rig = Rig(limited(max_delay_s=0.6, command_silence_s=3.0))
    first_ns = rig.now
    rig.tick(129)
    rig.send(stamp=first_ns)
    assert rig.loop.status.last_rejection == (
        "it came 2581 ms after its sample, and limits.max_delay_s allows 600 ms"
    )
    rig.tick()
    rig.send(stamp=first_ns)
    assert "not that of a recent sample" in rig.loop.status.last_rejection
    rig.tick(150)
    assert "3000 ms" in rig.guard.fault


def test_a_limit_of_one_tick_waits_for_a_first_command():
    rig = Rig(limited(command_silence_s=0.02))
    rig.tick(5)
    assert rig.guard.fault == ""


def test_a_duck_tilted_by_exactly_the_limit_is_not_down():
    limit_deg = tilt_deg(make_sample(0, pitch_deg=50).imu.orientation)
    rig = Rig(limited(fall_tilt_deg=limit_deg), powered=False)
    rig.plant.reading = {"pitch_deg": 50}
    rig.tick()
    rig.guard.power(rig.now)
    assert set(rig.plant.gains) == {800}


@pytest.mark.parametrize("was_relaxed", [False, True])
def test_no_tilt_is_allowed_until_a_command_asks_for_it(rig, was_relaxed):
    if was_relaxed:
        rig.guard.relax(rig.now)
        rig.guard.power(rig.now)
    rig.plant.reading = {"pitch_deg": 40, "gyro": (0, 3, 0)}
    rig.tick(10)
    assert "toppling" in rig.guard.fault


def test_a_command_that_fell_due_while_the_board_stalled_is_written_before_the_late_read(profile):
    rig = Rig(profile, hold_s=0.025)
    rig.send()
    rig.loop.run_due(rig.now + 30 * MS)
    assert rig.plant.goals[JOINT_INDEX["left_knee"]] == 0.5


@pytest.mark.parametrize("world_pauses", [False, True])
@pytest.mark.parametrize("late_ms", [10, 30])
def test_a_due_command_is_written_without_a_read_even_if_a_tick_is_overdue(
    profile, world_pauses, late_ms
):
    rig = Rig(profile, hold_s=0.005)
    rig.loop.world_pauses, samples = world_pauses, rig.loop.samples
    rig.send()
    assert not rig.loop.has_write_due(rig.now + 4 * MS)
    rig.loop.write_due(rig.now + late_ms * MS)
    waits = world_pauses and late_ms > 20
    assert (rig.loop.has_write_due(rig.now + 5 * MS), rig.loop.samples) == (waits, samples)


@pytest.mark.parametrize(("world_pauses", "excused"), [(False, 0), (True, 3)])
def test_missed_ticks_are_excused_only_where_the_world_waits_through_them(
    profile, world_pauses, excused
):
    rig = Rig(profile)
    rig.loop.world_pauses = world_pauses
    rig.loop.run_due(rig.loop.next_tick_ns + 60 * MS)
    assert rig.loop.excused_ticks == excused


@pytest.mark.parametrize(
    ("backend", "is_asked", "waits"),
    [
        ("sim", False, True),
        ("virtual", False, False),
        ("virtual", True, True),
        ("hardware", True, False),
    ],
)
def test_only_a_simulated_world_can_wait_for_goals(backend, is_asked, waits):
    rig = Rig(profile_of("official", simulation={"waits_for_goals": is_asked}))
    rig.plant.condition.backend, rig.loop.world_pauses = backend, backend == "sim"
    assert rig.loop.world_waits_for_goals is waits


@pytest.mark.parametrize(
    ("busy_ms", "stiffness", "wakes_ms"), [(6, WALKING, 20), (6, SOFT, 19), (0, WALKING, 19.5)]
)
def test_only_a_held_write_on_a_bus_waits_for_the_read(rig, busy_ms, stiffness, wakes_ms):
    rig.plant.condition.bus_busy_s = busy_ms / 1000
    held_to_s = 0.0195 + rig.plant.servo_delay_s
    rig.loop.scheduler.delay.wanted = DelayRange(held_to_s, held_to_s, 0.1)
    rig.loop.submit(Command(rig.now, JOINTS, HOME, stiffness), rig.now + 19 * MS)
    assert rig.loop.next_event_ns == rig.now + wakes_ms * MS


def test_a_held_write_that_is_due_just_after_a_read_begins_goes_out_ahead_of_it(rig):
    rig.plant.condition.bus_busy_s = 0.006
    rig.loop.scheduler.delay.wanted = DelayRange(0.015, 0.03, 0.1)
    rig.plant.read = lambda due_ns: make_sample(due_ns + MS)  # each read begins late
    stamp_ns = rig.tick().stamp_ns
    rig.loop.submit(Command(stamp_ns, JOINTS, HOME + 0.01, WALKING), stamp_ns + 5 * MS)
    assert rig.loop.scheduler.next_write_ns == rig.loop.next_tick_ns + MS
    rig.loop.run_due(rig.loop.next_tick_ns)
    assert rig.plant.goals == pytest.approx(HOME + 0.01)
