"""The body: its joints, figures, kinematics and looks."""
