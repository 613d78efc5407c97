"""Filming a simulated walk."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import imageio_ffmpeg
import mujoco

from microduck_core.errors import InputError, MicroduckError
from microduck_core.robot.joints import RATE_HZ
from microduck_sim.physics import Physics
from microduck_sim.viewer import follow_trunk

_SIZE = (640, 480)
_TICKS_PER_FRAME = 2
_GIF_FILTER = "scale=480:-1,split[a][b];[a]palettegen=max_colors=64[p];[b][p]paletteuse=dither=none"
_ENCODINGS: dict[str, dict[str, object]] = {
    ".mp4": {"codec": "libx264", "quality": 7},
    ".gif": {
        "codec": "gif",
        "pix_fmt_out": "pal8",
        "quality": None,
        "output_params": ["-vf", _GIF_FILTER],
    },
}


@contextlib.contextmanager
def filming(physics: Physics, path: Path) -> Iterator["Camera"]:
    """A file already at `path` is replaced only by a finished film."""
    suffix = path.suffix.lower()
    if suffix not in _ENCODINGS or path.is_dir():
        raise InputError(f"cannot write a video to {path}. Give a file that ends in .mp4 or .gif.")
    # Absolute, or ffmpeg would take a name with a colon for a protocol.
    partial = path.absolute().with_name(f".{path.stem}.partial{suffix}")
    try:
        partial.touch()
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}. Choose another folder."
        ) from error
    try:
        with contextlib.closing(Camera(physics, partial)) as camera:
            yield camera
        if partial.stat().st_size == 0:
            raise MicroduckError(f"ffmpeg wrote nothing to {path}. Check the free disk space.")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class Camera:
    def __init__(self, physics: Physics, path: Path) -> None:
        self._physics = physics
        self._ticks = 0
        self._view = mujoco.MjvCamera()
        follow_trunk(self._view, physics)
        visual = physics.model.mj.vis
        visual.global_.offwidth, visual.global_.offheight = _SIZE
        visual.quality.shadowsize = 2048
        try:
            self._renderer = mujoco.Renderer(physics.model.mj, width=_SIZE[0], height=_SIZE[1])
        except Exception as error:  # each OpenGL back end fails in its own way
            raise MicroduckError(
                f"cannot start OpenGL to draw the video ({error}). "
                "Install OSMesa (`sudo apt install libosmesa6`), or set MUJOCO_GL."
            ) from error
        self._frames = imageio_ffmpeg.write_frames(
            str(path), _SIZE, fps=RATE_HZ / _TICKS_PER_FRAME, **_ENCODINGS[path.suffix]
        )
        self._frames.send(None)

    def after_tick(self) -> None:
        if self._ticks % _TICKS_PER_FRAME == 0:
            self._renderer.update_scene(self._physics.data, self._view)
            self._frames.send(self._renderer.render())
        self._ticks += 1

    def close(self) -> None:
        self._frames.close()
        self._renderer.close()
