"""The same laws on things with joints, stops and loops."""

import numpy as np

from laws import law
from laws.runs import run_mjcf

HARD = 'solref=".002 1" solimp=".9999 .9999 .001"'


@law
def no_stop_or_floor_gives_more_than_it_took(random):
    """An arm is thrown at its stops and the floor, and then pressed into them and let go."""
    count, bodies = random.integers(1, 4), ""
    for _ in range(count):
        stop = f'solreflimit="{random.choice([0.002, 0.02, 0.05])} {random.choice([0.3, 1, 2])}"'
        bodies = (
            f'<body pos=".2 0 0"><joint axis="0 1 0" range="-20 {random.uniform(5, 40)}" {stop}'
            ' armature=".01"/><geom type="capsule" size=".02" fromto="0 0 0 .2 0 0"/>'
            f"{bodies}</body>"
        )
    floor = f'<geom type="plane" size="1 1 1" pos="0 0 {-random.uniform(0.03, 0.2)}"/>'
    amplitudes, rate = random.uniform(1, 30, count), random.uniform(5, 30)
    done = run_mjcf(
        floor + bodies,
        '<option timestep=".001"/>',
        0.8,
        lambda time: amplitudes * np.sin(rate * time) ** 3,
    )
    v, efforts = done.states.v, done.states.effort[1:]
    works = 1e-3 * (efforts * (v[1:] + v[:-1]) / 2).sum(axis=1)
    energies = done.energies(every=1)
    return (energies[1:] - energies[0] - works.cumsum()).max() / (0.01 * abs(works).sum())


@law
def no_loop_gives_energy(random):
    """A chain is pinned at both ends: straight, nearly so, or slack."""
    count, length = random.integers(2, 6), random.uniform(0.1, 0.5)
    bend, heading = (
        random.choice([0, 10 ** random.uniform(-4, -0.3)]),
        random.choice([0, random.uniform(-1, 1)]),
    )
    bodies = ""
    for number in reversed(range(count)):
        place = f'pos="{length} 0 0" euler="0 {-bend} 0"' if number else f'euler="0 {heading} 0"'
        bodies = (
            f'<body name="b{number}" {place}><joint axis="0 1 0" damping=".001"/>'
            f'<geom type="capsule" size=".005" fromto="0 0 0 {length} 0 0"'
            f' mass="{random.uniform(0.1, 1)}"/>{bodies}</body>'
        )
    rest = '<compiler angle="radian"/><option timestep=".001"><flag contact="disable"/></option>'
    rest += f'<equality><connect body1="b{count - 1}" anchor="{length} 0 0"/></equality>'
    done = run_mjcf(bodies, rest, 1.0)
    energies, weight = done.energies(every=5), 9.81 * done.scenario.robot.moving_mass
    # A first-order step wobbles by a share of what is in play, and this is a lift of 0.1 mm.
    return (energies.max() - energies[0]) / (0.05 * done.kinetic.max() + 1e-4 * weight)


@law
def a_wedge_stops_a_slider(random):
    """However slight its slope is."""
    slope, room = 10 ** random.uniform(-3, -1), random.uniform(0.02, 0.1)
    height = (0.1 + room * np.sin(slope)) / np.cos(slope)
    bodies = f'<geom type="box" size="2 .1 .05" pos="0 0 {height}" euler="0 {slope} 0" {HARD}/>'
    bodies += f'<body><joint type="slide" axis="1 0 0"/><geom size=".05" mass="1" {HARD}/></body>'
    rest = '<compiler angle="radian"/><option timestep=".001" gravity="0 0 0"/>'
    done = run_mjcf(bodies, rest, 0.6, lambda _: np.array([2.0]))
    return abs(done.states.q[-1, 0] - room) * slope / 1e-5
