"""`identify`, on logs that MuJoCo or a known scenario made, and on a real pendulum's."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from models import MODELS
from pytest import approx
from scipy.signal import savgol_filter

import torquelab as lab
from support import report_data, scenario_of, torquelab, write
from torquelab import Command, Simulation, load_robot, load_scenario
from torquelab.analysis.identification import inertias
from torquelab.analysis.identification.identify import identify
from torquelab.logs.log import JointLog, read_log
from torquelab.scenario.variants import with_values

PENDULUM = MODELS.parent / "logs" / "double_pendulum"
ARM = """<mujoco><compiler angle="radian"/><default><geom type="capsule" size="0.04"/></default>
<worldbody><body name="a"><joint name="yaw" axis="0 0 1"/><geom fromto="0 0 0 0 0 0.3"/>
  <body name="b" pos="0 0.1 0.3"><joint name="lift" axis="0 1 0"/><geom fromto="0 0 0 0.4 0 0"/>
    <body name="c" pos="0.4 0 0"><joint name="bend" axis="0 1 0"/><geom fromto="0 0 0 0.3 0.1 0"/>
</body></body></body></worldbody>
<actuator><motor joint="yaw"/><motor joint="lift"/><motor joint="bend"/></actuator></mujoco>"""
LEG = {
    "robot": {"model": "leg2"},
    "reference": {"type": "sine", "amplitude": [0.7, 0.9], "frequency": [0.6, 1.1]},
    "controllers": {"c": {"type": "pd_gravity", "kp": 100, "kd": 3}},
    "duration": 5,
}
WORN = "robot.joints={'*': {friction: 0.3, damping: 0.2, armature: 0.02}}"


def log_of(source, *overrides):
    """A row's effort acts until the next row, as a command does."""
    run = lab.simulate(scenario := scenario_of(source, *overrides))
    parts = {"position": run.q[:-1], "velocity": run.v[:-1], "effort": run.effort[1:]}
    joints = enumerate(scenario.robot.joints)
    columns = {f"{j}/{part}": rows[:, i] for i, j in joints for part, rows in parts.items()}
    return JointLog(Path("log"), run.time[:-1], columns)


def saved(log, separator=",", name="log.csv"):
    rows, names = np.column_stack((log.times, *log.columns.values())), ("time", *log.columns)
    np.savetxt(name, rows, "%.12g", separator, header=separator.join(names), comments="")
    return name


def values_of(found):
    return {each.name: each.found for each in found.numbers}


@pytest.fixture(scope="module")
def worn():
    return log_of(LEG, WORN)


@pytest.fixture
def leg():
    return write("leg.yaml", json.dumps(LEG))


def test_an_arm_that_mujoco_moved_gets_its_efforts_and_its_truth_within_the_intervals():
    logs = pytest.importorskip("arm_logs")
    scenario, other = (logs.excited(Path(write("arm.xml", ARM)).resolve(), 8, s) for s in (0, 1))
    covered = []
    for seed in range(3):
        arm = logs.AlteredArm("arm.xml", seed)
        found = identify(scenario, [arm.log(scenario.reference, 16)])
        twin = lab.Scenario(with_values(scenario.document, found.values | {("reference",): {}}))
        assert arm.effort_error(logs.efforts_of(scenario.robot), other.reference) > 0.1
        assert arm.effort_error(logs.efforts_of(twin.robot), other.reference) < 0.02
        assert not [f for f in lab.check_scenario(twin).findings if "inertia" in f.message]
        told = (each for each in found.numbers if each.name in arm.truth)
        covered += [each.interval[0] <= arm.truth[each.name] <= each.interval[1] for each in told]
        moments = [each for each in found.numbers if re.search(r"inertia\.[012]$", each.name)]
        assert min(each.interval[0] for each in moments if each.interval) >= 0
    assert np.mean(covered) > 0.75  # of 30, whose errors go together


@pytest.mark.skipif(not PENDULUM.is_dir(), reason="other people's logs are absent")
def test_the_real_double_pendulum_is_predicted_better_than_by_its_labs_model():
    fitted = sorted(PENDULUM.glob("fit_*.csv"))
    assert torquelab("identify", PENDULUM / "guess.yaml", *fitted, "--out", "twin").status == 0
    simulation, errors = Simulation(load_scenario("twin/scenario.yaml")), []
    for log in map(read_log, sorted(PENDULUM.glob("held_out_*.csv"))):
        times = np.arange(0, log.times[-1], 0.001)
        q, effort = (
            np.column_stack(
                [np.interp(times, log.times, log.of(j, part)) for j in ("shoulder", "elbow")]
            )
            for part in ("position", "effort")
        )
        v, firsts = savgol_filter(q, 31, 3, 1, 0.001, axis=0), np.arange(40, len(q) - 501, 500)
        steps = firsts[:, None] + np.arange(500)
        paths = simulation.rollout(effort[steps], starts={"q": q[firsts], "v": v[firsts]})
        errors.append(paths.q[:, 1:] - q[steps + 1])
    assert np.sqrt(np.square(np.concatenate(errors)).mean()) < 0.125


def test_what_a_planar_leg_cannot_tell_stays_and_is_named(worn, leg):
    output = torquelab("identify", leg, saved(worn), "--out", "twin", "--json")
    summary, twin = output.json, load_scenario("twin/scenario.yaml").robot
    assert output.status == 0 and summary["error"]["after"] < summary["error"]["before"] / 50
    for joint in twin.joints:
        for key, value in (("friction", 0.3), ("damping", 0.2)):
            assert summary["numbers"][f"robot.joints.{joint}.{key}"]["found"] == approx(
                value, rel=0.02
            )
    (axis,) = np.flatnonzero(twin.coordinates.owners[0].axis)
    assert f"robot.links.shank.com.{axis}" in summary["untold"]
    for robot in (twin, load_robot("twin/robot.urdf")):
        own, given = (r.description.links["shank"].inertia for r in (robot, load_robot("leg2")))
        assert own.lever[axis] == given.lever[axis]
        assert robot.at([0.3, 1]).mass_matrix == approx(
            scenario_of(LEG, WORN).robot.at([0.3, 1]).mass_matrix, rel=0.01
        )
    lines = report_data("twin/report.html")["plots"][0]["data"]
    assert [line["name"] for line in lines] == ["before", "after", "measured"]


def test_a_model_that_is_no_better_exits_with_1(worn, leg):
    held_out = saved(log_of(LEG), name="sound.csv")
    output = torquelab("identify", leg, saved(worn), "--held-out", held_out, "--out", "twin")
    assert output.status == 1 and "no better" in output.out


@pytest.mark.parametrize("seed", range(3))
def test_a_log_as_a_robot_gives_it_has_the_clean_logs_result(worn, leg, seed):
    random, (hip, knee) = np.random.default_rng(seed), load_robot("leg2").joints
    is_kept = (random.random(len(worn.times)) < 0.8) & (abs(worn.times - 2.3) > 0.15)
    rows = np.flatnonzero(is_kept)
    rows = np.sort(np.append(rows, random.choice(rows, 50)))
    columns = {"q_extra": worn.times, "tau_extra": worn.times}
    for joint in (knee, hip):
        columns[f"q_{joint}"] = worn.of(joint, "position") % (2 * np.pi)
        columns[f"tau_{joint}"] = worn.of(joint, "effort")
    log = JointLog(Path(), 1.7e5 + worn.times[rows], {n: c[rows] for n, c in columns.items()})
    text = Path(saved(log, ";")).read_text().replace(".", ",").replace("time", "stamp")
    Path("log.csv").write_text(text, encoding="utf-8-sig", newline="\r\n")
    names = [f"--column={each}" for each in ("time=stamp", "*/position=q_*", "*/effort=tau_*")]
    numbers = torquelab("identify", leg, "log.csv", *names, "--out", "twin", "--json").json[
        "numbers"
    ]
    assert numbers[f"robot.joints.{knee}.friction"]["found"] == approx(0.3, rel=0.03)
    assert torquelab("report", "log.csv", *names, "--out", "log.html").status == 0


def test_a_log_with_an_effort_of_the_wrong_sign_gives_no_twin_to_trust(worn, leg):
    log = JointLog(
        Path(), worn.times, worn.columns | {"knee_joint/effort": -worn.columns["knee_joint/effort"]}
    )
    output = torquelab("identify", leg, saved(log), "--out", "twin")
    assert output.status == 1 and "doesn't explain" in output.out


@pytest.mark.parametrize(
    "text",
    [
        "# Arm 3, on the bench\ntime,j/position\n0,1.5\n0.5,2\n",
        "sep=;\ntime;j/position\ns;rad\n0;1,5\n0,5;2\n",
        "Title,,\n\nTime,mode,j/position\n0,RUN,1.5\n0.5,STOP,2\n,,\n",
        "time,j/position\n2026-03-01T10:00:00Z,1.5\n2026-03-01 10:00:00.5,2",
        "time,a,b,c,j/position\n0,x,y,z,1.5\n0.5,x,y,z,2\n",
        "# time j/position\n0  1.5\r0.5 2\r0.6",
    ],
)
def test_a_table_reads_the_same_however_it_is_dressed(text):
    log = read_log(Path(write("log.csv", text)))
    assert (log.times.tolist(), log.of("j", "position").tolist()) == ([0, 0.5], [1.5, 2])


def test_other_units_are_refused_until_a_column_divides_them(worn, leg):
    for text, words in (
        ("time,j/position\ns,deg\n0,1\n1,2", "in deg"),
        ("time,j,k\n0,x,1\n1,1,1", "'j' has 'x'"),
    ):
        assert words in torquelab("report", write("log.csv", text)).err
    slow = saved(
        JointLog(Path(), 1000 * worn.times[:200], {n: v[:200] for n, v in worn.columns.items()})
    )
    assert "must be in s" in torquelab("replay", slow, leg, "--json").err
    assert torquelab("replay", slow, leg, "--json", "--column=time=time/1e3").json["steps"] == 199


def test_an_override_by_a_pattern_reaches_the_names_that_a_twin_has():
    data = {"robot": {"model": "leg2", "joints": {"hip_joint": {"damping": 1, "friction": 2}}}}
    for override in ("robot.joints.*.damping=3", "robot.joints.*={damping: 3}"):
        hip = scenario_of(data, override).robot.coordinates.owners[0]
        assert (hip.damping, hip.friction) == (3, 2)


def test_replay_reads_a_table_with_no_velocities(worn, leg):
    columns = {name: values for name, values in worn.columns.items() if "velocity" not in name}
    for log in (worn, JointLog(Path(), worn.times, columns)):
        for each in torquelab("replay", saved(log), leg, "--json").json["efforts"].values():
            assert each["difference_rms"] < 0.02 * each["recorded_rms"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t, c: (1000 * t, c), "must be in s"),
        (
            lambda t, c: (t, {n: np.degrees(v) if "position" in n else v for n, v in c.items()}),
            "in rad",
        ),
        (lambda t, c: (t, {n: np.degrees(v) for n, v in c.items() if "velo" not in n}), "in rad"),
        (lambda t, c: (t, {n: v for n, v in c.items() if "effort" not in n}), "/effort"),
        (lambda t, c: (t, dict(list(c.items())[3:])), "/position"),
        (lambda t, c: (t, dict(list(c.items())[:-1])), "/effort"),
        (lambda t, c: (t, {n: 1000 * v if "effort" in n else v for n, v in c.items()}), "N·m"),
        (lambda t, c: (t, {n.replace("knee_joint", "j2"): v for n, v in c.items()}), "--column"),
        (lambda t, c: (t[:900], {n: v[:900] for n, v in c.items()}), "pieces"),
    ],
)
def test_a_log_that_cannot_be_used_is_refused_by_its_cause(worn, leg, change, words):
    log = JointLog(Path(), *change(worn.times, worn.columns))
    limit = "--set=robot.joints.*.effort_limit=100"
    output = torquelab("identify", leg, saved(log), limit, "--out", "twin")
    assert output.status == 2 and words in output.err and not Path("twin").exists()


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("controllers.c.kp", "only of the keys"),
        ("robot.payload.mass", "first guess"),
        ("robot.joints.*.fiction", "did you mean 'friction'"),
        ("robot.links.shnk", "did you mean 'shank'"),
        ("robot.model", "no number"),
        ("robot.links.pelvis", "no link"),
    ],
)
def test_a_key_that_cannot_be_fitted_is_refused_by_name(worn, leg, key, words):
    output = torquelab("identify", leg, saved(worn), "--fit", key)
    assert output.status == 2 and words in output.err


@pytest.mark.parametrize(
    ("key", "guess", "truth"),
    [
        ("robot.payload.mass", 0.1, 0.7),
        ("robot.payload.position.2", -0.1, -0.25),
        ("robot.joints.*.motor_constant", 1.0, 0.8),
        ("robot.links.shank.mass", 1.0, 2.0),
        ("robot.mass_scale", 1.0, 1.3),
    ],
)
def test_any_other_key_can_be_fitted(key, guess, truth):
    payload = "robot.payload={link: shank, mass: 0.3, position: [0, 0, -0.2]}"
    log = log_of(LEG, payload, f"{key}={truth}", "duration=3")
    found = identify(scenario_of(LEG, payload, f"{key}={guess}"), [log], keys=[key])
    assert [*values_of(found).values()] == approx([truth] * len(found.numbers), rel=2e-3)


def test_a_robot_that_takes_positions_gives_its_gains_and_its_delay():
    servos = "robot.joints={{'*': {{servo_kp: {}, servo_kd: {}, delay: {}}}}}".format
    real, times = scenario_of(LEG, servos(150, 4, 0.012)), np.arange(0, 5, 0.001)
    commands = real.reference.positions(times[::10].repeat(10))
    q = Simulation(real).rollout(Command(0 * commands[None], commands)).q[0, :-1]
    parts = {"position": q[::10], "command": commands[::10]}
    columns = {
        f"{j}/{p}": v[:, i] for p, v in parts.items() for i, j in enumerate(real.robot.joints)
    }
    keys = [f"robot.joints.*.{key}" for key in ("servo_kp", "servo_kd", "delay")]
    found = identify(
        scenario_of(LEG, servos(60, 2, 0)), [JointLog(Path(), times[::10], columns)], keys=keys
    )
    assert [*values_of(found).values()] == approx([150, 150, 4, 4, 0.012, 0.012], rel=0.02)


def test_the_delay_from_a_command_to_a_measured_effort_counts(worn):
    commands = {
        n.replace("effort", "command"): np.roll(v, -7)
        for n, v in worn.columns.items()
        if "effort" in n
    }
    found = identify(scenario_of(LEG), [JointLog(Path(), worn.times, worn.columns | commands)])
    assert values_of(found)["robot.joints.*.delay"] == 0.007


def test_a_surfaces_friction_is_found_from_a_tool_that_slid_on_it():
    pytest.importorskip("mujoco")
    gantry = """<mujoco><worldbody><body pos="0 0 0.05"><joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide"/><geom size="0.05" mass="2" friction="0.01"/></body></worldbody>
      <actuator><motor joint="x"/><motor joint="z"/></actuator></mujoco>"""
    data = LEG | {"robot": {"model": write("gantry.xml", gantry)}, "duration": 3}
    data["reference"] = {"type": "sine", "amplitude": [0.3, 0], "frequency": 0.7}
    data["controllers"] = {"c": {"type": "pd", "kp": [500, 0], "kd": [20, 0]}}
    ground = "world.ground={{type: plane, friction: {}}}".format
    found = identify(
        scenario_of(data, ground(0.8)), [log_of(data, ground(0.3))], keys=["world.ground.friction"]
    )
    assert values_of(found)["world.ground.friction"] == approx(0.3, rel=0.01)


def test_an_mjcf_is_written_with_the_twins_values_and_its_paths_lead_home():
    logs = pytest.importorskip("arm_logs")
    Path("home").mkdir()
    write("home/law.py", "from torquelab import Controller\nclass Law(Controller): pass")
    scenario = logs.excited(Path(write("home/arm.xml", ARM)).resolve(), 4, 0)
    log = saved(logs.AlteredArm("home/arm.xml", 0).log(scenario.reference, 4))
    file = write("home/arm.yaml", "robot: {model: arm.xml}\ncontrollers: {c: {type: 'law.py:Law'}}")
    assert torquelab("identify", file, log, "--out", "far/twin").status == 0
    twin, written = load_scenario("far/twin/scenario.yaml").robot, load_robot("far/twin/robot.xml")
    state = [0.3, -0.5, 1], [1, -2, 0.5], [2, 1, -3]
    assert logs.efforts_of(written)(*state) == approx(logs.efforts_of(twin)(*state), rel=1e-3)


def test_an_inertia_that_is_made_possible_has_no_moment_above_the_other_two():
    keys = np.random.default_rng(0).uniform(0.1, 1, (200, 10))
    assert inertias.as_keys(inertias.as_parameters(keys)) == approx(keys)
    mended = inertias.made_possible(keys, np.zeros(200))
    moments = np.linalg.eigvalsh(mended[:, [[4, 7, 8], [7, 5, 9], [8, 9, 6]]])
    assert (moments[:, 0] + moments[:, 1] > moments[:, 2] - 1e-12).all()
    assert inertias.made_possible(mended, np.zeros(200)) == approx(mended)
