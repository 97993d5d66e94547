import numpy as np
import pytest
from pytest import approx

from support import scenario_of
from torquelab import InputError

POINTS = [
    {"target": {"elbow_joint": 2}},
    {"target": {"elbow_joint": 3, "wrist_1_joint": -2}},
    {"at": 4.9, "target": [0] * 6},
]
REFERENCES = {
    "hold": {},
    "step": {"target": {"elbow_joint": 2}, "at": 0.5},
    "ramp": {"target": {"elbow_joint": 2}, "at": 0.5, "duration": 2},
    "sine": {"amplitude": {"elbow_joint": 0.5}, "frequency": 0.25, "phase": 0.1},
    "waypoints": {"points": POINTS},
}


def reference(kind, **keys):
    data = {
        "robot": {"model": "ur5e"},
        "initial": {"q": 1},
        "reference": {"type": kind, **(keys or REFERENCES[kind])},
    }
    return scenario_of(data).reference


@pytest.mark.parametrize(
    ("kind", "elbow"), [("hold", 1), ("step", 2), ("ramp", 1.25), ("sine", 1 + 0.5 * np.cos(0.1))]
)
def test_values_and_that_a_joint_left_out_stays_put(kind, elbow):
    assert reference(kind).at(1).q == approx([1, 1, elbow, 1, 1, 1])


@pytest.mark.parametrize("kind", REFERENCES)
def test_velocity_and_acceleration_are_the_derivatives(kind):
    path, times, step = reference(kind), np.linspace(0.013, 5, 57), 1e-6
    assert path.positions(times) == approx(np.array([path.at(time).q for time in times]))
    for time in times:
        before, now, after = (path.at(time + offset) for offset in (-step, 0, step))
        assert (after.q - before.q) / (2 * step) == approx(now.v, abs=1e-6)
        assert (after.v - before.v) / (2 * step) == approx(now.a, abs=1e-6)


def test_waypoints_are_smooth_within_the_velocity_limit_and_never_overshoot():
    path = reference("waypoints")
    q, v, a = np.array([path.at(time) for time in np.arange(0, 5, 1e-4)]).transpose(1, 0, 2)
    assert 0.9 * np.pi < abs(v).max() <= np.pi
    assert abs(np.diff(a, axis=0)).max() < 0.1
    assert (q.max(), q.min(), *q[-1]) == approx([3, -2, *[0] * 6], abs=1e-6)


def test_a_waypoint_that_comes_too_soon_is_refused():
    with pytest.raises(InputError, match=r"points\.0: .*'elbow_joint' needs a speed of 18\.8"):
        reference("waypoints", points=[{"at": 0.1, "target": {"elbow_joint": 2}}])
    with pytest.raises(InputError, match=r"points\.1: .*later"):
        reference("waypoints", points=[{"at": 2, "target": 1}, {"at": 1, "target": 1}])


@pytest.mark.parametrize("kind", REFERENCES)
def test_setpoints_that_were_prepared_have_the_bits_of_those_that_were_not(kind):
    own, times = reference(kind, **REFERENCES[kind]), np.arange(3, 6000, 7) / 1000
    alone = [np.array(own.at(time)).tobytes() for time in times.tolist()]
    own.prepare(times)
    assert [np.array(own.at(time)).tobytes() for time in times.tolist()] == alone
