"""The `microduck` command, and which nodes make up a robot."""
