"""From cmd_vel to wheels."""

from pathlib import Path

import numpy as np
import pytest

from support import joint, link, scenario_of, simulate, urdf, write
from torquelab import InputError


def mecanum(axis="0 1 0"):
    """Its rollers are given as Gazebo's are."""
    parts = [link("base", 10, [0.2] * 3)]
    for name, x, y in (("fl", 1, 1), ("fr", 1, -1), ("rl", -1, 1), ("rr", -1, -1)):
        parts += [
            link(name, 0.3, [3e-4] * 3, shape='<sphere radius="0.05"/>'),
            joint(f"w_{name}", "base", name, axis=axis, xyz=f"{0.15 * x} {0.16 * y} 0"),
            f'<gazebo reference="{name}"><mu1>1</mu1><mu2>0</mu2>',
            f"<fdir1>1 {-x * y} 0</fdir1></gazebo>",
        ]
    return urdf(*parts)


def driven(model, velocity, **more):
    return {
        "robot": {"model": model, "base": "floating"},
        "world": {"ground": "plane"},
        "controllers": {"drive": {"type": "drive", "rate": 50, "velocity": velocity}},
        "duration": 2,
    } | more


def last_twist(run):
    """Forward, left and turn, in the base's own axes."""
    x, y, *_, turn = run.v[-1, :6]
    along = (x + 1j * y) * np.exp(-2j * np.arctan2(*run.q[-1, 5:7]))
    return [along.real, along.imag, turn]


@pytest.mark.parametrize("velocity", [[0.5, 0, 0], [-0.3, 0, 0.8], [0, 0, -1]])
def test_a_differential_base_moves_as_it_is_told(velocity):
    run = simulate(driven("rover", velocity))
    assert last_twist(run) == pytest.approx(velocity, abs=0.01) and run.symptoms == []


@pytest.mark.parametrize("axis", ["0 1 0", "0 -1 0"])
@pytest.mark.parametrize("velocity", [[0, 0.2, 0], [0.3, -0.2, 0.5]])
def test_a_mecanum_base_moves_in_any_direction(velocity, axis):
    run = simulate(driven(mecanum(axis), velocity))
    assert last_twist(run) == pytest.approx(velocity, abs=0.003) and run.symptoms == []


def test_rollers_may_be_given_in_the_axes_of_another_link():
    text = (
        Path(mecanum("0 0 1"))
        .read_text()
        .replace('<origin xyz="0.15', '<origin rpy="-1.5708 0 0" xyz="0.15')
    )
    text = text.replace('<origin xyz="-0.15', '<origin rpy="-1.5708 0 0" xyz="-0.15')
    file = write("turned.urdf", text.replace("<fdir1>", '<fdir1 gz:expressed_in="base">'))
    assert last_twist(simulate(driven(file, [0, 0.2, 0]))) == pytest.approx([0, 0.2, 0], abs=0.003)


def test_impedance_keeps_a_tool_still_in_the_world_while_its_base_drives():
    data = driven("rover", [0.1, 0, 0])
    arm = {"model": "ur5e", "frame": "base_link", "position": [-0.07, 0, 0.16]}
    data["robot"] |= {"attach": {"arm": arm}, "mass_scale": 0.5}
    data["initial"] = {"q": [0, 0, 0, -2.2, 1.8, -1.2, -1.5, 0]}
    data["controllers"]["drive"]["joints"] = ["*_wheel_joint"]
    data["controllers"]["arm"] = {"type": "impedance", "joints": ["arm/*"], "frame": "arm/tool0"}
    summary = simulate(data, "duration=1").summary
    assert summary["distance"] > 0.08 and summary["pose_error"] < 0.003


def test_a_robot_with_no_wheels_is_refused():
    with pytest.raises(InputError, match="needs two wheels"):
        scenario_of(driven("quadruped", [0, 0, 0]))
