"""Holds a wrench along some axes, by a force-torque sensor."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, unknown
from torquelab.robot.robot import Robot
from torquelab.settings import setting
from torquelab.signals import Array, Observation

AXES = ("x", "y", "z", "rx", "ry", "rz")

_TOUCHING = 0.3  # of the wished force, from which on it counts as in contact
_LEAST_SCALES = np.repeat([2.0, 0.2], 3)  # N and N·m, for a wish of about nothing
_LEVER = 0.1  # m; turns an approach speed into an angular one


@dataclass(frozen=True)
class ForceOptions:
    """What the frame is to exert, in world axes. An axis that is left out keeps its spring."""

    x: float | None = setting(None, "The force along x [N]")
    y: float | None = setting(None, "The force along y [N]")
    z: float | None = setting(None, "The force along z [N]")
    rx: float | None = setting(None, "The torque about x [N·m]")
    ry: float | None = setting(None, "The torque about y [N·m]")
    rz: float | None = setting(None, "The torque about z [N·m]")
    sensor: str | None = setting(
        None,
        "The force-torque sensor that measures it. The weight beyond it is taken off. Default: "
        "the robot's only one",
    )
    gain: float = setting(20.0, "The gain on the integral of the error [1/s]", minimum=0)
    approach_speed: float = setting(0.04, "The speed while it touches nothing [m/s]", above=0)


class ForceLoop:
    """wrench = wished + gain ∫(wished - measured) - damping × twist, on the chosen axes.

    The damping is what makes the wished force give the approach speed in free air. The integral
    runs only in contact, and adds at most the wished force again.
    """

    def __init__(self, robot: Robot, options: ForceOptions) -> None:
        self._robot, self._gain, description = robot, options.gain, robot.description
        values = [getattr(options, axis) for axis in AXES]
        self.is_held = np.array([value is not None for value in values])
        self._wished = np.array([value or 0.0 for value in values])
        self.target = np.where(self.is_held, self._wished, np.nan)
        self._scale = np.maximum(abs(self._wished), _LEAST_SCALES) * self.is_held
        self.damping = self._scale / options.approach_speed * np.repeat([1, _LEVER], 3)
        names = [n for n, mount in description.sensors.items() if mount.kind == "force_torque"]
        if not self.is_held.any():
            raise InputError(f"needs a value for one of {', '.join(AXES)}")
        if options.sensor is None and len(names) != 1:
            raise InputError(f"needs one sensor under sensors.force_torque, and finds {len(names)}")
        self._sensor = options.sensor or names[0]
        if self._sensor not in names:
            raise unknown("force-torque sensor", self._sensor, names, ("sensor",))
        mount = description.sensors[self._sensor]
        self._frame = robot.frame_id(mount.frame)
        links = description.beyond(mount.link or description.body_of(mount.frame))
        self._tool = [(robot.frame_id(n), description.links[n].inertia) for n in sorted(links)]
        self._tool = [(frame, inertia) for frame, inertia in self._tool if inertia.mass]
        self.integral = np.zeros(6)

    def measured(self, seen: Observation, point: Array) -> Array:
        """Return what the tool exerts about a point. The robot's data must be at `seen`."""
        model, data = self._robot.model, self._robot.data
        felt = pin.updateFramePlacement(model, data, self._frame).act(
            pin.Force(seen.wrenches[self._sensor])
        )
        for frame, inertia in self._tool:  # the sensor feels their weight too
            felt -= pin.updateFramePlacement(model, data, frame).act(inertia) * model.gravity
        return np.array(-pin.SE3(np.eye(3), point).actInv(felt).vector)

    def wrench(self, measured: Array, period: float) -> Array:
        """Return it without the damping."""
        is_touching = measured * np.sign(self._wished) >= _TOUCHING * abs(self._wished)
        # One that has lifted the tool off must unwind too, or nothing would bring it back.
        runs = is_touching | (self.integral * self._wished < 0)
        change = self._gain * period * (self._wished - measured) * runs
        self.integral = np.minimum(np.maximum(self.integral + change, -self._scale), self._scale)
        return np.array(self._wished + self.integral)
