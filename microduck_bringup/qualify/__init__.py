"""Running a qualification on every core."""
