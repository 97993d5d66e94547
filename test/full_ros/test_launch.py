"""`ros2 launch`, `ros2 bag` and `ros2 control`, as a user types them."""

import json
import os
import re
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from commands import launch_command, ros2
from hosts import HERE, LISTENER, ORDINARY, count_packets, ways_out
from support import MODELS, needs_models, rotor, simulate, torquelab, write, write_doc_files
from torquelab.share import shipped_scenarios


def counts(bag):
    return {
        topic: int(n)
        for topic, n in re.findall(r"Topic: (\S+) .*?Count: (\d+)", ros2("bag", "info", bag).stdout)
    }


@pytest.mark.parametrize("name", [name for name in shipped_scenarios() if name != "ur5e_external"])
def test_a_shipped_scenario_ends_with_the_in_process_hash_and_a_whole_bag(name):
    launched, expected = (
        ros2(*launch_command(f"scenario:={name}", "real_time_factor:=0", "record:=my bag")),
        simulate(name).summary,
    )
    assert (launched.returncode, "ERROR" in launched.stdout, "Traceback" in launched.stdout) == (
        0,
        False,
        False,
    ), launched.stdout
    assert expected["state_hash"] in launched.stdout
    for prefix in [f"/{robot}" for robot in expected.get("robots", ())] or [""]:
        assert counts("my bag")[f"{prefix}/joint_states"] == expected["steps"] + 1


@needs_models
def test_an_mjcf_scene():
    pytest.importorskip("mujoco")
    law = "controllers: {pd: {type: pd_gravity, kp: 100, kd: 10}}"
    path = write(
        "scene.yaml",
        f"robot: {{model: {MODELS / 'ur5e/scene.xml'}}}\ninitial: "
        f"{{keyframe: home, v: 1}}\n{law}\nduration: 1",
    )
    launched = ros2(*launch_command(f"scenario:={path}"))
    assert launched.returncode == 0
    assert simulate(path).summary["state_hash"] in launched.stdout
    assert "ERROR" not in launched.stdout


@pytest.mark.parametrize(
    ("argument", "status", "words"),
    [
        ("controller:=nobody", 2, "unknown controller"),
        ("mode:=fast", 2, "lockstep, free"),
        ("control_rate:=20", 1, "ran away"),
    ],
)
def test_a_failure_ends_the_launch_with_its_status(argument, status, words):
    launched = ros2(*launch_command("scenario:=pendulum_balance", argument))
    assert (launched.returncode, words in launched.stdout + launched.stderr) == (status, True)
    assert "Traceback" not in launched.stdout + launched.stderr


def test_swapping_from_the_command_line_tf_through_a_time_reset_and_ctrl_c(lab, start):
    from tf2_msgs.msg import TFMessage

    from lab import step_of

    launch = start(
        *launch_command("overrides:=duration=null", f"namespace:={lab.namespace}", "record:=bag")
    )
    transforms = lab.listen(TFMessage, "tf")
    lab.until_time(0.1)
    assert (
        "successful"
        in ros2(
            "param",
            "set",
            "--no-daemon",
            "--spin-time",
            3,
            f"{lab.namespace}/simulator",
            "controller",
            "computed_torque",
        ).stdout
    )
    lab.until(lambda: lab.diagnostics["controller"] == "computed_torque")
    assert lab.trigger("reset").success
    seen = len(transforms)
    lab.until(lambda: len(transforms) > seen + 20)
    stamps = [step_of(message.transforms[0]) for message in transforms]
    assert stamps == sorted(stamps) and stamps[-1] > stamps[seen]
    os.killpg(launch.pid, signal.SIGINT)
    assert launch.wait(60) == 0
    assert not re.search("Traceback|ERROR", Path("output0.log").read_text())
    assert counts("bag")["/computed_torque/effort"] > 0


def test_the_users_own_urdf_is_published_and_hangs_from_the_world_on_tf(lab, start):
    from std_msgs.msg import String
    from tf2_msgs.msg import TFMessage

    from torquelab.ros.protocol import ALL_LATCHED

    model = rotor(0.25, inside="<custom>mine</custom>")
    path = write("s.yaml", f"robot: {{model: {model}}}\ninitial: {{base: {{position: [1, 2, 3]}}}}")
    start(*launch_command(f"scenario:={path}", f"namespace:={lab.namespace}"))
    texts = lab.listen(String, "robot_description", ALL_LATCHED)
    static = lab.listen(TFMessage, "tf_static", ALL_LATCHED)
    assert 'izz="0.25"' in lab.until(lambda: texts)[0].data and "<custom>" in texts[0].data
    (mount,) = lab.until(lambda: [each for message in static for each in message.transforms])
    assert (mount.header.frame_id, mount.child_frame_id) == ("world", "base")
    assert mount.transform.translation.z == 3


def test_objects_are_on_tf(lab):
    from tf2_msgs.msg import TFMessage

    from torquelab.ros.protocol import ALL_LATCHED

    lab.plan("ur5e_table", paused=True)
    moving, fixed = lab.listen(TFMessage, "tf"), lab.listen(TFMessage, "tf_static", ALL_LATCHED)
    lab.start("simulator"), lab.start("display")
    lab.until(lambda: moving and fixed)
    assert {each.child_frame_id for each in moving[0].transforms} == {"cube", "can"}
    assert "table" in {each.child_frame_id for each in fixed[0].transforms}


def test_killing_the_simulator_ends_the_launch(lab, start):
    launch = start(
        *launch_command("overrides:=duration=null", f"namespace:={lab.namespace}", "record:=bag")
    )
    lab.until_time(1)
    os.kill(
        int(
            re.search(
                r"simulator-1\]: process started with pid \[(\d+)", Path("output0.log").read_text()
            )[1]
        ),
        signal.SIGKILL,
    )
    assert launch.wait(60) == 1
    lab.until(Path("bag/metadata.yaml").exists)
    assert counts("bag")["/joint_states"] > 500


def children_of(launch):
    return Path(f"/proc/{launch.pid}/task/{launch.pid}/children").read_text().split()


def is_alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    return False


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_no_node_outlives_the_launch_and_the_recording_is_whole(lab, start, end):
    screen, terminal = os.openpty()
    arguments = ("overrides:=duration=null", f"namespace:={lab.namespace}", "record:=bag")
    launch = start(*launch_command(*arguments), output=terminal)
    lab.until_time(1)
    nodes = children_of(launch)
    assert len(nodes) == 6
    os.close(terminal), os.close(screen)
    (os.killpg if end == signal.SIGHUP else os.kill)(launch.pid, end)
    assert (launch.wait(60) == 0) == (end == signal.SIGHUP)
    lab.until(lambda: not any(map(is_alive, nodes)), "the end of every node")
    summary = json.loads(Path("bag/summary.json").read_text())
    assert counts("bag")["/joint_states"] == summary["steps"] + 1 > 1000


@pytest.mark.parametrize(("pushed", "given"), [("{}", ""), ("", "{}"), ("{}", "{}"), ("a", "b")])
def test_a_pushed_namespace_moves_everything(lab, start, pushed, given):
    pushed, given = (name.format(lab.namespace[1:]) for name in (pushed, given))
    namespace = "/a/b" if given == "b" else lab.namespace
    outer = f"""<launch><group><push_ros_namespace namespace="/{pushed}"/>
        <include file="$(find-pkg-share torquelab)/launch/scenario.launch.py">
        <arg name="scenario" value="ur5e_external"/><arg name="rviz" value="false"/>
        <arg name="namespace" value="{given}"/></include></group></launch>"""
    # The topics of nodes that an earlier test has killed linger for a while.
    earlier = {name for name, _ in lab.node.get_topic_names_and_types() if name.startswith("/lab")}
    start("launch", write("outer.launch.xml", outer))
    wanted = [f"{namespace}/{name}" for name in ("clock", "tf", "robot_description", "markers")]
    lab.until(
        lambda: all(map(lab.node.count_publishers, [*wanted, f"{namespace}/pd_gravity/effort"]))
    )
    topics = {name for name, _ in lab.node.get_topic_names_and_types()}
    outside = {name for name in topics - earlier if not name.startswith(f"{namespace}/")}
    assert outside <= {"/diagnostics", "/parameter_events", "/rosout"}


def test_each_node_loads_its_own_dump(lab, start):
    arguments = ("scenario:=ur5e_impedance", "overrides:=duration=null", "paused:=true")
    start(*launch_command(*arguments, f"namespace:={lab.namespace}"))
    lab.until_said("paused")
    for name in ("simulator", "impedance", "computed_torque", "display"):
        lab.get(name, "scenario")
        node = f"{lab.namespace}/{name}"
        lab.until(lambda: node in ros2("node", "list").stdout)  # noqa: B023
        dump = ros2("param", "dump", node).stdout
        loaded = ros2("param", "load", node, write("dump.yaml", dump))
        assert (loaded.returncode, loaded.stderr) == (0, "")
        assert "scenario successful" in loaded.stdout and ros2("param", "dump", node).stdout == dump


@pytest.mark.parametrize("middleware", ["rmw_fastrtps_cpp", "rmw_cyclonedds_cpp"])
def test_no_process_of_a_launch_reaches_another_host(hosts, lab, start, monkeypatch, middleware):
    from ament_index_python import get_packages_with_prefixes

    if middleware not in get_packages_with_prefixes():
        pytest.skip(f"{middleware} is not installed")
    monkeypatch.setenv("RMW_IMPLEMENTATION", middleware)
    (here, there), sent = hosts, count_packets(hosts[1], HERE)
    caller = lab.start_script(LISTENER, prefix=[*there, *ORDINARY, f"ROS_STATIC_PEERS={HERE}"])
    run = launch_command("scenario:=ur5e_external", f"namespace:={lab.namespace}")
    launch = start(*run, prefix=[*here, *ways_out()])
    lab.until(lambda: "listening" in caller.output)
    lab.spin_for(15)  # the other host calls at least every 8 s
    assert (sent(), "heard" in caller.output) == (0, False)

    for default_profile in Path().glob("DEFAULT_*.xml"):
        default_profile.unlink()
    for topic, kind in {
        "joint_states": "sensor_msgs/JointState",
        "tf": "tf2_msgs/TFMessage",
    }.items():
        echo = ("topic", "echo", "--once", "--no-daemon", f"{lab.namespace}/{topic}", kind)
        assert start(*echo, prefix=[*here, *ORDINARY]).wait(60) == 0
    os.killpg(launch.pid, signal.SIGINT)
    assert launch.wait(60) == 0 and "heard" not in caller.output
    start(*run, "network:=true", prefix=[*here, *ORDINARY])
    lab.until(lambda: "heard" in caller.output, "a state on the other host")


def test_a_bag_written_without_ros_plays(lab, start):
    pytest.importorskip("rosbags")
    from std_msgs.msg import String
    from visualization_msgs.msg import MarkerArray

    from support import scenario_of
    from torquelab.analysis.runs import run_to_summary
    from torquelab.recording.folder import RunFiles
    from torquelab.recording.portable_store import PortableStore
    from torquelab.ros.protocol import LATCHED

    scenario = scenario_of("humanoid_drop", "duration=1")
    run_to_summary(scenario, files=RunFiles(scenario, Path(), Path("bag"), PortableStore))
    assert counts("bag")["/joint_states"] == 1001
    markers = lab.listen(MarkerArray, "/markers")
    start("bag", "play", "bag", "--loop", "--disable-keyboard-controls")
    lab.until(lambda: len(markers) > 10)
    descriptions = lab.listen(String, "/robot_description", LATCHED)
    assert 'name="humanoid"' in lab.until(lambda: descriptions)[0].data


def test_a_replay_follows_a_pushed_namespace_and_rviz_dies_with_a_killed_launch(lab, start):
    from ament_index_python import get_packages_with_prefixes

    if "rviz2" not in get_packages_with_prefixes() or not os.environ.get("DISPLAY"):
        pytest.skip("needs RViz and a screen")
    assert torquelab("run", "arm_step", "--out", "run").status == 0
    outer = f"""<launch><group><push_ros_namespace namespace="{lab.namespace}"/>
        <include file="$(find-pkg-share torquelab)/launch/replay.launch.py">
        <arg name="bag" value="run/bag"/><arg name="rate" value="0.1"/>
        </include></group></launch>"""
    launch, states = start("launch", write("outer.launch.xml", outer)), lab.states()
    lab.until(lambda: states and lab.node.count_subscribers(f"{lab.namespace}/markers"))
    assert lab.node.count_publishers(f"{lab.namespace}/clock") == 1
    nodes = children_of(launch)
    launch.kill()
    lab.until(lambda: not any(map(is_alive, nodes)), "the end of the player and RViz")
    assert len(nodes) == 2


def test_ros2_control_lists_and_switches_and_its_topic_hardware_drives_the_plant(lab, start):
    pytest.importorskip("ros2controlcli")
    from ament_index_python import get_packages_with_prefixes
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Float64MultiArray

    from support import write_doc_files

    start(*launch_command("scenario:=ur5e_external"))
    states = lab.listen(JointState, "/joint_states", depth=1)
    lab.until(lambda: states)
    assert re.search(
        r"pd_gravity.*torquelab/pd_gravity.*\W*active", ros2("control", "list_controllers").stdout
    )
    assert ros2("control", "switch_controllers", "--activate", "nobody").returncode == 1
    assert (
        ros2(
            "control",
            "switch_controllers",
            "--deactivate",
            "pd_gravity",
            "--activate",
            "ros2_control",
        ).returncode
        == 0
    )
    if not {"joint_state_topic_hardware_interface", "forward_command_controller"} <= set(
        get_packages_with_prefixes()
    ):
        pytest.skip("ros2_control's topic-based hardware is not installed")
    write_doc_files("docs/ros2_control.md")
    start("launch", "hardware.launch.py")
    efforts = [0.0, -25.0, -20.0, -1.0, 0.0, 0.25]
    commands = lab.publisher(Float64MultiArray, "/hardware/efforts/commands")
    lab.until(
        lambda: (
            commands.publish(Float64MultiArray(data=efforts)) or list(states[-1].effort) == efforts
        )
    )
    seen = len(states)
    lab.until(lambda: len(states) > seen + 500)
    assert list(states[-1].effort) == efforts


def test_a_walk_that_is_steered_by_cmd_vel_repeats_in_process(lab, start):
    from geometry_msgs.msg import Twist

    arguments = (
        "overrides:=['events=[]', duration=null]",
        "record:=bag",
        f"namespace:={lab.namespace}",
    )
    process, twist = start(*launch_command("scenario:=quadruped_walk", *arguments)), Twist()
    velocity = lab.publisher(Twist, "cmd_vel")
    lab.until_time(0.5)
    assert lab.set("simulator", "controller", "walk").successful
    lab.until_time(2)
    twist.linear.y = 0.3
    velocity.publish(twist)
    lab.until_time(float(lab.diagnostics["time"]) + 4)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    summary = json.loads(Path("bag/summary.json").read_text())
    assert not summary["fell"] and summary["final_base_position"][1] > 0.5
    assert simulate("bag/scenario.yaml").summary["state_hash"] == summary["state_hash"]


def test_tf_has_no_gap_in_an_unpaced_run(lab, start):
    from tf2_msgs.msg import TFMessage

    from lab import step_of

    transforms = lab.listen(TFMessage, "tf")
    arguments = (
        "real_time_factor:=0",
        "paused:=true",
        "overrides:=duration=null",
        "control_rate:=20",
    )
    start(*launch_command("scenario:=box_stack", f"namespace:={lab.namespace}", *arguments))
    lab.until(lambda: len(transforms) > 6)
    lab.trigger("resume")
    lab.until(lambda: step_of(transforms[-1].transforms[0]) > 8000)
    steps = {
        step_of(t.transforms[0]) for t in transforms if t.transforms[0].header.frame_id == "world"
    }
    assert steps >= set(range(0, 7000, 40))


def test_the_robot_launch_drives_the_simulator_as_if_it_were_real(lab, start):
    """The manual's rehearsal, with a gain from a parameter file."""
    from sensor_msgs.msg import JointState

    write_doc_files("docs/real_robot.md")
    write("gains.yaml", "/**/hold: {ros__parameters: {kp: 50}}")
    sim, states = f"{lab.namespace}/sim", lab.listen(JointState, "sim/joint_states", depth=1)
    start(*launch_command("scenario:=ur5e_external", "controller:=external", f"namespace:={sim}"))
    robot = start(
        *(
            "launch",
            "torquelab",
            "robot.launch.py",
            "scenario:=arm.yaml",
            "params_file:=gains.yaml",
        ),
        f"namespace:={lab.namespace}",
        f"command_topic:={sim}/external/commands",
        "compensates_gravity:=false",
        f"topics:={{joint_states: {sim}/joint_states}}",
    )
    lab.until(lambda: states and abs(states[-1].position[0] - 0.5) < 1e-3, "the target")
    assert lab.get("hold", "kp") == 50
    robot.send_signal(signal.SIGINT)
    assert robot.wait(60) == 0 and "sent the safe command" in Path("output1.log").read_text()
