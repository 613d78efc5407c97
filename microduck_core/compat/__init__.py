"""Keeps the names of earlier releases working after they have moved."""
