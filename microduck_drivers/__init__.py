"""The place for servo-bus and IMU drivers. This release has none: it drives only the simulator."""
