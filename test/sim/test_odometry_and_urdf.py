"""The URDF, the transforms and the odometry, against MuJoCo."""

import math
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from microduck_core.robot.description import load_body
from microduck_core.robot.joints import POLICY_JOINTS
from microduck_core.robot.rotations import to_matrix
from microduck_core.robot.urdf import urdf_text
from microduck_core.ros.state_publisher import transforms
from microduck_core.sensing.odometry import Odometry
from microduck_lab.lockstep import LockstepDuck
from microduck_policy.loading.policy import load_policy
from microduck_sim.duck_spec import duck_spec
from support.rig import SimRig
from support.samples import make_sample


def posed(model, positions_rad):
    data = mujoco.MjData(model)
    for joint, angle_rad in zip(POLICY_JOINTS, positions_rad, strict=False):
        data.joint(joint).qpos = angle_rad
    mujoco.mj_forward(model, data)
    return data


@pytest.mark.parametrize("seed", range(3))
def test_the_urdf_and_the_transforms_put_every_link_where_the_simulator_does(seed):
    spec = mujoco.MjSpec.from_string(urdf_text())
    spec.compiler.fusestatic = False
    ours, urdf = duck_spec().compile(), spec.compile()
    positions_rad = np.random.default_rng(seed).uniform(-1, 1, 15)
    simulated, described = posed(ours, positions_rad), posed(urdf, positions_rad)
    frames = {"odom": (np.zeros(3), np.eye(3))}
    for each in transforms(Odometry(), make_sample(0, positions_rad)):
        (place, turn), shift, q = (
            frames[each.header.frame_id],
            each.transform.translation,
            each.transform.rotation,
        )
        frames[each.child_frame_id] = (
            place + turn @ (shift.x, shift.y, shift.z),
            turn @ to_matrix(np.array([q.w, q.x, q.y, q.z])),
        )
    for link in load_body().links:
        wanted, found, origin = (
            simulated.body(link.name),
            described.body(link.name),
            simulated.body("trunk").xpos,
        )
        for place, turn in (frames[link.name], (found.xpos, found.xmat)):
            assert place == pytest.approx(wanted.xpos - origin, abs=1e-6)
            assert turn.ravel() == pytest.approx(wanted.xmat, abs=1e-5)
        assert found.xipos == pytest.approx(wanted.xipos - origin, abs=1e-6)
        assert urdf.body(link.name).inertia == pytest.approx(ours.body(link.name).inertia, rel=1e-4)
    for joint in POLICY_JOINTS:
        assert urdf.joint(joint).range == pytest.approx(ours.joint(joint).range)


@pytest.mark.parametrize(
    ("robot", "twist"), [("official", (0.2, 0, 0)), ("hd1910", (0.15, 0, 0.15))]
)
def test_odometry_ends_within_a_tenth_of_the_way_after_20_s(robot, twist):
    rig, odometry = SimRig(robot).walk(), Odometry()
    rig.twist, start_m = twist, rig.world.truth.position_m
    for sample in rig.run(20):
        odometry.update(sample)
    travelled_m = (rig.world.truth.position_m - start_m)[:2]
    assert math.hypot(*travelled_m) > 1.5
    assert math.dist(odometry.position_m[:2], travelled_m) < 0.1 * math.hypot(*travelled_m)
    assert odometry.position_m[2] == pytest.approx(rig.world.truth.position_m[2], abs=0.003)


@pytest.mark.parametrize("at_a_time", [2, 24])
def test_samples_in_batches_give_the_same_odometry(profile, at_a_time):
    duck, samples = LockstepDuck(load_policy("waddle"), profile), []
    duck.supervisor.enable(duck.now_s, ramp_s=0)
    for _ in range(120):
        duck.supervisor.commands.set_twist((0.2, 0, 0.5), duck.now_s)
        samples.append(duck.tick())
    samples[0], samples[50] = replace(samples[0], imu=None), replace(samples[50], imu=None)
    del samples[70:85]  # a gap, over which nothing is counted
    single, batched = Odometry(), Odometry()
    for sample in samples:
        single.update(sample)
    for start in range(0, len(samples), at_a_time):
        batched.update(*samples[start : start + at_a_time])
    assert single.position_m[0] > 0.1
    for name in ("position_m", "orientation", "world_velocity_m_s", "footprint_m"):
        assert getattr(batched, name) == pytest.approx(getattr(single, name))
