"""Training the bundled gait. Run `python -m tools.train_gait --help`."""
