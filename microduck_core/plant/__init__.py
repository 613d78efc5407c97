"""The seam between the stack and a robot, and the loop that samples it."""
