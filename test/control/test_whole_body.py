import numpy as np
import pytest
from pytest import approx

from torquelab.control.legged.program import _solved


@pytest.mark.parametrize("seed", range(10))
def test_the_programs_answer_meets_the_conditions_of_an_optimum(seed):
    random = np.random.default_rng(seed)
    root, rows = random.normal(size=(12, 12)), random.normal(size=(30, 12))
    hessian, gradient = root @ root.T + 0.01 * np.eye(12), 10 * random.normal(size=12)
    least = rows @ random.normal(size=12) - random.random(30)
    x = _solved(hessian, gradient, rows, least)
    binds = rows @ x - least < 1e-6
    multipliers = np.linalg.lstsq(rows[binds].T, hessian @ x - gradient, rcond=None)[0]
    assert (rows @ x - least).min() > -1e-6 and multipliers.min() > 0
    assert rows[binds].T @ multipliers == approx(hessian @ x - gradient, abs=1e-6)
