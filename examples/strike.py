"""Find the strike that slides a puck to a mark, by Newton's method through the contacts."""

import tempfile
from pathlib import Path

import numpy as np

from torquelab import Simulation, load_scenario

MARK, STRIKE, STEPS = np.array([0.6, 0.03]), 40, 300  # m; steps of the strike, and in all
MALLET = """<robot name="mallet"><link name="table"/><link name="carriage"/>
  <link name="mallet"><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial>
    <collision><geometry><sphere radius="0.02"/></geometry></collision></link>
  <joint name="x" type="prismatic"><parent link="table"/><child link="carriage"/>
    <origin xyz="0 0 0.025"/><axis xyz="1 0 0"/><dynamics damping="20"/></joint>
  <joint name="y" type="prismatic"><parent link="carriage"/><child link="mallet"/>
    <axis xyz="0 1 0"/><dynamics damping="20"/></joint></robot>"""

with tempfile.TemporaryDirectory() as folder:
    (file := Path(folder, "mallet.urdf")).write_text(MALLET)
    puck = {"box": [0.2, 0.2, 0.05], "mass": 0.2, "position": [0.121, 0, 0.025]}
    world = {"ground": {"type": "plane", "friction": 0.1}, "objects": {"puck": puck}}
    data = {"robot": {"model": file}, "world": world, "physics": {"rate": 200}}
    simulation = Simulation(load_scenario(data))


def slide(force):
    """Return where the puck ends, and how that moves with the force of the strike."""
    simulation.reset()
    slopes = np.zeros((16, 2))
    for step in range(STEPS):
        effort = force * (step < STRIKE)
        found = simulation.derivatives(effort)
        slopes = found.a @ slopes + found.b * (step < STRIKE)
        simulation.submit(effort)
        simulation.advance()
    rows = [found.names.index(name) for name in ("puck/x", "puck/y")]
    return simulation.observe().objects["puck"].position[:2], slopes[rows]


force = np.array([12.0, 0.0])
for _ in range(12):
    place, slopes = slide(force)
    print(
        f"{force.round(3)} N leaves it {np.linalg.norm(miss := MARK - place):.5f} m from the mark"
    )
    if np.linalg.norm(miss) < 1e-4:
        break
    force += np.linalg.solve(slopes, miss).clip(-3, 3)
assert np.linalg.norm(miss) < 1e-4
