# An official MicroDuck with the factory's face-board-v1, or the beta board before it.
format_version: 1
extends: official

imu:
  mount: [1.0, 0.0, 0.0, 0.0]  # the chip's axes are the trunk's, as in the official runtime
