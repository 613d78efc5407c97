"""Driving the duck with a gamepad."""
