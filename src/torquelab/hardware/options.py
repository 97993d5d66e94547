"""What a user tells the driver of a real robot."""

from dataclasses import dataclass

from torquelab.settings import JointValues, setting


@dataclass(frozen=True)
class HardwareOptions:
    command_topic: str = setting("", "Where the motors listen; without it, nothing is sent")
    command_joints: list[str] | None = setting(
        None, "Their order; default: the listener's `joints`"
    )
    compensates_gravity: bool | None = setting(
        None, "Whether the robot adds the gravity torque itself"
    )
    state_timeout: float = setting(0.1, "After which a state is stale, s", above=0)
    clock_offset: float = setting(0.0, "By which the stamps trail their publisher's clock, s")
    approach_speed: float = setting(
        0.5, "From the measured position to the reference, rad/s", above=0
    )
    max_error: JointValues | None = setting(
        None, "By which a joint may stray from the reference; default: 0.5 rad or 0.1 m", above=0
    )
    input_timeout: float = setting(
        0.5, "After which a velocity input, such as cmd_vel, falls to zero, s", above=0
    )
    hold_controller: str = setting(
        "", "Of the controller manager, to take over at a stop; default: the one that held before"
    )
    safe_effort: JointValues | None = setting(None, "The last command; default: one that holds")
