"""The Layout of a world's rows, and each robot's part of them."""

from collections import Counter
from typing import Any

import numpy as np

from torquelab.physics.sensors import sensor_slices
from torquelab.physics.state import Figure, Layout
from torquelab.signals import slices
from torquelab.world.world import World

_IMU_SIZE = 10


def layout_of(world: World, parts: dict[str, slice]) -> Layout:
    """`parts` is from the native model."""
    sensor_data, width = sensor_slices(world), max(part.stop for part in parts.values())
    layout = Layout(parts, sensor_data.get("", {}), width)
    if "" in world.robots:
        return layout
    robots, geoms = world.robots.values(), Counter(geom.owner for geom in world.geoms)
    links = Counter(world.locate(link)[0] for link in world.solid_links)
    touched = 6 * bool(world.contact_links)
    for number, (name, hits, wrenches, imu, own_geoms) in enumerate(
        zip(
            world.robots,
            slices(*(links[robot] for robot in robots)),
            slices(*(touched * links[robot] for robot in robots)),
            slices(*(_IMU_SIZE * bool(robot.imu_frame) for robot in robots)),
            slices(*(geoms[robot] for robot in robots)),
            strict=True,
        )
    ):
        spans = {"q": world.in_q[name], "hits": hits, "local_wrenches": wrenches, "imu": imu}
        spans |= dict.fromkeys(("v", "previous_v"), world.in_v[name])
        spans |= dict.fromkeys(("demand", "effort"), world.in_joints[name])
        own: dict[str, Any] = {
            key: slice(parts[key].start + span.start, parts[key].start + span.stop)
            for key, span in spans.items()
        }
        figures, all_wrenches = np.split(layout.columns.report.copy(), [len(Figure)])
        if len(robots) > 1:
            figures[Figure.SLIP] = parts["slips"].start + number
        own["report"] = np.append(figures, all_wrenches[wrenches])
        layout.robots[name] = Layout(parts | own, sensor_data[name], width)
        layout.robots[name].first_geom = own_geoms.start
    return layout
