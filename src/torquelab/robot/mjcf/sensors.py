"""An MJCF's sensors, as the IMU's site and the noise and range of what is measured."""

from collections.abc import Collection, Iterator
from typing import Any

import mujoco

from torquelab.robot.mjcf.compiled import Compiled
from torquelab.robot.mjcf.drives import gear_of
from torquelab.signals import Array

_JOINT_SENSORS = {
    "JOINTPOS": "position",
    "JOINTVEL": "velocity",
    "JOINTACTFRC": "effort",
    "ACTUATORPOS": "position",
    "ACTUATORVEL": "velocity",
    "ACTUATORFRC": "effort",
}
_BODY_SENSORS = {
    "GYRO": "gyro",
    "ACCELEROMETER": "accelerometer",
    "FRAMEQUAT": "orientation",
    "FRAMEPOS": "base_position",
    "VELOCIMETER": "base_velocity",
    "FRAMELINVEL": "base_velocity",
    "FORCE": "contact_force",
    "TOUCH": "contact_force",
    "TORQUE": "contact_torque",
}
_IMU_SENSORS = ("GYRO", "ACCELEROMETER")
USED_SENSORS = (*_JOINT_SENSORS, *_BODY_SENSORS)
CLIPPED_SENSORS = (*_JOINT_SENSORS, *_IMU_SENSORS)


def sensors_of(compiled: Compiled, types: Collection[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and type of each sensor that is of one of these types."""
    for sensor, number in enumerate(compiled.model.sensor_type):
        if (name := mujoco.mjtSensor(number).name.removeprefix("mjSENS_")) in types:
            yield sensor, name


def imu_site(compiled: Compiled) -> str | None:
    sites = (compiled.model.sensor_objid[s] for s, _ in sensors_of(compiled, _IMU_SENSORS))
    return next((compiled.frame_name("site", int(site)) for site in sites), None)


def by_kind(
    compiled: Compiled, values: Array, types: Collection[str] = USED_SENSORS
) -> dict[str, Any]:
    """Sort a value of each sensor by the kind of measurement, and then by joint if it has one."""
    model = compiled.model
    kinds: dict[str, Any] = {}
    for sensor, name in sensors_of(compiled, types):
        target, value = int(model.sensor_objid[sensor]), float(values[sensor])
        if value and name in _BODY_SENSORS:
            kinds.setdefault(_BODY_SENSORS[name], value)
        elif value:
            if name.startswith("ACTUATOR"):
                gear = abs(gear_of(compiled, target)) or 1.0
                value *= gear if name == "ACTUATORFRC" else 1 / gear
                target = int(model.actuator_trnid[target, 0])
            by_joint = kinds.setdefault(_JOINT_SENSORS[name], {})
            by_joint.setdefault(compiled.name("joint", target), value)
    return kinds
