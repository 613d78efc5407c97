"""The policy node, and its topics and services."""
