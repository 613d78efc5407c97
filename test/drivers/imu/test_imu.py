import math
import random

import numpy as np
import pytest

from microduck_core.robot.rotations import angle_between_deg, from_rotation_vector
from microduck_drivers.imu.bno055 import Bno055, UartChip
from microduck_drivers.imu.board import board_reading
from microduck_drivers.imu.chips import chip_on
from microduck_drivers.imu.filter import ImuFilter
from microduck_drivers.imu.reading import ChipError, ChipReading
from microduck_sim.virtual.faults import inject
from support.rig import FAMILIES, BusRig, bench, profile_of

ASKEW = {"mount": [0.5, -0.5, 0.5, 0.5], "gyro_bias_rad_s": [0.05, -0.1, 0.02]}


class Uart:
    port = "uart"

    def __init__(self, link):
        self.link, self.now_ns, self.waiting = link, link.now_ns, b""

    def discard_input(self):
        self.waiting = b""

    def send(self, data):
        self.link.robot.advance(self.now_ns())
        self.waiting += self.link.robot.imu_chip.answer_uart(data, self.now_ns())

    def receive(self, _deadline_ns):
        data, self.waiting = self.waiting[:3], self.waiting[3:]
        return data


def chip_of(servos):
    link, imu = servos.link, servos.profile.imu
    if imu.source == "bno055_uart":
        return Bno055(UartChip(Uart(link)), link.sleep)
    return chip_on(link, imu, link.sleep)


def test_an_upright_official_board_sends_the_documented_bytes(profile):
    reading = board_reading(bytes.fromhex("E8 03 00 00 00 00 00 00 A8 39 00 00"), profile.imu)
    imu_filter = ImuFilter(profile.imu)
    for tick in range(30):
        wobble = (reading.gyro_rad_s[0], tick * 1e-9, 0)
        sample = imu_filter.accept(reading._replace(gyro_rad_s=wobble), tick * 20_000_000)
    assert sample.orientation == pytest.approx([1, 0, 0, 0], abs=1e-3)
    assert sample.gyro_rad_s == pytest.approx([0, 0, -0.305433], abs=1e-5), "trunk z is chip -x"


@pytest.mark.parametrize("source", ["lsm6dsv16x", "bno085", "bno055", "bno055_uart"])
def test_each_chip_gives_the_trunks_motion_through_any_mount(source):
    profile = profile_of("hd1910", imu={"source": source, **ASKEW})
    servos = bench(profile, "hold 10 -25")
    link, chip, imu_filter = servos.link, chip_of(servos), ImuFilter(profile.imu)
    world = link.robot.plant
    world.physics.data.qvel[3:6] = 0.3, -1.0, 2.0
    chip.start()
    samples = []
    for _ in range(80):
        link.sleep(0.01)
        if (reading := chip.read()) and (sample := imu_filter.accept(reading, link.time_ns)):
            samples.append(sample)
    assert len(samples) > 40
    assert angle_between_deg(samples[-1].orientation, world.truth.orientation) < 1.2
    gyro = np.mean([sample.gyro_rad_s for sample in samples], axis=0)
    assert gyro == pytest.approx([0.3, -1.0, 2.0], abs=0.015)


def test_a_missing_or_wrong_chip_is_named():
    built = profile_of("hd1910", imu={"source": "bno055"})
    for imu, message in [
        ({"source": "lsm6dsv16x"}, "no IMU answers at I2C address 0x6a"),
        ({"source": "lsm6dsv16x", "address": 0x28}, "no LSM6DSV16X"),
    ]:
        with pytest.raises(ChipError, match=message):
            chip_of(bench(profile_of("hd1910", imu=imu), built_as=built)).start()


@pytest.mark.parametrize("source", ["lsm6dsv16x", "bno085", "bno055"])
def test_no_bytes_from_a_chip_upset_its_driver_or_pass_as_a_bad_sample(source):
    rng, imu = random.Random(3), profile_of("hd1910", imu={"source": source}).imu

    class Noise:
        def transfer(self, address, write, read_size):
            return bytes(rng.choices([0, 0, 0, 2, 3, 8, 0x98, 0xFB, 0x7C, 255], k=read_size))

    chip, imu_filter, readings = chip_on(Noise(), imu), ImuFilter(imu), 0
    for tick in range(3000):
        if reading := chip.read() or board_reading(rng.randbytes(12), imu):
            readings += 1
            if sample := imu_filter.accept(reading, tick * 10_000_000):
                assert np.linalg.norm(sample.orientation) == pytest.approx(1)
    assert readings == 3000


@pytest.mark.parametrize("robot", FAMILIES)
@pytest.mark.parametrize(
    ("fault", "counter"), [("jump-imu 40 0.2", "attitude_jumps"), ("spike-imu 0.05", "gyro_spikes")]
)
def test_jumps_and_spikes_are_counted_and_the_duck_walks_on(robot, fault, counter):
    rig = BusRig(robot).walk()
    rig.run(1)
    assert not any(vars(rig.plant.imu_filter.rejections).values()), "a healthy walk has none"
    rig.inject(fault)
    for _ in range(150):
        if imu := rig.tick().imu:
            assert angle_between_deg(imu.orientation, rig.world.truth.orientation) < 8
            assert np.abs(imu.gyro_rad_s).max() < 6
    assert getattr(rig.plant.imu_filter.rejections, counter) > 2
    assert rig.supervisor.state == "running"


def test_a_real_tumble_passes_the_filter_unchanged():
    imu_filter = ImuFilter(profile_of("official", imu={"mount": [1, 0, 0, 0]}).imu)
    angle = 0.0
    for tick in range(60):
        rate = 1e-6 * tick + 8.0 * (tick >= 30)  # a blow starts it at once
        angle += rate * 0.02
        turn = from_rotation_vector(np.array([0, angle, 0]))
        sample = imu_filter.accept(ChipReading(tuple(turn), (0, rate, 0)), tick * 20_000_000)
        if tick >= 25:
            assert sample.orientation == pytest.approx(turn)
    assert not any(vars(imu_filter.rejections).values())


@pytest.mark.parametrize("robot", FAMILIES)
def test_a_frozen_imu_is_noticed_and_a_few_repeats_are_not(robot):
    rig = BusRig(robot).walk(0)
    rig.inject("freeze-imu")
    assert all(sample.imu for sample in rig.run(0.1))
    rig.inject("clear")
    rig.run(0.5)
    assert rig.supervisor.state == "running"
    inject(rig.robot, "freeze-imu")
    assert rig.ticks_until(lambda: rig.supervisor.state == "fault") <= math.ceil(0.6 * 50)
    assert "frozen" in rig.supervisor.reason


@pytest.mark.parametrize("board", ["kit", "ft6"])
def test_both_feetech_boards_are_read_and_the_wrong_choice_is_refused(board):
    profile, other = (
        profile_of("hd1910", imu={"board": b}) for b in (board, {"kit": "ft6"}.get(board, "kit"))
    )
    block = bench(profile).read_state()[200]
    assert any(board_reading(block, profile.imu).quaternion)
    assert not any(board_reading(block, other.imu).quaternion)
