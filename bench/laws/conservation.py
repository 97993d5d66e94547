"""Nothing gives back more than it took, momentum is kept, and no overlap goes unreported."""

import numpy as np

from laws import law
from laws.audit import unreported_overlap
from laws.runs import run
from laws.scenes import AT_REST, dropped, tumbling


@law
def no_contact_gives_energy(random):
    """Over any stretch of time, past 1% of what the drop had."""
    energies = run(dropped(random, random.choice([0, 0.7])), 0.6).energies(every=5)
    return (energies - np.minimum.accumulate(energies)).max() / (0.01 * energies[0])


@law
def momentum_is_kept(random):
    """Of balls, whose centre of mass is their origin."""
    places = {"a": [-0.1, 0, 0], "b": [0, *random.uniform(-0.03, 0.03, 2)], "c": [0.1, 0, 0]}
    balls = {
        name: {"sphere": random.uniform(0.02, 0.045), "mass": 10 ** random.uniform(-1, 1)}
        | {"position": place, "damping_ratio": random.uniform(0.05, 1)}
        | {"linear_velocity": np.multiply(place, -random.uniform(5, 20))}
        for name, place in places.items()
    }
    done = run(balls, 0.15, ground="none", gravity=0)
    momenta = np.array([keys["mass"] * done.twists(name)[:, :3] for name, keys in balls.items()])
    total = momenta.sum(axis=0)
    return abs(total - total[0]).max() / (1e-4 * abs(momenta[:, 0]).sum())


@law
def a_cradle_passes_its_speed_to_the_last_ball(random):
    radius, gap, speed = (
        random.uniform(0.01, 0.04),
        random.choice([0, 10 ** random.uniform(-4, -2.7)]),
        random.uniform(0.3, 2),
    )
    ball = {"sphere": radius, "mass": 0.1, "damping_ratio": 0.01, "friction": 0}
    places = (2 * radius + gap) * np.arange(random.integers(2, 6))
    balls = {f"b{n}": ball | {"position": [x, 0, 0]} for n, x in enumerate(places)}
    balls["b0"] |= {"position": [-0.01, 0, 0], "linear_velocity": [speed, 0, 0]}
    last = run(balls, 0.15, ground="none", gravity=0).twists(f"b{len(places) - 1}")[-1, 0]
    return abs(last / speed - 1) / 0.1


@law
def every_overlap_is_reported(random):
    return unreported_overlap(run(dropped(random), 0.6), every=10) / AT_REST


@law
def every_overlap_of_concave_meshes_is_reported_and_slight(random):
    """Slight is half of what the fastest point, 6 cm from its centre, goes in a step."""
    done = run(dropped(random, 1.0), 0.6)
    speeds = np.linalg.norm(done.states.object_v.reshape(-1, 2, 3), axis=2) @ [1, 0.06]
    depth = done.penetration.max() / (speeds.max() * 1e-3 / 2)
    return max(unreported_overlap(done, every=20) / AT_REST, depth)


@law
def no_bounce_gives_energy(random):
    """A lively shape strikes the ground off its centre, with friction."""
    thing = tumbling(random, "thing", [0, 0, 0.1], 0.2)
    thing |= {"damping_ratio": 10 ** random.uniform(-3, -1)}
    thing |= {"linear_velocity": [*random.uniform(-1, 1, 2), -random.uniform(0.5, 3)]}
    energies = run({"thing": thing}, 0.15, gravity=0).energies(every=1)
    return (energies - np.minimum.accumulate(energies)).max() / (0.01 * energies[0])
