"""Each symptom is named when it is provoked, and its remedy cures it."""

import pytest

from support import scenario_of, simulate
from torquelab import Simulation, run
from torquelab.analysis.findings import check_before_run
from torquelab.analysis.summary import Scorer
from torquelab.simulation.runner import run_to_end

SLIPPERY = "world.ground={type: plane, slope: 0.02, friction: 0.01}"


@pytest.mark.parametrize(
    ("symptom", "name", "cause", "cure"),
    [
        ("blow-up", "pendulum_balance", ["controllers.pd.rate=20"], "controllers.pd.rate=100"),
        ("saturation", "arm_saturated", [], "robot.joints.*.effort_limit=1000"),
        (
            "penetration",
            "humanoid_drop",
            ["world.ground.time_constant=0.05"],
            "world.ground.time_constant=0.002",
        ),
        (
            "foot chatter",
            "humanoid_stand",
            ["controllers.pd.kd=100", "initial.v=0.01"],
            "controllers.pd.kd=5",
        ),
        ("slip", "humanoid_stand", [SLIPPERY], "world.ground.friction=0.9"),
        ("solver at its cap", "humanoid_squat", ["physics.iterations=1"], "physics.iterations=100"),
        (
            "joint drift",
            "pendulum_swing",
            ["robot.joints.*.damping=100"],
            "robot.joints.*.friction=20",
        ),
        (
            "fall",
            "humanoid_stand",
            ["initial.base.linear_velocity=[1,0,0]"],
            "initial.base.linear_velocity=[0.05,0,0]",
        ),
    ],
)
def test_a_symptom_and_its_cure(symptom, name, cause, cure):
    assert symptom in simulate(name, "duration=3", *cause).symptoms
    assert symptom not in simulate(name, "duration=3", *cause, cure).symptoms


@pytest.mark.parametrize(
    "case",
    [
        ("humanoid_collapse",),
        ("humanoid_stand", SLIPPERY, "duration=3"),
        ("humanoid_stand", "controllers.pd.kd=100", "initial.v=0.01", "duration=2.1"),
        ("quadruped_walk", "events=[]", "duration=2.3"),
        ("ur5e_impedance", "events=[]", "duration=2.3"),
        ("arm_step",),
    ],
)
def test_the_short_blocks_of_a_live_run_give_the_same_summary_to_the_bit(case):
    scenario = scenario_of(*case)
    simulation = Simulation(scenario)
    scorer = Scorer(simulation, check_before_run(scenario))
    live, whole = scorer.summary(run_to_end(simulation), 1.0), run(scenario)
    assert live | {"real_time_factor": None} == whole | {"real_time_factor": None}
