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
        (self.efforts_start,) = self._effort.starts  # in a command that has no setpoints

    def encode(self, nanoseconds: int, command: Command) -> bytes:
        """A command that has gains has all of its parts."""
        template, *runs = self._laid_out(command)
        data: bytes = template.encode(nanoseconds, *runs)
        return data

    def encode_all(self, nanoseconds: Indices, commands: Command) -> list[bytes]:
        """Likewise, where each part has a row for each command."""
        template, *runs = self._laid_out(commands)
        data: list[bytes] = template.encode_all(nanoseconds, np.hstack(runs))
        return data

    def _laid_out(self, command: Command) -> tuple[Any, ...]:
        """Return its template, and the runs of numbers for that."""
        if (owned := self._owned) is not None:
            parts: Any = (part if part is None else part.take(owned, -1) for part in command.parts)
            command = Command(*parts)
        if command.position is None:
            if command.velocity is None:
                return self._effort, command.effort
            return self._velocity, command.velocity, command.effort
        zeros = np.zeros(command.effort.shape)
        velocity = zeros if command.velocity is None else command.velocity
        if command.kp is None or command.kd is None:
            return self._servo, command.position, velocity, command.effort
        pairs = (command.position, command.kp), (velocity, command.kd), (command.effort, zeros)
        return self._with_gains, *(np.concatenate(pair, -1) for pair in pairs)
