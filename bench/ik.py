"""`robot.ik` on 1,000 reachable poses of each of five arms, beside mink.

Both start from the arm's keyframe, and may start again from up to 100 random positions.
"""

import time
from functools import partial

import mink
import mujoco
import numpy as np
from models import MENAGERIE

from torquelab import InputError, load_robot

POSES, EXACT = 1000, 1e-5  # m and rad
ARMS = {
    "universal_robots_ur5e/ur5e.xml": "wrist_3_link",
    "franka_emika_panda/panda_nohand.xml": "link7",
    "kuka_iiwa_14/iiwa14.xml": "link7",
    "kinova_gen3/gen3.xml": "bracelet_link",
    "ufactory_xarm7/xarm7_nohand.xml": "link7",
}


def in_torquelab(robot, frame, start, goal):
    try:
        return robot.ik(frame, goal.position, goal.quaternion, q=start)
    except InputError:
        return start


def in_mink(model, frame, ends):
    configuration, limits = mink.Configuration(model), [mink.ConfigurationLimit(model)]
    task = mink.FrameTask(frame, "body", position_cost=1, orientation_cost=0.3, lm_damping=0.1)
    random = np.random.default_rng(1)

    def solve(start, goal):
        task.set_target(mink.SE3(np.concatenate((np.roll(goal.quaternion, 1), goal.position))))
        for restart in range(100):
            configuration.update(random.uniform(*ends) if restart else start)
            for _ in range(20):
                if np.linalg.norm(task.compute_error(configuration)) < EXACT:
                    return configuration.q
                velocity = mink.solve_ik(configuration, [task], 1, "daqp", 1e-9, limits=limits)
                configuration.integrate_inplace(velocity, 1)
        return start

    return solve


def scored(solve, robot, frame, start, goals):
    """Return the share that it solves, and the ms that each takes."""
    began = time.perf_counter()
    found = [solve(start, goal) for goal in goals]
    took = 1000 * (time.perf_counter() - began) / len(goals)
    solved = [
        np.linalg.norm((pose := robot.at(q).pose(frame)).position - goal.position) < EXACT
        and abs(pose.rotation - goal.rotation).max() < EXACT
        and (q.clip(robot.lower - 1e-9, robot.upper + 1e-9) == q).all()
        for q, goal in zip(found, goals, strict=True)
    ]
    return np.mean(solved), took


def measure():
    for file, frame in ARMS.items():
        robot, model = (
            load_robot(MENAGERIE / file),
            mujoco.MjModel.from_xml_path(str(MENAGERIE / file)),
        )
        ends, random = np.clip([robot.lower, robot.upper], -np.pi, np.pi), np.random.default_rng(0)
        goals = [robot.at(random.uniform(*ends)).pose(frame) for _ in range(POSES)]
        ours, theirs = (
            scored(solve, robot, frame, model.key(0).qpos.copy(), goals)
            for solve in (partial(in_torquelab, robot, frame), in_mink(model, frame, ends))
        )
        yield (
            f"{file}: torquelab {ours[0]:.1%} in {ours[1]:.2f} ms; "
            f"mink {theirs[0]:.1%} in {theirs[1]:.2f} ms ({ours[1] / theirs[1]:.2f}×)"
        )
