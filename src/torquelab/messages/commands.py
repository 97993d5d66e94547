"""A command as a JointState."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from torquelab import messages
from torquelab.messages import Fields, Serializer, Template, header
from torquelab.signals import Array, Command, Indices

# After a joint's name, it makes an entry whose position is the joint's kp, and its velocity the kd.
GAINS = "/gains"


class CommandStream:
    """`sender` goes in the frame_id, where it tells two nodes of one name apart."""

    def __init__(
        self,
        joints: Sequence[str],
        serialize: Serializer,
        sender: str = "",
        owned: Indices | None = None,
    ) -> None:
        """With `owned`, the messages name only those of the joints."""
        self._owned = None if owned is None or len(owned) == len(joints) else owned
        joints = joints if owned is None else [joints[index] for index in owned]

        def fields(names: list[str], *runs: Array) -> Fields:
            arrays = zip(("position", "velocity", "effort")[-len(runs) :], runs, strict=True)
            return {"header": header(sender), "name": names, **dict(arrays)}

        def template(names: list[str], count: int) -> Template:
            sizes = [len(names)] * count
            return Template(serialize, messages.JOINT_STATE, partial(fields, names), sizes)

        self._effort, self._velocity, self._servo = (template([*joints], n) for n in (1, 2, 3))
        self._with_gains = template([*joints, *(joint + GAINS for joint in joints)], 3)
        self._zeros = np.zeros(len(joints))
        (self.efforts_start,) = self._effort.starts  # in a command that has no setpoints

    def encode(self, nanoseconds: int, command: Command) -> bytes:
        """A command that has gains has all of its parts."""
        if (owned := self._owned) is not None:
            parts: Any = (part if part is None else part[owned] for part in command.parts)
            command = Command(*parts)
        if command.position is None:
            if command.velocity is None:
                return self._effort.encode(nanoseconds, command.effort)
            return self._velocity.encode(nanoseconds, command.velocity, command.effort)
        velocity = self._zeros if command.velocity is None else command.velocity
        if command.kp is None or command.kd is None:
            return self._servo.encode(nanoseconds, command.position, velocity, command.effort)
        pairs = (
            (command.position, command.kp),
            (velocity, command.kd),
            (command.effort, self._zeros),
        )
        return self._with_gains.encode(nanoseconds, *map(np.concatenate, pairs))
