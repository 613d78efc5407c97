import numpy as np
import pytest

from microduck_core.errors import InputError
from support.rig import FAMILIES, BusRig, powered, profile_of


def test_a_lifted_duck_stays_in_the_air_through_torque_on_while_its_joints_move():
    rig = powered("official", "lift")
    before = rig.world.truth
    rig.plant.write_targets(rig.guard.goals_rad + 0.2, rig.now_ns)
    moved_rad = rig.run(0.5)[-1].positions_rad - rig.guard.goals_rad
    assert moved_rad == pytest.approx(0.2, abs=0.04)
    assert rig.world.truth.position_m == pytest.approx(before.position_m, abs=1e-4)
    assert before.position_m[2] > 0.2
    rig.plant.write_targets(rig.guard.goals_rad, rig.now_ns)
    rig.inject("release")
    rig.run(0.3)
    assert 0.11 < rig.world.truth.position_m[2] < 0.14
    rig.guard.relax(rig.now_ns)
    rig.ticks_until(lambda: rig.world.truth.position_m[2] < 0.1)


@pytest.mark.parametrize("robot", FAMILIES)
@pytest.mark.parametrize("lying_s", [0.4, 2.0])
def test_a_shoved_duck_walks_again_once_it_is_stood_up_and_enabled(robot, lying_s):
    rig = BusRig(robot).walk()
    rig.inject("push 0 1.1")
    rig.ticks_until(lambda: rig.supervisor.state == "limp")
    rig.run(lying_s)
    rig.robot.stand_up()
    rig.ticks_until(lambda: not rig.robot.imu.is_being_turned, 1)
    rig.run(0.1)
    reply = rig.supervisor.enable(rig.now_s, ramp_s=0.2)
    assert reply.success, reply.message
    rig.run(1.5)
    assert rig.supervisor.state == "running", rig.supervisor.reason
    assert rig.world.truth.position_m[2] > 0.1


def test_a_feetech_servo_can_count_its_speed_in_single_steps():
    def fastest_rad_s(*faults):
        rig = powered("sts3215", "lift", *faults)
        rig.plant.write_targets(rig.guard.goals_rad + 0.3, rig.now_ns)
        return max(each.velocities_rad_s[7] for each in rig.run(0.2))

    assert fastest_rad_s("speed-unit 1") == pytest.approx(50 * fastest_rad_s(), rel=0.05)


@pytest.mark.parametrize(
    ("goal_format", "moves"), [("position", False), ("position_time_speed", True)]
)
def test_a_feetech_servo_can_ignore_one_goal_format(goal_format, moves):
    rig = powered(profile_of("hd1910", bus={"goal_format": goal_format}), "lift")
    rig.inject("ignore-goals position")
    rig.plant.write_targets(rig.guard.goals_rad + 0.3, rig.now_ns)
    assert (rig.run(0.3)[-1].positions_rad[7] > 0.2) == moves


def test_a_quirk_of_feetech_servos_is_refused_on_another_bus():
    with pytest.raises(InputError, match="only a Feetech bus"):
        BusRig("official", "speed-unit 1")


def test_the_factory_robot_is_the_official_one_with_its_imu_level():
    factory, official = profile_of("factory"), profile_of("official")
    assert (factory.imu.mount, factory.joints) == ((1, 0, 0, 0), official.joints)
    rig = BusRig(factory).walk()
    rig.run(1)
    assert np.abs(rig.sample.imu.orientation @ rig.world.truth.orientation) > 0.999
    assert rig.supervisor.state == "running"


@pytest.mark.parametrize("waits", [False, True])
def test_a_world_that_waits_for_goals_stands_still_for_a_second_of_a_stalled_driver(waits):
    profile = profile_of("hd1910", simulation={"waits_for_goals": waits})
    rig = BusRig(profile).walk()
    rig.run(1)
    data = rig.world.physics.data
    before_s = data.time
    rig.link.sleep(0.5)
    assert data.time - before_s == pytest.approx(0.0 if waits else 0.5, abs=0.03)
    rig.link.sleep(1.0)
    assert data.time - before_s == pytest.approx(0.5 if waits else 1.5, abs=0.06)
