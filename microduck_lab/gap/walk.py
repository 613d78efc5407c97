"""A stretch of time under the policy, as arrays, and reading those stretches from a bag."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from microduck_core import topics
from microduck_core.bags.messages import stamp_s
from microduck_core.config.documents import Document
from microduck_core.plant.types import State
from microduck_core.robot.joints import HEAD_JOINTS, POLICY_JOINTS, Array
from microduck_core.robot.rotations import roll_pitch_yaw_rad
from microduck_lab.bags.reader import Bag, json_in
from microduck_policy.control.twist_mux import SOURCES

_SHORTEST_S = 3.0
NEEDED_TOPICS = (topics.STATE, topics.JOINT_TARGETS, topics.IMU)
_SETTINGS = (topics.PLANT_SETTINGS, topics.POLICY_SETTINGS)
_SERIES = (topics.JOINT_STATES, topics.JOINT_TARGETS, topics.IMU, topics.EXCITATION)
_WISHES = (*SOURCES, topics.HEAD_COMMAND, topics.BODY_COMMAND)


@dataclass
class Walk:
    """Each table has a row a message: its time, and then values in the order of `POLICY_JOINTS`."""

    positions: Array
    velocities: Array
    targets: Array
    imu: Array  # roll, pitch and the gyro
    excitation: Array
    delay_s: float | None  # as the plant reported it
    wishes: list[tuple[float, str, Any]] = field(default_factory=list)  # when, topic, value
    battery_v: float | None = None
    ending: str = ""  # why it did not go on
    settings: dict[str, Document] = field(default_factory=dict)  # by topic

    @property
    def start_s(self) -> float:
        return float(self.positions[0, 0])

    @property
    def seconds(self) -> float:
        return float(self.positions[-1, 0]) - self.start_s


class WalkBuilder:
    def __init__(self) -> None:
        self.rows: dict[str, list[Array]] = defaultdict(list)
        self.delays_s: list[float] = []
        self.voltages_v: list[float] = []
        self.wishes: list[tuple[float, str, Any]] = []

    @property
    def seconds(self) -> float:
        rows = self.rows["positions"]
        return float(rows[-1][0] - rows[0][0]) if rows else 0.0

    def add(self, table: str, time_s: float, values: Any) -> None:
        self.rows[table].append(np.append(time_s, values))

    def add_imu(self, time_s: float, orientation: Array, gyro_rad_s: Any) -> None:
        self.add("imu", time_s, [*roll_pitch_yaw_rad(orientation)[:2], *gyro_rad_s])

    def walk(self, ending: str, settings: dict[str, Document]) -> Walk:
        def table(name: str, width: int = len(POLICY_JOINTS)) -> Array:
            rows = np.reshape(self.rows[name], (-1, width + 1))
            return np.asarray(rows[np.isfinite(rows).all(axis=1)])

        return Walk(
            *(table("positions"), table("velocities"), table("targets")),
            *(table("imu", 5), table("excitation")),
            delay_s=float(np.median(self.delays_s)) if self.delays_s else None,
            wishes=self.wishes,
            battery_v=float(np.mean(self.voltages_v)) if self.voltages_v else None,
            ending=ending,
            settings=dict(settings),
        )


def walks_in(bag: Bag, namespace: str | None, longest_s: float) -> Iterator[Walk]:
    """Each stretch in the state `running`, cut into pieces of at most `longest_s`."""
    settings: dict[str, Document] = {}
    poses: dict[str, Any] = {}  # head and body commands last until they are replaced
    builder, now_s, is_running = WalkBuilder(), 0.0, False
    wanted = (
        *_SETTINGS,
        *_SERIES,
        *_WISHES,
        topics.STATE,
        topics.PLANT_STATUS,
        topics.BATTERY_STATE,
    )

    def finished(ending: str) -> Iterator[Walk]:
        nonlocal builder
        done, builder = builder, WalkBuilder()
        builder.wishes = [(0.0, topic, value) for topic, value in poses.items()]
        if (
            done.seconds >= min(_SHORTEST_S, longest_s)
            and done.rows["targets"]
            and done.rows["imu"]
        ):
            yield done.walk(ending, settings)

    for topic, _, message in bag.decoded(wanted, namespace):
        if topic in _SETTINGS:
            if topic in settings:  # another gait takes over
                yield from finished("")
            settings[topic] = json_in(message, bag)
        elif topic == topics.STATE:
            gait = settings.get(topics.POLICY_SETTINGS, {}).get("policy")
            was_running, is_running = is_running, _is_driven(message.data, gait)
            if was_running != is_running:
                yield from finished(message.data)
        elif topic in _WISHES:
            # Plant stamps and a recorder's times may be on different clocks, so go by the order.
            wish = _wish(topic, message)
            if is_running:
                builder.wishes.append((now_s, topic, wish))
            if topic not in SOURCES:
                poses[topic] = poses.get(topic, {}) | wish if topic == topics.HEAD_COMMAND else wish
        elif is_running:
            _add(builder, topic, message)
            if topic == topics.JOINT_STATES:
                now_s = stamp_s(message)
                if builder.seconds >= longest_s:
                    yield from finished("")
    yield from finished("")


def _is_driven(state: str, gait: str | None) -> bool:
    """Not in a move, nor while it comes to a stand, when the commands do not count."""
    name, _, reason = state.partition(": ")
    if gait:
        return name == State.RUNNING and reason.partition(" (warning")[0] == gait
    return name == State.RUNNING and not reason.startswith(("coming to a stand", "stopping"))


def _wish(topic: str, message: Any) -> Any:
    if topic in SOURCES:
        twist = getattr(message, "twist", message)
        return twist.linear.x, twist.linear.y, twist.angular.z
    if topic == topics.HEAD_COMMAND:
        pairs = zip(message.name, message.position, strict=False)
        return {joint: angle_rad for joint, angle_rad in pairs if joint in HEAD_JOINTS}
    shift = message.position
    return shift.x, shift.y, shift.z, *roll_pitch_yaw_rad(_quaternion(message.orientation))


def _quaternion(turn: Any) -> Array:
    parts = np.array([turn.w, turn.x, turn.y, turn.z])
    return np.asarray(parts / (np.linalg.norm(parts) or 1.0))


def _add(builder: WalkBuilder, topic: str, message: Any) -> None:
    def ordered(values: Array, missing: float = np.nan) -> list[float]:
        by_name = dict(zip(message.name, values, strict=False))
        return [by_name.get(joint, missing) for joint in POLICY_JOINTS]

    if topic == topics.PLANT_STATUS:
        texts = [pair.value for pair in message.values if pair.key == "delay_s" and pair.value]
        builder.delays_s += map(float, texts)
    elif topic == topics.BATTERY_STATE:
        if message.voltage > 0:
            builder.voltages_v.append(message.voltage)
    elif topic == topics.IMU:
        gyro = message.angular_velocity
        builder.add_imu(
            stamp_s(message), _quaternion(message.orientation), (gyro.x, gyro.y, gyro.z)
        )
    elif topic == topics.JOINT_STATES:
        builder.add("positions", stamp_s(message), ordered(message.position))
        builder.add("velocities", stamp_s(message), ordered(message.velocity))
    elif topic == topics.JOINT_TARGETS:
        builder.add("targets", stamp_s(message), ordered(message.position))
    else:
        builder.add("excitation", stamp_s(message), ordered(message.position, missing=0.0))
