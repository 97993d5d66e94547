"""Two hosts: network namespaces made here, joined by a cable of their own."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

import pytest

from support import write
from torquelab.ros.discovery import discovery_environment

HERE, THERE = "10.77.0.1", "10.77.0.2"
LISTENER = Path(__file__).parent / "nodes/users/listener.py"
# The command prefix for a process with ROS's default environment.
ORDINARY = [
    "env",
    *(word for name in discovery_environment(network=False) for word in ("-u", name)),
]

_PROFILE = f"""<dds xmlns="http://www.eprosima.com"><profiles>
<participant profile_name="out" is_default_profile="true"><rtps><builtin><initialPeersList>
<locator><udpv4><address>{THERE}</address></udpv4></locator>
</initialPeersList></builtin></rtps></participant></profiles></dds>"""


@contextmanager
def two_hosts():
    """Give the command prefix that runs on each host. Each has shared memory of its own."""
    if os.geteuid() or not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("making test hosts takes root, iproute2 and nftables")
    names = [f"torquelab{os.getpid()}{side}" for side in "ab"]
    script = [f"ip netns add {name}" for name in names]
    script.append(f"ip link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
    for name, address in zip(names, (HERE, THERE), strict=True):
        steps = (
            "link set lo up",
            f"address add {address}/24 dev cable",
            "link set cable up",
            "route add 224.0.0.0/4 dev cable",
        )
        script += [f"ip -n {name} {step}" for step in steps]
    try:
        subprocess.run(["sh", "-ec", "\n".join(script)], check=True)
        mount = 'mount --bind "$0" /dev/shm && exec "$@"'
        yield [
            ["ip", "netns", "exec", name, "sh", "-c", mount, mkdtemp(dir=Path.cwd())]
            for name in names
        ]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def ways_out():
    """Return a command prefix with every setting that leads to the other host."""
    for name in ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml"):
        profile = Path(write(name, _PROFILE)).resolve()
    settings = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "ROS_STATIC_PEERS": THERE,
        "ROS_DISCOVERY_SERVER": THERE,
        "ROS_SUPER_CLIENT": "true",
        "ROS2_EASY_MODE": THERE,
        "FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA",
        "FASTDDS_ENVIRONMENT_FILE": write("out.json", f'{{"ROS_DISCOVERY_SERVER": "{THERE}"}}'),
        "FASTRTPS_DEFAULT_PROFILES_FILE": profile,
        "FASTDDS_DEFAULT_PROFILES_FILE": profile,
        "CYCLONEDDS_URI": '<General><Interfaces><NetworkInterface name="cable"/></Interfaces>'
        f'</General><Discovery><Peers><Peer address="{THERE}"/></Peers></Discovery>',
    }
    return [*ORDINARY, *(f"{name}={value}" for name, value in settings.items())]


def count_packets(host, source):
    """Start to count what reaches a host from an address. Return a function that reads it."""
    chain = "chain in { type filter hook prerouting priority 0;"
    rule = f"ip saddr {source} meta l4proto {{ udp, tcp }} counter;"
    subprocess.run([*host, "nft", f"table inet seen {{ {chain} {rule} }}; }}"], check=True)

    def read():
        table = subprocess.check_output([*host, "nft", "list table inet seen"], text=True)
        return int(re.search(r"packets (\d+)", table)[1])

    return read
