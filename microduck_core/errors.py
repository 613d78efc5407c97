"""Errors that are shown to the user as one message, with no traceback."""

import errno
import sys
from collections.abc import Callable

# Top-level module -> the extra of this package that installs it.
_EXTRAS = {
    "mujoco": "sim",
    "tqdm": "sim",
    "matplotlib": "plot",
    "huggingface_hub": "hub",
    "imageio_ffmpeg": "video",
    **dict.fromkeys(("serial", "dynamixel_sdk", "scservo_sdk", "smbus2", "fastcrc"), "hardware"),
    **dict.fromkeys(("mcap", "rosbags", "zstandard"), "record"),
    "numba": "sim",
    "scipy": "fit",
    **dict.fromkeys(("viser", "trimesh", "websockets"), "dashboard"),
    "evdev": "gamepad",
    "vl53lxcx": "tof",
    "PIL": "camera",
    "gymnasium": "gym",
    "torch": "train",
    "onnx": "train",
    **dict.fromkeys(
        ("rclpy", "diagnostic_msgs", "geometry_msgs", "nav_msgs", "sensor_msgs", "std_srvs"),
        "ros-wheels",
    ),
    "trajectory_msgs": "ros-wheels",
}

# What a user can do about a file that the system refuses.
_NO_ROOM = "Free some space, or use another disk"
_REMEDIES = {
    errno.ENOSPC: _NO_ROOM,
    errno.EDQUOT: _NO_ROOM,
    errno.EFBIG: _NO_ROOM,
    errno.EROFS: "Use a folder that can be written",
    errno.EACCES: "Check its permissions, or use another path",
    errno.EPERM: "Check its permissions, or use another path",
    errno.ELOOP: "Mend the link, or use another path",
    errno.ENAMETOOLONG: "Use a shorter name",
}
_LONGEST_SHOWN = 200


class MicroduckError(Exception):
    """A job failed. The message names the cause and the remedy."""

    exit_status = 1


class InputError(MicroduckError):
    """A file, argument or installation is wrong."""

    exit_status = 2


def shortened(text: object) -> str:
    """A user's text, fit for a message of one line."""
    line = "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text)[:4096])
    half = _LONGEST_SHOWN // 2
    return line if len(line) <= _LONGEST_SHOWN else f"{line[:half]}...{line[-half:]}"


def explain_os_error(error: OSError) -> str:
    subject = f"use {shortened(error.filename)}" if error.filename else "write a file"
    return (
        f"cannot {subject}: {error.strerror}. {_REMEDIES.get(error.errno or 0, 'Check the path')}."
    )


def exit_status_of(job: Callable[[], int], program: str, extra: str = "") -> int:
    """Run `job`, and turn a user's mistake into a message and an exit status.

    `extra` is the one that brings all that the job needs, if there is such a one.
    """
    try:
        return job()
    except ModuleNotFoundError as missing:
        if (module := (missing.name or "").partition(".")[0]) not in _EXTRAS:
            raise
        extra = extra or _EXTRAS[module]
        remedy = f"run `pip install '.[{extra}]'` in the project's folder"
        if extra == "ros-wheels":
            remedy = f"source a ROS 2 install, or {remedy}"
        error: MicroduckError = InputError(f"{missing.name} is not installed: {remedy}.")
    except MicroduckError as raised:
        error = raised
    except OSError as refused:
        is_full = _REMEDIES.get(refused.errno or 0) == _NO_ROOM
        if not (is_full or refused.filename):
            raise
        error = (MicroduckError if is_full else InputError)(explain_os_error(refused))
    except KeyboardInterrupt:
        return 130
    print(f"{program}: error: {error}", file=sys.stderr)
    return error.exit_status
