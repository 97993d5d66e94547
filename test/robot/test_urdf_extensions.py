"""What other programs add to a URDF is applied, or refused by name."""

import numpy as np
import pytest
from pytest import approx

from support import G, constant, joint, link, simulate, urdf
from torquelab import InputError, load_robot

LIMIT = '<limit lower="-3" upper="3" effort="100" velocity="10"/>'


def arm(*extras):
    hinge = joint("j", "base", "arm", "revolute", inside=LIMIT)
    return urdf('<link name="base"/>', link("arm"), hinge, *extras)


def hardware(inside):
    return f'<ros2_control name="s" type="system"><joint name="j">{inside}</joint></ros2_control>'


def interface(kind, name, **parameters):
    inside = "".join(f'<param name="{key}"> {value} </param>' for key, value in parameters.items())
    return f'<{kind}_interface name="{name}">{inside}</{kind}_interface>'


def test_ros2_controls_initial_values_and_effort_bounds_apply():
    block = hardware(
        interface("command", "effort", min=-2, max=1.5)
        + interface("command", "position", min=-0.1, max=0.1)
        + interface("state", "position", initial_value=0.8)
        + interface("state", "velocity", initial_value=0.25)
    )
    scenario = {"robot": {"model": arm(block)}, "controllers": constant(50), "duration": 0.01}
    run = simulate(scenario)
    assert (run.q[0, 0], run.v[0, 0], run.effort[-1, 0]) == (0.8, 0.25, 1.5)
    run = simulate(scenario, "initial.q=0", "controllers.c.effort=-50")
    assert (run.q[0, 0], run.effort[-1, 0]) == (0, -2)


@pytest.mark.parametrize(
    "inside",
    [
        interface("command", "effort", min=-500, max="inf"),
        interface("command", "effort", max=1) + '<limits enable="false"/>',
    ],
)
def test_the_urdfs_own_limit_stays_where_ros2_control_gives_none_tighter(inside):
    assert load_robot(arm(hardware(inside))).effort_upper[0] == 100


def test_a_gazebo_spring_and_a_drake_rotor():
    model = arm(
        '<gazebo reference="j"><springStiffness>4</springStiffness>'
        "<springReference>0.5</springReference></gazebo>",
        '<transmission><joint name="j"/><actuator name="m"><drake:gear_ratio value="10"/>'
        '<drake:rotor_inertia value="0.009"/></actuator></transmission>',
    )
    run = simulate({"robot": {"model": model}, "duration": 1})
    assert run.q[:, 0] == approx(0.5 * (1 - np.cos(2 * run.time)), abs=1e-3)


@pytest.mark.parametrize(
    ("inside", "beside"),
    [
        ("", '<gazebo reference="box"><mu1>0.25</mu1><mu2>0.25</mu2></gazebo>'),
        ("", '<gazebo reference="box"><mu1 value="0.25"/></gazebo>'),
        ('<contact><lateral_friction value="0.25"/></contact>', ""),
    ],
)
def test_a_links_friction_is_read(inside, beside):
    model = urdf(link("box", shape='<box size="1 1 0.1"/>', inside=inside), beside)
    run = simulate(
        {
            "robot": {"model": model, "base": "floating"},
            "world": {"ground": "plane"},
            "initial": {"base": {"linear_velocity": [2, 0, 0]}},
            "duration": 1,
        }
    )
    assert run.q[-1, 0] == approx(2**2 / (2 * 0.25 * G), rel=5e-3)


@pytest.mark.parametrize(
    ("element", "words"),
    [
        ('<constraint name="pin"/>', "constraints other.*<constraint> 'pin'"),
        ('<gazebo><joint name="pin"/></gazebo>', "constraints other.*'pin'"),
        ('<drake:linear_bushing_rpy name="b"/>', "springs.*'b'"),
        ("<gazebo><static>true</static></gazebo>", "<static> of 'test'"),
        ('<gazebo reference="arm"><dampingFactor>0.1</dampingFactor></gazebo>', "drag.*'arm'"),
        ('<mujoco><option density="1000"/></mujoco>', "fluid"),
        ("<mujoco><equality><weld/></equality></mujoco>", "constraints other"),
        (hardware(interface("state", "position", initial_value="{q}")), "initial_value.*finite"),
    ],
)
def test_what_would_change_the_motion_is_refused_by_name(element, words):
    with pytest.raises(InputError, match=words):
        load_robot(arm(element))


def test_what_is_switched_off_is_accepted():
    off = "<static>false</static><gravity>1</gravity><turnGravityOff>0</turnGravityOff>"
    assert load_robot(arm(f'<gazebo reference="arm">{off}<kp>1e6</kp></gazebo>')).joints == ("j",)


def test_static_is_accepted_on_what_is_fixed_to_the_world():
    bolted = '<link name="world"/>', joint("bolts", "world", "base", "fixed")
    static = '<gazebo reference="{}"><static>true</static></gazebo>'.format
    assert load_robot(arm(*bolted, static("world"), static("base"))).joints == ("j",)
    with pytest.raises(InputError, match="<static> of 'arm'"):
        load_robot(arm(*bolted, static("arm")))
