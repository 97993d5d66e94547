"""Whether makers' files do here what they do in MuJoCo: the Panda's grasp, and wheeled bases."""

import mujoco
import numpy as np
import pinocchio as pin
from models import MENAGERIE, PANDA
from twin import Twin, gains, scenario_of

from torquelab import Command, Simulation, load_scenario, run

CUBES = 100
DURATION, RAMP = 3.0, 1.0  # s
WHEELS = {  # each with its rad/s ahead, and in a turn on the spot
    "pal_tiago": {"wheel_left_joint": (3, -2), "wheel_right_joint": (3, 2)},
    "pal_tiago_dual": {
        f"wheel_{end}_{side}_joint": (3, turn)
        for end in ("front", "rear")
        for side, turn in (("left", -2), ("right", 2))
    },
    "hello_robot_stretch": {"forward": (4, 0), "turn": (0, 3)},
    "hello_robot_stretch_3": {"joint_left_wheel": (4, -3), "joint_right_wheel": (4, 3)},
    "robot_soccer_kit": {"wheel1_speed": (-4, 3), "wheel2_speed": (4, 3), "wheel3_speed": (0, 3)},
}


def lift(seed):
    """Return the height at which the stock Panda holds a cube, and the rad by which it turned."""
    random = np.random.default_rng(seed)  # its fingers can bear 1.5 N of the smallest
    side, mass, x, y, yaw = random.uniform(
        (0.03, 0.03, 0.4, -0.2, -0.7), (0.05, 0.12, 0.6, 0.2, 0.7)
    )
    cube = {"box": [side] * 3, "mass": mass, "position": [x, y, side / 2], "rpy": [0, 0, yaw]}
    way = [
        {"at": 1.2, "object": "cube", "position": [0, 0, 0.12], "rpy": [np.pi, 0, np.pi / 2]},
        {"at": 2.0, "object": "cube", "position": [0, 0, 0]},
        {"at": 2.8},
        {"at": 3.6, "object": "cube", "position": [0, 0, 0.2]},
    ]
    arm = {"type": "impedance", "joints": ["joint*"], "target": {"waypoints": way}}
    fingers = [{"at": at, "target": {"finger_joint1": gap}} for at, gap in ((2, 0.04), (2.6, 0))]
    tip = {"tip": {"link": "hand", "position": [0, 0, 0.1034]}}
    scenario = {
        "robot": {"model": str(PANDA), "frames": tip},
        "world": {"objects": {"cube": {key: np.array(v).tolist() for key, v in cube.items()}}},
        "initial": {"keyframe": "home"},
        "reference": {"type": "waypoints", "points": fingers},
        "controllers": {
            "arm": arm | {"frame": "tip", "stiffness": 2000, "rotational_stiffness": 50},
            "hand": {"type": "servo", "joints": ["finger_joint1"]},
        },
        "duration": 4.5,
    }
    end = run(load_scenario(scenario))["final_objects"]["cube"]
    turned = pin.rpy.rpyToMatrix(0, 0, -yaw) @ pin.Quaternion(np.array(end["quaternion"])).matrix()
    return end["position"][2], np.linalg.norm(pin.log3(turned))


def travels(name, cone=None):
    """Yield both engines' m ahead, and then their rad of turning, under one law of the efforts."""
    path = min((MENAGERIE / name).glob("scene*.xml"), key=lambda path: "velocity" not in path.name)
    scenario = scenario_of(path)
    robot, step = scenario.robot, scenario.clock.step_size
    speeds = np.array([WHEELS[name].get(joint, (0, 0)) for joint in robot.joints]).T
    kp, kd = gains(Twin(path, scenario), robot)
    for is_turn, speed in enumerate(speeds):
        simulation, twin = Simulation(scenario), Twin(path, scenario)
        start, model, data = simulation.observe(), twin.model, twin.data
        model.opt.cone = cone or model.opt.cone

        def law(time, q, v, start=start, speed=speed):
            angle = time**2 / (2 * RAMP) if time < RAMP else time - RAMP / 2
            effort = kp * (start.q + angle * speed - q) + kd * (min(time / RAMP, 1) * speed - v)
            return effort.clip(robot.effort_lower, robot.effort_upper)

        turns = np.zeros(2)
        base = model.jnt_dofadr[np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_FREE)[0]]
        for _ in range(scenario.clock.steps(DURATION)):
            seen = simulation.observe()
            simulation.submit(Command(law(seen.time, seen.q, seen.v)))
            simulation.advance()
            mujoco.mj_fwdPosition(model, data)
            positions, jacobian = twin.rows()
            data.qfrc_applied = law(seen.time, positions, jacobian @ data.qvel) @ jacobian
            mujoco.mj_step(model, data)
            turns += step * np.array([simulation.state.v[5], data.qvel[base + 5]])
        ends = np.array([simulation.state.q[:2], data.qpos[base : base + 2]])
        yield turns if is_turn else np.linalg.norm(ends - start.base.position[:2], axis=1)


def measure():
    heights, turns = np.transpose([lift(seed) for seed in range(CUBES)])
    lifted = (heights > 0.15).sum()
    yield f"the Panda lifts {lifted} of {CUBES}, turned by {turns.max():.3f} rad at most"
    for name in WHEELS:
        (ahead, theirs), (turned, their_turn) = travels(name)
        _, (_, on_cone) = travels(name, mujoco.mjtCone.mjCONE_ELLIPTIC)
        yield (
            f"{name}: {ahead:.3f} m beside {theirs:.3f}; {turned:.3f} rad beside {their_turn:.3f}, "
            f"or {on_cone:.3f} with MuJoCo's round cone"
        )
