"""The largest push that `balance` survives, as a fraction of the capture-point bound."""

import math
from functools import cache
from itertools import product

from models import ATOM01
from scipy.spatial import ConvexHull

from torquelab import load_scenario, run
from torquelab.robot.dynamics import Dynamics

SETTLED = 1.5  # s
PUSH_DURATION = 0.1  # s
CORNERS = list(product((-1, 1), repeat=3))


@cache
def standing(robot):
    """Both stand straight, with their own sensor noise, under the same default gains."""
    overrides = ["active=balance", "duration=5.5"]
    if robot == "atom01":
        overrides += [f"robot.model={ATOM01}", "world={}", "sensors={}"]
    return load_scenario("humanoid_stand", overrides)


def pushed(scenario, heading, impulse):
    """Push the torso at its centre of mass, with an impulse in N·s."""
    force = [
        impulse / PUSH_DURATION * math.cos(heading),
        impulse / PUSH_DURATION * math.sin(heading),
        0,
    ]
    torso = next(link for link in scenario.robot.frames if link.startswith("torso"))
    push = {"link": torso, "force": force, "duration": PUSH_DURATION}
    return scenario.with_value("events", [{"at": SETTLED, "push": push}])


def largest_push(scenario, heading, guess, step):
    """Return the impulse that it survives, a step below one that fells it."""

    @cache
    def falls(steps):
        return run(pushed(scenario, heading, guess + steps * step))["fell"]

    steps = 0
    while falls(steps):
        steps -= 1
    while not falls(steps + 1):
        steps += 1
    return guess + steps * step


def capture_point_bound(scenario, heading):
    """Return mass × √(g / height) × the distance from the centre of mass to the support's edge."""
    com, edges = _support(scenario)
    approach = edges[:, :2] @ [math.cos(heading), math.sin(heading)]
    distances = -(edges[:, :2] @ com[:2] + edges[:, 2])[approach > 1e-9] / approach[approach > 1e-9]
    return scenario.robot.mass * math.sqrt(9.81 / com[2]) * float(distances.min())


@cache
def _support(scenario):
    blocks, robot, points = [], scenario.robot, []
    run(scenario.with_value("duration", SETTLED), [blocks.append])
    state = Dynamics(robot, blocks[-1].states.q[-1], blocks[-1].states.v[-1])
    for geom in (geom for geom in scenario.world.geoms if geom.owner is robot):
        pose, shape = state.pose(geom.link), geom.shape
        corners = shape.size * CORNERS if shape.kind == "box" else shape.vertices
        if corners is not None:  # no other shape is a sole
            on_link = corners @ shape.placement.rotation.T + shape.placement.translation
            points += list(on_link @ pose.rotation.T + pose.position)
    return state.com, ConvexHull([point[:2] for point in points if point[2] < 1e-3]).equations


def measure():
    for robot in ("humanoid", "atom01") if ATOM01.exists() else ("humanoid",):
        scenario, cells = standing(robot), []
        for direction in range(8):
            heading = direction * math.pi / 4
            bound = capture_point_bound(scenario, heading)
            impulse = largest_push(scenario, heading, 0.8 * bound, 0.05 * bound)
            cells.append(f"{45 * direction}°: {impulse:.1f} N·s ({impulse / bound:.0%})")
        yield f"{robot}: {', '.join(cells)}"
