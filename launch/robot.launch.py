"""Run a scenario's controllers on a real robot, with no simulator."""

from torquelab.ros.launching import launch_description
from torquelab.ros.options import RobotLaunchOptions
from torquelab.ros.processes import plan_robot


def generate_launch_description():
    return launch_description(RobotLaunchOptions, plan_robot, "robot.launch.py")
