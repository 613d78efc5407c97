"""The robot's description and profiles, and the plant seam with its loop and guard."""

from microduck_core.compat.finder import install

__version__ = "0.1.0"

install()
