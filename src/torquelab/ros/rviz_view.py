"""What RViz needs to show the robots: a camera aimed at them, and their meshes."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from torquelab import messages
from torquelab.robot.description import Description
from torquelab.robot.dynamics import Dynamics
from torquelab.robot.packages import package_homes
from torquelab.scenario.document import parse_yaml, yaml_text
from torquelab.scenario.scenario import Scenario
from torquelab.share import rviz_config

_ADDRESS = re.compile(r"package://(\w[\w.-]*)/([^\"']+)")
_DISPLAYS = {messages.LASER_SCAN: "LaserScan", messages.POINT_CLOUD: "PointCloud2"}


def write_aimed_config(scenario: Scenario, path: Path) -> Path:
    moving = [
        pose.position
        for each in scenario.robots.values()
        for name, pose in Dynamics(each.robot, each.initial_q, each.initial_v).poses().items()
        if each.robot.parent_joint(name)[0]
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
    displays = config["Visualization Manager"]["Displays"]
    displays[:] = [each for display in displays for each in _for_robots(display, scenario)]
    displays += _of_ray_sensors(scenario)
    if "" in scenario.robots and (robot := scenario.robot).floating:  # the camera goes along
        height = float(centre[2] - scenario.initial_q[2])
        view.update({"Target Frame": robot.base_link, "Focal Point": {"X": 0, "Y": 0, "Z": height}})
    path.write_text(yaml_text(config), encoding="utf-8")
    return path


def _for_robots(display: dict[str, Any], scenario: Scenario) -> list[dict[str, Any]]:
    """The model is shown once for each of several robots."""
    if "" in scenario.robots or "Description Topic" not in display:
        return [display]
    topic = display["Description Topic"]
    return [
        display
        | {"Name": name, "TF Prefix": name}
        | {"Description Topic": topic | {"Value": f"{name}/{topic['Value']}"}}
        for name in scenario.robots
    ]


def _of_ray_sensors(scenario: Scenario) -> list[dict[str, Any]]:
    return [
        {"Class": f"rviz_default_plugins/{_DISPLAYS[channel.kind]}", "Name": channel.name}
        | {"Enabled": True, "Topic": {"Value": sensors.prefix + channel.topic}, "Size (m)": 0.02}
        for sensors in scenario.create_sensors(scenario.create_plant()).values()
        for sensor in sensors.all
        for channel in sensor.channels
        if channel.kind in _DISPLAYS
    ]


def package_overlay(descriptions: Sequence[Description], prefix: Path) -> dict[str, str]:
    """Return an environment in which RViz finds the packages around the robot's file.

    They need not be installed, and RViz knows only those that are.
    """
    index = prefix / "share" / "ament_index" / "resource_index" / "packages"
    index.mkdir(parents=True)
    addresses = ((each, found) for each in descriptions for found in _ADDRESS.findall(each.urdf))
    for description, (name, inside) in addresses:
        homes = package_homes(name, description.folder)
        home = next((home for home in homes if (home / inside).is_file()), None)
        if home and not (link := prefix / "share" / name).exists():
            link.symlink_to(home.resolve())
            (index / name).touch()
    installed = os.environ.get("AMENT_PREFIX_PATH", "")
    return {"AMENT_PREFIX_PATH": os.pathsep.join(filter(None, (str(prefix), installed)))}
