"""A wrist sensor, against Newton's laws and MuJoCo."""

import numpy as np
import pytest
from pytest import approx

from support import G, constant, joint, link, observations, scenario_of, simulate, urdf, write
from torquelab import InputError, Simulation, load_robot

WRIST = "sensors.force_torque.wrist.frame=tool"
BALL = '<sphere radius="0.05"/>'


def lift(*more):
    """A carriage of 3 kg on a vertical slide, with a tool of 2 kg that sticks out by 0.1 m."""
    return urdf(
        '<link name="base"/>',
        link("carriage", 3),
        link("tool", 2, centre="0.1 0 0", shape=BALL),
        joint("j", "base", "carriage", "prismatic"),
        joint("flange", "carriage", "tool", "fixed", xyz="0 0 -0.2"),
        *more,
    )


@pytest.mark.parametrize("acceleration", [0, 4, -G])
def test_it_reads_the_weight_and_the_inertia_of_what_is_beyond_it(acceleration):
    data = {"robot": {"model": lift()}, "controllers": constant(5 * (G + acceleration))}
    load = 2 * (G + acceleration)
    readings = simulate(data, WRIST, "duration=0.1").sensor_data
    assert readings[0] == approx([0, 0, -2 * G, 0, 0.2 * G, 0])  # at the start, as if held
    assert readings[1:] == approx(np.tile([0, 0, -load, 0, 0.1 * load, 0], (100, 1)), abs=1e-9)


def test_it_reads_a_contacts_force_and_a_push_beyond_it_but_not_one_before_it():
    pushes = [
        {"at": 0, "push": {"link": name, "force": [force, 0, 0], "duration": 9}}
        for name, force in (("tool", 7), ("carriage", 100))
    ]
    ground = {"type": "plane", "position": [0, 0, -0.25], "friction": 0}
    data = {"robot": {"model": lift()}, "world": {"ground": ground}, "events": pushes}
    run = simulate(data | {"controllers": constant(-30), "duration": 0.3}, WRIST)
    assert run.sensor_data[-1] == approx([7, 0, 30 + 3 * G, 0, 0.2 * G, 0], rel=1e-5, abs=1e-9)


def test_a_payload_on_the_ur5e_gives_m_times_a_along_a_fast_path():
    scenario = scenario_of(
        "ur5e_sine",
        "robot.payload={link: tool0, mass: 2}",
        "sensors={imu: tool0, force_torque: {wrist: {frame: tool0}}}",
        "active=computed_torque",
        "duration=2",
    )
    run = simulate(scenario)
    robot = scenario.robot
    poses = [robot.at(q).pose("tool0") for q in run.q[500:]]
    accelerations = np.diff([pose.position for pose in poses], 2, axis=0) * 1e6
    expected = [
        2 * ([0, 0, -G] - a) @ pose.rotation
        for a, pose in zip(accelerations, poses[1:], strict=False)
    ]
    assert abs(accelerations).max() > 0.5
    assert run.sensor_data[502:, :3] == approx(np.array(expected), abs=1e-3 * 2 * G)


def test_a_grasp_is_inside_the_wrist_but_the_cubes_weight_is_felt():
    seen = Simulation(scenario_of("ur5e_grasp")).observe().wrenches["wrist"]
    held = simulate("ur5e_grasp").sensor_data[-1]
    assert (seen[2], held[2]) == approx((0.7 * G, 0.9 * G), rel=1e-3)
    assert held[6] == approx(40 / 2, rel=1e-3)  # each finger has half of the joint's effort


def test_a_files_sensors_read_as_mujocos_with_the_other_sign():
    mujoco = pytest.importorskip("mujoco")
    path = write(
        "arm.xml",
        """<mujoco><option timestep="0.001"/><worldbody><body pos="0 0 1"><freejoint/>
        <geom size="0.1"/><body pos="0.2 0 0"><joint axis="0 1 1" stiffness="3" springref="50"/>
        <geom size="0.03" pos="0.1 0 0"/><body name="tool" pos="0.3 0 0.1" euler="10 20 30">
        <site name="ft" pos="0 0.02 0" euler="40 0 0"/><geom size="0.05" pos="0.05 0 0"/>
        <body pos="0.2 0 0"><joint type="ball"/><geom size="0.04" pos="0 0.1 0"/></body>
        </body></body></body></worldbody>
        <sensor><force site="ft"/><torque site="ft"/><touch site="ft"/></sensor></mujoco>""",
    )
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 200)
    seen = observations(scenario_of({"robot": {"model": path}}), 200)[-1]
    assert seen.wrenches["ft"] == approx(-data.sensordata[:6], abs=1e-8)
    assert abs(seen.wrenches["ft"]).min() > 1e-3 and seen.touches == {"ft_touch": 0}


def test_a_loop_through_the_sensor_counts():
    pin = """<loop_joint name="hook" type="ball"><link1 link="tool"/>
        <link2 link="base" xyz="0 0 -0.2"/></loop_joint>"""
    run = simulate({"robot": {"model": lift(pin)}, "duration": 0.05}, WRIST)
    assert run.sensor_data[-1, 2] == approx(3 * G)  # the carriage stands on the tool


GAZEBO = """<gazebo reference="flange"><sensor name="fts" type="force_torque">
    <update_rate>250</update_rate><force_torque><force><z><noise type="gaussian">
    <stddev>0.5</stddev></noise></z></force></force_torque></sensor></gazebo>"""
PLUGIN = """<gazebo><plugin name="fts" filename="libgazebo_ros_ft_sensor.so">
    <joint_name>flange</joint_name></plugin></gazebo>"""


def hardware(inside):
    return f"""<ros2_control name="c" type="system"><sensor name="fts">
        <state_interface name="force.z"/>{inside}</sensor></ros2_control>"""


@pytest.mark.parametrize(
    ("tags", "rate", "std"),
    [
        (GAZEBO, 250, 0.5),
        (GAZEBO + hardware(""), 250, 0.5),
        (PLUGIN, None, 0),
        (hardware('<param name="frame_id">tool</param>'), None, 0),
    ],
)
def test_a_urdf_declares_it(tags, rate, std):
    ((name, sensor),) = load_robot(lift(tags)).description.sensors.items()
    assert (name, sensor.frame, sensor.rate, max(sensor.std)) == ("fts", "tool", rate, std)


def test_one_with_no_frame_is_remarked_on_or_refused():
    remarks = load_robot(lift(hardware(""))).description.remarks
    assert "sensors.force_torque.fts.frame" in str(remarks)
    for given, words in (("{}", "needs the key 'frame'"), ("{frame: toll}", "did you mean 'tool'")):
        with pytest.raises(InputError, match=words):
            scenario_of({"robot": {"model": lift()}}, f"sensors.force_torque.wrist={given}")
