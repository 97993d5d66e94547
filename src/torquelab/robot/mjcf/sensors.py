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


def sensors_of(compiled: Compiled, types: Collection[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and type of each sensor that is of one of these types."""
    for sensor, number in enumerate(compiled.model.sensor_type):
        if (name := mujoco.mjtSensor(number).name.removeprefix("mjSENS_")) in types:
            yield sensor, name


class FileSensors:
    """Those that stand for the robot's encoders, its IMU and its base's odometry.

    A sensor of anything else, such as an object's pose or a second IMU, says nothing of these.
    """

    def __init__(self, compiled: Compiled, objects: Collection[int]) -> None:
        """`objects` are the first bodies of the trees that are not the robot's."""
        self._compiled, self._model = compiled, compiled.model
        model = compiled.model
        bodies = {
            sensor: (name, self._body_of(sensor))
            for sensor, name in sensors_of(compiled, (*_JOINT_SENSORS, *_BODY_SENSORS))
            if model.sensor_refid[sensor] < 0
        }
        own = {
            s: found for s, found in bodies.items() if model.body_rootid[found[1]] not in objects
        }
        gyros, accelerometers = ([s for s in own if own[s][0] == name] for name in _IMU_SENSORS)
        sites = model.sensor_objid
        beside = [s for s in accelerometers if sites[s] in sites[gyros[:1]]]
        imu = gyros[:1] + (beside or accelerometers)[:1]
        bases = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]
        turning = model.body_weldid[[own[s][1] for s in imu[:1]]] if imu else bases
        self._types = {
            sensor: name
            for sensor, (name, body) in own.items()
            if name in _JOINT_SENSORS
            or sensor in imu
            or (name == "FRAMEQUAT" and model.body_weldid[body] in turning)
            or (name in _TIMED_TOGETHER["base"] and model.body_weldid[body] in bases)
        }

    def site_of(self, *types: str) -> str | None:
        """Return the frame of a sensor of the first of these types that the robot has."""
        sites = (self._model.sensor_objid[s] for name in types for s in self._of(name))
        return next((self._compiled.frame_name("site", int(site)) for site in sites), None)

    def by_kind(self, values: Array, are_cutoffs: bool = False) -> dict[str, Any]:
        """Sort a value of each sensor by the kind of measurement, and by joint if it has one."""
        kinds: dict[str, Any] = {}
        for sensor, name in self._types.items():
            if (value := float(values[sensor])) and name in _JOINT_SENSORS:
                joint, scale = self._joint_of(sensor, name)
                kinds.setdefault(_JOINT_SENSORS[name], {}).setdefault(joint, value * scale)
            elif value and (name in _IMU_SENSORS or not are_cutoffs):
                kinds.setdefault(_BODY_SENSORS[name], value)
        return kinds

    def timings(self) -> tuple[dict[str, float], dict[str, float]]:
        """Return the delays and the rates of the encoders, the IMU and the base, by name."""
        found = {
            name: _timing(self._compiled, sensor)
            for name, types in _TIMED_TOGETHER.items()
            for sensor in self._of(*types)
        }
        delays = {name: delay for name, (delay, _) in found.items() if delay}
        return delays, {name: rate for name, (_, rate) in found.items() if rate}

    def unevenly_timed(self) -> list[int]:
        compiled = self._compiled
        groups = [self._of(*types) for types in _TIMED_TOGETHER.values()]
        groups += [list(parts.values()) for parts in _mounted(compiled).values()]
        return [s for each in groups if len({_timing(compiled, s) for s in each}) > 1 for s in each]

    def _of(self, *types: str) -> list[int]:
        return [sensor for sensor, name in self._types.items() if name in types]

    def _joint_of(self, sensor: int, name: str) -> tuple[str, float]:
        """Return the joint or the motor that it measures, and what a unit of its own is there."""
        model, compiled = self._model, self._compiled
        target = int(model.sensor_objid[sensor])
        if not name.startswith("ACTUATOR"):
            return compiled.name("joint", target), 1.0
        kind = model.actuator_trntype[target]
        gear = (kind != mujoco.mjtTrn.mjTRN_SITE and abs(gear_of(compiled, target))) or 1.0
        scale = gear if name == "ACTUATORFRC" else 1 / gear
        if kind > mujoco.mjtTrn.mjTRN_JOINTINPARENT.value:
            return compiled.name("actuator", target), scale
        return compiled.name("joint", int(model.actuator_trnid[target, 0])), scale

    def _body_of(self, sensor: int) -> int:
        """An actuator is the robot's wherever it is, so it counts as the world's."""
        model, target = self._model, self._model.sensor_objid[sensor]
        kind = mujoco.mjtObj(model.sensor_objtype[sensor]).name.removeprefix("mjOBJ_").lower()
        if kind.endswith("body"):
            return int(target)
        owners = {"joint": "jnt", "camera": "cam"}.get(kind, kind) + "_bodyid"
        return 0 if kind == "actuator" else int(getattr(model, owners)[target])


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
    """MuJoCo delays a reading by no more than the samples that it keeps."""
    model = compiled.model
    period = float(model.sensor_interval[sensor, 0])
    kept = model.sensor_history[sensor, 0] * max(period, model.opt.timestep)
    return float(min(model.sensor_delay[sensor], kept)), 1 / period if period else None
