"""The recorder beside a running duck, and the commands that read its bags."""

import json
import resource

from rosbags.rosbag2 import Reader
from sensor_msgs.msg import JointState

from microduck_lab.records.bags.reader import Bag
from microduck_policy.loading.policy import load_policy
from microduck_sim.servo.bam_file import read_fit
from support.command import in_process, microduck, microduck_json, nodes_of
from support.probe import PATIENT_LIMITS, stamp_s


def test_a_killed_recorder_leaves_a_walk_that_tells_two_fits_apart(up, probe, tmp_path, capsys):
    worn = read_fit("xl330") | {"R": 3.9, "armature": 0.0026, "friction_base": 0.015}
    (fit := tmp_path / "worn.json").write_text(json.dumps(worn))
    bag, samples = tmp_path / "the bag", probe.listen(JointState, "joint_states")
    process = up(
        "--enable",
        "--record",
        bag,
        limits=PATIENT_LIMITS.replace("waits_for_goals: true", "actuator: worn.json"),
    )
    probe.wait_for(lambda: "recording to" in process.log.read_text(), "the recorder")
    probe.drive(0.2)
    probe.wait_for_state("running")
    probe.wait_simulated(6)
    nodes_of(process)["recorder"].kill()
    killed_s = stamp_s(samples[-1])
    probe.wait_simulated(0.3)
    assert probe.state.startswith("running")
    process.terminate()

    assert max(stamp_s(m) for _, _, m in Bag(bag).decoded(["joint_states"], None)) > killed_s - 1
    _, facts = in_process(capsys, "bag", "info", bag)
    assert facts["policy_settings"]["sha256"] == load_policy("starter").network.sha256
    assert facts["plant_settings"]["settings"]["limits.lost_reads"]["value"] == 250
    in_process(capsys, "bag", "repair", bag, "--out", tmp_path / "whole")
    with Reader(tmp_path / "whole") as reader:
        assert {"/joint_targets", "/imu/data", "/cmd_vel", "/diagnostics"} <= set(reader.topics)

    fit.unlink()  # the bag carries it
    _, result = in_process(
        capsys, "compare", bag, "--fit", "xl330", "--report", tmp_path / "gap.html"
    )
    own, default = (each["gap"]["tracking_error_rad"] for each in result["simulated"])
    assert own < 0.08 < default
    assert 4.5 < result["recorded"]["step_rate_hz"] < 5.5
    assert "not an empty folder" in microduck("up", "--record", bag).stderr


def test_a_full_disk_stops_only_the_recorder_and_a_sweep_records_itself(
    up, probe, tmp_path, capsys
):
    process = up("--enable", "--record", tmp_path / "full")
    probe.wait_for(lambda: "recording to" in process.log.read_text(), "the recorder")
    # The reflex alone takes 18 kB of it.
    nodes_of(process)["recorder"].rlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    probe.wait_for(lambda: "the recording has stopped" in process.log.read_text(), "its end")
    probe.wait_for_state("running")
    assert in_process(capsys, "bag", "info", tmp_path / "full")[1]["messages"] > 50

    bag = tmp_path / "sweep"
    microduck_json("excite", "--sweep", "--joint", "head_yaw", "--periods", 3, "--record", bag)
    _, found = in_process(capsys, "identify", bag, "--report", tmp_path / "sweep.html")
    assert (list(found["joints"]), Bag(bag).damage) == (["head_yaw"], [])
    assert found["joints"]["head_yaw"]["magnitudes"][0] > 0.3


def test_excite_swings_a_virtual_bench_into_a_bag(virtual_bus, tmp_path, capsys):
    load = ("--mass", "0.2", "--length", "0.12")
    port = virtual_bus("hd1910", flags=("--bench", "left_knee", *load))
    (robot := tmp_path / "patient.yaml").write_text(f"extends: hd1910\n{PATIENT_LIMITS}")
    words = ("--robot", robot, "--port", port, "--joint", "left_knee", "--record", tmp_path / "bag")
    assert "holding_gain" in microduck("excite", *words, *load, "--gains", 200).stderr
    microduck_json("excite", *words, *load, "--gains", 5, "--trajectories", "chirp")
    right, wrong = (
        in_process(capsys, "score", fit, tmp_path / "bag")[1] for fit in ("hd1910", "xl330")
    )
    assert right["mae_rad"] < 0.03 < wrong["mae_rad"]
