from typing import ClassVar

import numpy as np

from torquelab.control.base import Controller
from torquelab.control.laws.wheels import find_wheels
from torquelab.errors import InputError, listed
from torquelab.settings import setting, topic
from torquelab.signals import Command, Observation, Twist

_BANDWIDTH = 40.0  # rad/s, of a wheel that carries its share of the robot
_STEP_MARGIN = 0.5  # of the damping at which a wheel in the air would stop in one step
_WINDUP = 0.5  # rad by which a wheel may fall behind


class Drive(Controller):
    """Turns `cmd_vel` into wheel speeds, for a differential, skid-steered or mecanum base.

    It finds the wheels, their radii and their rollers in the robot's model. The drives' servo holds
    each to its speed, with its own gains if it has any. Like ros2_control's controllers, it does
    not correct for slip. Any other joint of its own is held at the reference by its servo.
    """

    velocity: Twist = topic("cmd_vel", description="Forward, left and turn [m/s, rad/s]")
    acceleration: float = setting(2.0, "The limit on a change of speed [m/s²]", above=0)
    turn_acceleration: float = setting(
        6.0, "The limit on a change of the rate of turn [rad/s²]", above=0
    )

    tracks_reference: ClassVar[bool] = False
    not_differentiable: ClassVar[str] = "it drives through contact"

    def setup(self) -> None:
        robot, start = self.robot, self.reference.at(0.0).q
        if not robot.floating:
            raise InputError("needs robot.base: floating", ("type",))
        self._wheels = wheels = find_wheels(robot, start, self.owned)
        others = np.setdiff1d(self.owned, [*wheels.joints, *wheels.casters])
        is_limp = (robot.effort_limits > 0) & (robot.servo_kp == 0)
        if limp := listed(robot.joints[joint] for joint in others if is_limp[joint]):
            message = f"nothing would hold {limp}; give it `joints`, and another law the rest"
            raise InputError(message, ("type",))
        self._kp, self._kd = robot.servo_kp.copy(), robot.servo_kd.copy()
        own = robot.at(start).mass_matrix.diagonal()[6:][wheels.joints]
        loaded = own + robot.mass * wheels.radii**2 / len(wheels.joints)
        kd = np.minimum(_BANDWIDTH * loaded, _STEP_MARGIN * own * robot.description.rate)
        has_own = robot.servo_kd[wheels.joints] > 0
        # It makes up lost angle itself, as a position that jumped at each tick would jerk.
        self._ki = np.where(has_own, 0, kd * np.minimum(kd / loaded / 2, 0.3 / self.period))
        self._kp[wheels.joints] = 0
        self._kd[wheels.joints] = np.where(has_own, robot.servo_kd[wheels.joints], kd)
        self._most_change = self.period * np.array(
            [*[self.acceleration] * 2, self.turn_acceleration]
        )

    def reset(self, observation: Observation) -> None:
        joints = self._wheels.joints
        self._twist = np.linalg.lstsq(self._wheels.rates, observation.v[joints], rcond=1e-6)[0]
        self._angles = observation.q[joints]

    def update(self, observation: Observation) -> Command:
        joints, change = self._wheels.joints, self.velocity.planar - self._twist
        self._twist += change / max((abs(change) / self._most_change).max(), 1)
        speeds = self._wheels.rates @ self._twist
        speeds /= max((abs(speeds) / self.robot.velocity_limits[joints]).max(), 1)
        behind = (self._angles - observation.q[joints]).clip(-_WINDUP, _WINDUP)
        self._angles = observation.q[joints] + behind + self.period * speeds
        position, velocity = map(np.array, self.reference.at(observation.time)[:2])
        effort = np.zeros(len(position))
        effort[joints], velocity[joints] = self._ki * behind, speeds
        return Command(effort, position, velocity, self._kp, self._kd)
