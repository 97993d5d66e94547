"""What crosses the cable between two hosts."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from hosts import HERE, LISTENER, ORDINARY, THERE, count_packets, ways_out
from support import simulate

RUN = ("ur5e_swap", "duration=1", "active=pd_gravity", "events=[]")
LOSS = (
    "table inet loss { chain input { type filter hook input priority 0; iifname cable numgen "
    "random mod 100 < 5 counter drop; }; }"
)


def test_nothing_leaves_whoever_calls_and_whatever_is_set_yet_this_host_sees_it(hosts, lab):
    here, there = hosts
    sent, received = count_packets(there, HERE), count_packets(here, THERE)
    lab.plan(*RUN, "duration=null", real_time_factor=0.05)
    caller = lab.start_script(LISTENER, prefix=[*there, *ORDINARY, f"ROS_STATIC_PEERS={HERE}"])
    # As when they are started by hand, with nothing from the launch file.
    lab.planned = {name: replace(each, environment={}) for name, each in lab.planned.items()}
    simulator, _ = (lab.start(name, [*here, *ways_out()]) for name in ("simulator", "pd_gravity"))
    switch = ["-m", "torquelab", "switch", "pd_gravity", "--namespace", lab.namespace]
    subprocess.run([*here, *ways_out(), sys.executable, *switch, "--timeout", "120"], check=True)
    lab.until(lambda: "listening" in caller.output)
    calls = received()
    lab.until(lambda: received() > calls, "the other host's next call")
    lab.spin_for(2)
    assert (sent(), "heard" in caller.output) == (0, False)

    for default_profile in Path().glob("DEFAULT_*.xml"):
        default_profile.unlink()
    neighbour = lab.start_script(LISTENER, prefix=[*here, *ORDINARY])
    lab.until(lambda: re.search("heard [1-9]", neighbour.output), "a state on this host")
    assert "heard" not in caller.output and simulator.process.poll() is None


def test_a_middleware_that_cannot_be_confined_is_refused(lab):
    lab.plan(*RUN)
    simulator = lab.start("simulator", ["env", "RMW_IMPLEMENTATION=rmw_zenoh_cpp"])
    assert lab.exit_status(simulator) == 2
    assert "pass --network" in simulator.output


def test_with_network_a_run_across_two_hosts_survives_packet_loss(hosts, lab):
    here, there = hosts
    for host in hosts:
        subprocess.run([*host, "nft", LOSS], check=True)
    lab.plan(*RUN, network=True)
    lab.start("pd_gravity", [*there, *ORDINARY])
    simulator = lab.start("simulator", [*here, *ORDINARY])
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == simulate(*RUN).summary["state_hash"]
    assert all(
        "packets 0 "
        not in subprocess.check_output([*host, "nft", "list table inet loss"], text=True)
        for host in hosts
    )
