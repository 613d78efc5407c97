"""Bringing up a new robot, with no ROS: scan, set up servos, calibrate and diagnose."""
