"""Simulated efforts and a simulated /clock must not reach a real robot by accident.

ROS's own LOCALHOST range only keeps a process from calling other hosts. It still answers one that
calls it, and obeys the middleware's own configuration. So that configuration is replaced.
"""

import fcntl
import os
import secrets
import socket
import struct
from contextlib import suppress

from torquelab.errors import InputError
from torquelab.share import share_folder

DRIVER = "torquelab_driver"  # the node; a maker's own is often called just `driver`
NETWORK_FLAG = "--network"
ROBOT_FLAG = (
    "--robot"  # for a node that drives a real robot, on whatever network the user has set up
)

_CONFINABLE = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
# Each of these would override what is set here, or lead to another host.
_CLEARED = (
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
)
_MOST_PROCESSES = 32  # of one domain on one host, as in ROS's own LOCALHOST range
_SPARE_PORTS, _USUAL_PORT_OFFSET = range(61001, 65000, 2), 11  # above those that Linux hands out
_CONFINED = "TORQUELAB_DDS_PORT_OFFSET"  # torquelab_ros2_control's manager looks for it too
_SIOCGIFFLAGS, _SIOCGIFADDR, _IFF_UP, _IFF_LOOPBACK = 0x8913, 0x8915, 0x1, 0x8


def discovery_environment(network: bool) -> dict[str, str]:
    """Return the variables that keep a ROS process to this host, or open it to the subnet."""
    if network:
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", _CONFINED: ""}
    # Fast DDS would go on without a file that it cannot find.
    profile = str((share_folder() / "config/dds/fastdds_loopback.xml").resolve(strict=True))
    return dict.fromkeys(_CLEARED, "") | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # LOCALHOST adds an unbound transport
        "FASTRTPS_DEFAULT_PROFILES_FILE": profile,
        "FASTDDS_DEFAULT_PROFILES_FILE": profile,
        "SKIP_DEFAULT_XML_FILE": "1",
        _CONFINED: str(_unused_port_offset()),
        "CYCLONEDDS_URI": _cyclone_configuration(),
    }


def set_discovery(network: bool) -> None:
    """Call before rclpy.init. Raises InputError if this process cannot be kept to this host."""
    if network:  # whoever started it may have been confined
        for name, value in discovery_environment(network=False).items():
            if os.environ.get(name) == value:
                del os.environ[name]
    else:
        refuse_unconfinable(NETWORK_FLAG)
    os.environ.update(discovery_environment(network))


def confine_sockets() -> None:
    """Call once the node exists, and before it has a topic. Raises InputError if that fails.

    No setting keeps Cyclone DDS from answering another host that calls it: it listens on every
    address, and needs a socket on the network's to reach this host's ordinary nodes. But all that
    is for this host passes through the loopback device, so that socket is tied to it.
    """
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        try:
            handle = socket.socket(fileno=descriptor)
        except OSError:  # it is no socket
            continue
        try:
            is_udp = (handle.family, handle.type) == (socket.AF_INET, socket.SOCK_DGRAM)
            if is_udp and not handle.getsockname()[0].startswith(("127.", "0.0.0.0")):
                handle.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        except OSError as error:
            raise InputError(
                f"DDS cannot be kept to this host ({error}), which takes Linux 5.7; pass "
                f"{NETWORK_FLAG} to allow others, or set RMW_IMPLEMENTATION to rmw_fastrtps_cpp"
            ) from error
        finally:
            handle.detach()


def refuse_unconfinable(remedy: str) -> None:
    """Zenoh, for one, hands everything to a router that is not ours and listens to any host."""
    middleware = os.environ.get("RMW_IMPLEMENTATION") or _default_middleware()
    if middleware not in _CONFINABLE:
        raise InputError(
            f"with {middleware}, simulated efforts and /clock could reach other hosts; "
            f"pass {remedy} to allow that, or set RMW_IMPLEMENTATION to rmw_fastrtps_cpp or "
            "rmw_cyclonedds_cpp"
        )


def _unused_port_offset() -> int:
    """Fast DDS gives a new process the data port of one that has left. Over shared memory, a peer
    that knew the old one may then write to the old port's memory for good, and is never heard.
    """
    first = 7400 + 250 * _domain()
    return max(secrets.choice(_SPARE_PORTS) - first, _USUAL_PORT_OFFSET)


def _domain() -> int:
    return int(os.environ.get("ROS_DOMAIN_ID") or 0)


def _default_middleware() -> str:
    from rclpy.utilities import get_rmw_implementation_identifier

    return str(get_rmw_implementation_identifier())


def _cyclone_configuration() -> str:
    """Cyclone DDS listens on every address, and on loopback alone it ignores this host's ordinary
    nodes, which give only their network address. So it keeps that interface, but takes no multicast
    and listens below 7400, where DDS's ports begin and no other host calls. It calls only loopback.
    """
    ordinary_ports = (7410 + 250 * _domain() + 2 * index for index in range(_MOST_PROCESSES))
    peers = "".join(f'<Peer address="127.0.0.1:{port}"/>' for port in ordinary_ports)
    outer = '<NetworkInterface autodetermine="true"/>' * _has_network_interface()
    return (
        "<CycloneDDS><Domain><General><AllowMulticast>false</AllowMulticast>"
        f'<Interfaces><NetworkInterface address="127.0.0.1"/>{outer}</Interfaces></General>'
        "<Discovery><Ports><Base>7200</Base><DomainGain>0</DomainGain></Ports>"
        "<ParticipantIndex>auto</ParticipantIndex>"
        f"<MaxAutoParticipantIndex>{2 * _MOST_PROCESSES}</MaxAutoParticipantIndex>"
        "<SPDPInterval>500 ms</SPDPInterval>"
        f'<Peers><Peer address="127.0.0.1"/>{peers}</Peers></Discovery></Domain></CycloneDDS>'
    )


def _has_network_interface() -> bool:
    """With none, Cyclone DDS would choose loopback a second time, which it refuses."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        for _, name in socket.if_nameindex():
            request = struct.pack("40s", name.encode())
            with suppress(OSError):  # it has no address
                fcntl.ioctl(handle, _SIOCGIFADDR, request)
                (flags,) = struct.unpack_from("H", fcntl.ioctl(handle, _SIOCGIFFLAGS, request), 16)
                if flags & (_IFF_UP | _IFF_LOOPBACK) == _IFF_UP:
                    return True
    return False
