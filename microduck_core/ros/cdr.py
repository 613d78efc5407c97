"""The tick's messages as CDR bytes.

Building and taking apart rclpy's message objects costs as much as the policy's network. So the
exact layouts that we publish are packed directly, and any other goes the usual way.
"""

import struct
from collections.abc import Sequence

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Imu, JointState

from microduck_core.plant.types import NS_PER_S, Command, ImuSample, Sample, Targets
from microduck_core.robot.joints import JOINTS, Array
from microduck_core.ros import messages
from microduck_core.ros.names import TRUNK_FRAME

_LITTLE_ENDIAN = b"\0\1\0\0"
_STAMP = struct.Struct("<4siI")
_COUNT = len(JOINTS)


def _after_the_stamp(frame: str, names: Sequence[str] | None) -> bytes:
    """Up to the first double. CDR aligns each number to its size, from the stamp on."""
    data = b""
    counted: list[int | str] = [] if names is None else [len(names), *names, len(names)]
    for item in (frame, *counted):
        data += bytes(-len(data) % 4)
        text = b"" if isinstance(item, int) else str(item).encode() + b"\0"
        data += struct.pack("<I", item if isinstance(item, int) else len(text)) + text
    return data + bytes(-len(data) % 8)


_JOINTS_HEAD, _IMU_HEAD = _after_the_stamp("", JOINTS), _after_the_stamp(TRUNK_FRAME, None)
_SAMPLE = struct.Struct(f"<{_COUNT}dI4x{_COUNT}dI4x{_COUNT}d")
_COMMAND = struct.Struct(f"<{_COUNT}dII{_COUNT}d")  # with no velocities
_IMU = struct.Struct("<4d72x3d96xd64x")


def _stamped(stamp_ns: int, head: bytes, numbers: bytes) -> bytes:
    return _STAMP.pack(_LITTLE_ENDIAN, *divmod(stamp_ns, NS_PER_S)) + head + numbers


def _numbers_in(data: bytes, head: bytes, layout: struct.Struct) -> tuple[int, tuple[float, ...]]:
    """The stamp, and no numbers unless it has this very layout."""
    start = _STAMP.size + len(head)
    if len(data) < start + layout.size or data[1] != 1 or data[_STAMP.size : start] != head:
        return 0, ()
    _, seconds, nanoseconds = _STAMP.unpack_from(data)
    return seconds * NS_PER_S + nanoseconds, layout.unpack_from(data, start)


def sample_bytes(sample: Sample) -> bytes:
    numbers = _SAMPLE.pack(
        *sample.positions_rad.tolist(),
        *(_COUNT, *sample.velocities_rad_s.tolist()),
        *(_COUNT, *sample.efforts_nm.tolist()),
    )
    return _stamped(sample.stamp_ns, _JOINTS_HEAD, numbers)


def joints_in(data: bytes) -> tuple[int, Array, Array, Array]:
    """A sample's first four fields. Raises ValueError if it lacks a joint or its velocity."""
    stamp_ns, numbers = _numbers_in(data, _JOINTS_HEAD, _SAMPLE)
    if not numbers or not numbers[_COUNT] == numbers[-_COUNT - 1] == _COUNT:
        sample = messages.sample_from_message(deserialize_message(data, JointState), None, None)
        return sample.stamp_ns, sample.positions_rad, sample.velocities_rad_s, sample.efforts_nm
    row = np.array(numbers)
    return stamp_ns, row[:_COUNT], row[_COUNT + 1 : -_COUNT - 1], row[-_COUNT:]


def _goal_bytes(stamp_ns: int, positions_rad: Array, stiffness: Array) -> bytes:
    numbers = _COMMAND.pack(*positions_rad.tolist(), 0, _COUNT, *stiffness.tolist())
    return _stamped(stamp_ns, _JOINTS_HEAD, numbers)


def targets_bytes(targets: Targets) -> bytes:
    return _goal_bytes(targets.written_ns, targets.positions_rad, targets.stiffness)


def command_to_publish(command: Command) -> bytes | JointState:
    if command.tilt_deg or command.joints != JOINTS:
        return messages.command_to_message(command)
    return _goal_bytes(command.stamp_ns, command.positions_rad, command.stiffness)


def command_in(data: bytes) -> Command:
    stamp_ns, numbers = _numbers_in(data, _JOINTS_HEAD, _COMMAND)
    if numbers[_COUNT:-_COUNT] != (0, _COUNT):
        return messages.command_from_message(deserialize_message(data, JointState))
    row = np.array(numbers)
    return Command(stamp_ns, JOINTS, row[:_COUNT], row[-_COUNT:])


def imu_bytes(imu: ImuSample) -> bytes:
    w, x, y, z = imu.orientation.tolist()
    # The -1 marks the acceleration as absent: the robot's IMU board sends none on the tick.
    return _stamped(imu.stamp_ns, _IMU_HEAD, _IMU.pack(x, y, z, w, *imu.gyro_rad_s.tolist(), -1.0))


def imu_in(data: bytes) -> ImuSample:
    stamp_ns, numbers = _numbers_in(data, _IMU_HEAD, _IMU)
    if not numbers:
        return messages.imu_from_message(deserialize_message(data, Imu))
    return ImuSample(stamp_ns, np.array((numbers[3], *numbers[:3])), np.array(numbers[4:7]))
