"""Turn what a law gives into a Command that can act, or raise ControllerError."""

from math import isfinite
from typing import Any

import numpy as np

from torquelab.errors import ControllerError, NonFiniteCommandError
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Command, Indices


def checked(given: Any, robot: Robot, owned: Indices | None = None) -> Command:
    """Return a copy, because a law may reuse its buffers while the command is still held.

    A controller that owns some of the joints may give values for just those.
    """
    joints = robot.joints
    if owned is not None:
        given = widened(given, owned, len(joints))
    if not isinstance(given, Command):
        return Command(joint_values(given, joints))
    command = Command(
        joint_values(given.effort, joints),
        None if given.position is None else joint_values(given.position, joints),
        None if given.velocity is None else joint_values(given.velocity, joints),
    )
    if given.kp is not None or given.kd is not None:
        return with_gains(command, given.kp, given.kd, robot)
    refuse_idle_setpoints(command, robot)
    return command


def widened(given: Any, owned: Indices, count: int) -> Any:
    """Return an effort or a Command with a value for every joint, which is zero if not owned."""
    if isinstance(given, Command):
        effort, *setpoints, kp, kd = given.parts
        gains = (gain if np.isscalar(gain) else widened(gain, owned, count) for gain in (kp, kd))
        return Command(*(widened(part, owned, count) for part in (effort, *setpoints)), *gains)
    if given is None or np.size(given) not in (count, len(owned)):
        return given
    values, whole = np.ravel(given), np.zeros(count)
    whole[owned] = values[owned] if len(values) == count else values
    return whole


def with_gains(command: Command, kp: Any, kd: Any, robot: Robot) -> Command:
    """Return a command with all five parts, which is how one with gains travels."""
    zeros = np.zeros(len(robot.joints))
    if kp is None:
        kp = zeros if command.position is None else robot.servo_kp
    gains = [
        joint_values(zeros + float(gain) if np.ndim(gain) == 0 else gain, robot.joints)
        for gain in (kp, robot.servo_kd if kd is None else kd)
    ]
    for name, gain in zip(("kp", "kd"), gains, strict=True):
        if gain.min(initial=0) < 0:
            raise ControllerError(f"its {name} for '{robot.joints[gain.argmin()]}' is negative")
    if command.position is None and gains[0].any():
        raise ControllerError("its command has a kp, but no position for it to hold")
    setpoints = (zeros if part is None else part for part in (command.position, command.velocity))
    return Command(command.effort, *setpoints, *gains)


def refuse_idle_setpoints(command: Command, robot: Robot) -> None:
    """Raise for a setpoint that no drive has a gain for. Zero velocity asks for nothing."""
    if not robot.has_servo_kp and command.position is not None:
        what, gain = "position", "kp"
    elif not robot.has_servo_kd and command.velocity is not None and command.velocity.any():
        what, gain = "velocity", "kd"
    else:
        return
    raise ControllerError(
        f"its command has a {what} setpoint, but no drive has the servo gain to follow it; "
        f"set servo_{gain} under robot.joints, or give the command a {gain}"
    )


def joint_values(values: Any, joints: tuple[str, ...]) -> Array:
    """Return a new array of one finite number for each joint."""
    array = np.array(values, float)
    if array.shape != (len(joints),):
        if values is None or not array.size == len(joints) == 1:
            given = "nothing" if values is None else f"an array of shape {array.shape}"
            raise ControllerError(f"it returned {given} for {len(joints)} joints")
        array = array.reshape(1)
    if not isfinite(sum(array.tolist())):  # quicker than NumPy on so few
        for joint, value in zip(joints, array, strict=True):
            if not isfinite(value):
                raise NonFiniteCommandError(f"its command for '{joint}' is not finite ({value})")
    return array
