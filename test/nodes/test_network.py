"""Two hosts: network namespaces made here, joined by a cable of their own."""

import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from support import simulate

RUN = ("ur5e_swap", "duration=1", "active=pd_gravity", "events=[]")
LOSS = (
    "table inet loss { chain input { type filter hook input priority 0; iifname cable numgen "
    "random mod 100 < 5 counter drop; }; }"
)


@pytest.fixture
def hosts():
    """The command prefix that runs on each host. Each has its own shared memory too."""
    if os.geteuid() or not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("making test hosts takes root, iproute2 and nftables")
    names = [f"torquelab{os.getpid()}{side}" for side in "ab"]
    script = [f"ip netns add {name}" for name in names]
    script.append(f"ip link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
    for number, name in enumerate(names, 1):
        steps = (
            "link set lo up",
            f"address add 10.77.0.{number}/24 dev cable",
            "link set cable up",
            "route add 224.0.0.0/4 dev cable",
        )
        script += [f"ip -n {name} {step}" for step in steps]
    try:
        subprocess.run(["sh", "-ec", "\n".join(script)], check=True)
        yield [
            [
                "ip",
                "netns",
                "exec",
                name,
                "sh",
                "-c",
                'mount -t tmpfs none /dev/shm && exec "$@"',
                "sh",
            ]
            for name in names
        ]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_another_host_sees_nothing_by_default_and_with_network_survives_packet_loss(hosts, lab):
    here, there = hosts
    lab.plan(*RUN, network=True)
    lab.start("pd_gravity", there)
    open_simulator = lab.planned["simulator"]

    lab.plan(*RUN)
    # As when it is started by hand in a sourced ROS, with nothing from the launch file.
    lab.planned["simulator"] = replace(
        lab.planned["simulator"], environment={"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    )
    subprocess.run(
        [
            *there,
            "nft",
            "table inet seen { chain input { type filter hook input priority 0; ip saddr 10.77.0.1 "
            "meta l4proto udp counter; }; }",
        ],
        check=True,
    )
    confined = lab.start("simulator", here)
    lab.until(lambda: "it is not running" in confined.output)
    lab.spin_for(7)  # two rounds of DDS's announcements
    confined.process.terminate()
    assert lab.exit_status(confined) == 0
    assert "\n0 steps" in confined.output
    assert "packets 0 " in subprocess.check_output(
        [*there, "nft", "list table inet seen"], text=True
    )

    for host in hosts:
        subprocess.run([*host, "nft", LOSS], check=True)
    lab.planned["simulator"] = open_simulator
    simulator = lab.start("simulator", here)
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == simulate(*RUN).summary["state_hash"]
    assert all(
        "packets 0 "
        not in subprocess.check_output([*host, "nft", "list table inet loss"], text=True)
        for host in hosts
    )
