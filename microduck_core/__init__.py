"""The robot's description and profiles, and the plant seam with its loop and guard."""

__version__ = "0.1.0"
