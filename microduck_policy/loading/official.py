"""Settings that make an official policy act as it does in the official runtime."""

from pathlib import Path

from microduck_core.errors import MicroduckError
from microduck_policy.loading.manifest import entry_for
from microduck_policy.loading.settings import FORMAT_VERSION
from microduck_policy.loading.store import settings_path

_TEMPLATE = """\
# The action path of the official runtime (pollen-robotics/microduck, robotd).
# Edit freely: a later fetch leaves this file alone.
format_version: {version}
body: microduck
servo_gains: {{xl330: 200}}
{scale}
low_pass: {{enabled: true, legs: 0.7, head: 0.5}}
voltage_compensation: {{enabled: true, nominal_v: 7.4, min_v: 6.0, max_v: 9.5}}
command_smoothing: {{enabled: true, weight: 0.2}}
imu_median: {{enabled: true}}
command_ranges:
  body_x_m: [0, 0]
  body_y_m: [0, 0]
  body_yaw_rad: [0, 0]
"""
_WALK_SCALE = 0.9
_ROLLER_SCALE = 0.8
_FULL_SCALE_SLOTS = ("stand", "sitstand", "ground_pick")


def write_official_settings(policy_path: Path) -> None:
    """Write the settings file beside a policy, unless there is one."""
    path = settings_path(policy_path)
    if path.exists():
        return
    entry = entry_for(policy_path)
    slot = entry.get("slot") or policy_path.stem.removeprefix("alpha_")
    if entry.get("action_scale") is not None:
        scale = "# action_scale comes from manifest.json"
    elif entry.get("mode") == "roller" or slot == "roller":
        scale = f"action_scale: {_ROLLER_SCALE}"
    else:
        scale = f"action_scale: {1.0 if slot in _FULL_SCALE_SLOTS else _WALK_SCALE}"
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_text(_TEMPLATE.format(version=FORMAT_VERSION, scale=scale), encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise MicroduckError(f"cannot write {path}: {error.strerror}. Check the folder.") from error
