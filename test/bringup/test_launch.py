"""The walking scenario under launch_testing."""

import contextlib
import os
import tempfile
import unittest
from pathlib import Path

import pytest

pytest.importorskip("launch_ros", reason="launch_ros has no wheel: source a ROS 2 install")

import launch_testing
import launch_testing.actions
import launch_testing.asserts
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

from support.domains import next_domain_id
from support.paths import PROJECT
from support.probe import PATIENT_LIMITS, Probe, check_the_duck_walks


@pytest.mark.launch_test
def generate_test_description():
    os.environ["ROS_DOMAIN_ID"] = str(next_domain_id())
    folder = tempfile.TemporaryDirectory()
    profile = Path(folder.name) / "patient dück.yaml"
    profile.write_text(f"extends: official\n{PATIENT_LIMITS}")
    robot = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(PROJECT / "launch" / "robot.launch.py")),
        launch_arguments={"robot": str(profile), "enable": "true"}.items(),
    )
    return LaunchDescription([robot, launch_testing.actions.ReadyToTest()]), {"folder": folder}


class TestWalking(unittest.TestCase):
    def test_the_duck_walks_on_cmd_vel(self):
        with contextlib.closing(Probe()) as probe:
            check_the_duck_walks(probe)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info, folder):
        folder.cleanup()
        launch_testing.asserts.assertExitCodes(proc_info)
