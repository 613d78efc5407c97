"""The official manifest.json, which lies beside one policy or a set of them."""

from pathlib import Path

from microduck_core.config.documents import Document, read_document
from microduck_core.config.layers import Layer
from microduck_core.errors import InputError
from microduck_policy.loading.metadata import exporter_settings
from microduck_policy.loading.network import ACTION_SIZE

MANIFEST_NAME = "manifest.json"
SINGLE_POLICY_NAME = "policy.onnx"
_NEWEST_MODEL_API = 2
# The official servo is named without a gain, because it has only ever been trained at one.
_OFFICIAL_GAINS = {"xl330": 200}


def entries_of(manifest_path: Path) -> dict[str, Document]:
    """Map each file that a manifest describes to its fields."""
    manifest = read_document(manifest_path)
    if "policies" not in manifest:
        return {str(manifest.get("file", SINGLE_POLICY_NAME)): manifest}
    policies = manifest.pop("policies")
    if not isinstance(policies, list) or not all(
        isinstance(entry, dict) and isinstance(entry.get("file"), str) for entry in policies
    ):
        raise InputError(
            f"{manifest_path}: 'policies' must be a list of entries, each with a 'file'."
        )
    return {entry["file"]: manifest | entry for entry in policies}


def gait_files(entries: dict[str, Document]) -> dict[str, str]:
    """The files of a set for the slots `walk` and `stand`, where it has them."""
    on_feet = {
        file: entry for file, entry in entries.items() if entry.get("mode") in (None, "walk")
    }
    slots = {str(e.get("slot") or e.get("name")): file for file, e in reversed(on_feet.items())}
    if "walk" not in slots:  # an older set, which says it only by its files' names
        for file in on_feet:
            stem = file.removeprefix("alpha_").removesuffix(".onnx")
            slots.setdefault({"walking": "walk", "velstand": "walk"}.get(stem, stem), file)
    return {slot: file for slot, file in slots.items() if slot in ("walk", "stand")}


def entry_for(policy_path: Path) -> Document:
    """What the manifest beside a policy says about it. Empty if there is none."""
    manifest_path = policy_path.with_name(MANIFEST_NAME)
    if not manifest_path.is_file():
        return {}
    entries = entries_of(manifest_path)
    if list(entries) == [SINGLE_POLICY_NAME] and list(policy_path.parent.glob("*.onnx")) == [
        policy_path
    ]:
        return entries[SINGLE_POLICY_NAME]  # the only policy here, though it was renamed
    return entries.get(policy_path.name, {})


def manifest_layer(policy_path: Path, observation_size: int) -> Layer:
    origin = str(policy_path.with_name(MANIFEST_NAME))
    entry = {key: value for key, value in entry_for(policy_path).items() if value is not None}
    robot, command = _section(entry, "robot", origin), _section(entry, "command", origin)
    claims = (
        ("obs_len", entry.get("obs_len"), observation_size),
        ("action_len", entry.get("action_len"), ACTION_SIZE),
        ("robot.model", robot.get("model"), "microduck"),
    )
    for key, found, expected in claims:
        if found not in (None, expected):
            raise InputError(
                f"{origin}: {key} is {found!r}, expected {expected!r} for {policy_path.name}. "
                "Use a MicroDuck policy with its own manifest."
            )
    if entry.get("model_api", 1) not in range(_NEWEST_MODEL_API + 1):
        raise InputError(
            f"{origin}: model_api is {entry['model_api']!r}, expected {_NEWEST_MODEL_API} or less. "
            "Upgrade microduck_bringup."
        )
    settings = exporter_settings(entry, origin)
    if "model" in robot:
        settings["body"] = robot["model"]
    if (servo := str(robot.get("servos")).lower()) in _OFFICIAL_GAINS:
        settings["servo_gains"] = {servo: _OFFICIAL_GAINS[servo]}
    is_a_move = entry.get("kind") in ("episodic", "scripted")
    if is_a_move or command.get("encoding", "constant") != "constant":
        settings["role"] = "skill"
    return Layer(origin, settings)


def _section(entry: Document, key: str, origin: str) -> Document:
    section = entry.get(key, {})
    if not isinstance(section, dict):
        raise InputError(f"{origin}: '{key}' is {section!r}. Expected an object with fields.")
    return section
