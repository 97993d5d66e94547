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
    link: str
    duration: float = setting(description="s", above=0)
    force: Vector3 = setting((0.0, 0.0, 0.0), "N, in world axes, at the link's centre of mass")
    torque: Vector3 = setting((0.0, 0.0, 0.0), "N·m, in world axes")
    replaces: bool = setting(False, "Ends the last push on this link that also says so")


@dataclass(frozen=True)
class BodyState:
    position: Vector3 | None = setting(None, "m")
    rpy: Vector3 | None = setting(None, "rad")
    quaternion: Quaternion | None = setting(None, "x, y, z, w; in place of rpy")
    linear_velocity: Vector3 | None = setting(None, "m/s, in world axes")
    angular_velocity: Vector3 | None = setting(None, "rad/s, in its own axes")


@dataclass(frozen=True)
class StateOptions:
    """What is left out stays as it is."""

    q: JointValues | None = None
    v: JointValues | None = None
    base: BodyState | None = setting(None, "Of a floating robot")
    objects: dict[str, BodyState] = setting(dict, "Of loose objects and robots, by name")


@dataclass(frozen=True)
class Event:
    """Its parts happen in the order in which they stand here."""

    at: float = setting(description="s from the start, or from the last reset above it", minimum=0)
    switch: Names | None = setting(None, "What takes over the joints that it needs")
    stop: Names | None = setting(None, "What stops driving")
    push: PushOptions | None = None
    release: GripOptions | str | None = setting(None, "A grip, or all on an object; or by name")
    grip: GripOptions | str | None = setting(None, "Or the name of an MJCF's weld or adhesion")
    set: dict[str, Any] | None = setting(None, "Settings, by controllers.NAME.KEY")
    input: dict[str, Any] | None = setting(None, "Values of the controllers' inputs, by topic")
    trajectory: TrajectoryOptions | None = setting(None, "Replaces the reference")
    to: str | None = setting(None, "Whom the input or trajectory is for; default: any that drives")
    state: StateOptions | None = setting(None, "Moves the robot or objects, which takes one step")
    reset: Literal["all", "time", "state"] | bool | None = setting(None, "True is all")

    @property
    def resets_time(self) -> bool:
        return bool(self.reset) and self.reset != "state"
