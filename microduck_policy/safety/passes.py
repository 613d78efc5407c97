"""The record that a policy has passed `microduck qualify` on a robot's profile."""

import functools
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from microduck_core import __version__
from microduck_core.config.documents import read_document, without_format_version
from microduck_core.config.limits import Limits
from microduck_core.config.profile import Profile
from microduck_core.config.servo import Servo
from microduck_core.config.simulation import Simulation
from microduck_core.errors import InputError
from microduck_core.system.files import write_whole
from microduck_core.system.paths import home_folder
from microduck_policy.loading.policy import Policy

FORMAT_VERSION = 1
_NO_PASS = "it has not passed `microduck qualify`"
# The trials lose no messages, start on their feet and end at a fall, so these play no part.
_UNTRIED = (
    *("limits.sample_silence_s", "limits.command_silence_s", "limits.imu_age_s"),
    *("limits.lost_reads", "limits.recovery_tries", "simulation.start"),
    *("limits.bridge_s", "limits.slowest_hz"),
)


class _Robot(msgspec.Struct, frozen=True):
    """What the trials depend on. Ports, ids and calibration are no part of it."""

    body: str
    servo: Servo
    limits: Limits
    simulation: Simulation


class _Pass(msgspec.Struct):
    policy: str  # its name, for people
    fingerprint: str
    compensation: bool
    release: str
    profile: dict[str, Any]


def record(policy: Policy, profile: Profile, compensates: bool) -> Path:
    found = _Pass(
        policy.name, policy.fingerprint, compensates, __version__, _tried(_robot_of(profile))
    )
    document = {"format_version": FORMAT_VERSION, **msgspec.structs.asdict(found)}
    path = _path(policy, profile, compensates)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, json.dumps(document, indent=2) + "\n")
    _look_up.cache_clear()
    return path


def withdraw(policy: Policy, profile: Profile, compensates: bool) -> bool:
    """Says whether there was a pass."""
    if existed := (path := _path(policy, profile, compensates)).is_file():
        path.unlink()
        _look_up.cache_clear()
    return existed


def why_no_pass(policy: Policy, profile: Profile, compensates: bool) -> str:
    """Empty if there is one. One without compensation holds with it too."""
    try:
        changed_ns = (folder := _folder()).stat().st_mtime_ns
    except OSError:
        return _NO_PASS
    return _look_up(policy.fingerprint, _robot_of(profile), compensates, folder, changed_ns)


@functools.lru_cache(maxsize=32)  # the supervisor asks on the tick
def _look_up(fingerprint: str, robot: _Robot, compensates: bool, folder: Path, _at_ns: int) -> str:
    why = _NO_PASS
    for path in sorted(folder.glob(f"{fingerprint[:16]}-*.json")):
        try:
            document = without_format_version(read_document(path), path, FORMAT_VERSION)
            found, now = msgspec.convert(document, _Pass), _tried(robot)
        except (InputError, msgspec.ValidationError):
            why = f"its pass in {path} cannot be checked"
            continue
        if found.fingerprint != fingerprint or "body" not in found.profile:
            continue
        # By the keys that it holds, so that a pass outlives a release that adds one.
        if changed := [key for key, value in found.profile.items() if now.get(key) != value]:
            why = f"it passed `microduck qualify` with another {changed[0]}"
        elif found.compensation and not compensates:
            why = "it passed `microduck qualify` only with compensation on"
        else:
            return ""
    return why


def _robot_of(profile: Profile) -> _Robot:
    return _Robot(profile.body, profile.servo, profile.limits, profile.simulation)


def _tried(robot: _Robot) -> dict[str, Any]:
    values = dict(_leaves(json.loads(msgspec.json.encode(robot))))
    if (fit := robot.simulation.actuator).lower().endswith(".json"):
        values["simulation.actuator"] = _hash(read_document(Path(fit)))  # wherever the file lies
    return {key: value for key, value in values.items() if key not in _UNTRIED}


def _leaves(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _folder() -> Path:
    return home_folder() / "passes"


def _path(policy: Policy, profile: Profile, compensates: bool) -> Path:
    return (
        _folder()
        / f"{policy.fingerprint[:16]}-{_hash([_tried(_robot_of(profile)), compensates])}.json"
    )


def _hash(values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:16]
