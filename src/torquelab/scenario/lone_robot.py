"""A robot with no scenario around it."""

from functools import cache
from pathlib import Path
from typing import Any

from torquelab.arguments import checks_arguments
from torquelab.robot.edits import edited
from torquelab.robot.options import RobotOptions
from torquelab.robot.robot import Robot
from torquelab.robot.scene_file import parted
from torquelab.scenario.document import Document
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.sources import Sources
from torquelab.scenario.worlds import own_scene
from torquelab.settings import fill


@checks_arguments
def load_robot(model: str | Path, **options: Any) -> Robot:
    """Load a robot alone, for its kinematics and dynamics.

    Args:
        model: a shipped name, or a URDF, xacro or MJCF file.
        options: any other keys of a scenario's `robot` section, such as `base="floating"`.

    Raises:
        InputError: naming the link, joint or element that cannot be simulated.
    """
    given, sources = {"model": str(model), **options}, Sources(Path.cwd())
    filled = fill(RobotOptions, given)
    robot = Robot(edited(parted(own_scene(sources.robot(filled), filled), ())[0], filled))
    robot.refuse_motionless()
    robot.refuse_massless()
    # Its shapes are read only if they are wanted.
    twin = cache(lambda: Scenario(Document.of_data({"robot": given}), sources))
    robot.collides = lambda q: twin().instance.collides(q)
    return robot
