"""Runs a scene of objects, and audits its overlaps with coal on the shapes as they were drawn."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import coal
import numpy as np
import pinocchio as pin

from torquelab import Command, Scenario, Simulation, load_scenario
from torquelab.physics.state import Figure

NO_EFFORT = Command(np.zeros(1))
ONLOOKER = """<robot name="onlooker"><link name="base"/><link name="disc">
<inertial><mass value="1"/>
<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="j" type="continuous"><parent link="base"/><child link="disc"/></joint></robot>"""


@dataclass
class Run:
    scenario: Scenario
    objects: dict
    has_ground: bool
    states: tuple  # each part has a row for each step

    def path(self, name):
        """Return a loose object's position and quaternion at each step."""
        return self.states.object_q[:, self.scenario.world.objects.in_q[name]]

    def twists(self, name):
        return self.states.object_v[:, self.scenario.world.objects.in_v[name]]

    def energies(self, every):
        rows = (part[::every] for part in self.states[:4])
        return np.array([sum(self.scenario.world.energy(*row)) for row in zip(*rows, strict=True)])

    def unreported_overlap(self, every):
        """Return the most m by which two convex shapes overlap past `solver/penetration`."""
        shapes = {name: _shape(keys) for name, keys in self.objects.items()}
        shapes |= {"": coal.Halfspace(np.array([0.0, 0, 1]), 0)} if self.has_ground else {}
        reported, worst = self.states.report[:, Figure.PENETRATION], 0.0
        for step in range(0, len(reported) - 1, every):
            placed = [(shape, self._placement(name, step)) for name, shape in shapes.items()]
            for first, second in combinations(placed, 2):
                gap = coal.distance(*first, *second, coal.DistanceRequest(), coal.DistanceResult())
                worst = max(worst, -gap - reported[step : step + 2].max())
        return worst

    def _placement(self, name, step):
        if not name:
            return coal.Transform3s()
        placement = pin.XYZQUATToSE3(self.path(name)[step])
        return coal.Transform3s(placement.rotation, placement.translation)


def scenario_of(objects, ground="plane", gravity=-9.81):
    Path("onlooker.urdf").write_text(ONLOOKER, encoding="utf-8")
    world = {"ground": ground, "gravity": [0, 0, gravity], "objects": objects}
    return load_scenario({"robot": {"model": "onlooker.urdf"}, "world": _plain(world)})


def run(objects, duration, ground="plane", gravity=-9.81):
    scenario = scenario_of(objects, ground, gravity)
    plant = Simulation(scenario).plant
    rows, steps = [plant.row], scenario.clock.steps(duration)
    while (taken := sum(map(len, rows)) // len(plant.row)) <= steps:
        rows.append(plant.step(NO_EFFORT, steps + 1 - taken))
    rows = np.frombuffer(b"".join(rows)).reshape(steps + 1, -1)
    return Run(scenario, objects, ground == "plane", plant.layout.views(rows))


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return value if isinstance(value, str) else np.asarray(value).tolist()


def _shape(keys):
    if "mesh" in keys:
        points = coal.StdVec_Vec3s()
        lines = Path(keys["mesh"]).read_text(encoding="utf-8").splitlines()
        points.extend(np.array(line.split()[1:], float) for line in lines if line[0] == "v")
        triangles = coal.StdVec_Triangle()
        corners = (line.split()[1:] for line in lines if line[0] == "f")
        triangles.extend(coal.Triangle(*(int(n) - 1 for n in each)) for each in corners)
        return coal.Convex(points, triangles)
    kinds = {"sphere": coal.Sphere, "capsule": coal.Capsule, "cylinder": coal.Cylinder}
    kinds |= {"box": coal.Box, "ellipsoid": lambda *sizes: coal.Ellipsoid(*np.divide(sizes, 2))}
    (kind,) = kinds.keys() & keys.keys()
    return kinds[kind](*np.atleast_1d(keys[kind]).tolist())
