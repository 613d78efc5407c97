"""Downloading policies from Hugging Face into the store."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors as hub_errors

from microduck_core.errors import InputError, MicroduckError
from microduck_policy.loading.manifest import MANIFEST_NAME, entries_of
from microduck_policy.loading.official import write_official_settings
from microduck_policy.loading.policy import load_policy
from microduck_policy.loading.store import (
    OFFICIAL_GAIT,
    OFFICIAL_REPOSITORY,
    repository_folder,
    settings_path,
)

_ANSWER_TIMEOUT_S = 10


@dataclass
class Fetched:
    paths: list[Path] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


def fetch_policies(
    names: Sequence[str] = (), repository: str = OFFICIAL_REPOSITORY, revision: str | None = None
) -> Fetched:
    """Fetch the named policies, or all. One that fails to load never replaces a stored one."""
    folder = repository_folder(repository)
    files = [name.removesuffix(".onnx") + ".onnx" for name in names]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(prefix=".fetching-", dir=folder)
    except OSError as error:
        raise InputError(
            f"cannot write to {folder}: {error.strerror}. Set MICRODUCK_HOME to another folder."
        ) from error
    with staging:
        try:
            return _fetch(files, repository, revision, Path(staging.name))
        except hub_errors.RevisionNotFoundError as error:
            raise InputError(f"{repository} has no revision '{revision}'. Check it.") from error
        except hub_errors.RepositoryNotFoundError as error:
            raise InputError(
                f"Hugging Face shows no repository {repository}. Check the name; "
                "for a private or gated one, run `hf auth login`."
            ) from error
        except MicroduckError:
            raise
        except Exception as error:  # the hub's client raises its HTTP library's errors too
            example = (
                f"{OFFICIAL_GAIT}.onnx" if repository == OFFICIAL_REPOSITORY else "policy.onnx"
            )
            wanted = ", ".join(files) or example
            raise MicroduckError(
                f"cannot download from {repository} ({_reason(error)}). Get {wanted} from "
                f"https://huggingface.co/{repository} another way, and put it in {folder}"
            ) from error


def _fetch(files: list[str], repository: str, revision: str | None, staging: Path) -> Fetched:
    def download(file: str) -> bool:
        try:
            cached = huggingface_hub.hf_hub_download(
                repository, file, revision=revision, etag_timeout=_ANSWER_TIMEOUT_S
            )
        except hub_errors.RemoteEntryNotFoundError:
            return False
        shutil.copyfile(cached, staging / Path(file).name)
        return True

    folder, fetched = repository_folder(repository), Fetched()
    has_manifest = download(MANIFEST_NAME)
    if not files and has_manifest:
        files = list(entries_of(staging / MANIFEST_NAME))
    if not files:
        listed = huggingface_hub.list_repo_files(repository, revision=revision)
        files = [file for file in listed if file.endswith(".onnx")]
    if not files:
        raise MicroduckError(f"{repository} holds no .onnx file. Check the repository's name.")
    for file in files:
        name = Path(file).name
        try:
            if not name.endswith(".onnx") or any(
                p.startswith(".") or not p for p in file.split("/")
            ):
                raise InputError("expected the name of an .onnx file inside the repository.")
            if folder / name in fetched.paths:
                raise InputError(f"another file called {name} was fetched. Name the one you want.")
            if not download(file):
                raise InputError(f"{repository} has no such file. Check the name.")
            if (own_settings := settings_path(folder / name)).is_file():
                shutil.copyfile(own_settings, settings_path(staging / name))
            load_policy(staging / name)
        except InputError as error:
            fetched.refused.append(f"{file}: {str(error).replace(f'{staging}/', '')}")
        else:
            fetched.paths.append(folder / name)
    for path in fetched.paths:
        (staging / path.name).replace(path)
    if has_manifest and fetched.paths:
        (staging / MANIFEST_NAME).replace(folder / MANIFEST_NAME)
    if repository == OFFICIAL_REPOSITORY:
        for path in fetched.paths:
            write_official_settings(path)
    return fetched


def _reason(error: BaseException) -> str:
    cause = error.__cause__ or error
    return (str(cause).strip().splitlines() or [type(cause).__name__])[0][:160].rstrip(".")
