"""A whole run as arrays: only what a real robot's sensors and nodes can tell."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from microduck_core import topics
from microduck_core.bags.messages import stamp_s
from microduck_core.config.documents import Document
from microduck_core.errors import InputError
from microduck_core.robot.joints import JOINTS, RATE_HZ, Array
from microduck_lab.bags.reader import Bag, json_in

_LONGEST_S = 2 * 3600
_TWISTS = (topics.CMD_VEL, topics.GAMEPAD_VEL, topics.DASHBOARD_VEL)
_WANTED = (
    *(topics.JOINT_STATES, topics.JOINT_TARGETS, topics.IMU, topics.BATTERY_STATE),
    *(topics.STATE, topics.PLANT_STATUS, topics.PLANT_SETTINGS, *_TWISTS),
)


def no_rows(width: int) -> Array:
    return np.empty((0, 1 + width))


@dataclass(frozen=True)
class Recording:
    """Each table has a row a message, with its time first. Joints follow `JOINTS`."""

    path: Path
    positions: Array  # NaN for a joint that a message left out
    imu: Array  # the orientation as w, x, y, z, and the gyro
    goals: Array
    stiffness: Array  # at the times of `goals`; 0 is torque off
    twists: Array = field(default_factory=lambda: no_rows(3))
    battery_v: Array = field(default_factory=lambda: no_rows(1))
    delays_s: Array = field(default_factory=lambda: no_rows(1))  # as the plant reported them
    events: list[tuple[float, str]] = field(default_factory=list)
    plant_settings: Document = field(default_factory=dict)


def read_recording(bag: Bag, namespace: str | None) -> Recording:
    tables: dict[str, array[float]] = defaultdict(lambda: array("d"))
    events: list[tuple[float, str]] = []
    settings: Document = {}
    # Stamps and a recorder's times may be on different clocks, so the unstamped go by the order.
    now_s = 0.0
    for topic, _, message in bag.decoded(_WANTED, namespace):
        try:
            if topic == topics.JOINT_STATES:
                now_s = stamp_s(message)
            if topic == topics.STATE:
                events.append((now_s, message.data))
            elif topic == topics.PLANT_SETTINGS:
                settings = json_in(message, bag)
            else:
                for name, row in _rows(topic, message, now_s).items():
                    tables[name].extend(row)
        except (AttributeError, ValueError) as error:
            raise InputError(
                f"{bag.path} has a {message.__msgtype__} on {topic} that no duck publishes. "
                "Give a duck's recording."
            ) from error
        if len(tables["positions"]) > _LONGEST_S * RATE_HZ * (1 + len(JOINTS)):
            raise InputError(f"{bag.path} lasts over 2 hours. Give one of its files.")

    def table(name: str, width: int) -> Array:
        rows = np.reshape(tables[name], (-1, 1 + width))
        return np.asarray(rows[np.argsort(rows[:, 0], kind="stable")])

    imu = table("imu", 7)
    imu = imu[np.isfinite(imu).all(axis=1) & (np.linalg.norm(imu[:, 1:5], axis=1) > 0.5)]
    imu[:, 1:5] /= np.linalg.norm(imu[:, 1:5], axis=1, keepdims=True)
    positions, goals, stiffness = (
        table(name, len(JOINTS)) for name in ("positions", "goals", "stiffness")
    )
    return Recording(
        *(bag.path, positions, imu, goals, stiffness),
        *(table("twists", 3), table("battery_v", 1), table("delays_s", 1)),
        events=events,
        plant_settings=settings,
    )


def _rows(topic: str, message: Any, now_s: float) -> dict[str, list[float]]:
    def by_joint(values: Array, missing: float) -> list[float]:
        by_name = dict(zip(message.name, values.tolist(), strict=False))
        return [stamp_s(message), *(by_name.get(joint, missing) for joint in JOINTS)]

    if topic == topics.JOINT_STATES:
        return {"positions": by_joint(message.position, np.nan)}
    if topic == topics.JOINT_TARGETS:
        return {
            "goals": by_joint(message.position, np.nan),
            "stiffness": by_joint(message.effort, 1.0),
        }
    if topic == topics.IMU:
        turn, gyro = message.orientation, message.angular_velocity
        return {"imu": [stamp_s(message), turn.w, turn.x, turn.y, turn.z, gyro.x, gyro.y, gyro.z]}
    if topic == topics.BATTERY_STATE:
        return {"battery_v": [now_s, message.voltage]} if message.voltage > 0 else {}
    if topic == topics.PLANT_STATUS:
        text = next((pair.value for pair in message.values if pair.key == "delay_s"), "")
        return {"delays_s": [now_s, float(text)]} if text else {}
    twist = getattr(message, "twist", message)
    return {"twists": [now_s, twist.linear.x, twist.linear.y, twist.angular.z]}


def held(table: Array, times_s: Array) -> Array:
    """The values that were in force at these times. Before the first, the first."""
    return table[np.maximum(np.searchsorted(table[:, 0], times_s, side="right") - 1, 0), 1:]


def blended(table: Array, times_s: Array) -> Array:
    return np.column_stack([np.interp(times_s, table[:, 0], column) for column in table.T[1:]])


def imu_at(recording: Recording, times_s: Array) -> Array:
    imu = recording.imu.copy()
    # A quaternion and its negative are one turn, and chips jump between them.
    flips = np.cumsum((imu[1:, 1:5] * imu[:-1, 1:5]).sum(axis=1) < 0) % 2
    imu[1:, 1:5] *= 1 - 2 * flips[:, None]
    rows = blended(imu, times_s)
    rows[:, :4] /= np.linalg.norm(rows[:, :4], axis=1, keepdims=True)
    return rows
