"""What every control law derives from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike

from torquelab.control.motion.spline import Reference
from torquelab.errors import InputError, listed
from torquelab.robot.model_options import ModelOptions
from torquelab.robot.robot import Robot
from torquelab.settings import setting
from torquelab.signals import Array, Command, Indices, Observation

# Signals by which a run's summary knows what a law was to reach.
TARGET_POSE = "target_pose"  # position and quaternion
VELOCITY = "velocity"  # the input `cmd_vel`, a Twist
STALLED = "stalled"  # 1 while a plan gets no nearer to its goal
PLANAR = [0, 1, 5]  # its forward, left and turn


@dataclass_transform(kw_only_default=True, eq_default=False)
@dataclass(kw_only=True, eq=False)
class Controller:
    """A control law. Annotated class attributes are its settings, filled from the scenario.

    Each time it is switched in, and after a reset, a new instance is made: `setup`, `reset`, and
    then `update` at every tick.

    Attributes:
        robot: its own model of the whole robot, which may differ from the plant.
        reference: `reference.at(time)` gives q, v and a.
        owned: the indices of the joints that it drives; by default all.
        period: s between ticks, on average.
        random: a generator under the scenario's seed.
    """

    rate: float | None = setting(
        None, "How often it ticks [Hz]. Default: the physics rate", minimum=1e-3
    )
    delay: float = setting(
        0.0, "The time from a state to its command acting [s]", minimum=0, maximum=10
    )
    model: ModelOptions = setting(
        ModelOptions, "How its own model of the robot differs from the plant"
    )

    robot: Robot = field(init=False, repr=False)  # its own model, not the plant's
    reference: Reference = field(init=False, repr=False)
    period: float = field(init=False, repr=False)  # s between ticks, on average
    random: np.random.Generator = field(init=False, repr=False)  # seeded by the scenario

    owned: Indices = field(init=False, repr=False)  # of its joints, among the robot's
    logged_signals: dict[str, Any] = field(init=False, repr=False, default_factory=dict)

    tracks_reference: ClassVar[bool] = True  # so it is scored on it, and a trajectory can steer it
    # Its model leaves out loops and tendons, so by default it owns the joints that have none.
    is_for_trees: ClassVar[bool] = False
    # Why `check` can give no verdict on this law's stability, if it can't.
    not_differentiable: ClassVar[str] = ""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclass(kw_only=True, eq=False)(cls)

    @classmethod
    def _is_scored(cls, settings: Mapping[str, Any], is_given: bool, is_read: bool) -> bool:
        """A user's law follows the reference if it reads one, or if the scenario gives one."""
        return cls.tracks_reference and (is_given or is_read)

    def setup(self) -> None:
        """Derive constants from the settings, and again whenever one changes.

        Raise InputError to refuse a robot or a value.
        """

    def reset(self, observation: Observation) -> None:
        """Start any state, such as an integral, from the first observation."""

    def update(self, observation: Observation) -> Array | Command:
        """Return an effort in N·m or N for each joint, or a Command for the drives.

        It may cover all of the robot's joints or just those in `owned`. It acts after `delay`,
        clipped to the motors' limits, and holds until the next one acts.

        Args:
            observation: what the sensors measure at this tick.
        """
        raise NotImplementedError(f"{type(self).__name__} must define update(self, observation)")

    def log(self, name: str, value: ArrayLike) -> None:
        """Record a number or an array under CONTROLLER/name, which holds until it is logged again.

        It reaches states.csv, the summary, a sweep's table, the bag and a live topic.

        Args:
            name: of the signal. One called `target_NAME` is drawn beside NAME in the report.
            value: in any unit. An array is flattened, and must keep its size.
        """
        self.logged_signals[name] = value if type(value) is float else _signal(name, value)

    def require_fixed_base(self) -> None:
        """Call in `setup` to refuse a floating robot."""
        if self.robot.floating:
            raise InputError("assumes a fixed base, but the robot floats; see 'balance'", ("type",))

    def require_tree(self) -> None:
        """Refuse a robot with a loop or a tendon, which its model's terms leave out."""
        if ties := [f"'{name}'" for name in self.robot.ties_on(self.owned)]:
            raise InputError(
                f"its model leaves out closed loops, tendons and thrusters, and the robot has "
                f"{listed(ties)}; use 'pd' or 'servo'",
                ("type",),
            )

    def require_motors(self) -> None:
        """Call in `setup` to refuse a robot on which one of its joints has no motor."""
        passive = [self.robot.joints[j] for j in self.owned if not self.robot.effort_limits[j]]
        if passive:
            raise InputError(
                f"assumes a motor on every joint, but {listed(passive)} has none", ("type",)
            )


def _signal(name: str, value: ArrayLike) -> float | list[float]:
    array = np.asarray(value)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"the signal '{name}' must be a number or an array, not {value!r:.40}")
    return array.astype(float, copy=False).ravel().tolist() if array.ndim else float(array)
