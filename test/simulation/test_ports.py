import pytest

from torquelab.ros.discovery import discovery_environment


@pytest.mark.parametrize("domain", [0, 101, 214, 232])
def test_each_process_draws_a_data_port_that_exists(domain, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
    draws = (discovery_environment(network=False) for _ in range(200))
    offsets = {int(each["TORQUELAB_DDS_PORT_OFFSET"]) for each in draws}
    ports = [7400 + 250 * domain + offset for offset in offsets]
    assert min(ports) > 61000 and max(ports) + 2 * 32 < 65536
    assert len(offsets) > 100 or domain == 232  # whose usual ports are the last that there are
