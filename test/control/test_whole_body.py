import itertools

import numpy as np
import pytest
from pytest import approx

from support import joint, link, simulate, urdf
from torquelab import ControllerError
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


def test_an_answer_that_lies_far_from_the_free_minimum_is_found():
    assert _solved(np.eye(2), np.zeros(2), np.eye(2), np.array([1e8, -1])) == approx([1e8, 0])


@pytest.mark.parametrize(
    ("hessian", "least", "words"),
    [
        (np.eye(1), [1.0, 0.0], "contradict"),
        (-np.eye(1), [0.0, -1.0], "positive definite"),
        (np.full((1, 1), np.nan), [0.0, -1.0], "not finite"),
    ],
)
def test_a_program_with_no_solution_fails_by_name(hessian, least, words):
    with pytest.raises(ControllerError, match=f"whole-body program has no solution.*{words}"):
        _solved(hessian, np.zeros(1), np.array([[1.0], [-1.0]]), np.array(least))


def test_a_quadruped_whose_shins_are_boxes_that_lie_flat_walks_on_their_tips():
    parts = [link("trunk", 8, (0.06, 0.15, 0.18), shape='<box size="0.4 0.16 0.06"/>')]
    shin = """<collision><origin xyz="0 0 -0.09"/><geometry><box size="0.02 0.02 0.18"/>
        </geometry></collision>"""
    for index, (x, y) in enumerate(itertools.product((0.19, -0.19), (0.13, -0.13))):
        hip, thigh, lower = (f"{name}{index}" for name in ("hip", "thigh", "shin"))
        parts += [link(name, 0.3, [0.002] * 3, "0 0 -0.05") for name in (hip, thigh)]
        parts += [
            link(lower, 0.15, [0.002] * 3, "0 0 -0.09", inside=shin),
            joint(hip, "trunk", hip, axis="1 0 0", xyz=f"{x} {y} 0"),
            joint(thigh, hip, thigh, axis="0 1 0"),
            joint(lower, thigh, lower, axis="0 1 0", xyz="0 0 -0.18"),
        ]
    data = {"robot": {"model": urdf(*parts), "base": "floating"}, "world": {"ground": "plane"}}
    data |= {"initial": {"q": {"thigh*": 0.5, "shin*": -1.55}}, "duration": 3}
    run = simulate(data, "controllers.w={type: walk, rate: 500, velocity: [0.3, 0, 0]}")
    assert run.symptoms == [] and run.summary["distance"] > 0.5 and run.summary["peak_effort"] < 30
