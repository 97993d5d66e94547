"""An MJCF's sensors: where they are, and the noise, range and timing of what they measure."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import mujoco

from torquelab.robot.description import SensorMount
from torquelab.robot.mjcf.actuators import gear_of
from torquelab.robot.mjcf.compiled import Compiled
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
# Those that share a delay and a rate, by the name under which the scenario sets these.
_TIMED_TOGETHER = {
    "encoders": tuple(_JOINT_SENSORS),
    "imu": (*_IMU_SENSORS, "FRAMEQUAT"),
    "base": ("FRAMEPOS", "VELOCIMETER", "FRAMELINVEL"),
}
_MOUNTED = {
    "FORCE": "force_torque",
    "TORQUE": "force_torque",
    "TOUCH": "touch",
    "RANGEFINDER": "range",
}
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
                if model.actuator_trntype[target] > mujoco.mjtTrn.mjTRN_JOINTINPARENT.value:
                    by_name = kinds.setdefault(_JOINT_SENSORS[name], {})
                    by_name.setdefault(compiled.name("actuator", target), value)
                    continue
                gear = abs(gear_of(compiled, target)) or 1.0
                value *= gear if name == "ACTUATORFRC" else 1 / gear
                target = int(model.actuator_trnid[target, 0])
            by_joint = kinds.setdefault(_JOINT_SENSORS[name], {})
            by_joint.setdefault(compiled.name("joint", target), value)
    return kinds


def timings(compiled: Compiled) -> tuple[dict[str, float], dict[str, float]]:
    """Return the delays and the rates of the encoders, the IMU and the base, by name."""
    found = {
        name: _timing(compiled, sensor)
        for name, types in _TIMED_TOGETHER.items()
        for sensor, _ in sensors_of(compiled, types)
    }
    delays = {name: delay for name, (delay, _) in found.items() if delay}
    return delays, {name: rate for name, (_, rate) in found.items() if rate}


def unevenly_timed(compiled: Compiled) -> list[int]:
    groups = [[s for s, _ in sensors_of(compiled, types)] for types in _TIMED_TOGETHER.values()]
    groups += [list(parts.values()) for parts in _mounted(compiled).values()]
    return [s for group in groups if len({_timing(compiled, s) for s in group}) > 1 for s in group]


def read_mounts(compiled: Compiled) -> dict[str, SensorMount]:
    """A force and a torque sensor on one site are one sensor, under the site's name."""
    model, mounts = compiled.model, {}
    for (kind, name, site), parts in _mounted(compiled).items():
        sensors = (
            [parts.get(t) for t in ("FORCE", "TORQUE") for _ in "xyz"]
            if kind == "force_torque"
            else [*parts.values()]
        )
        frame = compiled.frame_name("site", site)
        mounts[f"{name}_{kind}" if name in mounts else name] = SensorMount(
            kind,
            ray_frame(frame) if kind == "range" else frame,
            compiled.name("body", model.site_bodyid[site]),
            tuple(0.0 if s is None else float(model.sensor_noise[s]) for s in sensors),
            tuple((s is not None and float(model.sensor_cutoff[s])) or math.inf for s in sensors),
            *_timing(compiled, next(iter(parts.values()))),
        )
    return mounts


def ray_frame(site: str) -> str:
    """A rangefinder looks along its site's z, and a ROS range sensor along its frame's x."""
    return f"{site}_ray"


def _mounted(compiled: Compiled) -> dict[tuple[str, str, int], dict[str, int]]:
    """Return the sensors by type, for each kind, name and site."""
    model = compiled.model
    found: dict[tuple[str, str, int], dict[str, int]] = defaultdict(dict)
    for sensor, name in sensors_of(compiled, _MOUNTED):
        if model.sensor_objtype[sensor] == mujoco.mjtObj.mjOBJ_SITE:  # and not a camera
            kind, site = _MOUNTED[name], int(model.sensor_objid[sensor])
            frame = compiled.frame_name("site", site)
            label = (
                frame if kind == "force_torque" else model.sensor(sensor).name or f"{frame}_{kind}"
            )
            found[kind, label, site][name] = sensor
    return found


def _timing(compiled: Compiled, sensor: int) -> tuple[float, float | None]:
    period = float(compiled.model.sensor_interval[sensor, 0])
    return float(compiled.model.sensor_delay[sensor]), 1 / period if period else None
