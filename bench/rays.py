"""A lidar's sample among scattered primitives, beside `mj_multiRay`, in ns a ray."""

import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np

from torquelab import Simulation, load_scenario

KINDS = ("box", "sphere", "capsule", "cylinder", "ellipsoid")


def clutter(count, seed):
    """Return an MJCF with a site `eye` among shapes, of which every other one is loose."""
    random, shapes = np.random.default_rng(seed), []
    for number in range(count):
        angle, distance = random.uniform((0, 1), (2 * np.pi, 2 + count**0.5 / 2))
        place = f"{distance * np.cos(angle)} {distance * np.sin(angle)} {random.uniform(0.5, 2)}"
        size, turn = (" ".join(map(str, random.uniform(0.1, top, 3))) for top in (0.3, 180))
        geom = f'<geom type="{KINDS[number % 5]}" size="{size}" pos="{place}" euler="{turn}"/>'
        shapes.append(f"<body><freejoint/>{geom}</body>" if number % 2 else geom)
    return f"""<mujoco><worldbody><geom type="plane" size="0 0 1"/>
      <body pos="0 0 1"><joint name="j"/><geom size=".1"/><site name="eye"/></body>{"".join(shapes)}
      </worldbody><actuator><motor joint="j"/></actuator></mujoco>"""


def directions_of(rays, rings, elevation):
    around, up = np.meshgrid(
        np.linspace(-np.pi, np.pi, rays, endpoint=False),
        np.linspace(-elevation, elevation, rings),
    )
    return np.stack((np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)), -1)


def in_mujoco(model, directions):
    """Return what casts the rays."""
    data, count = mujoco.MjData(model), directions.size // 3
    mujoco.mj_forward(model, data)
    geoms, ranges, origin = np.zeros(count, np.int32), np.zeros(count), data.site("eye").xpos

    def cast():
        mujoco.mj_multiRay(
            model, data, origin, directions.ravel(), None, 1, 1, geoms, ranges, None, count, 100
        )
        return ranges

    return cast


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "clutter.xml")
        for count in (10, 100, 1000):
            file.write_text(clutter(count, 0))
            for rays, rings, elevation in ((720, 1, 0), (1024, 64, 0.4)):
                lidar = {"frame": "eye", "rays": rays, "rings": rings, "reach": 100, "rate": 500}
                lidar["elevations"] = [-elevation, elevation]
                data = {"robot": {"model": str(file)}, "sensors": {"lidar": {"s": lidar}}}
                simulation, times = Simulation(load_scenario(data)), []
                cast = in_mujoco(
                    mujoco.MjModel.from_xml_path(str(file)), directions_of(rays, rings, elevation)
                )
                for _ in range(5):
                    simulation.advance()
                    times.append((seconds(lambda s=simulation: s.observe().scans), seconds(cast)))
                ours, theirs = 1e9 * np.min(times, axis=0) / rays / rings
                yield (
                    f"{count} shapes, {rays * rings} rays: torquelab {ours:.0f}; "
                    f"MuJoCo {theirs:.0f} ({ours / theirs:.2f}×)"
                )
