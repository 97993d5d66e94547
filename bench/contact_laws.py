"""How many seeded scenes break a law that must hold on all of them. The laws are in laws/."""

import contextlib
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from laws import LAWS, conservation, drawing, fits, mechanisms  # noqa: F401

from torquelab import DivergenceError

SCENES = 10_000


def excess(name, seed):
    """Return by how many times its allowance one scene misses a law. Over 1, it breaks it."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            return float(LAWS[name](np.random.default_rng(seed)))
        except DivergenceError:
            return np.inf


def measure(scenes=SCENES):
    seeds = range(-(-scenes // len(LAWS)))
    with ProcessPoolExecutor() as pool:
        for name in LAWS:
            found = np.array(list(pool.map(partial(excess, name), seeds, chunksize=8)))
            broken = np.flatnonzero(~(found <= 1))
            first = f", such as the seeds {broken[:3].tolist()}" * bool(len(broken))
            worst = f"the worst misses by {found.max():.2g} of its allowance"
            count = f"{len(broken)} of {len(seeds)} break it"
            yield f"{name.replace('_', ' ')}: {count}{first}; {worst}"
