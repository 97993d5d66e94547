"""`mpc` with its default settings at 100 Hz takes each of Menagerie's arms through a 0.4 rad step.

A finger stays where it is.
"""

import numpy as np
from models import MENAGERIE
from twin import scenario_of

from torquelab import simulate

ARMS = (
    *("agilex_piper", "arx_l5", "franka_emika_panda", "franka_fr3", "franka_fr3_v2"),
    *("kinova_gen3", "kuka_iiwa_14"),
    *("low_cost_robot_arm", "rethink_robotics_sawyer", "trossen_vx300s", "trossen_wx250s"),
    *("trs_so_arm100", "ufactory_lite6", "ufactory_xarm7", "unitree_z1"),
    *("universal_robots_ur10e", "universal_robots_ur5e", "flexiv_rizon4", "i2rt_yam"),
    *("robotstudio_so101", "trossen_wxai", "dynamixel_2r"),
)


def stepped(path):
    """Return the scenario, with the first choice of directions that keeps off the floor."""
    scenario = scenario_of(path).with_value("robot.self_collision", False)
    robot, start, random = scenario.robot, scenario.initial_positions, np.random.default_rng(0)
    is_arm = np.isin(robot.joints, robot.untied_joints) & np.equal(robot.units, "rad")
    inset = np.minimum(0.6, (robot.upper - robot.lower) / 2) * is_arm  # some are drawn folded
    start = start.clip(robot.lower + inset, robot.upper - inset)
    for _ in range(200):
        step = 0.4 * random.choice([-1, 1], len(start)) * is_arm
        step *= np.where((start + step).clip(robot.lower, robot.upper) == start + step, 1, -1)
        target = (start + step).clip(robot.lower, robot.upper)
        if not any(robot.collides(q) for q in np.linspace(start, target, 6)[1:]):
            break
    changes = {"type": "step", "target": target, "at": 0.5}
    scenario = scenario.with_value("reference", changes).with_value("duration", 3)
    scenario = scenario.with_value("initial.q", start)
    return scenario.with_value("controllers", {"mpc": {"type": "mpc", "rate": 100}}), target, is_arm


def measure(names=ARMS):
    for name in names:
        found = sorted((MENAGERIE / name).glob("scene*.xml"), key=lambda path: len(path.name))
        if not found:
            continue
        scenario, target, is_arm = stepped(found[0])
        run, robot = simulate(scenario), scenario.robot
        beyond = np.maximum(run.q - robot.upper, robot.lower - run.q)[:, is_arm].max()
        yield (
            f"{name:<26}ends {abs(run.q[-1] - target)[is_arm].max():.1e} rad off, "
            f"{max(beyond, 0):.1e} past a stop, at {run.summary['real_time_factor']:.1f}× real time"
            + "".join(f"; {each['name']}" for each in run.summary["symptoms"])
        )
