"""Scenario files as people write them, rightly and wrongly."""

import copy
import json
import math
import random
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from support import scenario_of, simulate, torquelab, write
from torquelab import InputError, load_scenario
from torquelab.scenario.document import Document
from torquelab.share import shipped_robots, shipped_scenarios

CLEAN = """\
robot:
  model: leg2
initial:
  q: [0.001, 0.0]
controllers:
  a: {type: pd, kp: 200.0, kd: 5.0}
  b: {type: pd, kp: 200.0, kd: 5.0, rate: 500.0}
events:
  - at: 0.05
    switch: b
duration: 0.1
"""


def hash_of(path):
    return simulate(str(path)).summary["state_hash"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("0.001", "1e-3").replace("200.0", "2E2").encode(),
        CLEAN.replace(".0,", ",").replace(".0}", "}").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"---\n# größe – 腕\n{CLEAN}description: épaule\nworld:\n\n...".encode(),
        CLEAN.replace("a: {", "a: &gains {")
        .replace("b: {type: pd, kp: 200.0, kd: 5.0", "b: {<<: *gains")
        .encode(),
        CLEAN.replace("[0.001, 0.0]", "{hip_joint: 0.001}")
        .replace("kp: 200.0", "kp: {'*': 200}")
        .encode(),
    ],
    ids=["exponents", "integers", "bom", "utf-16", "crlf", "non-ascii", "anchors", "by-name"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(content):
    path = Path("my folder é") / "my scenario.YAML"
    path.parent.mkdir()
    path.write_bytes(content)
    assert hash_of(path) == hash_of(write("clean.yaml", CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("duration: 0.1", "duration: 0.1\nduration: 0.2", 12, "duplicate key"),
        ("duration:", "duraton:", 11, "did you mean 'duration'"),
        ("rate: 500.0", "rte: 500.0", 7, "controllers.b.rte.*did you mean 'rate'"),
        ("[0.001, 0.0]", "[0.001]", 4, "1 values for 2 joints"),
        ("[0.001, 0.0]", "[.nan, 0]", 4, "finite"),
        ("[0.001, 0.0]", "{hip: 1}", 4, "unknown joint 'hip'; did you mean 'hip_joint'"),
        ("duration: 0.1", "duration: -1", 11, "at least 0"),
        ("duration: 0.1", "duration: 0,1", 11, "a number, not '0,1'"),
        ("duration: 0.1", "duration: 2 s", 11, "a number"),
        ("rate: 500.0", "rate: 2000", 7, "above the physics rate"),
        ("at: 0.05", "at: 5", 9, "after the end"),
        ("switch: b", "switch: c", 10, "unknown controller 'c'.*a, b"),
        (
            "a: {type: pd, kp: 200.0",
            "a: {type: pd, kp: {hip_joint: 1}",
            6,
            "no value for knee_joint",
        ),
        ("a: {type: pd, kp: 200.0", "a: {type: pd, kp: -1", 6, "at least 0"),
        ("a: {type: pd, kp: 200.0", "a: {type: pd, kp: true", 6, "a number"),
        ("a: {type: pd, kp: 200.0,", "a: {type: pd,", 6, "needs the key 'kp'"),
        ("a: {type: pd,", "a: {type: pid,", 6, "did you mean 'pd'"),
        ("a: {type: pd, kp: 200.0, kd: 5.0}", "a: {type: balance}", 6, "floating base"),
        ("a: {", "my-law: {", 6, "ROS node"),
        ("leg2", "leg", 2, "unknown robot 'leg'"),
        ("leg2", "gone.urdf", 2, "no robot file"),
        ("  model", "\tmodel", 2, "character"),
        ("  model", "\xa0 model", 1, "Line 2 has a no-break space"),
        ("switch: b", "switch:\xa0b", 11, "Line 10 has a no-break space"),
        ("rate: 500.0", "rate:\xa0500.0", 7, "Line 7 has a no-break space"),
        ("duration: 0.1", "duration: 0.1\nformat: 3", 12, "at most 2"),
        ("duration: 0.1", "duration: 0.1\nreference: {type: step}", 12, "needs the key 'target'"),
        ("duration: 0.1", "duration: 0.1\nworld: {ground: {friction: 1}}", 12, "needs a 'type'"),
        ("duration: 0.1\n", "", 1, "needs a 'duration'"),
    ],
)
def test_a_mistake_gets_one_message_with_its_line_before_anything_starts(old, new, line, words):
    output = torquelab("run", write("bad.yaml", CLEAN.replace(old, new)))
    assert (output.status, output.out, Path("runs").exists()) == (2, "", False)
    assert re.fullmatch(rf"torquelab: \S*bad.yaml:{line}: .*{words}.*\n", output.err)


def test_a_file_in_a_legacy_encoding_is_refused_with_the_cause():
    Path("latin.yaml").write_bytes(f"# größe\n{CLEAN}".encode("latin-1"))
    with pytest.raises(InputError, match="UTF-8"):
        load_scenario("latin.yaml")


def test_input_past_a_limit_is_refused():
    aliases = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
        f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)
    )
    Image.new("L", (5000, 5000)).save("huge.png")
    for text, reason in (
        (aliases, "100000 values"),
        ("robot: &loop [*loop]", "nests deeper"),
        ("robot: " + "[" * 5000, "nests deeper"),
        ("#" * 300_000, "0.25 MiB"),
        (CLEAN + "world: {ground: {type: heightfield, image: huge.png}}", "4096 by 4096"),
        (CLEAN + "world: {ground: {type: heightfield, size: [1e9, 1e9]}}", "4096 by 4096"),
    ):
        with pytest.raises(InputError, match=reason):
            load_scenario(write("big.yaml", text))


@pytest.mark.parametrize("kind", ["8-bit", "16-bit", "RGB", "RGBA", "palette"])
def test_a_terrain_image_of_any_depth_gives_the_same_heights(kind):
    grey = np.array([[0, 51, 102], [153, 204, 255]], dtype=np.uint8)
    image = Image.fromarray(grey.astype(np.uint16) * 257 if kind == "16-bit" else grey)
    image.convert({"RGB": "RGB", "RGBA": "RGBA", "palette": "P"}.get(kind, image.mode)).save(
        "terrain.png"
    )
    scenario = load_scenario(
        write(
            "s.yaml", CLEAN + "world: {ground: {type: heightfield, image: terrain.png, height: 1}}"
        )
    )
    assert scenario.world.ground.heights == approx(np.array([[0.6, 0.8, 1], [0, 0.2, 0.4]]))


def test_an_override_changes_one_place_and_is_blamed_for_its_own_mistake():
    scenario = load_scenario(
        "ur5e_sine", ["controllers.pd.kp.0=1", "controllers.computed_torque.kp.elbow_joint=9"]
    )
    gains = {name: entry.filled().kp.tolist() for name, entry in scenario.controllers.items()}
    assert (gains["pd"][0], gains["pd_gravity"][0]) == (1, 500)
    assert gains["computed_torque"] == [400, 400, 9, 400, 400, 400]
    with pytest.raises(InputError, match=r"as overridden.*physics\.rat: unknown key"):
        load_scenario("ur5e_sine", ["physics.rat=1"])


def test_paths_are_relative_to_the_scenario():
    write("lab/robots/leg.urdf", shipped_robots()["leg2"].read_text())
    path = write("lab/s.yaml", CLEAN.replace("leg2", "robots/leg.urdf"))
    assert hash_of(path) == hash_of(write("clean.yaml", CLEAN))


def places(value, key=()):
    yield key
    if isinstance(value, dict | list):
        for part in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[part], (*key, part))


@pytest.mark.parametrize("seed", range(12))
def test_any_mangled_scenario_runs_or_is_refused_with_a_line(seed):
    junk = [
        None,
        True,
        -1,
        0,
        0.5,
        7,
        1e-300,
        1e300,
        10**400,
        math.nan,
        -math.inf,
        "",
        "text",
        "*",
        [],
        [0, 0, 0],
        [[1]],
        {},
        {"a": 1},
        {"type": []},
    ]
    chance = random.Random(seed)
    name = ("ur5e_impedance", "ur5e_payload", "biped_push", "pendulum_swing_up")[seed % 4]
    clean = load_scenario(
        name, ["events=[{at: 0, push: {link: world, duration: 1}}]", "duration=0.004"]
    ).resolved()
    for _ in range(60):
        data = holder = copy.deepcopy(clean)
        *path, last = chance.choice([key for key in places(clean) if key and key != ("duration",)])
        for part in path:
            holder = holder[part]
        holder[last] = chance.choice(junk)
        try:
            summary = simulate(data).summary
        except InputError as error:
            assert re.match(r".*test.yaml:\d+: ", str(error))
        else:
            json.dumps(summary, allow_nan=False)


def test_the_schema_accepts_what_ships_and_rejects_mistakes():
    jsonschema = pytest.importorskip("jsonschema")
    validator = jsonschema.Draft7Validator(torquelab("schema").json)
    validator.check_schema(validator.schema)
    for name in shipped_scenarios():
        validator.validate(Document.read(name).data)
        validator.validate(load_scenario(name).resolved())
    for mistake in (
        "duraton=1",
        "duration=-1",
        "controllers.pd.kq=1",
        "physics.integrator=rk5",
        "reference.type=circle",
    ):
        assert not validator.is_valid(Document.read("arm_step").with_overrides([mistake]).data)


def test_in_format_1_a_tree_with_no_actuator_is_still_the_robots():
    pytest.importorskip("mujoco")
    body = '<body name="{0}" pos="{1} 0 0"><joint name="{0}"/><geom size="0.1"/></body>'
    text = f"""<mujoco><worldbody>{body.format("arm", 0)}{body.format("door", 1)}</worldbody>
        <actuator><motor joint="arm"/></actuator></mujoco>"""
    data = {"robot": {"model": write("cell.xml", text)}}
    assert scenario_of(data).robot.joints == ("arm",)
    for key in ("format=1", "robot.separate_objects=false"):
        assert scenario_of(data, key).robot.joints == ("arm", "door")
