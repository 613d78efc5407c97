"""Errors that are shown to the user as one message, with no traceback."""

import sys
from collections.abc import Callable

# Top-level module -> the extra of this package that installs it.
_EXTRAS = {
    "mujoco": "sim",
    "tqdm": "sim",
    "matplotlib": "plot",
    "huggingface_hub": "hub",
    "imageio_ffmpeg": "video",
    **dict.fromkeys(("serial", "dynamixel_sdk", "scservo_sdk", "smbus2"), "hardware"),
    **dict.fromkeys(("mcap", "rosbags", "zstandard"), "record"),
    "numba": "sim",
    "scipy": "fit",
    **dict.fromkeys(("viser", "trimesh", "websockets"), "dashboard"),
    "evdev": "gamepad",
    "torch": "train",
    "onnx": "train",
    **dict.fromkeys(
        ("rclpy", "diagnostic_msgs", "geometry_msgs", "nav_msgs", "sensor_msgs", "std_srvs"),
        "ros-wheels",
    ),
}


class MicroduckError(Exception):
    """A job failed. The message names the cause and the remedy."""

    exit_status = 1


class InputError(MicroduckError):
    """A file, argument or installation is wrong."""

    exit_status = 2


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
    except KeyboardInterrupt:
        return 130
    print(f"{program}: error: {error}", file=sys.stderr)
    return error.exit_status
