"""Writing a trained actor as an ONNX policy in the 61/14 contract."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from microduck_core.errors import InputError
from microduck_core.robot.joints import HEAD_JOINTS, POLICY_JOINTS, TICK_S, Array
from microduck_core.system.files import write_whole
from microduck_lab.train import contract
from microduck_lab.train.builds import Builds
from microduck_policy.control.observation import Observation, Term

# h holds the gait clock's phase, in turns. c is unused, but the contract requires it.
_GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
gait (float[1,61] obs, float[1,1,1] h_in, float[1,1,1] c_in)
    => (float[1,14] actions, float[1,1,1] h_out, float[1,1,1] c_out)
{
    twist = MatMul(obs, pick_twist)
    twist_norm = ReduceL2(twist)
    is_moving = Greater(twist_norm, moving_above)
    moving = Cast<to = 1>(is_moving)

    phase = Flatten(h_in)
    phase_rad = Mul(phase, tau)
    clock_angles = Add(phase_rad, sine_and_cosine)
    free_clock = Sin(clock_angles)
    clock = Mul(free_clock, moving)
    advanced = Add(h_in, turns_per_tick)
    wrapped = Mod<fmod = 1>(advanced, one)
    h_out = Mul(wrapped, moving)
    c_out = Identity(c_in)

    everything = Concat<axis = 1>(obs, clock)
    inputs = MatMul(everything, pick_and_scale)
    mirrored_inputs = MatMul(inputs, input_mirror)
    both = Concat<axis = 0>(inputs, mirrored_inputs)
    sum0 = Gemm(both, weights0, biases0)
    hidden0 = Elu(sum0)
    sum1 = Gemm(hidden0, weights1, biases1)
    hidden1 = Elu(sum1)
    outputs = Gemm(hidden1, weights2, biases2)
    side_by_side = Flatten<axis = 0>(outputs)
    balance = MatMul(side_by_side, average)
    head = MatMul(obs, pick_head)
    actions = Add(balance, head)
}
"""


def export_gait(
    layers: Sequence[tuple[Array, Array]], path: Path, trained_steps: int, builds: Builds
) -> None:
    taken = contract.FILE_INPUT
    pick_head = np.zeros((taken.size, contract.JOINT_COUNT))
    pick_head[taken.newest("head_command"), contract.HEAD] = np.eye(4)
    with_clock = Observation((*taken.terms, Term("phase")))
    columns = np.eye(with_clock.size)
    picks = [columns[:, with_clock.newest(term.name)] for term in contract.NETWORK_INPUT.terms]
    average = np.vstack([np.eye(contract.JOINT_COUNT), contract.action_mirror()]) / 2
    constants: dict[str, object] = {
        "pick_twist": np.eye(taken.size)[:, taken.newest("command")],
        "moving_above": contract.MOVING_ABOVE,
        "tau": math.tau,
        "sine_and_cosine": [[0, math.pi / 2]],
        "turns_per_tick": contract.CLOCK_HZ * TICK_S,
        "one": 1,
        "pick_and_scale": np.hstack(picks) * contract.INPUT_SCALE,
        "input_mirror": contract.input_mirror(),
        "average": average * contract.ACTION_UNIT_RAD,
        "pick_head": pick_head,
    }
    for index, (weights, biases) in enumerate(layers):
        constants |= {f"weights{index}": weights, f"biases{index}": biases}
    model = onnx.parser.parse_model(_GRAPH)
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(value, dtype=np.float32), name)
        for name, value in constants.items()
    )
    onnx.helper.set_model_props(model, _metadata(trained_steps, builds))
    onnx.checker.check_model(model, full_check=True)
    write_whole(path, model.SerializeToString())


def layers_of(path: Path) -> tuple[list[tuple[Array, Array]], int]:
    """What `export_gait` was given for this file: its layers, and its steps of training."""
    model = onnx.load(path)
    arrays = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
    facts = {each.key: each.value for each in model.metadata_props}
    if "trained_steps" not in facts or "input_mirror" not in arrays:
        raise InputError(f"{path} is not from this trainer. Start from starter, or from scratch.")
    return [(arrays[f"weights{n}"], arrays[f"biases{n}"]) for n in range(3)], int(
        facts["trained_steps"]
    )


def _metadata(trained_steps: int, builds: Builds) -> dict[str, str]:
    names = ("vx_m_s", "vy_m_s", "wz_rad_s", *(f"{joint}_rad" for joint in HEAD_JOINTS))
    limits = (*contract.MAX_TWIST.tolist(), *contract.MAX_HEAD_RAD.tolist())
    settings = {
        "format_version": 1,
        "simulation_only": True,
        "body": builds.body,
        "servo_gains": builds.servo_gains,
        "trained_delay_s": contract.DELAY_RANGE_S,
        # Cut from full speed to zero in one tick, the gait can trip.
        "command_smoothing": {"enabled": True, "weight": 0.1},
        "command_ranges": {name: [-most, most] for name, most in zip(names, limits, strict=True)},
    }
    return {
        "joint_names": ",".join(POLICY_JOINTS),
        "default_joint_pos": ",".join(f"{angle:.4f}" for angle in contract.HOME),
        "observation_names": ",".join(term.name for term in contract.FILE_INPUT.terms),
        "action_scale": "1.0",
        "trained_steps": str(trained_steps),
        "microduck_settings": json.dumps(settings),
    }
