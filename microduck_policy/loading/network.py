"""An ONNX network, checked against the policy contract."""

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from microduck_core.errors import InputError
from microduck_core.robot.joints import POLICY_JOINTS, Array

OBSERVATION_SIZES = (61, 51)
ACTION_SIZE = len(POLICY_JOINTS)
MAX_FILE_BYTES = 200_000_000

_MAX_STATE_ELEMENTS = 1 << 20
_STATE_PAIRS = {"h_in": "h_out", "c_in": "c_out"}
_CONTRACT = (
    "Expected float32 obs [1, 61] or [1, 51] to actions [1, 14]; a recurrent policy adds h_in, "
    "c_in, h_out and c_out, each [layers, 1, hidden]. Export the policy in that form."
)


class Network:
    def __init__(self, path: Path) -> None:
        self._path = path
        content = _read(path)
        self.sha256 = hashlib.sha256(content).hexdigest()
        self._session = _open_session(content, path)
        self.metadata: dict[str, str] = dict(self._session.get_modelmeta().custom_metadata_map)
        inputs = {tensor.name: tensor for tensor in self._session.get_inputs()}
        outputs = {tensor.name: tensor for tensor in self._session.get_outputs()}
        self.is_recurrent = len(inputs) > 1
        pairs = _STATE_PAIRS if self.is_recurrent else {}
        observation, actions = self._sole(inputs, {*pairs}), self._sole(outputs, {*pairs.values()})
        self.observation_size = self._row_width(observation, OBSERVATION_SIZES)
        self._row_width(actions, (ACTION_SIZE,))
        self._observation_name = observation.name
        self._output_names = [actions.name, *pairs.values()]
        self._state_shapes = {name: self._state_shape(inputs[name]) for name in pairs}
        self._warm_up()

    def reset(self) -> None:
        """Zero the recurrent state. A run replaces `memory`, and never changes it in place."""
        self.memory: dict[str, Any] = {
            name: np.zeros(shape, np.float32) for name, shape in self._state_shapes.items()
        }

    def run(self, observation: NDArray[np.float32]) -> Array:
        """Map one row of inputs to 14 raw actions, and advance the recurrent state."""
        feed = {self._observation_name: observation[None], **self.memory}
        actions, *state = self._session.run(self._output_names, feed)
        self.memory = dict(zip(self._state_shapes, state, strict=True))
        return np.asarray(actions[0], dtype=np.float64)

    def _sole(self, tensors: dict[str, Any], state_names: set[str]) -> Any:
        """The one tensor that is not recurrent state."""
        others = tensors.keys() - state_names
        all_float = all(tensor.type == "tensor(float)" for tensor in tensors.values())
        if len(others) != 1 or not state_names <= tensors.keys() or not all_float:
            raise self._wrong_signature()
        return tensors[others.pop()]

    def _row_width(self, tensor: Any, allowed: tuple[int, ...]) -> int:
        shape = tensor.shape
        if len(shape) != 2 or not _is_one_batch(shape[0]) or shape[1] not in allowed:
            raise self._wrong_signature()
        return int(shape[1])

    def _state_shape(self, tensor: Any) -> tuple[int, int, int]:
        if len(tensor.shape) != 3 or not _is_one_batch(tensor.shape[1]):
            raise self._wrong_signature()
        layers, _, hidden = tensor.shape
        if not (isinstance(layers, int) and isinstance(hidden, int)):
            raise self._wrong_signature()
        if layers * hidden > _MAX_STATE_ELEMENTS:
            raise InputError(
                f"{self._path}: {tensor.name} holds {layers * hidden} values, and "
                f"{_MAX_STATE_ELEMENTS} is the most allowed. Use a smaller network."
            )
        return layers, 1, hidden

    def _wrong_signature(self) -> InputError:
        def listed(tensors: list[Any]) -> str:
            return ", ".join(f"{t.name} {t.type} {t.shape}" for t in tensors) or "nothing"

        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        return InputError(
            f"{self._path} takes {listed(inputs)} and gives {listed(outputs)}. {_CONTRACT}"
        )

    def _warm_up(self) -> None:
        """The first run is slow, and it shows faults that the declared shapes hide."""
        upright = np.zeros(self.observation_size, np.float32)
        upright[5] = -1
        self.reset()
        try:
            actions = self.run(upright)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InputError(
                f"{self._path} fails to run: {_brief(error)}. Export it again."
            ) from error
        shapes = {name: state.shape for name, state in self.memory.items()}
        if actions.shape != (ACTION_SIZE,) or shapes != self._state_shapes:
            raise self._wrong_signature()
        if not all(np.isfinite(values).all() for values in [actions, *self.memory.values()]):
            raise InputError(
                f"{self._path} gives NaN or infinity for a robot standing still, where finite "
                "numbers are expected. Its weights are broken: export it again."
            )
        self.reset()


def _is_one_batch(dimension: object) -> bool:
    return dimension == 1 or not isinstance(dimension, int)


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over 200 MB, too large for a policy. Check the path.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from error


def _open_session(content: bytes, path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        if not content:
            found = "an empty file"
        elif content.startswith(b"version https://git-lfs"):
            found = "a Git LFS pointer"
        elif content.lstrip().startswith(b"<"):
            found = "a web page"
        else:
            found = f"{len(content)} bytes that do not load ({_brief(error)})"
        raise InputError(
            f"{path}: found {found}, expected an ONNX model with its weights inside. "
            "Download or export it again."
        ) from error


def _brief(error: Exception) -> str:
    words = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", " ".join(str(error).split()))
    return words[:300].rstrip(".")
