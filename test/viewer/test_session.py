"""After any actions, the panel shows the values in force and the recording repeats."""

import json
from pathlib import Path

import numpy as np
import pytest

from support import scenario_of, torquelab, write
from torquelab.recording.folder import claim_folder

pytest.importorskip("viser")

from torquelab.viewer.live import LiveView
from torquelab.viewer.panel import Dial, _parsed
from torquelab.viewer.session import Session
from torquelab.viewer.stage import open_server

LAW = """
from torquelab import Controller, PerJoint, Twist, setting, topic

class Law(Controller):
    scale: float = 1
    count: int = setting(2, minimum=0)
    kp: PerJoint = setting(5.0, minimum=0)
    velocity: Twist = topic("cmd_vel", [0.3, 0, 0])
    bias: float = topic("bias", 0.5)

    def update(self, observation):
        if self.scale == 7 or self.bias == 7:
            raise ValueError("seven")
        feedforward = self.scale * self.count * self.velocity.linear[0] + self.bias
        return feedforward - self.kp * observation.q
"""
SCENARIO = """
robot: {model: leg2, effort_limits: false}
initial: {q: [0.3, 0]}
controllers: {own: {type: 'law.py:Law', rate: 100}, pd: {type: pd, kp: [20, 10], kd: 1}}
events:
  - {at: 0.05, set: {controllers.own.kp: [1, 2]}}
  - {at: 0.2, input: {bias: 0.25}}
"""
TYPED = ["0.5", "3", "7", "7", "-0.2", "-50", "400", "1e9", "", "abc", "[1, 2]", ".nan", "0,5"]


@pytest.fixture(scope="module")
def server():
    yield (server := open_server("127.0.0.1", 0))
    server.stop()


def in_force(controller, label):
    name, _, part = label.removesuffix(" ×").partition(": ")
    value = getattr(controller, name)
    if part:
        return np.asarray(value)[{"forward": 0, "left": 1, "up": 2, "turn": 5}[part]]
    return 1000 if value is None else value


@pytest.mark.parametrize("seed", range(25))
def test_any_actions_leave_the_panel_true_and_the_recording_repeatable(seed, server):
    random = np.random.default_rng(seed)
    write("law.py", LAW)
    session = Session(scenario_of(Path(write("s.yaml", SCENARIO))), claim_folder(Path("out")))
    view, dials = LiveView(server, session), {}
    controls = view._panel._controls

    def show():
        for name, knobs in view._knobs.items():
            before = len(controls)
            knobs.follow(name in session.simulation.schedule.slots)
            dials.setdefault(name, []).extend(c for c in controls[before:] if isinstance(c, Dial))
        view._panel.refresh()

    def texts():
        return {dial._slider.label: _parsed(dial._field.value) for dial in dials[view._driver()]}

    show()
    for action in random.choice(["type"] * 4 + ["run", "frame", "reset", "pick", "push"], 25):
        if action == "type":
            random.choice(dials[view._driver()])._give(str(random.choice(TYPED)), _parsed)
        elif action == "pick":
            controls[1]._give(str(random.choice(["own", "pd"])))
        elif action == "push" and not session.ending:
            session.steer(push={"link": "shank", "force": [1, 0, 0], "duration": 0.1})
        elif action == "run":
            session.advance(random.uniform(0, 0.3))
        elif action != "push":
            view._control_time("Reset" if action == "reset" else "One frame")
        show()
        assert controls[1]._handle.value == session.simulation.active
    promised, host = texts(), session.hosts[view._driver()]
    seen, done = host.seen, session.simulation.events.done
    while seed % 2 and host.seen is seen and not session.ending:
        session.advance(0.001)
    if (
        seed % 2
        and not session.ending
        and done == session.simulation.events.done == host._events_done
    ):
        for label, value in promised.items():
            unit = np.array([20, 10]) if label.endswith("×") and np.isscalar(value) else 1
            assert np.allclose(value * unit, in_force(host.controller, label)), label
    summary = session.close()
    again = torquelab("run", "out/scenario.yaml", "--json").json
    status = "finished" if summary["status"] == "interrupted" else summary["status"]
    assert (again["status"], again["state_hash"]) == (status, summary["state_hash"])
    assert json.loads(Path("out/summary.json").read_text())["steps"] == again["steps"]


def test_an_input_that_is_set_while_paused_after_a_reset_takes_effect():
    write("law.py", LAW)
    session = Session(scenario_of(Path(write("s.yaml", SCENARIO))), claim_folder(Path("out")))
    session.reset()
    session.hosts["own"].set_input("bias", 2.0)
    session.advance(0.02)
    assert session.hosts["own"].controller.bias == 2
    session.close()
