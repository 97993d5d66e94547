"""The 3D viewer, as a person uses it."""

import io
import json
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from support import simulate, torquelab, write


def pixels(page, is_colour):
    """Return the rows and the columns of a colour, left of the panel."""
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return np.nonzero(is_colour(*np.array(image, dtype=int)[:, :550].transpose(2, 0, 1)))


def blue(red, green, blue):
    return blue > red + 60


def orange(red, green, blue):
    return (red > blue + 100) & (red > green + 20)


def purple(red, green, blue):
    return (red > green + 12) & (blue > green + 20)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline


def torso_height(page):
    return -np.median(np.append(pixels(page, blue)[0], 0))


def shown(page, text):
    return page.get_by_text(text, exact=True).filter(visible=True)


def row(page, label):
    return page.locator("div", has=shown(page, label)).filter(has=page.get_by_role("slider")).last


def test_a_replay_is_scrubbed_stepped_and_shown_with_a_ghost_and_its_shapes(page, view):
    torquelab("run", "humanoid_collapse", "--set", "duration=2", "--out", "limp", "--json")
    torquelab("run", "humanoid_stand", "--set", "duration=0.1", "--out", "stiff", "--json")
    server = view("limp", "--ghost", "stiff")
    for label in ("Play", "Contact forces", "Trail"):
        page.get_by_label(label).uncheck()
    clock = row(page, "Time (s)").get_by_role("slider")
    clock.press("End")  # so that the view comes back from one side, wherever the play was
    until(lambda: clock.get_attribute("aria-valuenow") == "2")
    clock.press("Home")
    until(lambda: clock.get_attribute("aria-valuenow") == "0" and -450 < torso_height(page) < -100)
    page.get_by_label("Follow").uncheck()
    standing = torso_height(page)
    page.get_by_role("button", name="Forward").click()
    until(lambda: clock.get_attribute("aria-valuenow") == "0.04")
    clock.press("End")
    until(lambda: torso_height(page) < standing - 100)
    assert (pixels(page, purple)[0] < -standing + 30).sum() > 500  # the ghost still stands
    before = len(pixels(page, orange)[0])
    page.get_by_label("Collision shapes").check()
    until(lambda: len(pixels(page, orange)[0]) > before + 1000)
    server.terminate()
    assert server.wait() == 0


def test_a_shared_file_plays_with_no_server_and_keeps_the_robot_in_view(page):
    pytest.importorskip("viser")
    flight = "world.gravity=[0, 0, 0]", "initial.base.linear_velocity=[10, 0, 0]", "duration=3"
    torquelab(
        "run", "humanoid_drop", *(w for each in flight for w in ("--set", each)), "--out", "run"
    )
    assert torquelab("view", "run", "--out", "replay.html", "--port", 0).status == 0
    page.goto(Path("replay.html").resolve().as_uri())
    clock = page.locator("input[inputmode=decimal]")

    def is_seen_far_from_the_start():
        before, seen = float(clock.input_value() or 0), len(pixels(page, blue)[0])
        return 1 < before <= float(clock.input_value() or 0) and seen > 500  # the replay loops

    assert page.title() == "run"
    until(is_seen_far_from_the_start)


def test_a_live_session_is_steered_and_repeats(page, view):
    server = view("ur5e_sine", "--out", "session")
    page.get_by_text(re.compile(r"[1-9] s, driven by pd$")).wait_for()
    page.get_by_role("button", name="Reset").click()
    events = Path("session/events.jsonl")
    until(lambda: events.exists() and "reset" in events.read_text())
    page.get_by_label("Controller", exact=True).first.click()
    page.get_by_role("option", name="computed_torque").click()
    page.get_by_text("driven by computed_torque").wait_for()
    # The panel is drawn a little after the status, and keeps pd's sliders hidden.
    until(lambda: not shown(page, "pd").count())
    row(page, "kp").get_by_role("slider").press("End")
    until(lambda: "computed_torque.kp" in events.read_text())
    page.get_by_role("button", name="+z").click()
    until(lambda: "push" in events.read_text())
    server.send_signal(signal.SIGINT)
    assert server.wait() == 0
    reset, switch, change, push = map(json.loads, events.read_text().splitlines())
    assert reset["reset"] and switch["switch"] == ["computed_torque"]
    assert change["set"] == {"controllers.computed_torque.kp": approx(4 * 400)}
    assert push["push"]["force"][2] > 0
    summary = json.loads(Path("session/summary.json").read_text())
    assert simulate("session/scenario.yaml").summary["state_hash"] == summary["state_hash"]
    assert Path("session/report.html").is_file()


LAW = """
from torquelab import Controller, Twist, setting, topic

class Law(Controller):
    scale: float = 1
    stiffness: float = setting(2000.0, minimum=0)
    velocity: Twist = topic("cmd_vel", [0.3, 0, 0])

    def update(self, observation):
        return [1 / (self.scale - 7)]
"""


def test_a_box_applies_what_was_typed_once_and_then_shows_what_is_in_force(page, view):
    write("law.py", LAW)
    text = "robot: {model: pendulum}\ncontrollers: {own: {type: 'law.py:Law'}}"
    server, events = view(write("s.yaml", text), "--out", "session"), Path("session/events.jsonl")

    def enter(label, typed, expected, key="Enter"):
        box = page.get_by_role("textbox", name=label, exact=True)
        until(box.input_value)
        box.click()
        box.press("Control+a")
        box.press_sequentially(typed, delay=80)
        assert box.input_value() == typed
        box.press(key)
        until(lambda: box.input_value() == expected)

    enter("rate", "400.0", "400")
    enter("velocity: forward", "-.2", "-0.2", "Tab")
    enter("stiffness", "-50", "2000", "Tab")
    page.get_by_text(re.compile("Refused: stiffness.*-50")).wait_for()
    enter("stiffness", "8e4", "80000")
    enter("scale", ".5", "0.5")
    enter("Speed", "-1", "1")
    enter("scale", "7.0", "7")
    page.get_by_text(re.compile("ZeroDivisionError")).wait_for()
    server.send_signal(signal.SIGINT)
    assert server.wait() == 1
    given = [json.loads(line) for line in events.read_text().splitlines()]
    assert [
        value for event in given for value in (event.get("set") or event["input"]).values()
    ] == [
        400,
        {"linear": [-0.2, 0, 0], "angular": [0, 0, 0]},
        80000,
        0.5,
        7,
    ]
    again = torquelab("run", "session/scenario.yaml", "--json").json
    summary = json.loads(Path("session/summary.json").read_text())
    assert (again["status"], again["state_hash"]) == ("failed", summary["state_hash"])
