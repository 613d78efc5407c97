import numpy as np
import pytest

from microduck_core.config.profile import load_profile
from microduck_lab.evaluate.rollout import run_rollout
from microduck_lab.learn.physics.builds import built_in_builds
from microduck_lab.learn.train import pace, stride
from microduck_lab.learn.train.no_worse import no_worse
from microduck_lab.learn.train.policy_file import layers_of
from microduck_lab.learn.train.stride_export import export_stride
from microduck_lab.lockstep import LockstepDuck
from microduck_policy import load_policy


def starter_that_heeds(share):
    (weights, biases), *others = layers_of(load_policy("starter").path)[0]
    weights = weights.copy()
    weights[stride.PRESENT_INPUT.newest("command")][:2] *= share
    return [(weights, biases), *others]


@pytest.mark.parametrize(("share", "vx_m_s"), [(1.0, -0.12), (0.6, 0.3)])
def test_an_exported_gait_walks_as_fast_as_it_is_told(tmp_path, share, vx_m_s):
    export_stride(starter_that_heeds(share), tmp_path / "gait.onnx", 0, built_in_builds())
    duck = LockstepDuck(load_policy(tmp_path / "gait.onnx"), load_profile("official"))
    assert run_rollout(duck, (vx_m_s, 0, 0), 6).velocity[0] == pytest.approx(vx_m_s, rel=0.2)


def test_a_gait_that_does_not_walk_gets_a_bounded_gain():
    layers = [(np.zeros_like(w), np.zeros_like(b)) for w, b in starter_that_heeds(1)]
    assert pace.command_gains(layers, built_in_builds())[1, :3].tolist() == [3, 3, 1]


def test_training_that_has_made_the_gait_slower_is_not_kept():
    start = starter_that_heeds(1)
    kept, share = no_worse(start, starter_that_heeds(0), built_in_builds())
    assert (kept is start, share) == (True, 0)
