import re
import shutil
import sys
from pathlib import Path

import pytest

from support import scenario_of, simulate, torquelab, write, write_doc_files
from torquelab import ControllerError, InputError, Scenario, Simulation, run
from torquelab.scenario.document import yaml_text

HEAD = "from torquelab import Controller, PerJoint\n\nclass Mine(Controller):\n"


def with_law(body, **settings):
    law = {"type": write("laws/mine.py", HEAD + body) + ":Mine", **settings}
    return {"robot": {"model": "leg2"}, "controllers": {"mine": law}, "duration": 0.01}


def test_the_readmes_example_runs():
    write_doc_files("README.md")
    output = torquelab("run", "mine.yaml", "--json")
    assert (output.status, output.err) == (0, "")
    assert output.json["final_error"] < 1e-3


@pytest.mark.parametrize(
    "reference",
    [{"type": "step", "target": 0.2}, {"type": "sine", "amplitude": 0.2, "frequency": 1}],
)
def test_a_law_may_work_in_the_arrays_of_the_reference(reference):
    def efforts(line):
        lines = ("error = self.reference.at(observation.time).q", line, "return error")
        body = "\n        ".join(("    def update(self, observation):", *lines))
        return simulate(with_law(body) | {"reference": reference}).effort

    in_place = efforts("error -= observation.q + 1")
    assert in_place.any() and (in_place == efforts("error = error - (observation.q + 1)")).all()


def test_settings_are_typed_and_come_from_the_yaml():
    body = (
        "    gain: PerJoint = 1\n    count: int\n    def update(self, observation):\n        "
        "return self.gain * self.count\n"
    )
    assert simulate(with_law(body, gain={"knee_joint": 2}, count=3)).effort[1].tolist() == [3, 6]
    for settings, words in (
        ({}, "needs the key 'count'"),
        ({"count": 1.5}, "whole number"),
        ({"count": 1, "gian": 1}, "did you mean 'gain'"),
    ):
        with pytest.raises(InputError, match=words):
            simulate(with_law(body, **settings))


@pytest.mark.parametrize(
    ("result", "status", "words"),
    [
        (
            "[1 / (observation.time < 0.005), 0]",
            "failed",
            "at 0.005 s: .*mine.py:5: ZeroDivisionError",
        ),
        ("self.robot.at([1, 2, 3])", "failed", "mine.py:5: InputError: q must have 2 values"),
        ("[1]", "failed", r"shape \(1,\) for 2 joints"),
        ("None", "failed", "returned nothing"),
        ("[0, float('nan')]", "diverged", "'knee_joint' is not finite"),
    ],
)
def test_a_fault_stops_time_and_says_where(result, status, words):
    summary = simulate(
        with_law(f"    def update(self, observation):\n        return {result}\n")
    ).summary
    assert summary["status"] == status
    assert re.search(words, summary["reason"])


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("    def update(:\n", "mine.py:4: SyntaxError"),
        ("    import gone\n", "mine.py:4: ModuleNotFoundError"),
        ("    def setup(self):\n        self.typo\n", "mine.py:5: AttributeError"),
    ],
)
def test_a_file_that_cannot_load_is_bad_input(body, words):
    with pytest.raises(InputError, match=words):
        simulate(with_law(body))


def test_a_law_cannot_corrupt_the_plant_by_writing_to_what_it_sees():
    vandal = (
        "    def update(self, observation):\n        observation.q[:] = observation.v[:] = 9\n     "
        "   return [0, 0]\n"
    )
    assert not simulate(with_law(vandal)).q.any()


def test_a_class_can_come_from_a_module():
    run = simulate(
        "pendulum_balance", "duration=1", "controllers.pd.type=torquelab.control.laws.pd:Pd"
    )
    assert (
        run.summary["state_hash"]
        == simulate("pendulum_balance", "duration=1").summary["state_hash"]
    )


LOGGER = """    log: Path
    def update(self, observation):
        with self.log.open("a") as file:
            print(observation.time, file=file)
        return -1e3 * observation.v - 1
"""


def test_a_run_calls_it_once_a_tick_and_a_divergence_points_to_check():
    write("lab/mine.py", "from pathlib import Path\n" + HEAD + LOGGER)
    law = "{type: 'mine.py:Mine', log: calls.txt}"
    write("lab/s.yaml", f"robot: {{model: pendulum}}\ncontrollers: {{mine: {law}}}\nduration: 1")
    summary = torquelab("run", "lab/s.yaml", "--json").json
    times = [float(line) for line in Path("lab/calls.txt").read_text().split()]
    assert times == [step / 1000 for step in range(summary["steps"] + 1)]
    assert "`torquelab check`" in summary["reason"]
    assert torquelab("check", "lab/s.yaml", "--json").json["stable"] == {"mine": False}


def test_python_raises_when_the_controller_does():
    body = "    def update(self, observation):\n        return [1 / (observation.time < 0.005), 0]"
    with pytest.raises(ControllerError, match=r"mine\.py:5") as raised:
        run(scenario_of(with_law(body)))
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert (raised.value.summary["status"], raised.value.summary["steps"]) == ("failed", 5)


@pytest.mark.parametrize(
    ("imports", "value"),
    [
        ("from gains import KP", "KP"),
        ("import parts.inner.more", "parts.inner.more.KP"),
        ("from parts import again", "again.KP"),
        ("from folder import plain", "plain.KP"),
        ("def late():\n    import gains\n    return gains.KP", "late()"),
        ("import importlib", "importlib.import_module('gai' + 'ns').KP"),
        ("import support", "support.KP"),  # the name of a module that this process already has
    ],
)
def test_each_file_has_its_own_neighbours_and_a_run_keeps_them(imports, value):
    for folder, effort in (("a", 1), ("b", 2)):
        for module in ("gains", "support", "parts/inner/more", "folder/plain"):
            write(f"{folder}/{module}.py", f"KP = {effort}")
        write(f"{folder}/parts/__init__.py", "")
        write(f"{folder}/parts/again.py", "from .inner.more import KP")
        body = f"    def update(self, observation):\n        return [{value}]"
        write(f"{folder}/law.py", f"{imports}\n{HEAD}{body}")
    scenario = {
        "robot": {"model": "pendulum"},
        "controllers": {name: {"type": f"{name}/law.py:Mine"} for name in "ab"},
        "events": [{"at": 0.001, "switch": "b"}, {"at": 0.002, "switch": "a"}],
        "handover": 0,
        "duration": 0.003,
    }
    assert torquelab("run", write("s.yaml", yaml_text(scenario)), "--out", "out").status == 0
    shutil.rmtree("a")
    shutil.rmtree("b")
    assert simulate("out/scenario.yaml").effort[1:, 0].tolist() == [1, 2, 1]
    assert "gains" not in sys.modules and not hasattr(sys.modules["support"], "KP")


def test_an_edited_neighbour_counts_at_the_next_load():
    body = "    def update(self, observation):\n        import gains\n        return [gains.KP] * 2"
    for effort in (1, 2):
        write("laws/gains.py", f"KP = {effort}")
        assert simulate(with_law(body)).effort[-1, 0] == effort


def test_the_plants_process_need_not_import_it():
    scenario = scenario_of(with_law("    pass", rate=100))
    write("laws/mine.py", "raise SystemError")
    plant_only = Scenario(scenario.document, plant_only=True)
    assert Simulation(plant_only).schedule.candidates["mine"].timing.rate == 100
