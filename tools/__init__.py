"""Tools for those who work on this project."""

import microduck_core  # noqa: F401 (it serves the released names)
