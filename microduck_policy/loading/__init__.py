"""Finding and loading a policy, with the settings that it was trained under."""
