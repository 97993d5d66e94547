"""Seeded scenes in one mode of contact each, and the central differences of their steps."""

from pathlib import Path

import numpy as np
import pinocchio as pin

from torquelab import Command, Simulation, load_scenario

EXACT = {"tolerance": 1e-13, "iterations": 1000}
SHAPES = {
    "box": [0.2, 0.15, 0.1],
    "sphere": 0.08,
    "cylinder": [0.06, 0.2],
    "capsule": [0.05, 0.2],
    "ellipsoid": [0.2, 0.16, 0.12],
}
TENDONS = """<mujoco><option timestep="0.001" integrator="implicitfast" density="1"/><worldbody>
  <site name="top" pos="0.2 0 1.3"/>
  <body pos="0 0 1"><joint name="a" type="ball" damping=".1" stiffness="2"/>
    <geom type="capsule" fromto="0 0 0 .3 0 0" size=".03"/>
    <body pos=".3 0 0" gravcomp=".5"><joint name="b" axis="0 1 0" frictionloss=".05"/>
      <geom type="capsule" fromto="0 0 0 .3 0 0" size=".03"/><site name="tip" pos=".3 0 0"/>
      <body pos=".3 0 0"><joint name="c" type="slide" axis="1 0 0"/><geom size=".02"/></body>
  </body></body></worldbody>
  <tendon><spatial name="t" stiffness="20" damping="1">
    <site site="top"/><site site="tip"/></spatial>
    <fixed name="f" damping=".3">
    <joint joint="b" coef="1"/><joint joint="c" coef="2"/></fixed></tendon>
  <actuator><position tendon="t" kp="50" kv="2"/><position joint="b" kp="5" kv=".2"/>
    <motor joint="c"/></actuator></mujoco>"""


def settled(data, steps, command=None):
    """Return a Simulation that starts afresh from where some steps have led."""
    data["physics"] = data.get("physics", {}) | EXACT
    simulation = Simulation(load_scenario(data))
    for _ in range(steps):
        if command:
            simulation.submit(command(simulation.observe()))
        simulation.advance()
    return simulation


def on_a_slope(random, support, friction, steps, **body):
    kind = random.choice([*SHAPES]) if "kind" not in body else body.pop("kind")
    lying = [np.pi / 2 * (kind in ("cylinder", "capsule")), 0, random.uniform(-0.3, 0.3)]
    thing = {str(kind): SHAPES[kind], "mass": random.uniform(0.2, 3), "rpy": lying} | body
    world = {"gravity": [*random.uniform(0.5, 1.5, 2), -9.8], "objects": {"thing": thing}}
    if support == "plane":
        world["ground"] = {"type": "plane", "friction": friction}
    else:
        slab = {"box": [3, 3, 0.1], "position": [0, 0, -0.05], "fixed": True, "friction": friction}
        world["objects"]["slab"] = slab | ({} if support == "slab" else support)
    robot = {"robot": {"model": "pendulum"}, "initial": {"base": {"position": [9, 9, 9]}}}
    return settled(robot | {"world": world}, steps), np.zeros(1)


def sticking(random):
    return on_a_slope(random, random.choice(["plane", "slab"]), 0.9, 30, kind="box")


def sliding(random):
    velocity = [*random.uniform(1, 2, 2), 0]
    return on_a_slope(random, random.choice(["plane", "slab"]), 0.15, 30, linear_velocity=velocity)


def spinning(random):
    motion = {"linear_velocity": [*random.uniform(1, 2, 2), 0], "angular_velocity": [0, 0, 4]}
    upright = {"kind": "cylinder", "rpy": [0, 0, random.uniform(-3, 3)]} | motion
    return on_a_slope(random, random.choice(["plane", "slab"]), 0.15, 30, **upright)


def rolling(random):
    kind = random.choice(["sphere", "cylinder", "capsule"])
    return on_a_slope(random, random.choice(["plane", "slab"]), 0.9, 200, kind=kind)


def on_a_belt(random):
    grain = {"friction_direction": [1, random.uniform(-1, 1), 0], "cross_friction": 0.1}
    return on_a_slope(random, {"surface_velocity": [1, -2, 0]} | grain, 0.3, 30, kind="box")


def stacked(random):
    low = {"box": [0.4, 0.4, 0.1], "mass": 2, "friction": 0.2, "linear_velocity": [1, 0.5, 0]}
    kind = str(random.choice(["box", "sphere"]))
    top = {kind: SHAPES[kind], "mass": 1, "position": [0.02, 0.03, 0.15 if kind == "box" else 0.18]}
    top |= {"rpy": [0, 0, random.uniform(0.1, 0.6)], "friction": 0.1}
    world = {"ground": "plane", "objects": {"low": low, "top": top}}
    robot = {"robot": {"model": "pendulum"}, "initial": {"base": {"position": [9, 9, 9]}}}
    return settled(robot | {"world": world}, 30), np.zeros(1)


def in_the_air(random):
    model = str(random.choice(["ur5e_gripper", "humanoid", "cartpole"]))
    drives = {"damping": 0.3, "friction": 0.02, "efficiency": 0.9, "no_load_speed": 9}
    data = {"robot": {"model": model, "self_collision": False, "joints": {"*": {"armature": 0.02}}}}
    data["physics"] = {"integrator": "rk4" if random.random() < 0.3 else "semi_implicit_euler"}
    data["robot"]["joints"]["*"] |= drives if model == "ur5e_gripper" else {}
    robot = load_scenario(data).robot
    q = random.uniform(*np.clip([0.8 * robot.lower, 0.8 * robot.upper], -1, 1)).clip(
        robot.lower + 0.01
    )
    v = random.choice([-1, 1], len(q)) * random.uniform(0.3, 1, len(q))
    data["initial"] = {"q": q, "v": v}
    if robot.floating:
        data["initial"]["base"] = {"rpy": random.normal(size=3), "angular_velocity": [1, 2, -1]}
    return settled(data, 1), random.uniform(0.2, 1, len(q)) * (robot.effort_limits > 0)


def on_a_stop(random):
    upper = random.uniform(0.1, 0.5)
    data = {"robot": {"model": "leg3", "joints": {"*": {"upper": upper, "lower": -2}}}}
    data["initial"] = {"q": [upper, -0.3, 0], "v": [0, 0.5, -0.5]}
    return settled(data, 10, lambda seen: [30, 0, 0]), np.array([30.0, 0, 0])


def in_a_loop(random):
    effort = random.uniform(-1, 1) * (load_scenario("four_bar").robot.effort_limits > 0)
    return settled({"robot": {"model": "four_bar"}}, random.integers(50, 300)), effort


def on_tendons(random):
    Path("tendons.xml").write_text(TENDONS)
    simulation = settled({"robot": {"model": "tendons.xml"}}, random.integers(30, 90))
    q = simulation.observe().q
    return simulation, Command(0 * q, q + random.uniform(-0.1, 0.1, len(q)))


def standing(random):
    drives = {"*": {"servo_kp": 80, "servo_kd": 2}}
    data = {"robot": {"model": "quadruped", "joints": drives}, "world": {"ground": "plane"}}
    data["physics"] = {"implicit_servos": bool(random.integers(2))}
    command = Command(np.zeros(12), random.uniform(-0.03, 0.03, 12))
    return settled(data, 60, lambda seen: command), command


def driving(random):
    data = {"robot": {"model": "rover", "base": "floating"}, "world": {"ground": "plane"}}
    effort = random.uniform(0.2, 0.6, 2)
    return settled(data, 200, lambda seen: effort), effort


SCENES = (
    *(sticking, sliding, spinning, rolling, on_a_belt, stacked, in_the_air),
    *(on_a_stop, in_a_loop, on_tendons, standing, driving),
)


def differences(simulation, command, nudge):
    """Return [A B] by central differences. The state's tangent is Pinocchio's own."""
    plant, trees = simulation.plant, simulation.plant.world.trees
    start = simulation.state
    q, v = np.concatenate(start[:2]), np.concatenate(start[2:4])
    ends_q, ends_v = (np.cumsum([getattr(t.model, n) for t in trees])[:-1] for n in ("nq", "nv"))
    sizes = [len(t.coordinates.independent(np.zeros(t.model.nv))) for t in trees]
    is_kept = np.concatenate(
        [np.arange(n) < n - len(t.description.actuators) for n, t in zip(sizes, trees, strict=True)]
    )
    command = command if isinstance(command, Command) else Command(command)

    def stepped(change):
        dq, dv, du = np.split(change, np.array([1, 2]) * is_kept.sum())
        spread = np.zeros((2, len(is_kept)))
        spread[:, is_kept] = dq, dv
        dq, dv = (
            [t.coordinates.spread(x) for t, x in zip(trees, np.split(row, np.cumsum(sizes)[:-1]))]  # noqa: B905
            for row in spread
        )
        own = zip(trees, np.split(q, ends_q), dq, strict=True)
        moved = np.concatenate([pin.integrate(t.model, x, d) for t, x, d in own])
        (a, b), (c, d) = (
            np.split(moved, [len(start.q)]),
            np.split(v + np.hstack(dv), [len(start.v)]),
        )
        plant.place(a, c, objects=(b, d))
        plant.step(Command(command.effort + du, *command.parts[1:]))
        return np.concatenate(plant.state[:2]), np.concatenate(plant.state[2:4])

    def between(low, high):
        lows, highs = np.split(low[0], ends_q), np.split(high[0], ends_q)
        motion = [pin.difference(t.model, a, b) for t, a, b in zip(trees, lows, highs, strict=True)]
        return [
            np.hstack([t.coordinates.independent(x) for t, x in zip(trees, own, strict=True)])[
                is_kept
            ]
            for own in (motion, np.split(high[1] - low[1], ends_v))
        ]

    scales = np.repeat([1, 100, 1000], [is_kept.sum(), is_kept.sum(), len(command.effort)]) * nudge
    columns = [np.hstack(between(stepped(-x), stepped(x))) for x in np.diag(scales)]
    plant.place(start.q, start.v, objects=(start.object_q, start.object_v))
    return np.transpose(columns) / (2 * scales)


def error_of(scene, seed):
    """Return the worst error of any block of A and B, as a share of that block's largest entry.

    It is None at a change of mode, which shows as differences that depend on their nudge.
    """
    simulation, command = scene(np.random.default_rng(seed))
    fine, coarse = (differences(simulation, command, nudge) for nudge in (2e-8, 6e-8))
    found, n = simulation.derivatives(command), len(fine) // 2

    def worst(other):
        blocks = [
            np.s_[r : r + n, c:e] for r in (0, n) for c, e in ((0, n), (n, 2 * n), (2 * n, None))
        ]
        return max(abs(other - fine)[b].max() / max(abs(fine[b]).max(), 1e-3) for b in blocks)

    return worst(np.hstack((found.a, found.b))) if worst(coarse) < 5e-5 else None
