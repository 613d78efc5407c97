"""The bench commands and the vendors' own SDKs, against `microduck virtual-bus`."""

import json
import os
import subprocess
from pathlib import Path

import dynamixel_sdk
import pytest
import scservo_sdk

from microduck_core.config.profile import load_profile
from microduck_drivers.bus.link import LinkError, SerialLink
from microduck_sim.virtual.control import send_fault
from support.command import MICRODUCK, microduck, microduck_json
from support.hands import act_on


def eventually(action):
    """The SDKs give up after 34 ms, which a busy machine can exceed."""
    assert any(action() == 0 for _ in range(50))


@pytest.mark.parametrize(
    ("robot", "sdk", "version", "model", "position", "goal", "size"),
    [
        ("official", dynamixel_sdk, 2.0, 1200, 132, 116, 4),
        ("hd1910", scservo_sdk, 0, 0x1F0A, 56, 42, 2),
    ],
)
def test_the_unmodified_sdk_works(virtual_bus, robot, sdk, version, model, position, goal, size):
    port, packets = sdk.PortHandler(virtual_bus(robot)), sdk.PacketHandler(version)
    assert port.setBaudRate(1_000_000)
    assert any(packets.ping(port, 23)[:2] == (model, 0) for _ in range(50))
    reader = sdk.GroupSyncRead(port, packets, position, size)
    for device_id in (20, 32, 34):
        reader.addParam(device_id)
    eventually(reader.txRxPacket)
    assert reader.getData(32, position, size) == pytest.approx(2048, abs=2)
    if sdk is dynamixel_sdk:
        eventually(reader.fastSyncRead)
        assert reader.getData(34, position, size) == pytest.approx(2048, abs=2)
        eventually(lambda: packets.write1ByteTxRx(port, 34, 64, 1)[0])
        locked = (0, 0x80 | 7)  # an access error, under the alert bit
        assert any(packets.write1ByteTxRx(port, 34, 9, 5) == locked for _ in range(50))
    writer = sdk.GroupSyncWrite(port, packets, goal, size)
    writer.addParam(34, list((2200).to_bytes(size, "little")))
    assert writer.txPacket() == 0
    assert any(
        reader.txRxPacket() == 0 and abs(reader.getData(34, position, size) - 2200) < 3
        for _ in range(5000)
    )
    port.closePort()


def test_a_new_servo_from_scan_to_a_clean_bill_of_health(virtual_bus):
    port = ("--port", virtual_bus("official", "factory right_knee"))
    (device,) = microduck_json("scan", *port, "--baud", 57600)["devices"]
    assert (device["id"], device["model"]) == (1, "xl330")
    sick = microduck("doctor", *port)
    assert (sick.returncode, "`microduck setup-servo right_knee --" in sick.stdout) == (1, True)
    for answer in ("", "n\n"):
        declined = microduck("setup-servo", "right_knee", *port, input=answer)
        assert (declined.returncode, "id: 1 -> 13" in declined.stderr) == (1, True)
    assert (
        microduck("setup-servo", "right_knee", *port, input="y\n").stdout == "right_knee: written\n"
    )
    assert json.loads(microduck("doctor", *port, "--json").stdout)["figures"]["servos_found"] == 15


def test_calibrate_guides_the_user_and_keeps_what_was_measured(virtual_bus, tmp_path):
    built = tmp_path / "built.yaml"
    built.write_text(
        "extends: hd1910\njoints: {head_yaw: {sign: 1, zero: 2100}}\n"
        "imu: {source: lsm6dsv16x, mount: [1, 0, 0, 0]}"
    )
    (start := tmp_path / "mine.yaml").write_text(
        text := "extends: hd1910\nimu: {source: lsm6dsv16x}"
    )
    port = virtual_bus(built)
    words = ["calibrate", "--robot", start, "--port", port, "--only", "head_yaw", "imu", "mouth"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*MICRODUCK, *words], cwd=tmp_path, **pipes) as process:
        said = ""
        while not (line := process.stderr.readline()).startswith("mouth"):
            assert line, said
            said += line
            if "Enter" in line:
                send_fault(Path(port), act_on(line))
                print(file=process.stdin, flush=True)
        assert "--only mouth" in process.communicate()[1]
    profile = load_profile(tmp_path / "mine-calibrated.yaml")
    assert (profile.joints[7].sign, profile.joints[7].zero) == (1, pytest.approx(2100, abs=2))
    assert profile.imu.mount == pytest.approx((1, 0, 0, 0), abs=0.009)
    assert (profile.calibrated, start.read_text()) == (False, text)


def test_a_port_that_cannot_be_used_is_explained(tmp_path, monkeypatch):
    assert "there is no port" in microduck("relax", "--port", tmp_path / "absent").stderr
    (plain := tmp_path / "plain").write_text("mine")
    assert "as a serial port" in microduck("scan", "--port", plain).stdout
    assert "not ours to replace" in microduck("virtual-bus", "--link", plain).stderr
    assert "no virtual bus answers" in microduck("inject", "clear", "--link", plain).stderr
    assert plain.read_text() == "mine"

    def forbidden(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", forbidden)  # root is refused nothing
        with pytest.raises(LinkError, match="usermod -aG dialout"):
            SerialLink(str(plain), 1_000_000).open()
