"""The MuJoCo robot, with BAM actuators and backlash."""
