"""One physics step: actuators, constraints, velocity, position."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from torquelab.errors import DivergenceError
from torquelab.physics import _native
from torquelab.physics.actuators import Actuators
from torquelab.physics.constraints import build_constraints
from torquelab.physics.motion import FreeMotion, Push
from torquelab.physics.options import PhysicsOptions
from torquelab.physics.state import Figure, Layout, State
from torquelab.robot.robot import Robot
from torquelab.signals import Array

RUNAWAY_SPEED = 1e4  # rad/s or m/s: beyond any robot, and still far from overflow
_LOCKING_FRICTION = 1e9  # N·m, the brake of a joint with no effort limit


@dataclass(frozen=True)
class Forward:
    """What a step would do. Contact wrenches are in world axes, about each link's origin."""

    effort: Array
    acceleration: Array
    contacts: dict[str, Array]
    iterations: int
    residual: float


class Plant:
    row: bytes  # the current state, in the form that is cheapest to keep

    def __init__(
        self, robot: Robot, options: PhysicsOptions, step: float, q: Array, v: Array
    ) -> None:
        self.robot = robot
        self.step_size = step
        self.contact_links = tuple(robot.patches)
        self.actuators = Actuators(robot, step)
        self.layout = Layout(robot)
        self._live_row = np.zeros(self.layout.width)
        self.live = self.layout.views(self._live_row)  # like `state`, but each step overwrites it
        self._next = self.layout.views(np.zeros(self.layout.width))
        force = np.zeros(robot.model.nv)
        self._motion = FreeMotion(robot, step, self.live.q, self.live.v, force)
        self._other_integrator = {
            "explicit_euler": self._motion.explicit_euler,
            "rk4": self._motion.rk4,
        }.get(options.integrator or "")
        self._constraints = build_constraints(robot, options, step, self._motion.armature)
        self._stepper = _native.Stepper(
            self._constraints,
            self.live,
            self._next,
            force,
            self.actuators.motors,
            robot.passive.damping.tolist(),
            robot.coordinates.slots.tolist(),
            robot.coordinates.first_ball_dofs,
        )
        self.place(q, v)

    @property
    def state(self) -> State:
        """The current state, in read-only arrays that later steps leave alone."""
        return self.state_of(self.row)

    @property
    def pushes(self) -> Sequence[Push]:
        return self._motion.pushes

    @pushes.setter
    def pushes(self, pushes: Sequence[Push]) -> None:
        self._motion.set_pushes(pushes)

    def state_of(self, row: bytes) -> State:
        return self.layout.views(np.frombuffer(row))

    def place(self, q: Array, v: Array, effort: Array | float = 0.0) -> None:
        """Start afresh from the model's q and v, with the drives giving `effort`."""
        self.show((q, v, v, 0.0, effort, 0.0))
        self._constraints.forget()
        self.set_brakes(False)

    def show(self, state: Sequence[Array | float]) -> None:
        """Take on the parts of a State, as when the sensors are to read a recorded one."""
        for live, part in zip(self.live, state, strict=True):
            live[:] = part
        self.row = self._live_row.tobytes()

    def set_brakes(self, engaged: bool) -> None:
        """A brake is dry friction as strong as the joint's effort limit."""
        robot = self.robot
        friction = robot.by_dof(lambda joint: joint.friction)
        if engaged:
            friction[robot.coordinates.dofs] += robot.effort_limits.clip(max=_LOCKING_FRICTION)
        self._constraints.dry_friction = friction.tolist() if friction.any() else []

    def gaps(self, reach: float = 0.0) -> dict[str, float]:
        """Return the distance to the ground, negative inside it, of each link within `reach` m."""
        pin.forwardKinematics(self.robot.model, self.robot.data, self.live.q)
        gaps = zip(self.contact_links, self._constraints.gaps(reach), strict=True)
        return {link: gap for link, gap in gaps if gap < reach}

    def forward(self, demand: Array) -> Forward:
        """Evaluate the next step without taking it."""
        self._find_next(demand)
        state = self._next
        iterations, residual = state.report[[Figure.ITERATIONS, Figure.RESIDUAL]].tolist()
        acceleration = (state.v - state.previous_v) / self.step_size
        contacts = self.wrenches(state)
        return Forward(state.effort.copy(), acceleration, contacts, int(iterations), residual)

    def wrenches(self, state: State) -> dict[str, Array]:
        """Return the ground's wrench on each link it pushed, in world axes about its origin."""
        rows = state.report[len(Figure) :].reshape(-1, 6)
        return {self.contact_links[i]: rows[i].copy() for i in np.flatnonzero(rows.any(axis=1))}

    def step(self, demand: Array) -> bytes:
        """Return the new `row`."""
        self._find_next(demand)
        row = self._stepper.accept_if_slower(RUNAWAY_SPEED)
        if row is None:
            raise DivergenceError(f"{self._fastest(self._next)} ran away")
        self.row = row
        return row

    def _find_next(self, demand: Array) -> None:
        self._stepper.actuate(demand)
        is_constrained = self._stepper.integrate(self._motion.acceleration())
        # An impulse has no higher order to keep, so a constrained step stays semi-implicit.
        if self._other_integrator and not is_constrained:
            self._next.q[:], self._next.v[:] = self._other_integrator(self._next.v)

    def _fastest(self, state: State) -> str:
        speeds = abs(state.v if np.isfinite(state.v).all() else state.previous_v)
        joint = self.robot.coordinates.owners[int(speeds.argmax())]
        return f"the base '{joint.child}'" if joint.kind == "floating" else f"joint '{joint.name}'"
