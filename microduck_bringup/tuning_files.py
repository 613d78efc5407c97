"""Saving tuned values: the gait's in a settings file, and the robot's in a profile."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from microduck_core.config.documents import Document, read_document
from microduck_core.config.layers import nested
from microduck_core.config.profile import BUILT_IN_ROBOTS, load_profile
from microduck_core.errors import InputError
from microduck_core.system.files import write_whole
from microduck_policy.loading.settings import PolicySettings
from microduck_policy.loading.store import (
    BUNDLED_NAME,
    BUNDLED_PATH,
    BUNDLED_SET,
    SETTINGS_SUFFIX,
    find_set,
)

POLICY, ROBOT = "policy", "robot"
_PROFILE_SUFFIX = ".robot.yaml"


class Saved(NamedTuple):
    path: Path
    flag: str  # of `microduck up`, that takes this file
    keys: list[str]


def check_path(path: Path) -> None:
    """Call before anything is tuned."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path} would not be read as YAML. End --save with .yaml.")
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}. Give --save a file in a folder that exists.")
    _kind_of(path)


def save_tuning(
    path: Path, values: Mapping[str, object], running: Mapping[str, str]
) -> list[Saved]:
    """`running` names the policy and the robot that a new file extends.

    If there are values of both kinds, those that do not fit `path` go in a file beside it.
    """
    by_kind: dict[str, Document] = {}
    for key, value in values.items():
        by_kind.setdefault(_kind_of_key(key), {})[key] = value
    own_kind = _kind_of(path) or (ROBOT if list(by_kind) == [ROBOT] else POLICY)
    stem = path.name.removesuffix(SETTINGS_SUFFIX).removesuffix(_PROFILE_SUFFIX)
    stem = stem.removesuffix(path.suffix)
    saved = []
    for kind, own in by_kind.items():
        beside = path.with_name(stem + (SETTINGS_SUFFIX if kind == POLICY else _PROFILE_SUFFIX))
        saved.append(Saved(path if kind == own_kind else beside, f"--{kind}", list(own)))
        _write(saved[-1].path, kind, own, running[kind])
    return saved


def _kind_of_key(key: str) -> str:
    return POLICY if key.partition(".")[0] in PolicySettings.__struct_fields__ else ROBOT


def _kind_of(path: Path) -> str:
    """Empty for a new file whose name does not say."""
    if path.name.endswith((SETTINGS_SUFFIX, _PROFILE_SUFFIX)):
        return POLICY if path.name.endswith(SETTINGS_SUFFIX) else ROBOT
    if not _has_content(path):
        return ""
    document = read_document(path)
    if {
        _kind_of_key(str(key)) for key in document.keys() - {"format_version", "extends", "body"}
    } == {POLICY}:
        return POLICY
    try:
        load_profile(path)
    except InputError as error:
        raise InputError(
            f"{path} is neither a policy's settings nor a profile ({error}) Give another --save."
        ) from error
    return ROBOT


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _write(path: Path, kind: str, values: Document, running: str) -> None:
    document: Document = {"format_version": 1, "extends": _as_seen_from(path.parent, running)}
    if (
        kind == POLICY
        and path.with_name(path.name.removesuffix(SETTINGS_SUFFIX) + ".onnx").exists()
    ):
        del document["extends"]
    if _has_content(path):
        document = read_document(path)
        shutil.copyfile(path, path.with_name(f"{path.name}.bak"))  # with its comments
    for name, value in nested(values).items():
        is_section = isinstance(value, dict) and isinstance(document.get(name), dict)
        document[name] = document[name] | value if is_section else value
    if isinstance(provenance := document.get("provenance"), dict):
        document["provenance"] = {key: how for key, how in provenance.items() if key not in values}
    write_whole(path, yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True))


def _as_seen_from(folder: Path, name: str) -> str:
    """What is built in goes by its name, which outlasts the place where it is installed."""
    bundled = {str(BUNDLED_PATH): BUNDLED_NAME, str(find_set(BUNDLED_SET)): BUNDLED_SET}
    if name in BUILT_IN_ROBOTS or name in bundled:
        return bundled.get(name, name)
    path = Path(name).expanduser().resolve()
    return (
        f"./{path.relative_to(folder.resolve())}" if folder.resolve() in path.parents else str(path)
    )


class _Dumper(yaml.SafeDumper):
    """Lists go on one line, as in the files that people write."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        return super().represent_sequence(tag, sequence, flow_style=True)
