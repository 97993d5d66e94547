"""No use of a Simulation, from any number of threads, takes the interpreter down."""

import copy
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from torquelab import InputError, Simulation, load_scenario


@pytest.fixture
def landed():
    simulation = Simulation(load_scenario("humanoid_drop", ["controllers.*.rate=50"]))
    while simulation.step < 130:
        simulation.advance(130 - simulation.step)
    return simulation


def test_rollouts_from_several_threads_at_once_are_those_of_one(landed):
    efforts = np.random.default_rng(0).normal(size=(8, 2, 30, 23))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda each: landed.rollout(each, threads=2), efforts))
    for paths, each in zip(together, efforts, strict=True):
        assert (paths.q == landed.rollout(each).q).all()


def test_threads_that_share_a_simulation_get_results_or_are_told_not_to(landed):
    saved, effort, untouched = landed.snapshot(), np.zeros(23), copy.copy(landed)
    calls = (
        lambda: landed.advance(20),
        lambda: landed.forward(effort),
        lambda: landed.restore(saved),
        lambda: landed.rollout(np.zeros((1, 5, 23))),
        landed.touching,
        landed.snapshot,
    )

    def work(seed):
        refusals, chance = [], random.Random(seed)
        for _ in range(150):
            try:
                chance.choice(calls)()
            except InputError as error:
                refusals.append(str(error))
        return refusals

    with ThreadPoolExecutor(3) as pool:
        assert all("another thread" in text for texts in pool.map(work, range(3)) for text in texts)
    landed.restore(saved)
    landed.advance(10), untouched.advance(10)
    assert landed.plant.row == untouched.plant.row


@pytest.mark.parametrize("count", [0, -1, 2.5, "3", None])
def test_advance_refuses_what_is_no_count_of_steps(landed, count):
    with pytest.raises(InputError, match="a whole number of steps"):
        landed.advance(count)
    assert landed.step == 130
