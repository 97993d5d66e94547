"""The scenario's `world` section."""

from dataclasses import dataclass
from typing import Literal

from torquelab.robot.options import SurfaceOptions
from torquelab.settings import JointValues, Vector3, setting

MOST_OBJECTS = 2000


@dataclass(frozen=True)
class GroundOptions(SurfaceOptions):
    """A plane or a heightfield. A key that is left out keeps what the robot's file says."""

    type: Literal["plane", "heightfield", "none"] | None = setting(
        None, "The kind of ground. Default: the MJCF's, else `none`"
    )
    position: Vector3 | None = setting(None, "The ground's centre [m]. Default: the origin")
    slope: float | None = setting(None, "Its tilt [rad]. Default: 0", minimum=-1.57, maximum=1.57)
    heading: float = setting(0.0, "The uphill direction, from +x about z [rad]")
    image: str | None = setting(
        None,
        "A PNG of heights, of any depth or colour. Its top row is at +y, and its darkest pixel "
        "at height 0. Default: bumps drawn from `seed`",
    )
    size: tuple[float, float] | None = setting(
        None,
        "A heightfield's length along x and y [m]. Past its edge it keeps the edge's height. "
        "Default: `[10, 10]`",
        above=0,
    )
    height: float | None = setting(
        None, "From a heightfield's lowest point to its highest [m]. Default: 0.1", minimum=0
    )
    wavelength: float | None = setting(None, "The length of drawn bumps [m]. Default: 1", above=0)
    seed: int | None = setting(None, "Seeds the drawn bumps. Default: the scenario's", minimum=0)


@dataclass(frozen=True)
class ObjectOptions(SurfaceOptions):
    """An object has one of the first seven keys. A cylinder's or capsule's axis is along z."""

    box: Vector3 | None = setting(None, "The full lengths of its sides [m]", above=0)
    sphere: float | None = setting(None, "Its radius [m]", above=0)
    cylinder: tuple[float, float] | None = setting(
        None, "Its radius and its full length [m]", above=0
    )
    capsule: tuple[float, float] | None = setting(
        None, "Its radius, and its length between the centres of its ends [m]", above=0
    )
    ellipsoid: Vector3 | None = setting(None, "Its three diameters [m]", above=0)
    mesh: str | None = setting(None, "A mesh file, which may be concave")
    model: str | None = setting(None, "A URDF, xacro or MJCF file, whose joints are passive")
    scale: float | Vector3 = setting(1.0, "Multiplies the size of a mesh", above=0)
    arguments: dict[str, str | bool | int | float] = setting(dict, "The arguments of a xacro file")
    fixed: bool = setting(False, "Whether it is bolted to the world")
    mass: float | None = setting(
        None, "Its mass [kg]. Default: the model's, or that of as much water", above=0
    )
    position: Vector3 | None = setting(
        None, "In the world [m]. Default: the origin; a loose object rests on z = 0"
    )
    rpy: Vector3 = setting((0.0, 0.0, 0.0), "Roll, pitch and yaw [rad]")
    linear_velocity: Vector3 = setting((0.0, 0.0, 0.0), "At the start, in world axes [m/s]")
    angular_velocity: Vector3 = setting((0.0, 0.0, 0.0), "At the start, in its own axes [rad/s]")
    q: JointValues | None = setting(None, "Where the joints of a `model` start [rad or m]")
    color: Vector3 | None = setting(None, "Red, green and blue", minimum=0, maximum=1)


@dataclass(frozen=True)
class WorldOptions:
    """What is around the robot."""

    gravity: Vector3 | None = setting(
        None, "In world axes [m/s²]. Default: the MJCF's, else `[0, 0, -9.81]`"
    )
    ground: GroundOptions | Literal["plane", "heightfield", "none"] = setting(
        GroundOptions,
        "The ground. A word alone is short for its `type`. Default: the MJCF's, else `none`",
    )
    objects: dict[str, ObjectOptions] = setting(dict, "Objects by name, besides those of the MJCF")
