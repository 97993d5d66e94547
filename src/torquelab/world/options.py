"""The scenario's `world` section."""

from dataclasses import dataclass
from typing import Literal

from torquelab.robot.options import SurfaceOptions
from torquelab.settings import JointValues, Vector3, setting

MOST_OBJECTS = 2000


@dataclass(frozen=True)
class GroundOptions(SurfaceOptions):
    """A key that is left out keeps what the robot's file says."""

    type: Literal["plane", "heightfield", "none"] | None = None
    position: Vector3 | None = setting(None, "Of the ground's centre, m")
    slope: float | None = setting(None, "rad", minimum=-1.57, maximum=1.57)
    heading: float = setting(0.0, "Of the uphill direction, from +x about z, rad")
    image: str | None = setting(None, "A PNG of heights; without it they are drawn from `seed`")
    size: tuple[float, float] | None = setting(None, "Of a heightfield along x and y, m", above=0)
    height: float | None = setting(
        None, "From a heightfield's lowest point to its highest, m", minimum=0
    )
    wavelength: float | None = setting(None, "Of drawn bumps, m", above=0)
    seed: int | None = setting(None, "Of drawn bumps; default: the scenario's", minimum=0)


@dataclass(frozen=True)
class ObjectOptions(SurfaceOptions):
    """It has one of the first seven keys. Sizes are full lengths, and an axis is along z."""

    box: Vector3 | None = setting(None, "Its sides, m", above=0)
    sphere: float | None = setting(None, "Its radius, m", above=0)
    cylinder: tuple[float, float] | None = setting(None, "Its radius and length, m", above=0)
    capsule: tuple[float, float] | None = setting(
        None, "Its radius, and its length between the centres of its ends, m", above=0
    )
    ellipsoid: Vector3 | None = setting(None, "Its diameters, m", above=0)
    mesh: str | None = setting(None, "A mesh file, which may be concave")
    model: str | None = setting(None, "A URDF, xacro or MJCF file, whose joints are passive")
    scale: float | Vector3 = setting(1.0, "Of a mesh", above=0)
    arguments: dict[str, str | bool | int | float] = setting(dict, "For a xacro file")
    fixed: bool = setting(False, "Whether it is bolted to the world")
    mass: float | None = setting(None, "kg; default: the model's, or as water", above=0)
    position: Vector3 | None = setting(None, "m; default: at the origin, if loose then on z = 0")
    rpy: Vector3 = setting((0.0, 0.0, 0.0), "rad")
    linear_velocity: Vector3 = setting((0.0, 0.0, 0.0), "m/s, in world axes")
    angular_velocity: Vector3 = setting((0.0, 0.0, 0.0), "rad/s, in its own axes")
    q: JointValues | None = setting(None, "Where a model's joints start")
    color: Vector3 | None = setting(None, "Red, green and blue", minimum=0, maximum=1)


@dataclass(frozen=True)
class WorldOptions:
    gravity: Vector3 | None = setting(None, "m/s²; default: the MJCF's, else [0, 0, -9.81]")
    ground: GroundOptions | Literal["plane", "heightfield", "none"] = setting(GroundOptions)
    objects: dict[str, ObjectOptions] = setting(dict, "By name, besides those of the MJCF")
