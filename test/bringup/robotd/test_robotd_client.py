import contextlib
import functools
import http.server
import math
import threading

import PIL.Image
import pytest
from geometry_msgs.msg import Pose
from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState, Imu, JointState
from std_srvs.srv import SetBool

from microduck_bringup.camera.fetched import FetchedCamera
from microduck_bringup.camera.picture import messages_of
from microduck_bringup.cli.main import main
from microduck_bringup.robotd.condition import Condition
from microduck_bringup.robotd.protocol import HealthResult
from microduck_core import MicroduckError
from support.command import microduck, nodes_of
from support.probe import stamp_s
from support.scripted_robotd import ScriptedRobotd


@pytest.fixture
def robotd(tmp_path):
    daemon = ScriptedRobotd(tmp_path / "r.sock")
    daemon.start()
    with contextlib.closing(daemon):
        yield daemon


def check_what_comes_out(probe):
    joints, targets = (probe.listen(JointState, each) for each in ("joint_states", "joint_targets"))
    imus, poses = probe.listen(Imu, "imu/data"), probe.listen(Odometry, "odom")
    batteries = probe.listen(BatteryState, "battery_state")
    probe.wait_for(lambda: len(joints) > 1 and targets and imus and batteries, "readings")
    probe.wait_for(lambda: len(poses) > 15, "odom")
    angles = dict(zip(joints[-1].name, joints[-1].position, strict=True))
    assert (angles["left_ankle"], angles["mouth"], angles["right_hip_yaw"]) == (0.04, 0.09, 0.1)
    assert math.isnan(joints[-1].velocity[0])  # this daemon sends none
    assert stamp_s(joints[-1]) - stamp_s(joints[-2]) == pytest.approx(0.02, abs=1e-5)
    assert list(targets[-1].position) == [2 * angle for angle in joints[-1].position]
    assert targets[-1].effort[0] == 160 / 200
    assert (imus[-1].angular_velocity.z, batteries[-1].percentage) == (0.5, 0.5)
    assert poses[-1].twist.twist.linear.y == pytest.approx(0.1, abs=0.005)
    assert (probe.plant["torque"], probe.plant["hottest_joint"]) == ("on", "left_knee")


def check_what_goes_in(probe, robotd):
    head, body = (
        probe.node.create_publisher(kind, topic, 1)
        for kind, topic in ((JointState, "head_command"), (Pose, "body_command"))
    )
    crouch = Pose()
    crouch.position.z = -0.01
    assert not robotd.said("robot.move")  # which would fight the robot's own gamepad
    probe.wait_for(
        lambda: (
            head.publish(JointState(name=["head_yaw"], position=[0.5])),
            body.publish(crouch),
            robotd.said("robot.head") and robotd.said("robot.pose"),
        )[-1],
        "the head and the pose",
    )
    assert robotd.said("robot.head")[0]["head_yaw"] == 0.5
    assert robotd.said("robot.pose") == [{"z": -0.01, "roll": 0, "pitch": 0, "active": True}]
    probe.drive(3.0)
    probe.wait_for(lambda: len(robotd.said("robot.move")) > 3, "a walk")
    assert robotd.said("robot.move")[0] == {"vx": 0.4, "vy": 0, "vyaw": 0}
    assert robotd.said("robot.pose")[1]["active"] is False
    probe.stop_driving()
    probe.wait_for(lambda: robotd.said("robot.move")[-1]["vx"] == 0, "a stop")
    assert not probe.call("skill/rise").success
    assert probe.call("skill/polite_bow").success
    assert probe.call("skill/sit").success
    assert {each["skill"] for each in robotd.said("robot.do")} == {"polite-bow", "sit_toggle"}
    assert "Call enable" in probe.call("torque", SetBool, data=True).message


def test_a_duck_under_robotd_is_watched_driven_lost_and_stopped(up, probe, robotd, tmp_path):
    up("--backend", "robotd", "--port", tmp_path / "r.sock", "--enable")
    probe.wait_for_state("running: walk")
    check_what_comes_out(probe)
    check_what_goes_in(probe, robotd)

    robotd.close()
    probe.wait_for_state("fault: no connection to robotd")
    probe.wait_for(lambda: probe.plant["torque"] == "unknown", "doubt")
    assert "NOT sent" in probe.call("relax").message
    robotd.calls, robotd.policy, robotd.homed = [], "held", False
    robotd.start()
    probe.wait_for_state("relaxed: torque is unknown")
    probe.wait_for(lambda: robotd.said("robot.head"), "the head's pose, which is still held")
    assert robotd.said("robot.head")[0]["head_yaw"] == 0.5
    asked = {method for method, _ in robotd.calls} - {"robot.head"}
    assert asked == {"hello", "robot.health", "robot.policies", "robot.subscribe"}

    assert probe.call("enable").success
    assert probe.call("estop").success
    probe.wait_for(lambda: probe.plant["torque"] == "off", "torque off")
    assert "call reset first" in probe.call("enable").message
    robotd.policy, robotd.homed = "walk", True  # as by Start on its own gamepad
    probe.wait_for(lambda: not robotd.homed, "a second stop")
    assert probe.call("reset").success
    probe.wait_for_state("relaxed: torque is off")


def test_a_pad_is_named_the_head_is_held_and_a_frozen_client_loses_no_stop(
    up, probe, robotd, tmp_path
):
    process = up("--backend", "robotd", "--port", tmp_path / "r.sock", "--enable")
    probe.wait_for_state("running: walk")
    probe.pose_head(0, 0, 0.5, 0)
    probe.wait_for(lambda: len(robotd.said("robot.head")) > 1, "the head's command again")
    probe.drive(0.2)
    for robotd.requested, words in (([0.0] * 3, "keeps sending a stop"), ([0.1, 0, 0], "drives")):
        probe.wait_for(lambda words=words: words in probe.state, words)
    assert (probe.call("rest").success, len(robotd.said("robot.rest"))) == (True, 1)
    assert probe.call("enable").success
    nodes_of(process)["robotd_client"].suspend()
    assert (microduck("estop").returncode, robotd.homed) == (0, False)


def test_a_stop_goes_straight_to_the_socket_with_no_node(robotd, tmp_path):
    robotd.homed = True
    done = microduck("estop", "--port", tmp_path / "r.sock")
    assert (done.returncode, "by the word of robotd" in done.stdout, robotd.homed) == (
        0,
        True,
        False,
    )


def test_a_factory_ducks_picture_is_fetched(tmp_path):
    PIL.Image.new("RGB", (48, 64), "red").save(tmp_path / "frame", "PNG")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        image, info = messages_of(
            FetchedCamera(f"http://127.0.0.1:{server.server_port}/frame").picture()
        )
        with pytest.raises(MicroduckError, match="404"):
            FetchedCamera(f"http://127.0.0.1:{server.server_port}/other").picture()
        server.shutdown()
    assert (image.width, image.height, list(image.data[:3])) == (48, 64, [255, 0, 0])
    assert info.k[0] == pytest.approx(32 / math.tan(math.radians(31)))


def test_a_daemon_without_a_bus_is_a_fault_in_its_own_words():
    condition = Condition()
    condition.note_health(HealthResult(False, "no servo answers"))
    assert condition.state("") == ("fault", "robotd sends no state: no servo answers")
    assert condition.torque == "unknown"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--backend", "robotd", "--policy", "mine.onnx"], "runs its own policies"),
        (["--backend", "robotd", "--side", "plant"], "runs its own policies"),
        (["--backend", "robotd", "--viewer"], "viewer does not go with backend robotd"),
        (["--robotd-socket", __file__], "is no socket"),
        (["--robotd-socket", "x" * 108], "too long for a socket"),
    ],
)
def test_what_the_protocol_cannot_do_is_refused_in_words(capsys, words, complaint):
    assert main(["up", *words]) == 2
    assert complaint in capsys.readouterr().err


def test_a_socket_that_is_in_use_is_left_alone(capsys, robotd, tmp_path):
    assert main(["up", "--robotd-socket", str(tmp_path / "r.sock")]) == 2
    assert "another program listens" in capsys.readouterr().err
