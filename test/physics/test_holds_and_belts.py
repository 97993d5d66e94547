"""Grips, switched welds, adhesion, belts, and friction by direction."""

import numpy as np
import pytest

from support import G, rotor, scenario_of, simulate, write
from torquelab import InputError, Simulation

WELD = '<equality><weld name="suck" body1="cup" body2="box" active="false"/></equality>'
ADHESION = '<actuator><adhesion name="suck" body="cup" ctrlrange="0 1" gain="{}"/></actuator>'
GRIP = {"link": "cup", "object": "box"}


def lifter(extra, *events):
    """A cup rests on a box of 1 kg, and then rises by 0.2 m."""
    file = write(
        "cup.xml",
        f"""<mujoco><option timestep="0.001"/><worldbody><geom type="plane" size="0 0 1"/>
        <body name="cup" pos="0 0 .11"><joint name="z" type="slide"/>
          <geom type="cylinder" size=".02 .01" mass=".5"/></body>
        <body name="box" pos="0 0 .05"><freejoint/><geom type="box" size=".05 .05 .05" mass="1"/>
        </body></worldbody><actuator><motor joint="z"/></actuator>{extra}</mujoco>""",
    )
    return {
        "robot": {"model": file},
        "reference": {
            "type": "waypoints",
            "points": [{"at": 0.3, "target": 0}, {"at": 1, "target": 0.2}],
        },
        "controllers": {"pd": {"type": "pd", "kp": 20000, "kd": 200}},
        "events": list(events),
        "duration": 1.5,
    }


HOLDS = [("", GRIP), (WELD, "suck"), (ADHESION.format(50), "suck"), (ADHESION.format(50), GRIP)]


@pytest.mark.parametrize(("extra", "what"), HOLDS)
def test_what_is_held_rises_and_what_is_released_falls_freely(extra, what):
    run = simulate(lifter(extra, {"at": 0.2, "grip": what}, {"at": 1.4, "release": "box"}))
    assert run.object_q[1400, 2] == pytest.approx(0.25, abs=0.002)
    assert run.effort[1399, 0] == pytest.approx(1.5 * G, rel=1e-3)
    assert run.object_v[-1, 2] == pytest.approx(-0.1 * G, abs=0.01)


@pytest.mark.parametrize("extra", [WELD, ADHESION.format(50)])
def test_neither_holds_until_it_is_switched_on(extra):
    assert simulate(lifter(extra)).object_q[:, 2].max() < 0.0501


def test_adhesion_lifts_no_more_than_its_force():
    weak = simulate(lifter(ADHESION.format(0.95 * G), {"at": 0.2, "grip": "suck"}))
    assert weak.object_q[:, 2].max() < 0.0501


def test_a_snapshot_and_a_reset_know_what_is_held():
    simulation = Simulation(scenario_of(lifter("")))
    simulation.steer(grip=GRIP)
    saved, heights = simulation.snapshot(), []
    for again in (simulation.reset, lambda: simulation.restore(saved)):
        again()
        for _ in range(100):
            simulation.submit([30.0])
            simulation.advance()
        heights.append(simulation.state.object_q[2])
    assert heights == pytest.approx([0.05, 0.05 + (30 / 1.5 - G) * 0.1**2 / 2], abs=1e-3)


def test_a_grip_from_afar_is_a_symptom():
    assert "grip from afar" in simulate(lifter("", {"at": 1.2, "grip": GRIP})).symptoms


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ({"grip": {"link": "hand", "object": "box"}}, "grip.link.*'hand'"),
        ({"grip": {"link": "box", "object": "box"}}, "only a robot's link can grip"),
        ({"grip": "suck"}, "unknown weld or adhesion 'suck'"),
        ({"release": "cube"}, "'cube'"),
    ],
)
def test_a_mistake_is_named_before_the_run(event, words):
    with pytest.raises(InputError, match=words):
        scenario_of(lifter("", {"at": 1} | event))


def on_a_slab(slab, box=None, duration=2):
    objects = {
        "slab": {"box": [6, 6, 0.1], "position": [0, 5, -0.05], "fixed": True} | slab,
        "box": {"box": [0.1, 0.1, 0.02], "mass": 1, "position": [0, 5, 0.01]} | (box or {}),
    }
    data = {"robot": {"model": rotor()}, "world": {"objects": objects}, "duration": duration}
    return simulate(data).object_q[-1, :2] - [0, 5]


@pytest.mark.parametrize("yaw", [0, 1])
def test_a_belt_brings_a_box_up_to_speed_by_friction_in_its_own_axes(yaw):
    went = on_a_slab({"surface_velocity": [0.5, 0, 0], "friction": 0.5, "rpy": [0, 0, yaw]})
    distance = 2 * 0.5 - 0.5**2 / (2 * 0.5 * G)
    assert went == pytest.approx(distance * np.array([np.cos(yaw), np.sin(yaw)]), abs=5e-4)


@pytest.mark.parametrize(("velocity", "friction"), [([1, 0, 0], 0.8), ([0, 1, 0], 0.2)])
def test_friction_by_direction_stops_a_box_where_each_coefficient_would(velocity, friction):
    grain = {"friction": 0.8, "friction_direction": [1, 0, 0], "cross_friction": 0.2}
    went = on_a_slab(grain, {"linear_velocity": velocity}, 1)
    assert went == pytest.approx(np.array(velocity[:2]) / (2 * friction * G), abs=1e-3)
