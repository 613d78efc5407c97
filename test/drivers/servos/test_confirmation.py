"""What the driver says of torque and gains, against the emulator's registers."""

import pytest

from microduck_core.plant.interface import PlantError
from microduck_drivers.servos.registers import NoAnswer
from microduck_drivers.servos.torque import TorqueState
from support.rig import FAMILIES, BusRig, bench, powered, profile_of, ready

both = pytest.mark.parametrize("robot", FAMILIES)
TORQUE = {"official": 64, "hd1910": 40}


def deafen_to_writes(servo, monkeypatch):
    monkeypatch.setattr(servo, "write", lambda address, data: 0)


@both
@pytest.mark.parametrize("fault", ["unplug", "silence left_hip_yaw", "silence mouth"])
def test_torque_off_fails_cheaply_until_every_servo_confirms_it(robot, fault):
    rig = powered(robot)
    rig.inject(fault)
    for attempt in range(10):
        rig.link.sleep(0.006)
        rig.plant.read(rig.now_ns)
        before_ns = rig.now_ns
        with pytest.raises(PlantError, match="cut the power"):
            rig.plant.set_torque(False)
        assert rig.now_ns - before_ns <= (6e6 if attempt else 60e6)
        assert rig.plant.condition.torque_doubt
        assert any(servo.drive[0] for servo in rig.robot.servos)
    rig.inject("clear")
    rig.link.sleep(0.5)
    rig.plant.set_torque(False)
    assert not any(servo.drive[0] for servo in rig.robot.servos)
    assert not rig.plant.condition.torque_doubt


@both
def test_a_pause_of_the_bus_does_not_fail_the_switch_to_torque(robot, monkeypatch):
    rig = ready(robot)
    send, resumes_ns = rig.link.send, rig.now_ns + 60_000_000
    monkeypatch.setattr(rig.link, "send", lambda packet: rig.now_ns >= resumes_ns and send(packet))
    TorqueState(rig.plant.servos, rig.plant.condition).switch_on()
    assert all(servo.drive[0] for servo in rig.robot.servos)


@both
def test_a_pause_of_the_bus_does_not_fail_the_read_of_a_register(robot, monkeypatch):
    rig = ready(robot)
    servos, send, resumes_ns = rig.plant.servos, rig.link.send, rig.now_ns + 150_000_000
    monkeypatch.setattr(rig.link, "send", lambda packet: rig.now_ns >= resumes_ns and send(packet))
    assert servos.registers.read(servos.ids[0], servos.table.torque) == 0


@both
@pytest.mark.parametrize("from_ms", range(0, 24, 3))
def test_no_step_of_the_power_up_minds_a_pause_in_the_replies(robot, from_ms, monkeypatch):
    rig = ready(robot)
    receive, from_ns = rig.link.receive, rig.now_ns + from_ms * 1_000_000

    def receive_unless_paused(deadline_ns):
        while (data := receive(deadline_ns)) and 0 <= rig.now_ns - from_ns < 60_000_000:
            pass
        return data

    monkeypatch.setattr(rig.link, "receive", receive_unless_paused)
    assert rig.guard.power(rig.now_ns).message == "torque is on, holding the measured pose"


@both
def test_a_servo_that_answers_but_stays_on_is_named(robot, monkeypatch):
    rig = powered(robot)
    deafen_to_writes(rig.servo("left_ankle"), monkeypatch)
    for _ in range(2):
        with pytest.raises(PlantError, match=r"\(left_ankle \(id 24\)\)"):
            rig.plant.set_torque(False)


@both
def test_torque_is_in_doubt_until_read_and_while_an_earlier_program_holds(robot):
    rig = BusRig(robot, read_only=True)
    assert rig.plant.condition.torque_doubt == "every servo: not read yet"
    rig.tick()
    assert not rig.plant.condition.torque_doubt
    rig.inject(f"register mouth {TORQUE[robot]} 1")
    rig.ticks_until(lambda: rig.plant.condition.torque_doubt, 0.7)
    assert rig.plant.condition.torque_doubt == "mouth (id 34): torque is on"


@both
def test_a_servo_that_comes_on_by_itself_is_switched_off_again(robot):
    rig = powered(robot)
    rig.guard.relax(rig.now_ns)
    rig.run(0.1)
    rig.inject(f"register left_knee {TORQUE[robot]} 1")
    assert rig.ticks_until(lambda: not rig.servo("left_knee").drive[0]) <= 2
    assert "left_knee" in rig.plant.condition.torque_doubt
    rig.tick()
    assert not rig.plant.condition.torque_doubt


@both
def test_a_soft_gain_that_was_missed_is_repeated_until_it_reads_back(robot, monkeypatch):
    rig = powered(robot)
    soft, knee = rig.profile.servo.soft_gain, rig.servo("left_knee")
    with monkeypatch.context() as patch:
        deafen_to_writes(knee, patch)
        rig.plant.set_gains(rig.guard.stiffness * 0 + soft)
        rig.tick()
        assert knee.drive[1] != soft
    rig.tick()
    assert (knee.drive[1], rig.plant.condition.fault) == (soft, "")


@both
def test_a_servo_that_never_takes_its_gain_is_a_fault(robot, monkeypatch):
    rig = powered(robot)
    deafen_to_writes(rig.servo("left_knee"), monkeypatch)
    rig.plant.set_gains(rig.guard.stiffness * 0 + 3)
    assert rig.ticks_until(lambda: rig.plant.condition.fault) <= 5
    assert rig.plant.condition.fault == "left_knee (id 23) will not keep its gains"


@pytest.mark.parametrize(
    ("robot", "joint", "ms"),
    [
        ("official", "left_knee", 0),
        ("official", "mouth", 45),
        ("hd1910", "left_knee", 21),
        ("hd1910", "head_yaw", 45),
    ],
)
def test_a_quick_reboot_is_a_fault_within_two_ticks_of_the_servos_return(robot, joint, ms):
    rig = BusRig(robot).walk()
    rig.run(0.3)
    rig.inject(f"reboot {joint} {ms}")
    assert rig.ticks_until(lambda: rig.guard.fault) <= ms // 20 + 3
    assert rig.guard.fault.startswith(joint)
    assert rig.guard.fault.endswith("check its power for dips")


@both
@pytest.mark.parametrize("late_ms", [27, 40, 90, 400])
def test_a_late_reply_is_never_another_registers_value(robot, late_ms):
    servos = bench(profile_of(robot), f"late left_knee {late_ms} 0.3")
    knee, table, sound = servos.link.robot.devices["left_knee"], servos.table, 0
    for step, register in enumerate([table.id, table.torque, table.baud, table.model] * 30):
        try:
            if step % 3:
                found = [servos.registers.read_bytes(23, register)]
            else:
                found = list(servos.read(register, 0.014, [23]).values())
        except NoAnswer:
            continue
        truth = knee.memory[register.address : register.address + register.size]
        assert all(each == truth for each in found)
        sound += len(found)
    assert sound > 3


@both
def test_late_replies_at_the_start_refuse_nothing_for_good(robot):
    rig = ready(robot, "late left_knee 30 0.4")
    assert "EEPROM" not in rig.plant.condition.refusal
    rig.inject("clear")
    rig.ticks_until(lambda: not rig.plant.condition.refusal, 1)


def test_a_refusal_ends_with_its_cause():
    rig = ready("official", "register left_ankle 11 4")
    assert "operating mode" in rig.plant.condition.refusal
    rig.inject("register left_ankle 11 3")
    rig.ticks_until(lambda: not rig.plant.condition.refusal, 0.5)


@both
@pytest.mark.parametrize("byte", [0, 0xFF])
def test_a_stray_byte_behind_the_replies_loses_nothing(robot, byte):
    rig = powered(robot, f"stray-byte {byte}")
    assert all(rig.run(0.2))
    assert sum(rig.plant.condition.bad_replies) == 0


@pytest.mark.parametrize("board", ["ft6", "kit"])
def test_one_flagged_reading_of_the_imu_costs_one_sample_and_a_lasting_flag_is_a_fault(board):
    rig = BusRig(profile_of("hd1910", imu={"board": board})).walk()
    rig.inject("flag-imu 25")
    assert [each.imu is None for each in rig.run(0.6)].count(True) == 1
    assert rig.supervisor.state == "running"
    rig.inject("flag-imu 1000")
    rig.ticks_until(lambda: rig.guard.fault, 0.2)
