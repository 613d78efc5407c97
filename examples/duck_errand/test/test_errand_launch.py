"""The node under launch_testing: in a process of its own, beside the duck's launch file."""

import contextlib
import math
import sys
import unittest
from typing import Any

import pytest

pytest.importorskip("launch_ros", reason="source a ROS 2 install")

import launch_testing.actions
import launch_testing.asserts
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node
from std_msgs.msg import Bool

from microduck_bringup import testing


@pytest.mark.launch_test
def generate_test_description() -> tuple[LaunchDescription, dict[str, Any]]:
    cleanup = contextlib.ExitStack()
    cleanup.enter_context(testing.free_domain())
    robot = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(testing.launch_file())),
        launch_arguments={"enable": "false"}.items(),
    )
    errand = Node(
        executable=sys.executable,
        arguments=["-m", "duck_errand.errand"],
        parameters=[{"distance_m": 0.6}],
    )
    description = LaunchDescription([robot, errand, launch_testing.actions.ReadyToTest()])
    return description, {"cleanup": cleanup}


class TestErrand(unittest.TestCase):
    def test_the_errand_ends_at_its_distance(self) -> None:
        with testing.Duck() as duck:
            arrivals, start = duck.listen(Bool, "arrived"), duck.position
            assert duck.enable().success, duck.state
            duck.wait_for(lambda: arrivals and arrivals[-1].data, "arrival")
            duck.wait_until_still()
            assert 0.5 < math.dist(start, duck.position) < 0.8


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_exits_cleanly(self, cleanup: contextlib.ExitStack, proc_info: Any) -> None:
        cleanup.close()
        launch_testing.asserts.assertExitCodes(proc_info)
