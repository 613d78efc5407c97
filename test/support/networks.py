"""Tiny ONNX policies whose outputs reveal their inputs."""

import json

import numpy as np
import onnx

from microduck_core.robot.joints import POLICY_JOINTS


def write_graph(path, text, metadata=None, **constants):
    model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>\n' + text)
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(value, np.float32), name)
        for name, value in constants.items()
    )
    onnx.helper.set_model_props(model, metadata or {})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return path


def write_linear(path, weights, bias=0.0, metadata=None):
    inputs, outputs = weights.shape
    text = f"""g (float[1,{inputs}] obs) => (float[1,{outputs}] actions)
        {{ actions = Gemm(obs, weights, bias) }}"""
    return write_graph(path, text, metadata, weights=weights, bias=np.zeros(outputs) + bias)


def write_constant(path, action=0.0, metadata=None):
    return write_linear(path, np.zeros((61, 14)), action, metadata)


def write_echo(path, first, inputs=61, metadata=None):
    """The actions are the 14 inputs from `first` on, and zero past the last input."""
    return write_linear(path, np.eye(inputs, 14, -first), metadata=metadata)


def write_counter(path):
    """Recurrent: the actions are 0.01 times the number of steps so far."""
    text = """g (float[1,1,14] c_in, float[1,61] obs, float[1,1,14] h_in)
        => (float[1,1,14] c_out, float[1,14] actions, float[1,1,14] h_out)
        { c_out = Add(c_in, step)  h_out = Identity(c_out)  actions = Flatten(h_in) }"""
    return write_graph(path, text, step=0.01)


def write_nan_when_reversing(path):
    """Still at zero command, and NaN once vx is below zero."""
    weights = np.zeros((61, 14))
    weights[48] = 1
    text = """g (float[1,61] obs) => (float[1,14] actions)
        { vx = MatMul(obs, weights)  actions = Sqrt(vx) }"""
    return write_graph(path, text, weights=weights)


def with_external_weights(path):
    """As PyTorch exports: the weights move to NAME.onnx.data."""
    options = {"location": f"{path.name}.data", "size_threshold": 0}
    onnx.save(onnx.load(path), path, save_as_external_data=True, **options)
    return path


def exporter_metadata(joints=POLICY_JOINTS, home=None, **more):
    home = np.zeros(len(joints)) if home is None else home
    return {
        "joint_names": ",".join(joints),
        "default_joint_pos": ",".join(f"{angle:.3f}" for angle in home),
        **more,
    }


# Each network of the set shows the 13 commands, and in its last action a number of its own.
MARKS = {"velstand": 0.1, "stand": 0.2, "alpha_sitstand": 0.3, "alpha_ground_pick": 0.4}
MARKS |= {"ball_kick_left": 0.5, "roulade": 0.6, "bow": 0.7}
_SET = [
    {"file": "velstand.onnx", "kind": "perpetual", "slot": "walk"},
    {"file": "stand.onnx", "kind": "perpetual", "slot": "stand"},
    {"file": "roller.onnx", "kind": "perpetual", "mode": "roller"},
    {"file": "alpha_sitstand.onnx", "kind": "scripted", "ramp_s": 2.0, "unwind_s": 1.0}
    | {"command": {"encoding": "posture_flag"}},
    {"file": "alpha_ground_pick.onnx", "name": "ground_pick", "kind": "episodic"}
    | {"command": {"encoding": "phase", "period_s": 4.0, "end_phase": 0.7}},
    {"file": "ball_kick_left.onnx", "name": "kick_left", "kind": "episodic", "duration_s": 0.5},
    {"file": "roulade.onnx", "kind": "episodic", "duration_s": 1.0, "chain": True},
    {"file": "bow.onnx", "name": "Polite-Bow", "kind": "episodic", "duration_s": 0.2}
    | {"unwind_s": 0.1, "action_scale": 0.5, "command": {"idle": [0, -1, 0]}},
]


def write_set(folder, *more_entries):
    for stem, mark in MARKS.items():
        write_linear(folder / f"{stem}.onnx", np.eye(61, 14, -48), np.eye(14)[13] * mark)
    manifest = {"schema_version": 2, "robot": {"model": "microduck", "servos": "xl330"}}
    (folder / "manifest.json").write_text(
        json.dumps(manifest | {"policies": [*_SET, *more_entries]})
    )
    return folder
