"""Runs a generated scene, and keeps every state."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from torquelab import Command, Scenario, load_scenario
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
    states: tuple  # each part has a row for each step

    def path(self, name):
        """Return a loose object's position and quaternion at each step."""
        return self.states.object_q[:, self.scenario.world.objects.in_q[name]]

    def twists(self, name):
        return self.states.object_v[:, self.scenario.world.objects.in_v[name]]

    @property
    def penetration(self):
        return self.states.report[:, Figure.PENETRATION]

    @property
    def kinetic(self):
        return self._energies(5)[:, 0]

    def energies(self, every):
        return self._energies(every).sum(axis=1)

    def _energies(self, every):
        rows = (part[::every] for part in self.states[:4])
        return np.array([self.scenario.world.energy(*row) for row in zip(*rows, strict=True)])


def run(objects, duration, ground="plane", gravity=-9.81):
    """`gravity` is along z, or a vector."""
    Path("onlooker.urdf").write_text(ONLOOKER, encoding="utf-8")
    gravity = gravity if np.ndim(gravity) else [0, 0, gravity]
    world = {"ground": ground, "gravity": gravity, "objects": objects}
    scenario = load_scenario({"robot": {"model": "onlooker.urdf"}, "world": _plain(world)})
    return Run(scenario, objects, _states(scenario, duration))


def run_mjcf(bodies, rest, duration, efforts=None):
    """`efforts` is a function of time."""
    text = f"<mujoco>{rest}<worldbody>{bodies}</worldbody></mujoco>"
    Path("scene.xml").write_text(text, encoding="utf-8")
    scenario = load_scenario({"robot": {"model": "scene.xml"}})
    return Run(scenario, {}, _states(scenario, duration, efforts))


def _states(scenario, duration, efforts=None):
    plant, idle = scenario.create_plant(), Command(np.zeros(len(scenario.robot.joints)))
    rows = [plant.row]
    for step in range(scenario.clock.steps(duration)):
        rows.append(plant.step(Command(efforts(step / scenario.clock.rate)) if efforts else idle))
    return plant.layout.views(np.frombuffer(b"".join(rows)).reshape(len(rows), -1))


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return value if isinstance(value, str) else np.asarray(value).tolist()
