"""Each argument of each public function, given each of some wrong values."""

import math
import warnings

import numpy as np
import pytest

import torquelab
from torquelab import Base, Command, InputError, Simulation, load_robot, load_scenario

# No argument takes any of the first few.
NONSENSE = [object(), 1j, [["x"], []], {"no such": "key"}, np.full((2, 2, 2, 2), np.nan)]
DOUBTFUL = [None, "", "x", b"x", True, -1, 2.5, math.nan, 10**30, [], [None] * 2, {1: 2}, {2}]
DOUBTFUL += [np.zeros(5), np.array(["a", "b"]), np.full(2, np.inf), print, [1, 2]]
DATA = {
    "robot": {"model": "ur5e", "base": "floating", "lock": ["wrist*", "elbow*"]},
    "duration": 0.004,
}


def calls():
    """Return each function with arguments that it accepts."""
    scenario = load_scenario(DATA)
    simulation, robot, q = Simulation(scenario), scenario.robot, np.zeros(2)
    state, base = robot.at(), Base(np.zeros(3), np.array([0, 0, 0, 1.0]))
    frame, target = {"frame": robot.frames[-1]}, scenario.reference.at(0)
    found = {
        load_robot: {"model": "leg2", "lock": [], "mass_scale": 1},
        load_scenario: {"scenario": DATA, "overrides": [], "kinematic": False},
        torquelab.run: {"scenario": scenario, "listeners": [], "kinematic": False},
        torquelab.simulate: {"scenario": scenario},
        torquelab.check_scenario: {"scenario": scenario},
        torquelab.linearize: {"scenario": scenario, "q": q, "v": q, "effort": q},
        Simulation: {"scenario": scenario},
        scenario.with_value: {"dotted_key": "seed", "value": 1},
        scenario.reference.at: {"time": 0},
        robot.at: {"q": q, "v": q, "base": base},
        robot.difference: {"q": q, "target": q},
        robot.tracking: {"target": target, "q": q, "v": q},
        robot.rates: {"target": target},
        state.pose: frame,
        state.jacobian: frame,
        state.drift: frame,
        state.poses: {"frames": robot.frames},
        state.acceleration: {"effort": q},
        state.inverse_dynamics: {"acceleration": np.zeros(8)},
        simulation.submit: {"command": q, "controller": None},
        simulation.forward: {"effort": q},
        simulation.advance: {"most": 1},
        simulation.rollout: {"efforts": np.zeros((1, 1, 2)), "threads": 1}
        | {"starts": {"q": [q]}, "parameters": {}, "sensors": False, "contacts": False},
        simulation.derivatives: {"effort": q},
        simulation.set_parameters: {"parameters": {}},
        simulation.restore: {"saved": simulation.snapshot()},
        simulation.reset: {"seed": 0, "state": {}},
        simulation.switch: {"names": "passive"},
        simulation.steer: {"push": None, "state": {"q": 0}},
        lambda **parts: simulation.submit(Command(**parts)): dict.fromkeys(vars_of(Command), q),
        lambda **parts: robot.at(base=Base(**parts)).com: vars(base),
    }
    return found | gym_calls(scenario)


def vars_of(record):
    return list(record.__dataclass_fields__)


def gym_calls(scenario):
    try:
        make = torquelab.gym.make
    except InputError:
        return {}
    environment, names = make(scenario), ("reward", "terminated", "observe", "rate", "render_mode")
    environment.reset()
    return {
        make: {"scenario": scenario, "action": "effort", "randomize": {}} | dict.fromkeys(names),
        torquelab.gym.make_vec: {"scenario": scenario, "num_envs": 2, "threads": 1}
        | {"autoreset_mode": "NextStep"},
        environment.reset: {"seed": 0, "options": {}},
        environment.step: {"action": np.zeros(2)},
    }


def outcomes(values):
    for function, good in calls().items():
        function(**good)
        for name in good:
            for value in values:
                try:
                    with warnings.catch_warnings(action="ignore"):
                        function(**good | {name: value})
                    outcome = "accepted"
                except InputError:
                    continue
                except Exception as error:
                    outcome = repr(error)[:60]
                yield f"{function.__qualname__}({name}={value!r:.20}): {outcome}"


@pytest.mark.parametrize("value", NONSENSE, ids=lambda value: type(value).__name__)
def test_nonsense_is_an_input_error(value):
    passed_on = "Robot.difference(q=array", "Robot.difference(target=array"  # NaN is no reference
    assert [line for line in outcomes([value]) if not line.startswith(passed_on)] == []


def test_what_is_not_accepted_is_an_input_error():
    assert [line for line in outcomes(DOUBTFUL) if not line.endswith("accepted")] == []
