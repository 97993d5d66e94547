"""The simulated robot as ros2_control's state and command interfaces."""

from collections.abc import Sequence

import numpy as np

from torquelab.control.laws.ros2_control import PLUGIN
from torquelab.errors import ControllerError, InputError, unknown
from torquelab.hardware.scales import strengths
from torquelab.robot.xml_file import Element, parse_xml
from torquelab.scenario.instance import RobotInstance
from torquelab.signals import Array, Command, Observation

_STATES = ("position", "velocity", "effort")
_COMMANDS = ("effort", "position", "velocity", "kp", "kd")
_WRENCH = [f"{part}.{axis}" for part in ("force", "torque") for axis in "xyz"]
_IMU = [f"orientation.{axis}" for axis in "xyzw"] + [
    f"{part}.{axis}" for part in ("angular_velocity", "linear_acceleration") for axis in "xyz"
]
_IS_IMU = "state_interface[starts-with(@name, 'orientation.') or contains(@name, 'ar_')]"

_FULL_EFFORT_AT = {"rad": 0.01, "m": 0.001}  # of error in position, and per second in velocity
_STEPS_PER_RADIAN = 10  # of a drive's own oscillation


def systems(urdf: str) -> list[Element]:
    """Return the <ros2_control> elements that name our plugin."""
    path = "ros2_control[normalize-space(hardware/plugin)=$plugin]"
    return list(parse_xml(urdf).xpath(path, plugin=PLUGIN)) if urdf else []


class StateInterfaces:
    """Raises InputError if the robot's file does not fit.

    Attributes:
        names: each as JOINT/position or SENSOR/force.x.
    """

    def __init__(self, instance: RobotInstance) -> None:
        robot, description = instance.robot, instance.robot.description
        if not (found := systems(description.urdf)):
            raise InputError(f"the robot's URDF has no <ros2_control> whose <plugin> is {PLUGIN}")
        followers = [joint for joint in description.joints if joint.mimic]
        mimics = [joint.mimic for joint in followers if joint.mimic]
        joints = [*robot.joints, *(joint.name for joint in followers)]
        self._leaders = [*range(len(robot.joints)), *(robot.joints.index(m.leader) for m in mimics)]
        self._scales, self._offsets = np.ones((3, len(joints))), np.zeros((3, len(joints)))
        for index, mimic in enumerate(mimics, len(robot.joints)):
            self._scales[:, index] = mimic.multiplier, mimic.multiplier, 0
            self._offsets[0, index] = mimic.offset
        for system in found:
            for name in sorted(set(system.xpath("joint/@name")) - set(joints)):
                raise InputError(f"<ros2_control>: {unknown('moving joint', name, joints)}")
        self._wrenches = [n for n, s in description.sensors.items() if s.kind == "force_torque"]
        self._imus = [n for system in found for n in system.xpath(f"sensor[{_IS_IMU}]/@name")]
        if self._imus and not robot.imu_frame:
            raise InputError(f"say where '{self._imus[0]}' is, by the key sensors.imu")
        self.names = [f"{joint}/{part}" for part in _STATES for joint in joints]
        for sensors, parts in ((self._wrenches, _WRENCH), (self._imus, _IMU)):
            self.names += [f"{sensor}/{part}" for sensor in sensors for part in parts]

    def values(self, seen: Observation) -> Array:
        joints = np.array((seen.q, seen.v, seen.effort))[:, self._leaders]
        parts = [(joints * self._scales + self._offsets).ravel()]
        parts += [seen.wrenches[name] for name in self._wrenches]
        if self._imus and (imu := seen.imu):
            parts += [imu.quaternion, imu.angular_velocity, imu.acceleration] * len(self._imus)
        return np.concatenate(parts)


class CommandInterfaces:
    """Turns their values into a Command. One that is unclaimed or was never written is NaN.

    A position or a velocity goes to the drive's servo, within the effort and velocity limits. A
    joint that has interfaces and no value on any is held where it is. With no gains in the
    scenario or on `kp` and `kd`, the servo is as stiff as an industrial drive.
    """

    def __init__(self, instance: RobotInstance, names: Sequence[str]) -> None:
        self._robot = robot = instance.robot
        pairs = [name.rpartition("/")[::2] for name in names]
        known = [i for i, (j, part) in enumerate(pairs) if j in robot.joints and part in _COMMANDS]
        self._known, self._names = known, [names[index] for index in known]
        self._rows = [_COMMANDS.index(pairs[index][1]) for index in known]
        self._columns = [robot.joints.index(pairs[index][0]) for index in known]
        self._is_driven = np.isin(np.arange(len(robot.joints)), self._columns)
        self._kp, self._kd, self._velocity_kd = _gains(instance)
        self._setpoint = np.full(len(robot.joints), np.nan)

    def command(self, values: Array, seen: Observation, period: float) -> Command:
        """Raises ControllerError for an infinite value or a negative gain."""
        robot, given = self._robot, np.full((len(_COMMANDS), len(seen.q)), np.nan)
        given[self._rows, self._columns] = values = values[self._known]
        if np.isinf(values).any() or (given[3:] < 0).any():
            name = self._names[
                int((np.isinf(values) | (values < 0) & (np.array(self._rows) > 2)).argmax())
            ]
            raise ControllerError(f"its command on {name} is infinite, or a negative gain")
        has_effort, has_position, has_velocity, has_kp, has_kd = ~np.isnan(given)
        effort, position, velocity, kp, kd = np.nan_to_num(given)
        is_held = self._is_driven & ~(has_effort | has_position | has_velocity)
        last = np.where(np.isnan(self._setpoint), seen.q, self._setpoint)
        reach = np.where(has_kp, np.inf, robot.velocity_limits * period)
        setpoint = np.where(has_position, position.clip(last - reach, last + reach), last)
        is_placed = has_position | is_held
        self._setpoint = np.where(is_placed, setpoint, np.nan)
        damping = np.where(is_placed, self._kd, self._velocity_kd * has_velocity)
        return Command(
            effort,
            setpoint,
            velocity.clip(-robot.velocity_limits, robot.velocity_limits),
            np.where(has_kp & has_position, kp, self._kp * is_placed),
            np.where(has_kd & ~is_held, kd, damping),
        )


def _gains(instance: RobotInstance) -> tuple[Array, Array, Array]:
    """Return kp, kd, and the kd of a velocity servo. These rely on kd being implicit."""
    robot, step = instance.robot, instance.clock.step_size
    inertia = robot.at(instance.initial_positions).mass_matrix.diagonal()
    inertia = inertia[robot.coordinates.base_dofs :]
    firm = strengths(robot) / [_FULL_EFFORT_AT[unit] for unit in robot.units]
    kp = np.maximum(firm, inertia / (_STEPS_PER_RADIAN * step) ** 2)
    kd = np.maximum(2 * np.sqrt(kp * inertia), 2 * step * kp)
    is_given = (robot.servo_kp > 0) | (robot.servo_kd > 0)
    return (
        np.where(robot.servo_kp > 0, robot.servo_kp, kp),
        np.where(is_given, robot.servo_kd, kd),
        np.where(robot.servo_kd > 0, robot.servo_kd, firm),
    )
