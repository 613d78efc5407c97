"""The loads and signals that servos are identified with."""
