"""The settings that an ONNX file's metadata gives."""

import json
from collections.abc import Mapping

from microduck_core.config.documents import Document, without_format_version
from microduck_core.config.layers import Layer
from microduck_core.errors import InputError
from microduck_policy.loading.settings import FORMAT_VERSION

_OUR_KEY = "microduck_settings"


def metadata_layers(metadata: Mapping[str, str], origin: str) -> list[Layer]:
    layers = [Layer(origin, exporter_settings(metadata, origin))]
    if _OUR_KEY in metadata:
        try:
            ours = json.loads(metadata[_OUR_KEY])
        except ValueError:
            ours = None
        if not isinstance(ours, dict):
            raise InputError(f"{origin}: {_OUR_KEY} is not a JSON object. Export the policy again.")
        layers.append(Layer(origin, without_format_version(ours, origin, FORMAT_VERSION)))
    return layers


def exporter_settings(values: Mapping[str, object], origin: str) -> Document:
    """Translate the keys that upstream's exporter writes. A list may be comma-joined text."""
    settings: Document = {}
    if "observation_names" in values:
        settings["layout"] = _items(values["observation_names"])
    for key, setting in (("default_joint_pos", "home_rad"), ("action_scale", "action_scale")):
        if key in values:
            try:
                settings[setting] = [float(item) for item in _items(values[key])]
            except ValueError as error:
                raise InputError(
                    f"{origin}: {key} is {values[key]!r}. Expected numbers between commas."
                ) from error
    if "joint_names" in values:
        names = _items(values["joint_names"])
        # A model trained with backlash lists its passive hinges too.
        driven = [index for index, name in enumerate(names) if not name.startswith("passive_")]
        settings["joints"] = names
        for setting in ("joints", "home_rad", "action_scale"):
            if len(settings.get(setting, ())) == len(names):
                settings[setting] = [settings[setting][index] for index in driven]
    if len(settings.get("action_scale", ())) == 1:
        settings["action_scale"] = settings["action_scale"][0]
    return settings


def _items(value: object) -> list[str]:
    items = value if isinstance(value, list) else str(value).split(",")
    return [str(item).strip() for item in items]
