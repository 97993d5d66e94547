"""Cyclone DDS listens on every address, so another host can call it."""

import re
import subprocess

import pytest

from commands import launch_command
from hosts import HERE, LISTENER, ORDINARY, THERE, count_packets
from support import ROOT

CYCLONE = "RMW_IMPLEMENTATION=rmw_cyclonedds_cpp"
PEERS = "".join(f'<Peer address="{HERE}:{port}"/>' for port in range(7210, 7230, 2))
CALLING = (
    f"CYCLONEDDS_URI=<Discovery><SPDPInterval>1s</SPDPInterval><Peers>{PEERS}</Peers></Discovery>"
)


@pytest.mark.parametrize("has_manager", [False, True])
def test_a_host_that_calls_the_ports_by_number_gets_no_answer(hosts, lab, start, has_manager):
    from ament_index_python import get_packages_with_prefixes

    needed = {"rmw_cyclonedds_cpp", *["torquelab_ros2_control"] * has_manager}
    if not needed <= get_packages_with_prefixes().keys():
        pytest.skip(f"needs {needed}")
    here, there = hosts
    sent, received = count_packets(there, HERE), count_packets(here, THERE)
    caller = lab.start_script(LISTENER, prefix=[*there, *ORDINARY, CYCLONE, CALLING])
    arm = f"robot_description:={ROOT}/examples/ros2_control/arm.urdf.xacro"
    arguments = [arm if has_manager else "overrides:=duration=null", f"namespace:={lab.namespace}"]
    start(
        *launch_command(*arguments, "robot_state_publisher:=false"), prefix=[*here, "env", CYCLONE]
    )
    topic = f"{lab.namespace}/simulator/joint_states" if has_manager else "joint_states"
    near = [*here, *ORDINARY, CYCLONE]
    neighbour = lab.start_script(
        LISTENER, "--ros-args", "-r", f"joint_states:={topic}", prefix=near
    )
    lab.until(lambda: re.search("heard", neighbour.output), "a state on this host")
    neighbour.process.kill()  # it is not confined
    neighbour.process.wait()
    if has_manager:
        nodes = [*near, "ros2", "node", "list", "--no-daemon", "--spin-time", "2"]
        lab.until(lambda: b"controller_manager" in subprocess.check_output(nodes))
    answers, calls = sent(), received()
    lab.until(lambda: received() > calls + 30, "the other host's next calls")
    assert (sent(), "heard" in caller.output) == (answers, False)
