"""Offline work with the simulator and the policy together."""
