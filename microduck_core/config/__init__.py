"""Robot profiles: reading them, layering them, and saying where each value came from."""
