"""The baseline: two bare rclpy processes that pass a robot's messages at 50 Hz and do nothing else.

They run at our nodes' priority, and hear the same cmd_vel.
The plant's end prints each round trip in ns when it is stopped.
"""

import sys
import time

import rclpy
from geometry_msgs.msg import Twist
from rclpy.experimental import EventsExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Imu, JointState

from microduck_core.robot.joints import JOINTS, TICK_S
from microduck_core.system.realtime import PLANT_PRIORITY, POLICY_PRIORITY, raise_priority
from microduck_core.system.stopping import StopRequest


def main(role: str, namespace: str) -> None:
    stop = StopRequest()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, values = rclpy.create_node(role, namespace=namespace), [0.1] * len(JOINTS)
    trips: list[tuple[int, int]] = []
    if role == "plant":
        states = node.create_publisher(JointState, "joint_states", 1)
        imu = node.create_publisher(Imu, "imu/data", 1)
        sent_ns = 0

        def tick() -> None:
            nonlocal sent_ns
            sent_ns = time.monotonic_ns()
            imu.publish(Imu())
            states.publish(JointState(name=JOINTS, position=values, velocity=values, effort=values))

        def note(_command: JointState) -> None:
            trips.append((sent_ns, time.monotonic_ns() - sent_ns))

        node.create_timer(TICK_S, tick)
        node.create_subscription(JointState, "joint_commands", note, 1)
    else:
        commands = node.create_publisher(JointState, "joint_commands", 1)

        def answer(sample: JointState) -> None:
            commands.publish(
                JointState(header=sample.header, name=JOINTS, position=values, effort=values)
            )

        node.create_subscription(Imu, "imu/data", lambda _imu: None, 1)
        node.create_subscription(JointState, "joint_states", answer, 1)
        node.create_subscription(Twist, "cmd_vel", lambda _twist: None, 1)
    raise_priority(PLANT_PRIORITY if role == "plant" else POLICY_PRIORITY)
    executor = EventsExecutor()
    executor.add_node(node)
    while not stop:
        executor.spin_once(0.1)
    print(*(f"{when_ns} {trip_ns}" for when_ns, trip_ns in trips), sep="\n")
    executor.shutdown()
    rclpy.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
