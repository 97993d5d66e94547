"""Run a scenario: the simulator, a node for each controller, robot_state_publisher and RViz."""

import os
from functools import partial

from torquelab.ros.launching import launch_description
from torquelab.ros.options import LaunchOptions
from torquelab.ros.processes import plan_simulation


def generate_launch_description():
    has_screen = bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    return launch_description(LaunchOptions, partial(plan_simulation, has_screen=has_screen))
