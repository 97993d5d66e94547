"""Controllers on a robot that is measured and not simulated: live, or from a bag. No ROS here."""
