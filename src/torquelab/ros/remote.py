"""Talk to a running simulator."""

import os
from time import monotonic

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from torquelab.errors import InputError, TorquelabError
from torquelab.ros.discovery import DRIVER, confine_sockets, set_discovery

_RETRY_AFTER = 1.0  # s; a reply is lost if the server has yet to discover this client


def switch_controller(
    name: str, namespace: str, network: bool, is_robot: bool, timeout: float
) -> None:
    node_name = DRIVER if is_robot else "simulator"
    if not is_robot:
        set_discovery(network)
    simulator = "/".join(["", *filter(None, namespace.split("/")), node_name])
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(f"_torquelab_switch_{os.getpid()}")
    try:
        if not (is_robot or network):
            confine_sockets()
        client = node.create_client(SetParameters, f"{simulator}/set_parameters")
        request = SetParameters.Request(
            parameters=[Parameter("controller", value=name).to_parameter_msg()]
        )
        deadline, response = monotonic() + timeout, None
        while response is None:
            if monotonic() > deadline:
                raise TorquelabError(f"no node {simulator} answered within {timeout:g} s")
            if client.wait_for_service(_RETRY_AFTER):
                future = client.call_async(request)
                rclpy.spin_until_future_complete(node, future, timeout_sec=_RETRY_AFTER)
                response = future.result()
        if not response.results[0].successful:
            raise InputError(response.results[0].reason)
    finally:
        node.destroy_node()
        rclpy.shutdown()
