"""Standard messages without ROS, by way of rosbags' definitions for Jazzy."""

from functools import cache
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from microduck_core.plant.types import NS_PER_S

JOINT_STATE, STRING = "sensor_msgs/msg/JointState", "std_msgs/msg/String"


@cache
def typestore() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def stamp_s(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / NS_PER_S)


def string_bytes(text: str) -> bytes:
    return bytes(typestore().serialize_cdr(typestore().types[STRING](text), STRING))


def joint_state_bytes(stamp_ns: int, names: list[str], *columns: Any) -> bytes:
    """The columns are position, velocity and effort."""
    types: Any = typestore().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, NS_PER_S))
    arrays = (np.asarray(column, float) for column in columns)
    message = types[JOINT_STATE](types["std_msgs/msg/Header"](stamp, ""), names, *arrays)
    return bytes(typestore().serialize_cdr(message, JOINT_STATE))
