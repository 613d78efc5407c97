"""Offline work with the simulator and the policy together."""

import microduck_core  # noqa: F401 (it serves the released names)
