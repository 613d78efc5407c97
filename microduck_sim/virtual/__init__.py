"""A robot that answers byte for byte as the hardware would. It shares no code with the drivers."""
