# It passed `microduck qualify`. Trained and tested in simulation alone. It has never run on a real robot.
format_version: 1
simulation_only: false
