"""Loading and running ONNX policies, under a supervisor."""

import microduck_core  # noqa: F401 (it serves the released names)
