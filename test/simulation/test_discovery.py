"""The settings that keep a ROS process to this host. test/nodes/test_network.py tries them."""

import os
from xml.etree import ElementTree

import pytest

from torquelab import InputError
from torquelab.ros.discovery import set_discovery

OPENINGS = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "ROS_LOCALHOST_ONLY": "1",
    "ROS_STATIC_PEERS": "robot",
    "ROS_DISCOVERY_SERVER": "robot",
    "ROS_SUPER_CLIENT": "true",
    "ROS2_EASY_MODE": "robot",
    "FASTDDS_ENVIRONMENT_FILE": "robot.json",
    "FASTRTPS_DEFAULT_PROFILES_FILE": "robot.xml",
    "FASTDDS_DEFAULT_PROFILES_FILE": "robot.xml",
    "SKIP_DEFAULT_XML_FILE": "0",
    "CYCLONEDDS_URI": "robot.xml",
}


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp", **OPENINGS})
    return os.environ


def test_no_way_out_is_left_and_every_address_is_loopback(environment):
    environment["ROS_DOMAIN_ID"] = "2"
    set_discovery(network=False)
    assert not OPENINGS.items() & environment.items()
    profile = ElementTree.parse(environment["FASTDDS_DEFAULT_PROFILES_FILE"])
    assert {address.text for address in profile.iterfind(".//{*}address")} == {"127.0.0.1"}
    cyclone = ElementTree.fromstring(environment["CYCLONEDDS_URI"])
    peers = [peer.get("address") for peer in cyclone.iter("Peer")]
    assert {peer.partition(":")[0] for peer in peers} == {"127.0.0.1"}
    assert "127.0.0.1:7910" in peers  # the first ordinary node of domain 2


def test_with_the_network_the_users_settings_stay_and_inherited_confinement_goes(environment):
    set_discovery(network=True)
    assert OPENINGS.items() <= environment.items()
    set_discovery(network=False)
    set_discovery(network=True)
    assert environment.keys() & OPENINGS.keys() == {"ROS_AUTOMATIC_DISCOVERY_RANGE"}


@pytest.mark.parametrize("middleware", ["rmw_zenoh_cpp", "rmw_connextdds", "rmw_new"])
def test_a_middleware_that_cannot_be_confined_needs_the_flag(environment, middleware):
    environment["RMW_IMPLEMENTATION"] = middleware
    with pytest.raises(InputError, match=f"with {middleware}.*pass --network"):
        set_discovery(network=False)
    set_discovery(network=True)
