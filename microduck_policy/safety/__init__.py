"""The upper safety layer: the supervisor, its state machine and its detectors."""
