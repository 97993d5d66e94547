"""A Model with a state that it steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, partial
from types import SimpleNamespace as Record
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torquelab.errors import DivergenceError, InputError
from torquelab.physics.holds import Holds
from torquelab.physics.model import Model, Push
from torquelab.physics.native_module import native
from torquelab.physics.state import Figure, Row
from torquelab.robot.linkages import Anchor
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Command, Indices
from torquelab.world.pairs import Chosen, Gaps

MOST_DIFFERENTIATED = 1200  # velocities; the matrices are dense

Parts = tuple[Any, ...]  # of a Command, with more axes before that of the joints


@dataclass(frozen=True)
class Forward:
    """What a step would do. Contact wrenches are in world axes, about each link's origin."""

    effort: Array
    acceleration: Array
    contacts: dict[str, Array]
    iterations: int
    residual: float


@dataclass(frozen=True)
class State:
    """All that the next steps depend on, warm starts too. Any Plant of its Model can take it."""

    native: Any
    pushes: tuple[Push, ...]
    holds: Holds


class Plant:
    row: bytes  # the current state, in the form that is cheapest to keep

    def __init__(self, model: Model, q: Array, v: Array) -> None:
        """It starts at the robot's q and v, with the objects where the scenario puts them."""
        self.model, self.world = model, model.world
        self.step_size, self.layout = model.step_size, model.layout
        self.contact_links = model.world.contact_links
        self._stepper, self._state = native.Stepper(model.native), native.State(model.native)
        self._step, self._row_bytes = self._stepper.step, 8 * model.layout.width
        # Takes one step under an array of efforts, and returns what `row` is to be. It takes none
        # and returns b"" if they are anything else, are not finite, or would make it run away.
        self.step_under = partial(self._stepper.step_under, self._state)
        self.live = self.layout.views(self._state.row)  # like `state`, but each step overwrites it
        self._pushes: tuple[Push, ...] = ()
        self._spares: list[Plant] = []
        self._first_holds = Holds.at_start(self.world)
        self.place(
            q,
            v,
            objects=(self.world.objects.initial_q, self.world.objects.initial_v),
            is_from_file=True,
        )

    @cached_property
    def robot(self) -> Robot:
        return self.world.robot

    @property
    def holds(self) -> Holds:
        return self._holds

    @holds.setter
    def holds(self, holds: Holds) -> None:
        self._holds = holds
        self._state.set_holds(holds.record(self.model))

    @property
    def state(self) -> Row:
        """The current state, in read-only arrays that later steps leave alone."""
        return self.state_of(self.row)

    @property
    def pushes(self) -> Sequence[Push]:
        return self._pushes

    @pushes.setter
    def pushes(self, pushes: Sequence[Push]) -> None:
        self._pushes = tuple(pushes)
        self._state.set_pushes(self.model.pushes_on(list(pushes)))

    @property
    def parameters(self) -> Array | None:
        """A row of `parameter_rows` that replaces its model's numbers. It outlasts `place`."""
        return None if (values := self._state.parameters) is None else np.array(values)

    @parameters.setter
    def parameters(self, row: Array | None) -> None:
        self._state.set_parameters(self.model.native, None if row is None else row.tolist())

    def parameter_rows(self, values: Mapping[str, Any], runs: int) -> Array:
        """Return its own parameters for each run, with those that `values` has by key."""
        rows, own = self.model.parameters.rows(values, runs), self.parameters
        return rows if own is None else np.where(np.isnan(rows), own, rows)

    def state_of(self, row: bytes) -> Row:
        return self.layout.views(np.frombuffer(row))

    def save(self) -> State:
        copy = native.State(self.model.native)
        copy.assign(self._state)
        return State(copy, self._pushes, self._holds)

    def restore(self, state: State) -> None:
        self._state.assign(state.native)
        self._pushes, self._holds, self.row = state.pushes, state.holds, self._state.row.tobytes()

    def place(
        self,
        q: Array,
        v: Array,
        effort: Array | float = 0.0,
        objects: tuple[Array, Array] | None = None,
        is_from_file: bool = False,
    ) -> None:
        """Start afresh from the robot's q and v, with the drives giving `effort`.

        The objects get their own q and v, or else go on as they were. The actuators' filters and
        integrators start from the joints' state, or else as the robot's file has them.
        """
        object_q, object_v = objects or (self.live.object_q.copy(), self.live.object_v.copy())
        q, v = q.copy(), v.copy()  # they may be views of the live state
        self._state.clear(self.model.native)
        self.pushes, self._state.is_from_file = self._pushes, is_from_file
        self.holds, live = self._first_holds, self.live
        live.q[:], live.object_q[:], live.v[:], live.object_v[:] = q, object_q, v, object_v
        live.effort[:] = effort
        live.previous_v[:], live.work[:] = live.v, np.nan
        self._stepper.complete(self._state)
        self.keep_row()

    def keep_row(self) -> None:
        """Call after writing to `live`."""
        self.row = self._state.row.tobytes()

    def show(self, row: bytes) -> None:
        """Make a row the state that sensors read. It is not one to step from."""
        self._state.row[:], self.row = np.frombuffer(row), row

    def set_brakes(self, engaged: bool) -> None:
        """A brake is dry friction as strong as the joint's effort limit."""
        self._state.is_braking = engaged

    def gaps(
        self, reach: float = 0.0, *, within_robot: bool = True, chosen: Chosen = frozenset()
    ) -> Gaps:
        """Return the pairs of geoms that can touch and are within `reach` m, the robot's first."""
        geoms, robots = self.world.geoms, self.world.prefixes
        found = self._stepper.gaps(self._state, max(reach, 0.0), within_robot, chosen)
        pairs = ((geoms[a], geoms[b], gap) for a, b, gap, *_ in found if gap < reach)
        return [(b, a, gap) if b.owner in robots else (a, b, gap) for a, b, gap in pairs]

    def tangent_planes(self, reach: float) -> Iterator[tuple[str, Array, Array]]:
        """Yield a link, a point and a normal, for each shape of the world that it is near."""
        for first, second, _, *plane in self._stepper.gaps(self._state, reach, False, frozenset()):
            for geom in self.world.geoms[first], self.world.geoms[second]:
                if geom.owner in self.world.prefixes:
                    yield geom.label, np.array(plane[:3]), np.array(plane[3:])

    def contact_points(self) -> list[Array]:
        """Return the points, normals and gaps that the last step or `gaps` found, in the world."""
        found = self._stepper.contact_points()
        return [found[:, :3], found[:, 3:6], found[:, 6]]

    def link_gaps(self, reach: float = 0.0) -> dict[str, float]:
        """Return the least distance to the ground or an object, of each link within `reach` m."""
        least: dict[str, float] = {}
        for *geoms, gap in self.gaps(reach, within_robot=False):
            for geom in (
                each for each in geoms if each.owner in self.world.prefixes and each.joint
            ):
                least[geom.label] = min(gap, least.get(geom.label, gap))
        return least

    def caster(
        self, robot: Robot, frame: str, rays: Array, reach: float, is_level: bool = False
    ) -> Callable[[Array], Array]:
        """Return what gives, for all of a state's q, the m along each ray to the nearest shape.

        Args:
            rays: a row for each, with its origin and its unit direction in the frame.
            reach: past which a distance is infinite.
            is_level: whether the rays only turn about the vertical, and pass through the robot.
                Otherwise they pass through the frame's own body.
        """
        places = self.model.places
        anchor, tree = places.anchor(robot, Anchor(frame)), places.trees[robot]
        record = Record(robot=tree, anchor=anchor, rays=rays, reach=reach, is_level=is_level)
        sensor = cache(lambda: native.RaySensor(record))  # a camera's rays take long to bundle
        return lambda q: self._stepper.cast(q, sensor())

    def loop_errors(self, q: Array) -> tuple[list[str], Array, NDArray[np.bool_], Array]:
        """Measure the rigid loops at the robot's and then the objects' q.

        Return, for each coordinate: its loop's name, its error in m or rad, whether others already
        hold it, and its row of the Jacobian over the robot's and the objects' v.
        """
        rows = self._stepper.loop_errors(q)
        jacobian = np.zeros((len(rows), len(self.live.v) + len(self.live.object_v)))
        for row, (*_, columns, slopes) in zip(jacobian, rows, strict=True):
            row[columns] = slopes
        names = [getattr(self.model.linkages[row[0]], "name", "") for row in rows]
        errors, is_redundant = (np.array([row[part] for row in rows]) for part in (1, 2))
        return names, errors, is_redundant.astype(bool), jacobian

    def demand(self, command: Command, robot: str = "") -> Array:
        """Return the effort of a robot's command, plus what its drives' servo would now add."""
        parts, own = command.parts, self.world.in_joints[robot]
        if robot:
            room = own.start, len(self.live.effort) - own.stop
            parts = tuple(None if part is None else np.pad(part, room) for part in parts)
        demand: Array = self._stepper.demand(self._state, *parts)[own]
        return demand

    def attempt(self, command: Command) -> Row:
        """Return the state after the next step, without taking it."""
        self._step(self.save().native, *command.parts, 1)
        return self.layout.views(self._stepper.attempt())

    def forward(self, command: Command) -> Forward:
        row = self.attempt(command)
        iterations, residual = row.report[[Figure.ITERATIONS, Figure.RESIDUAL]].tolist()
        acceleration = (row.v - row.previous_v) / self.step_size
        return Forward(row.effort, acceleration, self.wrenches(row), int(iterations), residual)

    def wrenches(self, row: Row) -> dict[str, Array]:
        """Return the world's wrench on each link it pushed, in world axes about its origin."""
        rows = row.report[len(Figure) :].reshape(-1, 6)
        return {self.contact_links[i]: rows[i].copy() for i in np.flatnonzero(rows.any(axis=1))}

    def step(self, command: Command, count: int = 1) -> bytes:
        """Take steps under one command, with the GIL released, and return their rows.

        If one would run away, it stops short. It raises DivergenceError only if that is the first.
        """
        rows: bytes = self._step(
            self._state,
            command.effort,
            command.position,
            command.velocity,
            command.kp,
            command.kd,
            count,
        )
        if not rows:
            raise DivergenceError(f"{self._fastest()} ran away")
        self.row = rows if count == 1 else rows[-self._row_bytes :]
        return rows

    def rollout(
        self,
        commands: Parts,
        rows: Array,
        motions: Array | None = None,
        parameters: Array | None = None,
    ) -> None:
        """Take runs of steps from the current state, with the GIL released, and change nothing.

        Args:
            commands: by run and step.
            rows: gets each run's first state and those after each step, or NaN once it has run
                away. They are as wide as the layout, or as its `motion_width`.
            motions, parameters: a row for each run, in place of the state's own.
        """
        self._stepper.rollout(self._state, commands, rows, motions, parameters)

    def jacobians(
        self,
        commands: Parts,
        motions: Array | None = None,
        *,
        has_efforts: bool = False,
        has_sensor_data: bool = False,
    ) -> Array:
        """Return [A B] of a step under each of some commands, or NaN where it would run away.

        Each is from the current state, or from its row of `motions`. native/derivatives has the
        order of the states.
        """
        if (count := len(self.live.v) + len(self.live.object_v)) > MOST_DIFFERENTIATED:
            raise InputError(
                f"the world has {count} velocities, and derivatives take {MOST_DIFFERENTIATED}"
            )
        found: Array = self._stepper.jacobians(
            self._state, commands, motions, has_efforts, has_sensor_data
        )
        return found

    def copies(self, count: int) -> Any:
        """Return that many of its state, which any Plant of its Model can step."""
        return native.Worlds(self._state, count)

    def restart_copies(
        self, copies: Any, start: State, chosen: Indices, motions: Any, parameters: Any
    ) -> Array:
        """Return their first rows."""
        rows = np.empty((len(chosen), self.layout.width))
        copies.restart(self._stepper, start.native, chosen, motions, parameters, rows)
        return rows

    def advance_copies(self, copies: Any, first: int, commands: Parts, *arrays: Any) -> None:
        """See advance_worlds in native/batch.hpp."""
        copies.advance(self._stepper, first, commands, *arrays)

    def borrow(self, copies: Any, index: int, holds: Holds, pushes: tuple[Push, ...]) -> None:
        """Take the state of one of them, which has those holds and pushes."""
        copies.exchange(index, self._state, False)
        self._holds, self._pushes = holds, pushes
        self.keep_row()

    def give_back(self, copies: Any, index: int) -> None:
        copies.exchange(index, self._state, True)

    @contextmanager
    def spare(self) -> Iterator["Plant"]:
        """Lend another Plant of its Model, for one thread. It is kept for next time."""
        try:
            plant = self._spares.pop()
        except IndexError:
            plant = Plant(self.model, self.state.q, self.state.v)
        yield plant
        self._spares.append(plant)

    def _fastest(self) -> str:
        attempt, objects = self.layout.views(self._stepper.attempt()), self.world.objects
        speeds = abs(np.append(attempt.v, attempt.object_v))
        if not np.isfinite(speeds).all():
            speeds = abs(np.append(self.live.v, self.live.object_v))
        dof = int(speeds.argmax()) - len(attempt.v)
        if dof >= 0:
            return next(
                f"object '{name}'" for name, part in objects.in_v.items() if dof < part.stop
            )
        robots = self.world.prefixes.items()
        prefix, joint = [(p, j) for robot, p in robots for j in robot.coordinates.owners][dof]
        is_base = joint.kind == "floating"
        return f"the base '{prefix}{joint.child}'" if is_base else f"joint '{prefix}{joint.name}'"
