"""Training a gait."""
