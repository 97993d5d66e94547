"""The driver node, which stands where the simulator does when the robot is real."""
