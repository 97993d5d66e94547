"""What a controller sees of a state. The noise depends only on the seed and the step's number."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from math import inf

import numpy as np
import pinocchio as pin

from torquelab.errors import within
from torquelab.physics.plant import Plant
from torquelab.physics.state import Row
from torquelab.robot.description import quaternion_of, rotation_of
from torquelab.sensors.options import SensorOptions
from torquelab.settings import per_joint, plain
from torquelab.signals import Array, Base, Imu, Observation, Readings
from torquelab.world.objects import ObjectStates

_STEPS_PER_DRAW = 128
_JOINT_KINDS = ("position", "velocity", "effort")
_VECTOR_KINDS = ("gyro", "accelerometer", "orientation", "base_position", "base_velocity")
_CONTACT_KINDS = ("contact_force", "contact_torque")


class Sensors:
    def __init__(self, plant: Plant, options: SensorOptions, seed: int) -> None:
        self._plant = plant
        self._robot = robot = plant.robot
        self._coordinates = robot.coordinates
        self.imu_frame = (
            options.imu or robot.description.imu or (robot.base_link if robot.floating else None)
        )
        with within("imu"):
            self._imu = None if self.imu_frame is None else robot.frame_id(self.imu_frame)
        self.variances: dict[str, float] = defaultdict(float)  # by kind of noise
        self._noises: dict[str, Callable[[int], Array]] = {}
        for stream, kind in enumerate((*_JOINT_KINDS, *_VECTOR_KINDS, *_CONTACT_KINDS)):
            with within("std", kind):
                deviation = self._deviation(kind, plain(options.std).get(kind))
            if options.noise and deviation.any():
                self.variances[kind] = float(deviation.max()) ** 2
                self._noises[kind] = lru_cache(1)(partial(_draw, deviation, seed, stream))
        self._cutoffs = {
            kind: per_joint(
                {j: c for j, c in cutoff.items() if j in robot.joints}, robot.joints, inf
            )
            if isinstance(cutoff, dict)
            else cutoff
            for kind, cutoff in robot.description.cutoffs.items()
        }
        # Without balls or mimics, the joints' values are simply the end of q and of v.
        self._live_q = plant.live.q[self._coordinates.first_slot :]
        self._live_v = plant.live.v[self._coordinates.base_dofs :]
        self._encoders_are_noisy = bool({"position", "velocity"} & {*self._noises, *self._cutoffs})

    def observe(self, step: int, time: float) -> Observation:
        """Measure the plant's current state."""
        if self._coordinates.is_plain:
            q, v = self._live_q.copy(), self._live_v.copy()
        else:
            state = self._plant.live
            q, v = self._coordinates.positions(state.q), self._coordinates.velocities(state.v)
        if self._encoders_are_noisy:
            q, v = self._noisy("position", step, q), self._noisy("velocity", step, v)
        row = self._plant.row
        return Observation(time, q, v, lambda: self._read(row, step))

    def _deviation(self, kind: str, given: float | list[float] | dict[str, float] | None) -> Array:
        from_file = self._robot.description.noise.get(kind, 0.0)
        if kind in _JOINT_KINDS:
            by_name = from_file if isinstance(from_file, dict) else {}
            default = np.array([by_name.get(joint, 0.0) for joint in self._robot.joints])
            return per_joint(given, self._robot.joints, default)
        shape = (len(self._plant.contact_links), 3) if kind in _CONTACT_KINDS else (3,)
        return np.full(shape, from_file if given is None else given, dtype=float)

    def _noise(self, kind: str, step: int) -> Array:
        draw, row = divmod(step, _STEPS_PER_DRAW)
        noise: Array = self._noises[kind](draw)[row]
        return noise

    def _noisy(self, kind: str, step: int, true: Array) -> Array:
        measured = true + self._noise(kind, step) if kind in self._noises else true.copy()
        if kind in self._cutoffs:
            np.minimum(
                np.maximum(measured, -self._cutoffs[kind]), self._cutoffs[kind], out=measured
            )
        return measured

    def _noisy_quaternion(self, step: int, rotation: Array) -> Array:
        if "orientation" in self._noises:
            rotation = rotation @ pin.exp3(self._noise("orientation", step))
        return quaternion_of(rotation)

    def _read(self, row: bytes, step: int) -> Readings:
        state = self._plant.state_of(row)
        effort = self._noisy("effort", step, state.effort)
        objects = ObjectStates(self._plant.world.objects, state.object_q, state.object_v)
        if self._imu is None and not self._plant.contact_links:
            return Readings(effort, None, None, {}, objects)
        acceleration = (state.v - state.previous_v) / self._plant.step_size
        pin.forwardKinematics(self._robot.model, self._robot.data, state.q, state.v, acceleration)
        base = self._read_base(state, step) if self._robot.floating else None
        imu = None if self._imu is None else self._read_imu(step)
        return Readings(effort, base, imu, self._read_contacts(state, step), objects)

    def _read_base(self, state: Row, step: int) -> Base:
        return Base(
            self._noisy("base_position", step, state.q[:3]),
            self._noisy_quaternion(step, rotation_of(state.q[3:7])),
            self._noisy("base_velocity", step, state.v[:3]),
            self._noisy("gyro", step, state.v[3:6]),
        )

    def _read_imu(self, step: int) -> Imu:
        frame = self._robot.model, self._robot.data, self._imu
        rotation = pin.updateFramePlacement(*frame).rotation.copy()
        acceleration = pin.getFrameClassicalAcceleration(*frame, pin.LOCAL).linear
        specific_force = acceleration - self._robot.model.gravity.linear @ rotation
        return Imu(
            self._noisy_quaternion(step, rotation),
            self._noisy("gyro", step, pin.getFrameVelocity(*frame, pin.LOCAL).angular),
            self._noisy("accelerometer", step, specific_force),
        )

    def _read_contacts(self, state: Row, step: int) -> dict[str, Array]:
        robot, contacts = self._robot, {}
        for link, wrench in self._plant.wrenches(state).items():
            rotation = pin.updateFramePlacement(
                robot.model, robot.data, robot.frame_id(link)
            ).rotation
            local = wrench.reshape(2, 3) @ rotation
            for half, kind in zip(local, _CONTACT_KINDS, strict=True):
                if kind in self._noises:
                    half += self._noise(kind, step)[self._plant.contact_links.index(link)]
            contacts[link] = local.ravel()
        return contacts


def _draw(deviation: Array, seed: int, stream: int, draw: int) -> Array:
    random = np.random.default_rng((seed, stream, draw))
    return deviation * random.standard_normal((_STEPS_PER_DRAW, *deviation.shape))
