"""Saving a calibration as a new profile, which extends the one that it started from."""

import itertools
import os
from pathlib import Path

import yaml

from microduck_core.config.documents import Document
from microduck_core.config.profile import BUILT_IN_ROBOTS, FORMAT_VERSION, Profile
from microduck_core.errors import InputError
from microduck_core.robot.joints import JOINTS


def free_path(robot: str, wanted: Path | None) -> Path:
    """Call before the work starts, so that none of it is lost to a bad path."""
    if wanted is None:
        stem = Path(robot).stem.partition("-calibrated")[0]
        names = (f"{stem}-calibrated{f'-{n}' * (n > 1)}.yaml" for n in itertools.count(1))
        wanted = Path(next(name for name in names if not os.path.lexists(name)))
    if os.path.lexists(wanted):
        raise InputError(f"{wanted} exists, and calibrate replaces no file. Give another --out.")
    if not (wanted.parent.is_dir() and os.access(wanted.parent, os.W_OK)):
        raise InputError(f"cannot write in the folder {wanted.parent}. Give another --out.")
    if wanted.suffix.lower() == ".json":
        raise InputError(f"{wanted} would be read as JSON. End --out with .yaml.")
    return wanted


def save_calibration(
    path: Path, robot: str, joints: Document, imu: Document, base: Profile
) -> Document:
    if robot not in BUILT_IN_ROBOTS:
        base_path = Path(robot).expanduser().resolve()
        robot = os.path.join(".", os.path.relpath(base_path, path.parent.resolve()))
    document: Document = {"format_version": FORMAT_VERSION, "extends": robot}
    measured_before = {
        joint for joint in JOINTS if base.settings[f"joints.{joint}.zero"].provenance == "measured"
    }
    if joints.keys() | measured_before == set(JOINTS):
        document["calibrated"] = True
    document |= {name: part for name, part in (("joints", joints), ("imu", imu)) if part}
    keys = [f"joints.{joint}.{key}" for joint, values in joints.items() for key in values]
    provenance = dict.fromkeys([*keys, *(f"imu.{key}" for key in imu)], "measured")
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True)
    text += yaml.safe_dump({"provenance": provenance}, sort_keys=False)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}. Save this text yourself:\n{text}"
        ) from error
    return document
