"""From a sample and the user's commands to joint targets."""
