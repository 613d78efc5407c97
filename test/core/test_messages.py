import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState

from microduck_core.ros import messages
from microduck_core.signals import DelayFigures, PlantStatus
from support.samples import make_sample

SAMPLE = make_sample(1_798_000_000_123_456_789, np.arange(15), -np.arange(15), 20, (1, 2, 3))


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


def test_a_sample_survives_the_wire_with_its_joints_in_any_order():
    message = over_the_wire(messages.sample_to_message(SAMPLE))
    for values in (message.name, message.position, message.velocity):
        values.reverse()
    imu = messages.imu_from_message(over_the_wire(messages.imu_to_message(SAMPLE.imu)))
    sample = messages.sample_from_message(message, imu, None)
    assert sample.stamp_ns == imu.stamp_ns == SAMPLE.stamp_ns
    assert np.array_equal(sample.positions_rad, SAMPLE.positions_rad)
    assert np.array_equal(sample.velocities_rad_s, SAMPLE.velocities_rad_s)
    assert np.array_equal(imu.orientation, SAMPLE.imu.orientation)
    assert np.array_equal(imu.gyro_rad_s, SAMPLE.imu.gyro_rad_s)


def test_a_missing_joint_is_named():
    message = messages.sample_to_message(SAMPLE)
    message.name[3] = "knee"
    with pytest.raises(ValueError, match="lacks left_knee"):
        messages.sample_from_message(message, None, None)


def test_a_command_without_effort_asks_for_the_walking_gain():
    command = messages.command_from_message(JointState(name=["mouth"], position=[0.2]))
    assert command.stiffness.tolist() == [1.0]


def test_a_whole_number_of_volts_survives_the_wire():
    assert over_the_wire(messages.battery_to_message(0, 7)).voltage == 7.0


def test_a_status_survives_the_wire():
    status = PlantStatus(
        True,
        "hot: knee",
        2,
        2**47,
        DelayFigures(0.02, 0.001, 0.03),
        0.025,
        3,
        4,
        "late",
        hottest_joint="mouth",
        hottest_c=41.5,
    )
    message = over_the_wire(messages.status_to_message(status))
    assert messages.status_from_message(message) == status
