import math

import numpy as np
import pytest

from microduck_core.robot.joints import POLICY_JOINTS
from microduck_policy.control.commands import UserCommands
from microduck_policy.control.controller import Controller, PolicyFailure
from microduck_policy.loading.policy import load_policy
from support import networks
from support.networks import exporter_metadata, write_constant, write_echo
from support.samples import HOME, make_sample

INTENT = np.arange(1, 14) / 100
STILL = make_sample()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "policy.onnx"


def controller_for(path, settings="{}"):
    path.with_suffix(".settings.yaml").write_text(settings)
    return Controller(load_policy(path))


def offsets(controller, sample=STILL, intent=INTENT):
    return controller.step(sample, sample.imu, intent) - controller.home_rad


@pytest.mark.parametrize("inputs", [61, 51])
def test_the_observation_follows_the_contract(path, inputs):
    moved, speeds = np.arange(15) / 50, -np.arange(15.0)
    sample = make_sample(0, 0.5 + moved, speeds, pitch_deg=30, gyro=(1, 2, 3))
    metadata = exporter_metadata(home=np.full(14, 0.5))
    seen = np.concatenate(
        [
            offsets(controller_for(write_echo(path, first, inputs, metadata)), sample)
            for first in range(0, 61, 14)
        ]
    )
    gravity = (0.5, 0, -math.sqrt(0.75))
    expected = np.concatenate([(1, 2, 3), gravity, moved[:14], speeds[:14], np.zeros(14), INTENT])
    assert seen[:inputs] == pytest.approx(expected[:inputs], abs=1e-6)


def test_layout_and_joint_order_come_from_the_metadata(path):
    layout = "joint_vel,command,base_ang_vel,projected_gravity,joint_pos,actions"
    metadata = exporter_metadata(POLICY_JOINTS[::-1], observation_names=layout)
    controller = controller_for(write_echo(path, 0, 51, metadata))
    assert offsets(controller, make_sample(velocities=np.arange(15))).tolist() == [
        *range(13, -1, -1)
    ]
    assert controller.joint_slots.tolist() == [*range(13, -1, -1)]


def test_the_policy_sees_its_previous_action_unscaled_and_unfiltered(path):
    networks.write_linear(path, np.eye(61, 14, -34), bias=1.0)
    controller = controller_for(path, "{action_scale: 0.5, low_pass: {enabled: true}}")
    first, second, third = (offsets(controller) for _ in range(3))
    assert first == pytest.approx(0.5), "the first step passes the filter untouched"
    assert (second[0], second[5]) == pytest.approx((0.5 + 0.7 * 0.5, 0.5 + 0.5 * 0.5))
    assert third[0] == pytest.approx(0.85 + 0.7 * (1.5 - 0.85))


def test_each_joint_can_have_its_own_scale(path):
    scales = ",".join(map(str, range(1, 15)))
    controller = controller_for(write_constant(path, 0.125, {"action_scale": scales}))
    assert offsets(controller) == pytest.approx(np.arange(1, 15) / 8)


def test_recurrent_state_is_carried_by_name_and_cleared_on_reset(path):
    controller = controller_for(networks.write_counter(path))
    assert [offsets(controller)[0] for _ in range(3)] == pytest.approx([0, 0.01, 0.02])
    controller.reset()
    assert offsets(controller)[0] == 0


@pytest.mark.parametrize(
    ("enabled", "readings", "factor"),
    [
        (False, [6.5], 1.0),
        (True, [], 1.0),
        (True, [6.5], 7.4 / 6.5),
        (True, [8.0, 7.0], 7.4 / 7.9),
        (True, [5.0], 7.4 / 6.0),
        (True, [8.0, math.nan, 0.0], 7.4 / 8.0),
    ],
)
def test_voltage_compensation(path, enabled, readings, factor):
    controller = controller_for(
        write_constant(path, 1.0), f"voltage_compensation: {{enabled: {enabled}}}"
    )
    for voltage in readings:
        controller.note_battery(voltage)
    assert offsets(controller) == pytest.approx(factor)


def test_command_smoothing_closes_a_fifth_of_the_gap_each_tick(path):
    controller = controller_for(write_echo(path, 48), "command_smoothing: {enabled: true}")
    assert offsets(controller)[:13] == pytest.approx(0.2 * INTENT)
    assert offsets(controller)[:13] == pytest.approx(0.36 * INTENT)


@pytest.mark.parametrize(("enabled", "seen"), [(True, [1, 1, 1, 2, 2]), (False, [1, 9, 1, 2, 3])])
def test_the_imu_median_removes_a_spike(path, enabled, seen):
    controller = controller_for(write_echo(path, 0), f"imu_median: {{enabled: {enabled}}}")
    assert [offsets(controller, make_sample(gyro=(x, 0, 0)))[0] for x in (1, 9, 1, 2, 3)] == seen


def test_a_network_that_throws_is_a_policy_failure(path):
    text = """g (float[1,61] obs) => (float[1,14] actions)
        { x = MatMul(obs, gyro_x)  row = Cast<to = 7>(x)  actions = GatherND(table, row) }"""
    networks.write_graph(path, text, gyro_x=np.eye(61, 1), table=np.zeros((1, 14)))
    controller = controller_for(path)
    assert controller.step(STILL, STILL.imu, INTENT) == pytest.approx(HOME[:14])
    with pytest.raises(PolicyFailure, match="inference failed"):
        offsets(controller, make_sample(gyro=(5, 0, 0)))


@pytest.fixture
def intent(path):
    return UserCommands(load_policy(write_constant(path)).settings.command_ranges, 0.5)


def test_a_twist_older_than_half_a_second_is_zero_and_the_head_stays(intent):
    intent.set_twist((0.3, 0.1, -0.5), now_s=10)
    intent.set_head({"head_yaw": 0.4})
    assert intent.at(10.49)[:3].tolist() == [0.3, 0.1, -0.5]
    assert intent.at(10.51).tolist() == [0, 0, 0, 0, 0, 0.4, *[0] * 7]
    assert not intent.at(9)[:3].any()


def test_commands_are_clamped_to_what_the_official_gamepad_sends(intent):
    intent.set_twist((5, -5, 5), now_s=0)
    intent.set_head({"head_roll": -3})
    intent.set_body((0, 0, 1, 0, 0, 0))
    assert intent.at(0)[[0, 1, 2, 6, 9]].tolist() == [0.4, -0.4, 1.5, -2.5, 0.01]


def test_a_nan_twist_stops_and_a_bad_pose_is_ignored(intent):
    intent.set_twist((0.3, 0, 0), now_s=0)
    intent.set_twist((0.3, math.nan, 0), now_s=0)
    assert not intent.set_head({"head_yaw": math.inf})
    assert not intent.set_head({"left_knee": 0.1})
    assert not intent.set_body([math.nan] * 6)
    assert not intent.at(0).any()
