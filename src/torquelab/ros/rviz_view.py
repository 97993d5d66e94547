"""What RViz needs to show one robot: a camera aimed at it, and its meshes."""

import os
import re
from pathlib import Path

import numpy as np

from torquelab.robot.description import Description
from torquelab.robot.dynamics import Dynamics
from torquelab.robot.packages import package_homes
from torquelab.scenario.document import parse_yaml, yaml_text
from torquelab.scenario.scenario import Scenario
from torquelab.share import rviz_config


def write_aimed_config(scenario: Scenario, path: Path) -> Path:
    robot = scenario.robot
    poses = Dynamics(robot, scenario.initial_q, scenario.initial_v).poses()
    moving = [
        pose.position
        for name, pose in poses.items()
        if robot.model.frames[robot.frame_id(name)].parentJoint
    ]
    # A fixed robot can swing to any side of its first joint.
    heights = np.array(moving)[:, 2]
    centre = np.append(moving[0][:2], heights.min() + 0.65 * np.ptp(heights))
    reach = float(np.linalg.norm(np.subtract(moving, moving[0]), axis=1).max())
    config = parse_yaml(rviz_config().read_bytes(), "the RViz config")
    view = config["Visualization Manager"]["Views"]["Current"]
    view.update(
        {
            "Distance": max(2.8 * reach, 2.8 * float(np.ptp(heights)), 0.5),
            "Focal Point": dict(zip("XYZ", centre.tolist(), strict=True)),
        }
    )
    if robot.floating:  # the camera goes along
        height = float(centre[2] - scenario.initial_q[2])
        view.update({"Target Frame": robot.base_link, "Focal Point": {"X": 0, "Y": 0, "Z": height}})
    path.write_text(yaml_text(config), encoding="utf-8")
    return path


def package_overlay(description: Description, prefix: Path) -> dict[str, str]:
    """Return an environment in which RViz finds the packages around the robot's file.

    They need not be installed, and RViz knows only those that are.
    """
    index = prefix / "share" / "ament_index" / "resource_index" / "packages"
    index.mkdir(parents=True)
    for name, inside in re.findall(r"package://(\w[\w.-]*)/([^\"']+)", description.urdf):
        homes = package_homes(name, description.folder)
        home = next((home for home in homes if (home / inside).is_file()), None)
        if home and not (link := prefix / "share" / name).exists():
            link.symlink_to(home.resolve())
            (index / name).touch()
    installed = os.environ.get("AMENT_PREFIX_PATH", "")
    return {"AMENT_PREFIX_PATH": os.pathsep.join(filter(None, (str(prefix), installed)))}
