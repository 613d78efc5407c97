"""The `microduck` command, and which nodes make up a robot."""

import microduck_core  # noqa: F401 (it serves the released names)
