"""Swinging one servo on a pendulum bench, for identification."""
