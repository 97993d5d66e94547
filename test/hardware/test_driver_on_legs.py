"""The driver's state machine against a quadruped, with its odometry and its IMU."""

from types import SimpleNamespace as Message

import numpy as np
import pytest
from pytest import approx

from robot_rig import Rig
from support import scenario_of, write
from torquelab.hardware.driver import Phase


class Legged(Rig):
    """It has odometry and an IMU too, and stands on its own servos until it is driven."""

    def __init__(self, *overrides, **options):
        standing = "events=[]", "active=walk", "controllers.walk.velocity=[0, 0, 0]"
        scenario = scenario_of("quadruped_walk", "physics.rate=500", *standing, *overrides)
        self.has_odometry, self.covariance = True, 0
        super().__init__(scenario, scenario, **options)

    def _publish(self):
        super()._publish()
        seen, take = self.sensors.observe(0, 0), self.driver.monitor.take
        base, imu = seen.base, seen.imu

        def vector(values):
            return Message(**dict(zip("xyzw", values, strict=False)))

        linear = self.robot.at(seen.q, base=base).pose("trunk").rotation.T @ base.linear_velocity
        pose = Message(position=vector(base.position), orientation=vector(base.quaternion))
        twist = Message(linear=vector(linear), angular=vector(base.angular_velocity))
        if self.has_odometry:
            take("odom", Message(pose=Message(pose=pose), twist=Message(twist=twist)), self.now)
        parts = {"orientation": imu.quaternion, "angular_velocity": imu.angular_velocity}
        parts["linear_acceleration"] = imu.acceleration
        message = Message(header=Message(frame_id=""), **{k: vector(v) for k, v in parts.items()})
        vars(message).update({f"{name}_covariance": [0] for name in parts})
        message.orientation_covariance = [self.covariance]
        take("imu/data", message, self.now)
        for link, wrench in (
            {k: np.zeros(6) for k in self.plant.contact_links} | seen.contacts
        ).items():
            force, torque = map(vector, (wrench[:3], wrench[3:]))
            take(f"contacts/{link}", Message(wrench=Message(force=force, torque=torque)), self.now)

    def _servo(self, q, v):
        return 200 * (self.anchor - q) - 2 * v


def test_a_velocity_input_falls_to_zero_when_its_sender_dies():
    rig = Legged().started().run(0.5)
    for _ in range(15):
        rig.hosts["walk"].set_input("cmd_vel", [0.4, 0, 0])
        rig.run(0.1)
    walked = rig.plant.live.q[0]
    stopped = rig.run(2).plant.live.q[0]
    assert 0.3 < walked < stopped < walked + 0.4 and rig.phase is Phase.DRIVING
    assert rig.run(1).plant.live.q[0] == approx(stopped, abs=0.02)


def test_a_legged_robot_sinks_down_under_damping():
    rig, limp = (Legged().started().run(1) for _ in range(2))
    height, count = rig.plant.live.q[2], len(rig.sent)
    rig.driver.interrupt()
    limp.effort[:], limp.listeners, limp.is_killed = 0, [], True
    falls = [min(each.run(0.002).plant.live.v[2] for _ in range(500)) for each in (rig, limp)]
    assert rig.run(5).phase is Phase.ENDED and not rig.sent[-1][1].any()
    assert rig.plant.live.q[2] < 0.7 * height and len(rig.sent) > count
    assert 0.6 * falls[1] < falls[0] < 0


@pytest.mark.parametrize(
    ("reading", "lack"),
    [
        ("imu.quaternion", "the orientation of imu/data"),
        ("base.quaternion", "odom"),
        ("imu.angular_velocity", ""),
    ],
)
def test_an_imu_that_has_no_orientation_gives_only_the_rest(reading, lack):
    law = f"""from torquelab import Controller
class Law(Controller):
    def update(self, observation):
        return 0 * observation.q + 0 * observation.{reading}[0]"""
    rig = Legged(f"controllers={{law: {{type: '{write('law.py', law)}:Law'}}}}", "active=law")
    rig.has_odometry, rig.covariance = False, -1
    assert bool(rig.run(1.2).sent) != bool(lack) and lack in rig.log
