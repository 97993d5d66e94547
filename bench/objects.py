"""Things that fall into a heap, beside MuJoCo, and the memory that objects take."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from torquelab import Scenario, load_scenario, run
from torquelab.scenario.document import Document

DROPS = (10, 3, 5), (100, 3, 5), (1000, 1, 1)  # boxes, s and seeds


def starts(count, seed):
    """On a cubic grid 20 cm apart, each turned at random. A row is a position and an rpy."""
    random, side = np.random.default_rng(seed), int(np.ceil(count ** (1 / 3)))
    places = 0.2 * np.column_stack(np.unravel_index(np.arange(count), [side] * 3)[::-1]) + [
        0,
        0,
        0.2,
    ]
    return np.hstack(
        (places + random.uniform(-0.01, 0.01, (count, 3)), random.uniform(-3, 3, (count, 3)))
    )


def scenario_of(rows, duration):
    """The pendulum, which a scenario must have as its robot, hangs well away."""
    boxes = {
        f"box{index}": {"box": [0.1] * 3, "position": row[:3], "rpy": row[3:]}
        for index, row in enumerate(rows.tolist())
    }
    document = Document.of_robot("pendulum", {})
    for key, value in {
        "world": {"ground": "plane", "objects": boxes},
        "initial.base.position": [-9, 0, 3],
        "duration": duration,
    }.items():
        document = document.with_value(key, value)
    return Scenario(document)


def in_torquelab(rows, duration):
    scenario = scenario_of(rows, duration)
    start = time.perf_counter()
    run(scenario)
    return 1e3 * (time.perf_counter() - start) / duration


def in_mujoco(rows, duration):
    """All in one call, keeping nothing."""
    import mujoco

    bodies = "".join(
        '<body pos="{} {} {}" euler="{} {} {}"><freejoint/>'.format(*row)
        + '<geom type="box" size=".05 .05 .05"/></body>'
        for row in rows
    )
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><compiler angle="radian" eulerseq="XYZ"/><option timestep="0.001"/>'
        f'<worldbody><geom type="plane" size="0 0 1"/>{bodies}</worldbody></mujoco>'
    )
    data = mujoco.MjData(model)
    start = time.perf_counter()
    mujoco.mj_step(model, data, 1000 * duration)
    return 1e3 * (time.perf_counter() - start) / duration


def pit(side, has_plunger=True):
    """Return an MJCF of balls of 4 cm that fall from a cubic grid into a bin, under a 1 kg cube."""
    half, random = 0.0225 * side + 0.012, np.random.default_rng(0)
    cells = np.column_stack(np.unravel_index(np.arange(side**3), [side] * 3))
    places = 0.045 * (cells - [(side - 1) / 2, (side - 1) / 2, -0.5])
    bodies = "".join(
        '<body pos="{} {} {}"><freejoint/><geom size=".02"/></body>'.format(*place)
        for place in places + random.uniform(-0.002, 0.002, places.shape)
    )
    walls = "".join(
        f'<geom type="box" size="{0.01 if x else 0.3} {0.01 if y else 0.3} 1" pos="{x} {y} 1"/>'
        for x, y in ((half, 0), (-half, 0), (0, half), (0, -half))
    )
    plunger = f"""<body pos="{0 if has_plunger else 1} 0 {0.045 * side + 0.04}">
        <joint type="slide"/><geom type="box" size=".03 .03 .03" mass="1"/></body>"""
    return f"""<mujoco><option timestep=".001"/><worldbody><geom type="plane" size="1 1 1"/>
        {walls}{plunger}{bodies}</worldbody></mujoco>"""


def in_a_pit(text):
    """Return both engines' s of CPU for 0.6 s."""
    import mujoco

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "pit.xml")).write_text(text, encoding="utf-8")
        scenario = load_scenario({"robot": {"model": str(path)}, "duration": 0.6})
    model = mujoco.MjModel.from_xml_string(text)
    data, start = mujoco.MjData(model), time.process_time()
    run(scenario)
    middle = time.process_time()
    mujoco.mj_step(model, data, 600)
    return middle - start, time.process_time() - middle


def measure():
    for has_plunger in (True, False):
        ours, theirs = np.min([in_a_pit(pit(5, has_plunger)) for _ in range(3)], axis=0)
        name = "125 balls in a bin" + ", under a robot's plunger" * has_plunger
        yield f"{name}: torquelab {ours:.2f} s; MuJoCo {theirs:.2f} ({ours / theirs:.2f}×)"
    for count, duration, seeds in DROPS:
        drops = [(starts(count, seed), duration) for seed in range(seeds)]
        ours, theirs = np.mean([(in_torquelab(*each), in_mujoco(*each)) for each in drops], axis=0)
        yield f"{count} boxes: torquelab {ours:.1f}; MuJoCo {theirs:.1f} ({ours / theirs:.2f}×)"
    for count in (1, 500, 1000, 2000):
        peak = subprocess.check_output([sys.executable, __file__, str(count)], text=True)
        yield f"{count} boxes: {int(peak) / 1024:.0f} MB at most"


if __name__ == "__main__":
    run(scenario_of(starts(int(sys.argv[1]), 0), 0.3))
    print(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
