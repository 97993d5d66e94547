"""The controller manager of a real robot, if it has one."""

from collections.abc import Mapping, Sequence
from typing import Any

from rclpy.node import Node

from torquelab.errors import InputError
from torquelab.hardware.listeners import Listener, Managed
from torquelab.ros.driver.question import Question

_LISTING = "controller_manager_msgs/srv/ListControllers"


class ManagerClient:
    def __init__(self, node: Node) -> None:
        self._node, self._namespace = node, ""
        self._listing: Question | None = None
        self._controllers: Mapping[str, Managed] | None = {}
        self._searched: tuple[Listener, ...] | None = None

    @property
    def has_news(self) -> bool:
        return bool(self._listing and self._listing.is_answered)

    def controllers(
        self, topic: str, listeners: tuple[Listener, ...]
    ) -> Mapping[str, Managed] | None:
        """Return what it last said, and ask again. A manager is up before its controllers are."""
        if not self._listing and listeners != self._searched:
            self._searched = listeners
            # A controller's topic is NAMESPACE/CONTROLLER/commands, unless that is remapped.
            self._search([*(e.name for e in listeners if e.joints), topic.rpartition("/")[0]])
        if self._listing and (reply := self._listing.reply()):
            self._listing.renew()
            self._controllers = {
                f"{self._namespace}/{each.name}": Managed(
                    each.type,
                    each.state == "active",
                    tuple(each.required_command_interfaces or each.claimed_interfaces),
                )
                for each in reply.controller
            }
        return self._controllers

    def switch(self, activate: Sequence[str], deactivate: Sequence[str]) -> None:
        request = self._switching.srv_type.Request(
            activate_controllers=[name.rpartition("/")[2] for name in activate],
            deactivate_controllers=[name.rpartition("/")[2] for name in deactivate],
            activate_asap=True,
        )
        request.strictness = request.STRICT
        self._switching.call_async(request)

    def _search(self, near: list[str]) -> None:
        """Look for one that shares its namespace with one of these nodes."""
        services = self._node.get_service_names_and_types()
        managers = [name.rpartition("/")[0] for name, kinds in services if _LISTING in kinds]
        for namespace in (name.rpartition("/")[0] for name in near):
            for manager in (name for name in managers if name.rpartition("/")[0] == namespace):
                self._connect(manager, namespace)
                return

    def _connect(self, manager: str, namespace: str) -> None:
        try:
            from controller_manager_msgs.srv import ListControllers, SwitchController
        except ModuleNotFoundError as error:
            raise InputError(
                f"to ask {manager} which controllers are active, install the ROS package "
                "controller_manager_msgs"
            ) from error
        listing = f"{manager}/list_controllers", ListControllers.Request()
        self._listing = Question(self._node, ListControllers, *listing)
        self._switching: Any = self._node.create_client(
            SwitchController, f"{manager}/switch_controller"
        )
        self._namespace, self._controllers = namespace, None
