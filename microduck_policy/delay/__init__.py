"""Making up for a command delay that is longer than in training."""
