"""Where policies are kept, and finding one by name."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from microduck_core.errors import InputError
from microduck_core.system.paths import home_folder

BUNDLED_NAME = "waddle"
BUNDLED_PATH = Path(__file__).parents[1] / "data" / f"{BUNDLED_NAME}.onnx"
BUNDLED_SET = "starter"  # the default
OFFICIAL_REPOSITORY = "pollen-robotics/microduck-policies"
OFFICIAL_GAIT = "velstand"
SETTINGS_SUFFIX = ".settings.yaml"

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def store_folder() -> Path:
    """Not a cache folder: the settings files in it are the user's to edit."""
    return home_folder() / "policies"


def repository_folder(repository: str) -> Path:
    if not _REPOSITORY.fullmatch(repository):
        raise InputError(
            f"'{repository}' is not a repository. Write owner/name, like {OFFICIAL_REPOSITORY}."
        )
    return store_folder() / repository


def is_official(policy_path: Path) -> bool:
    return policy_path.parent.resolve() == repository_folder(OFFICIAL_REPOSITORY).resolve()


def settings_path(policy_path: Path) -> Path:
    return policy_path.with_suffix(SETTINGS_SUFFIX)


def name_of(policy_path: Path) -> str:
    """The name that finds a stored policy again."""
    if is_official(policy_path):
        return policy_path.stem
    return policy_path.relative_to(store_folder()).as_posix().removesuffix(".onnx")


def bundled_file(name: str) -> Path | None:
    """`waddle`, or a policy of the starter set."""
    return next((path for path in BUNDLED_PATH.parent.rglob("*.onnx") if path.stem == name), None)


def find_set(name_or_path: str | Path) -> Path | None:
    """The manifest that is named, or that lies in the named folder or downloaded repository."""
    name, as_path = str(name_or_path), Path(os.path.expanduser(name_or_path)).absolute()
    manifests = [as_path if as_path.suffix == ".json" else as_path / "manifest.json"]
    if name == BUNDLED_SET:
        manifests.insert(0, BUNDLED_PATH.with_name(BUNDLED_SET) / "manifest.json")
    if _REPOSITORY.fullmatch(name):
        manifests.append(store_folder() / name / "manifest.json")
    return next((path for path in manifests if name and os.path.isfile(path)), None)


def find_policy(
    name_or_path: str | Path, offers: Callable[[Path], bool] = lambda _path: True
) -> Path:
    """Take the bundled gait's name, a file, an official name, owner/repo or owner/repo/name.

    `offers` chooses the stored policies that an error suggests.
    """
    name = str(name_or_path)
    if name == BUNDLED_NAME:
        return BUNDLED_PATH
    as_path = Path(os.path.expanduser(name))
    # os.path, unlike pathlib, takes a name too long for a file as simply absent.
    if os.path.isfile(as_path):
        return as_path.absolute()
    stem, stored = name.removesuffix(".onnx"), sorted(store_folder().glob("*/*/*.onnx"))
    named = [path for path in stored if name_of(path) == stem]
    in_repository = [path for path in stored if path.parent == store_folder() / stem]
    in_folder = sorted(as_path.absolute().glob("*.onnx")) if name and os.path.isdir(as_path) else []
    if matches := named or in_repository or in_folder:
        if len(matches) > 1:
            listed = ", ".join(f"{name.rstrip('/')}/{path.name}" for path in matches)
            raise InputError(f"'{name}' holds several policies. Name one of {listed}.")
        return matches[0]
    if bundled := bundled_file(name):
        return bundled
    offered = [name_of(path) for path in stored if offers(path)]
    known = ", ".join([BUNDLED_SET, BUNDLED_NAME, *offered])
    raise InputError(
        f"no policy '{name}'. Give the path of an .onnx file or one of: {known}. "
        f"`microduck policy fetch` downloads the official ones, such as {OFFICIAL_GAIT}."
    )
