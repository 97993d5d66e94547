"""The scenario's `events`: all that steers a run, whether written by hand or recorded."""

from dataclasses import dataclass
from typing import Any, Literal

from torquelab.control.motion.goals import TrajectoryOptions
from torquelab.physics.holds import GripOptions
from torquelab.robot.dynamics import Quaternion
from torquelab.settings import JointValues, Vector3, setting

Names = str | list[str]  # of controllers

JOINER = "+"  # between the names of controllers that drive together


def names_of(given: Names | None) -> tuple[str, ...]:
    names = given.split(JOINER) if isinstance(given, str) else given or ()
    return tuple(dict.fromkeys(name.strip() for name in names))


@dataclass(frozen=True)
class PushOptions:
    """A force and a torque from outside. Its impulse is exact, even if it ends within a step."""

    link: str = setting(description="The link or object that is pushed")
    duration: float = setting(description="How long it lasts [s]", above=0)
    force: Vector3 = setting((0.0, 0.0, 0.0), "In world axes, at the centre of mass [N]")
    torque: Vector3 = setting((0.0, 0.0, 0.0), "In world axes [N·m]")
    replaces: bool = setting(
        False, "Whether it ends the last push on this link that also has `replaces`"
    )


@dataclass(frozen=True)
class BodyState:
    """A new pose and velocity for a free body. What is left out stays as it is."""

    position: Vector3 | None = setting(None, "In the world [m]")
    rpy: Vector3 | None = setting(None, "Roll, pitch and yaw [rad]")
    quaternion: Quaternion | None = setting(None, "x, y, z, w, in place of `rpy`")
    linear_velocity: Vector3 | None = setting(None, "In world axes [m/s]")
    angular_velocity: Vector3 | None = setting(None, "In its own axes [rad/s]")


@dataclass(frozen=True)
class StateOptions:
    """Moves the robot or objects. What is left out stays as it is, and loops are closed."""

    q: JointValues | None = setting(None, "The joints' positions [rad or m]")
    v: JointValues | None = setting(None, "The joints' velocities [rad/s or m/s]")
    base: BodyState | None = setting(None, "The base of a floating robot")
    objects: dict[str, BodyState] = setting(dict, "Loose objects and robots, by name")


@dataclass(frozen=True)
class Event:
    """Something that happens during a run. Its parts happen in the order given here."""

    at: float = setting(
        description="When it happens, from the start or from the last reset of time above it [s]",
        minimum=0,
    )
    switch: Names | None = setting(None, "The controllers that take over the joints that they need")
    stop: Names | None = setting(None, "The controllers that stop driving")
    push: PushOptions | None = setting(None, "Pushes a link or an object")
    release: GripOptions | str | None = setting(
        None,
        "Ends one grip, every hold on the object of this name, or the MJCF's weld or adhesion of "
        "this name",
    )
    grip: GripOptions | str | None = setting(
        None,
        "Takes hold of an object, or switches on the MJCF's weld, `connect` or adhesion of this "
        "name",
    )
    set: dict[str, Any] | None = setting(
        None, "Changes controllers' settings, as in `{controllers.pd.kp: 200}`"
    )
    input: dict[str, Any] | None = setting(
        None, "Gives controllers' inputs a value, by topic, as in `{cmd_vel: [0.5, 0, 0]}`"
    )
    trajectory: TrajectoryOptions | None = setting(None, "Replaces the reference")
    to: str | None = setting(
        None,
        "The controller that the input or trajectory is for. Default: any that drives and takes it",
    )
    state: StateOptions | None = setting(
        None, "Moves the robot or objects. That takes one step, and the controllers start afresh"
    )
    reset: Literal["all", "time", "state"] | bool | None = setting(
        None,
        "Goes back to the start; `true` is `all`. After a reset of time, later events and "
        "`duration` count from there",
    )

    @property
    def resets_time(self) -> bool:
        return bool(self.reset) and self.reset != "state"
