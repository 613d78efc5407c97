"""A real policy, saved as other exporters would save it, walks as the plain file does."""

import numpy as np
import onnx
import pytest

from microduck_core import Layer, load_profile
from microduck_lab import LockstepDuck, run_rollout
from microduck_policy import load_policy
from support.paths import UPSTREAM, needs_upstream

pytestmark = needs_upstream
PLAIN = UPSTREAM / "policies" / "walking.onnx"
SIZES, SCALES = (3, 3, 14, 14, 14, 3), (0.25, 1, 2, 0.0625, 1, 4)


def fed_through(matrix, **metadata):
    """The network, behind a matrix that gives it the input that it was trained on."""
    model = onnx.load(PLAIN)
    for node in model.graph.node:
        node.input[:] = ["plain" if name == "obs" else name for name in node.input]
    model.graph.node.insert(0, onnx.helper.make_node("MatMul", ["obs", "undo"], ["plain"]))
    model.graph.initializer.append(onnx.numpy_helper.from_array(matrix.astype("f"), "undo"))
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = len(matrix)
    for key, values in metadata.items():
        model.metadata_props.add(key=f"observation_terms_{key}", value=",".join(map(str, values)))
    return model


def scaled(path):
    onnx.save(fed_through(np.diag(1 / np.repeat(SCALES, SIZES)), scale=SCALES), path)


def with_history(path):
    is_newest = np.concatenate([np.arange(3 * size) >= 2 * size for size in SIZES])
    onnx.save(fed_through(np.eye(3 * 51)[:, is_newest], history_length=[3] * 6), path)


def with_weights_beside_it(path):
    onnx.save(onnx.load(PLAIN), path, save_as_external_data=True, location="weights.data")


def distance_m(path):
    profile = load_profile("official", Layer("test", {"simulation": {"velocity_lag_s": 0.0}}))
    duck = LockstepDuck(load_policy(path), profile, mjcf=UPSTREAM / "prototype" / "scene.xml")
    return run_rollout(duck, (0.4, 0, 0), 6).distance_m


@pytest.fixture(scope="module")
def plain_m():
    return distance_m(PLAIN)


@pytest.mark.parametrize("write", [scaled, with_history, with_weights_beside_it])
def test_it_walks_the_plain_files_distance(write, plain_m, tmp_path):
    write(tmp_path / "rewrapped.onnx")
    assert plain_m > 1.2
    assert distance_m(tmp_path / "rewrapped.onnx") == pytest.approx(plain_m, abs=1e-6)
