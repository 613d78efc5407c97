import json
import math
import subprocess
import sys

import numpy as np
import pytest

from microduck_lab.train import contract
from microduck_lab.train.builds import builds_of, built_in_builds
from microduck_lab.train.export import export_gait, layers_of
from microduck_lab.train.flock import GaitFlock
from microduck_lab.train.task import CRITIC_INPUT_COUNT, WalkingTask
from microduck_policy.loading.policy import load_policy
from microduck_sim.bam_file import load_actuator, read_fit
from microduck_sim.model import build_model
from microduck_sim.physics import Physics
from microduck_sim.power import bench_supply
from support.paths import PROJECT


def perceptron(layers, values):
    for weights, biases in layers[:-1]:
        values = values @ weights + biases
        values = np.where(values > 0, values, np.expm1(values))
    return values @ layers[-1][0] + layers[-1][1]


def test_the_exported_file_computes_what_was_trained_with_its_own_clock(tmp_path):
    rng = np.random.default_rng(0)
    sizes = [(contract.INPUT_COUNT, 16), (16, 16), (16, 14)]
    layers = [(rng.normal(0, 0.3, size), rng.normal(0, 0.3, size[1])) for size in sizes]
    export_gait(layers, tmp_path / "gait.onnx", 0, built_in_builds())
    network, phase = load_policy(tmp_path / "gait.onnx").network, 0.0
    for moving in [True] * 25 + [False] * 2 + [True] * 3:
        observation = rng.normal(0, 0.2, 61).astype(np.float32)
        observation[48:51] *= moving
        clock = moving * np.array([math.sin(phase), math.cos(phase)])
        inputs = np.append(observation[:55], clock) * contract.INPUT_SCALE
        mirrored = perceptron(layers, inputs @ contract.input_mirror()) @ contract.action_mirror()
        expected = (perceptron(layers, inputs) + mirrored) / 2 * contract.ACTION_UNIT_RAD
        expected[contract.HEAD] += observation[51:55]
        assert network.run(observation) == pytest.approx(expected, abs=1e-4)
        phase = moving * (phase + math.tau * contract.CLOCK_HZ / 50)


def test_mirrored_targets_give_a_mirrored_motion():
    actuator, mirror = load_actuator("xl330"), contract.action_mirror()
    offsets = np.random.default_rng(0).uniform(-0.1, 0.1, 14)
    seen = []
    for goals in (contract.HOME + offsets, contract.HOME + offsets @ mirror):
        physics = Physics(build_model(actuator, 0), actuator, bench_supply(actuator, 7.4))
        physics.gains[:], physics.powered[:] = 200, True
        physics.model.mj.opt.gravity[:] = 0
        physics.data.qpos[2] = 1
        physics.set_goals(goals, 0.0)
        for _ in range(10):
            physics.step()
        seen.append((physics.data.qvel[3:6], physics.positions_rad - contract.HOME))
    (gyro, moved), (mirrored_gyro, mirrored_moved) = seen
    assert mirrored_moved == pytest.approx(moved @ mirror, abs=2e-3)
    assert mirrored_gyro == pytest.approx(gyro @ contract.input_mirror()[:3, :3], abs=0.05)


def test_the_training_flock_carries_its_weight_on_its_soles():
    flock = GaitFlock(8, 1, np.random.default_rng(0), built_in_builds())
    flock.start_afresh(np.arange(8))
    for _ in range(15):
        flock.tick(np.tile(contract.HOME, (8, 1)))
    assert np.median(flock.sole_forces_n.sum(axis=1)) == pytest.approx(0.76 * 9.81, rel=0.1)


def test_a_duck_that_does_nothing_falls_and_starts_again():
    task = WalkingTask(8, 1, seed=0, builds=built_in_builds())
    outcomes = [task.step(np.zeros((8, 14))) for _ in range(150)]
    inputs, critic_inputs = task.observe()
    assert any(outcome.fell.any() for outcome in outcomes)
    assert critic_inputs.shape == (8, CRITIC_INPUT_COUNT)
    assert (inputs[:, 5] / contract.INPUT_SCALE[5] < -0.6).all()


def test_the_script_trains_a_policy_that_loads(tmp_path):
    pytest.importorskip("torch", reason="training needs the `train` extra")
    script = [sys.executable, "-m", "microduck_lab.train.run", "--out", tmp_path / "gait.onnx"]
    subprocess.run([*script, "--steps", "1"], cwd=PROJECT, check=True)
    first = load_policy(tmp_path / "gait.onnx")
    subprocess.run(
        [*script, "--steps", "7000", "--resume-at-step", "6144"], cwd=PROJECT, check=True
    )
    second = load_policy(tmp_path / "gait.onnx")
    assert second.network.metadata["trained_steps"] == "12288"
    assert second.network.sha256 != first.network.sha256


def test_a_fit_and_its_ranges_set_the_flock(tmp_path):
    fit = read_fit("hd1910") | {"backlash": 0.02}
    fit["randomisation"] = {"kt": [0.5, 0.7], "backlash": [0.01, 0.03]}
    (tmp_path / "fit.json").write_text(json.dumps(fit))
    (tmp_path / "duck.yaml").write_text("extends: hd1910\nsimulation: {actuator: fit.json}")
    builds = builds_of(str(tmp_path / "duck.yaml"), seed=0)
    flock = GaitFlock(32, 1, np.random.default_rng(0), builds)
    kts = [each.kt_nm_per_a for each in builds.actuators]
    assert (min(kts), max(kts), builds.servo_gains) == (0.5, 0.7, {"hd1910": 5})
    assert {each.resistance_ohm for each in builds.actuators} == {fit["R"]}
    assert builds.backlash_deg == pytest.approx(math.degrees(0.02))
    assert builds.variation.backlash == pytest.approx((0.5, 1.5))
    assert set(flock.gains.flat) == {5}


def test_the_bundled_gait_gives_back_the_layers_to_go_on_from(tmp_path):
    bundled = load_policy("waddle")
    layers, steps = layers_of(bundled.path)
    export_gait(layers, tmp_path / "again.onnx", steps, built_in_builds())
    observation = np.random.default_rng(0).normal(0, 0.2, 61).astype(np.float32)
    again = load_policy(tmp_path / "again.onnx").network
    assert again.run(observation) == pytest.approx(bundled.network.run(observation), abs=1e-5)
