import numpy as np
import pytest
from pytest import approx

from support import (
    MODELS,
    joint,
    link,
    needs_models,
    rotor,
    scenario_of,
    simulate,
    torquelab,
    urdf,
    write,
    write_doc_files,
)
from torquelab import check_scenario
from torquelab.analysis.stability import THOROUGH, Stability


def findings(scenario, *overrides):
    return [
        str(f)
        for f in check_scenario(scenario_of(scenario, *overrides)).findings
        if f.severity != "info"
    ]


@pytest.mark.parametrize(
    ("rate", "delay", "stable"),
    [
        (1000, 0, True),
        (100, 0, True),
        (40, 0, True),
        (25, 0, True),
        (20, 0, False),
        (1000, 0.025, True),
        (1000, 0.03, False),
        (100, 0.02, True),
        (100, 0.03, False),
    ],
)
def test_the_pendulums_outcomes_are_known_without_running(rate, delay, stable):
    overrides = f"controllers.pd.rate={rate}", f"controllers.pd.delay={delay}"
    output = torquelab(
        "check", "pendulum_balance", "--json", "--set", overrides[0], "--set", overrides[1]
    )
    assert (output.json["stable"], output.status) == ({"pd": stable}, int(not stable))
    summary = simulate("pendulum_balance", *overrides).summary
    assert summary["final_error"] < 1e-6 if stable else summary["status"] == "diverged"


def test_the_tutorial_gains_on_leg3_are_caught():
    scenario = scenario_of(
        {
            "robot": {"model": "leg3"},
            "initial": {"v": [0.1, 0, 0]},
            "controllers": {"pd": {"type": "pd", "kp": [300, 200, 150], "kd": [50, 40, 30]}},
            "duration": 1,
        }
    )
    checkup = check_scenario(scenario)
    mode = checkup.verdicts["pd"].mode
    assert (checkup.has_fault, mode.joint) == (True, "ankle_joint")
    assert np.exp(mode.growth_rate / 1000) == approx(4.71 - 1, rel=0.01)
    assert "'ankle_joint' goes first" in simulate(scenario).summary["reason"]


@pytest.mark.parametrize("seed", range(60))
def test_the_predicted_growth_is_the_simulated_one(seed):
    random = np.random.default_rng(seed)
    model, kind = [
        ("pendulum", "pd"),
        ("leg2", "pd"),
        ("leg2", "computed_torque"),
        ("leg3", "pd_gravity"),
        ("leg2", "servo"),
    ][seed % 5]
    kp, kd = (10 ** random.uniform([1, -0.5], [3, 1.3])).tolist()
    law = {
        "type": kind,
        "rate": int(random.choice([1000, 400, 250, 100, 60, 30])),
        "delay": int(random.choice([0, 0, 3, 10, 25])) / 1000,
    }
    law |= (
        {}
        if kind == "servo"
        else {"kp": kp, "kd": kd}
        | ({"ki": kp * random.uniform(0, 30)} if kind == "pd" and seed % 2 else {})
    )
    drives = {"*": {"lag": float(random.choice([0, 0.005])), "servo_kp": kp, "servo_kd": kd}}
    scenario = scenario_of(
        {
            "robot": {"model": model, "joints": drives},
            "initial": {"q": 1e-100, "v": 1e-100},
            "reference": {"target": 0},
            "controllers": {"c": law},
            "duration": 6,
        }
    )
    verdict = Stability(scenario, THOROUGH).verdict("c")
    run = simulate(scenario)
    size = np.maximum(abs(np.hstack((run.q, run.v))).max(axis=1), 1e-300)
    last = np.flatnonzero(np.maximum.accumulate(size) < 1e-6)[-1]  # while it is still linear
    early, late = (size[last * a // 8 : last * (a + 2) // 8].max() for a in (2, 6))
    assert np.log(late / early) / (last / 2000) == approx(
        verdict.mode.growth_rate, rel=0.1, abs=0.35
    )
    assert verdict.stable == (late < early) or abs(verdict.mode.growth_rate) < 0.35


def test_the_margins_are_the_edges():
    margins = torquelab("check", "pendulum_balance", "--json").json["loops"]["pd"]
    period = 1000 / margins["lowest_rate"]

    def grows(override):
        speed = abs(simulate("pendulum_balance", "initial.q=[1e-60]", override).v[:, 0])
        return speed[-1000:].max() > speed[:1000].max()

    assert [grows(f"controllers.pd.rate={1000 / steps}") for steps in (period, period + 1)] == [
        False,
        True,
    ]
    assert [
        grows(f"controllers.pd.delay={margins['longest_delay'] + more}") for more in (0, 0.001)
    ] == [False, True]


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("humanoid_stand", "contact"),
        ("pendulum_swing_up", "random"),
        ("pendulum_swing", "no feedback"),
    ],
)
def test_it_says_why_it_has_no_verdict(name, why):
    output = torquelab("check", name, "--json").json
    assert set(output["stable"].values()) == {None}
    assert why in output["findings"][0]["message"]


def test_a_users_law_with_memory_gets_a_verdict_and_one_with_a_kink_does_not():
    source = """
import numpy as np
from torquelab import Controller

class Filtered(Controller):
    smoothing: float
    def reset(self, observation):
        self.effort = 0.0
    def update(self, observation):
        wanted = float(-200 * observation.q[0] - 20 * observation.v[0])
        self.effort += self.smoothing * (wanted - self.effort)
        return [self.effort]

class Relay(Controller):
    def update(self, observation):
        return -20 * np.sign(observation.q)
"""
    path = write("laws.py", source)
    laws = {
        "quick": {"type": f"{path}:Filtered", "smoothing": 0.5},
        "slow": {"type": f"{path}:Filtered", "smoothing": 0.005},
        "relay": {"type": f"{path}:Relay"},
    }
    scenario = scenario_of("pendulum_balance").with_value("controllers", laws)
    assert {
        name: verdict.stable for name, verdict in check_scenario(scenario).verdicts.items()
    } == {"quick": True, "slow": False, "relay": None}
    assert simulate(scenario, "active=slow").summary["final_error"] > 1


def test_faults_of_the_model_and_the_start():
    impossible = urdf(
        '<link name="base"/>',
        link("a", inertia=(0.1, 0.1, 0.5)),
        joint("j", "base", "a"),
        name="a.urdf",
    )
    assert findings({"robot": {"model": impossible}})[0].startswith(
        "error: a: no body can have this inertia"
    )
    assert findings({"robot": {"model": rotor(1e-7)}})[0].startswith(
        "warning: j: it turns a tiny inertia"
    )
    assert findings({"robot": {"model": rotor(1e-7), "joints": {"j": {"armature": 0.01}}}}) == []
    assert (
        "elbow_joint: its initial position 4 is outside"
        in findings("ur5e_sine", "initial.q.2=4")[0]
    )
    assert (
        "error: left_foot: it starts 50.0 mm under"
        in findings("humanoid_stand", "initial.base.position=[0,0,0.7]")[0]
    )
    assert (
        "shoulder1_joint: holding the target against gravity takes 46.1"
        in findings("arm_saturated")[0]
    )
    assert "below the step" in findings("humanoid_stand", "world.ground.time_constant=0.0005")[0]


@needs_models
def test_an_mjcf_range_far_above_the_urdfs_limit():
    pytest.importorskip("mujoco")
    output = torquelab(
        "check", MODELS / "atom01/mjcf/atom01.xml", MODELS / "atom01/urdf/atom01.urdf"
    )
    assert "left_ankle_roll_joint: its effort limit is 200 in the first file and 27" in output.out


def test_where_the_drives_delay_is_the_cause_the_delay_that_cures_it_is_given():
    def late(delay):
        return scenario_of("pendulum_balance", f"robot.joints.*.delay={delay}")

    checkup = check_scenario(late(0.04))
    longest = checkup.margins["pd"].longest_loop_delay
    assert f"a delay of up to {1000 * longest:g} ms in all" in checkup.findings[0].message
    assert [check_scenario(late(longest + more)).verdicts["pd"].stable for more in (0, 0.001)] == [
        True,
        False,
    ]


@pytest.mark.parametrize("kd", [5, 20, 60, 200, 400])
def test_two_controllers_of_some_joints_get_the_verdict_of_one_that_has_them_all(kd):
    law = {"type": "pd", "rate": 200, "kp": 300, "kd": kd / 10}
    data = {"robot": {"model": "leg2"}, "initial": {"q": [0.3, -0.6]}, "duration": 2}
    whole = check_scenario(scenario_of(data | {"controllers": {"both": law}})).verdicts["both"]
    parts = {name: law | {"joints": f"{name}_joint"} for name in ("hip", "knee")}
    verdicts = check_scenario(scenario_of(data | {"controllers": parts})).verdicts.values()
    assert all(verdict.stable for verdict in verdicts) == whole.stable
    assert max(v.mode.growth_rate for v in verdicts if v.mode) == approx(
        whole.mode.growth_rate, rel=1e-4
    )


def test_only_the_controller_that_shakes_is_blamed_and_the_run_agrees():
    arm = {"type": "computed_torque", "joints": ["shoulder_*", "elbow_*", "wrist_*"], "rate": 500}
    data = {
        "robot": {"model": "ur5e_gripper"},
        "initial": {"q": [0, -1.5, 1.5, -1.5, -1.5, 0, 0.02]},
    }
    data |= {"reference": {"type": "ramp", "target": {"finger_joint": 0.021}}, "duration": 2}
    for kd, is_stable in ((5, True), (2000, False)):
        hand = {"type": "pd", "joints": "finger_joint", "rate": 250, "kp": 400, "kd": kd}
        scenario = scenario_of(data | {"controllers": {"arm": arm, "hand": hand}})
        verdicts = check_scenario(scenario).verdicts
        assert (verdicts["arm"].stable, verdicts["hand"].stable) == (True, is_stable)
        assert ("saturation" not in simulate(scenario).symptoms) == is_stable


def test_links_that_a_loop_carries_along_are_not_said_to_collide():
    pytest.importorskip("mujoco")

    def bar(name, start, end, inside=""):
        shape = f'<geom type="capsule" fromto="0 0 0 {end}" size=".01"/>'
        return f'<body name="{name}" pos="{start}"><joint name="{name}"/>{shape}{inside}</body>'

    crank = bar("crank", "0 0 0", "0 .3 0", bar("coupler", "0 .3 0", ".2 0 0"))
    path = write(
        "parallel.xml",
        f"""<mujoco><worldbody>{crank}{bar("rocker", ".2 0 0", "0 .27 0")}</worldbody>
        <equality><connect body1="coupler" body2="rocker" anchor=".2 0 0"/></equality>
        <actuator><position joint="crank" kp="50" kv="2"/></actuator></mujoco>""",
    )
    data = {"robot": {"model": path}, "reference": {"type": "ramp", "target": {"crank": -0.5}}}
    data |= {"controllers": {"s": {"type": "servo"}}, "duration": 1.5}
    assert findings(data) == [] and simulate(data).summary["self_collisions"] == []


def test_a_law_that_pushes_on_is_not_called_stable_where_it_only_passes_through():
    law = """from torquelab import Controller
class Press(Controller):
    def update(self, observation):
        return 10 - 20 * observation.v"""
    controllers = {"c": {"type": f"{write('press.py', law)}:Press"}}
    scenario = scenario_of({"robot": {"model": rotor()}, "controllers": controllers})
    assert Stability(scenario.instance, THOROUGH).verdict("c").stable is None


STYLES = """
import numpy as np
from torquelab import Controller

class LowPass:
    def __init__(self):
        self.x = np.zeros(1)

    def __call__(self, u):
        self.x = self.x + 0.2 * (u - self.x)
        return self.x

class Plain(Controller):
    ki: float = 0.0

    def reset(self, seen):
        self.i, self.x, self.t, self.filters = 0 * seen.q, 0 * seen.q, seen.time, [LowPass()]

    def dt(self, seen):
        return self.period

    def error(self, seen):
        return -seen.q

    def speed(self, seen):
        self.x = self.x + 0.2 * (seen.v - self.x)
        return self.x

    def update(self, seen):
        self.i, self.t = self.i + self.dt(seen) * self.error(seen), seen.time
        return 80 * self.error(seen) - 6 * self.speed(seen) + self.ki * self.i

class Clocked(Plain):
    def dt(self, seen):
        return seen.time - self.t

class Helped(Plain):
    def speed(self, seen):
        return self.filters[0](seen.v)

class Fading(Plain):
    def speed(self, seen):
        return super().speed(seen) * min(seen.time, 1)

class Deaf(Plain):
    def error(self, seen):
        return np.where(abs(seen.q) < 1e-3, 0, -seen.q)

class Deafer(Plain):
    def error(self, seen):
        return np.where(abs(seen.q) < 0.03, 0, -seen.q)
"""


def checked_style(name, ki):
    law = {"type": f"{write('styles.py', STYLES)}:{name}", "rate": 500, "ki": ki}
    data = {"robot": {"model": "pendulum"}, "controllers": {"c": law}, "duration": 3}
    return check_scenario(scenario_of(data))


@pytest.mark.parametrize("name", ["Clocked", "Helped", "Fading"])
@pytest.mark.parametrize(("ki", "is_stable"), [(50, True), (5000, False)])
def test_how_a_law_is_written_does_not_change_its_verdict(name, ki, is_stable):
    plain, other = checked_style("Plain", ki), checked_style(name, ki)
    assert plain.verdicts["c"].stable is other.verdicts["c"].stable is is_stable
    rates = [each.verdicts["c"].mode.growth_rate for each in (plain, other)]
    assert rates[1] == approx(rates[0], rel=1e-4) and other.margins == plain.margins


@pytest.mark.parametrize("name", ["Deaf", "Deafer"])
def test_a_dead_band_gets_no_verdict(name):
    assert "smooth" in checked_style(name, 0).verdicts["c"].why_none


@pytest.mark.parametrize("delay", [0, 0.013, 0.015])
def test_the_delay_that_a_stable_loop_bears_is_its_own_or_more_and_is_stable(delay):
    write_doc_files("docs/tutorial.md")
    scenario = scenario_of("reach.yaml", f"controllers.spring.delay={delay}")
    longest = check_scenario(scenario).margins["spring"].longest_delay
    assert delay <= longest < 0.016
    assert (
        check_scenario(scenario.with_value("controllers.spring.delay", longest))
        .verdicts["spring"]
        .stable
    )
