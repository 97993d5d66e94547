"""What a user tells the driver of a real robot."""

from dataclasses import dataclass

from torquelab.settings import JointValues, setting


@dataclass(frozen=True)
class HardwareOptions:
    command_topic: str = setting(
        "",
        "The Float64MultiArray topic on which the robot takes efforts. Without it, nothing is sent",
    )
    command_joints: list[str] | None = setting(
        None, "The order of the joints in that array. Default: the subscriber's parameter `joints`"
    )
    compensates_gravity: bool | None = setting(
        None,
        "Whether the robot adds the gravity torque itself. It is needed if gravity loads any joint",
    )
    state_timeout: float = setting(
        0.1, "The time with no good state after which the run stops [s]", above=0
    )
    clock_offset: float = setting(
        0.0, "The time by which the states' stamps trail their publisher's clock [s]"
    )
    approach_speed: float = setting(
        0.5,
        "The speed from the measured position to the reference, and at most half of a joint's "
        "velocity limit [rad/s]",
        above=0,
    )
    max_error: JointValues | None = setting(
        None,
        "How far a joint may stray from the reference before the run stops [rad or m]. Default: "
        "0.5 rad or 0.1 m",
        above=0,
    )
    input_timeout: float = setting(
        0.5, "The silence after which a velocity input, such as cmd_vel, falls to zero [s]", above=0
    )
    hold_controller: str = setting(
        "",
        "The controller of the manager that takes over at a stop. Name it if the effort "
        "controller is active before the driver starts. Default: the one that held the joints "
        "before",
    )
    safe_effort: JointValues | None = setting(
        None,
        "The last command, which is sent as it is [N·m or N]. Default: the effort that holds the "
        "robot",
    )
