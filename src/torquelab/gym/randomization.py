"""What differs from one episode to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from torquelab.errors import InputError, unknown, within
from torquelab.robot.description import WORLD
from torquelab.robot.rotations import composed, quaternions, rotation_vector
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.starts import changed_motions, free_bodies
from torquelab.settings import JointValues, Vector3, fill, per_joint, setting
from torquelab.signals import Array, Indices

Range = tuple[float, float]


@dataclass(frozen=True)
class BodySpread:
    """How far each part may be from the scenario's, either way."""

    position: float | Vector3 = setting(0.0, "m", minimum=0)
    rpy: float | Vector3 = setting(0.0, "About the world's axes, rad", minimum=0)
    linear_velocity: float | Vector3 = setting(0.0, "m/s", minimum=0)
    angular_velocity: float | Vector3 = setting(0.0, "rad/s", minimum=0)


@dataclass(frozen=True)
class Pushes:
    force: float | Vector3 = setting(
        description="The most, in N; one number is for x and y", minimum=0
    )
    interval: float = setting(5.0, "s between them, on average", above=0)
    duration: float = setting(0.1, "s", above=0)
    link: str | None = setting(None, "Default: the floating base, or else the tool")


@dataclass(frozen=True)
class Randomization:
    """What each reset draws, uniformly and under its seed."""

    mass: Range | None = setting(None, "Scales each link's mass and inertia on its own", above=0)
    friction: Range | None = setting(None, "Of the robot's links and the ground", minimum=0)
    gains: Range | None = setting(None, "Scales each drive's servo_kp and servo_kd", minimum=0)
    delay: Range | None = setting(None, "Until an action acts, s", minimum=0, maximum=10)
    q: JointValues = setting(0.0, "How far each joint may start from the scenario's", minimum=0)
    v: JointValues = setting(0.0, "Likewise", minimum=0)
    base: BodySpread | None = None
    objects: dict[str, BodySpread] = setting(dict, "By name")
    pushes: Pushes | None = None
    parameters: dict[str, Range] = setting(dict, "Ranges, by the keys that a rollout takes")
    variants: int = setting(1, "Has no effect", minimum=1)

    def __post_init__(self) -> None:
        ranges = {key: getattr(self, key) for key in ("mass", "friction", "gains", "delay")}
        for key, ends in (ranges | self.parameters).items():
            if ends and ends[0] > ends[1]:
                raise InputError(f"must have its lowest value first, not {list(ends)}", (key,))


class Draws:
    """Each method draws for `count` episodes."""

    def __init__(self, scenario: Scenario, given: Mapping[str, Any]) -> None:
        self._scenario, robot = scenario, scenario.robot
        self.options = options = fill(Randomization, dict(given))
        self._spreads = [per_joint(each, robot.joints, 0.0) for each in (options.q, options.v)]
        self._motion = np.concatenate(scenario.initial_motion)
        self._bodies = ({"": options.base} if options.base else {}) | options.objects
        free = free_bodies(scenario.world, self._motion)
        for name in (name for name in self._bodies if name not in free):
            if not name:
                raise InputError("the base is fixed", ("base",))
            raise unknown("loose object", name, filter(None, free), ("objects",))
        links = robot.description.links
        self._masses = np.array([link.inertia.mass for n, link in links.items() if n != WORLD])
        self._sizes, pushes = {}, options.pushes
        for key, ends in options.parameters.items():
            with within("parameters"):
                scenario.create_plant().parameter_rows({key: ends}, 2)
            self._sizes[key] = len(scenario.model.parameters.places(key)[1])
        self._pushed = (pushes and pushes.link) or robot.base_link or scenario.instance.tool
        with within("pushes", "link"):
            scenario.world.locate(self._pushed)
        own = scenario.controllers[scenario.active[0]].timing[1]
        self.longest_delay = scenario.clock.steps(options.delay[1] if options.delay else own)

    def parameters(self, random: np.random.Generator, count: int) -> dict[str, Array]:
        options, robot, found = self.options, self._scenario.robot, {}
        if options.mass:
            scales = random.uniform(*options.mass, (count, len(self._masses)))
            found["robot.links.*.mass"] = self._masses * scales
        if options.friction:
            found["robot.links.*.friction"] = friction = random.uniform(*options.friction, count)
            if self._scenario.world.ground:  # two surfaces meet with the lower of theirs
                found["world.ground.friction"] = friction
        if options.gains:
            for gain in ("servo_kp", "servo_kd"):
                scales = random.uniform(*options.gains, (count, len(robot.joints)))
                found[f"robot.joints.*.{gain}"] = getattr(robot, gain) * scales
        for key, ends in options.parameters.items():
            found[key] = random.uniform(*ends, (count, self._sizes[key]))
        return found

    def delays(self, random: np.random.Generator, count: int) -> Any:
        """In steps."""
        if not self.options.delay:
            return self.longest_delay
        steps = np.ceil(random.uniform(*self.options.delay, count) * self._scenario.clock.rate)
        return steps.clip(max=self.longest_delay)

    def motions(self, random: np.random.Generator, count: int) -> Array | None:
        """Return rows of all of q and v, or None if they are the scenario's."""
        scenario, robot, changes = self._scenario, self._scenario.robot, {}
        q, v = (random.uniform(-each, each, (count, len(each))) for each in self._spreads)
        if q.any():
            changes["q"] = (scenario.initial_positions + q).clip(robot.lower, robot.upper)
        if v.any():
            changes["v"] = robot.coordinates.velocities(scenario.initial_v) + v
        if not (changes or self._bodies):
            return None
        motions = changed_motions(scenario, self._motion, changes, count)
        bodies = free_bodies(scenario.world, motions)
        for name, spread in self._bodies.items():
            shift, turn, linear, angular = (
                np.multiply(each, random.uniform(-1, 1, (count, 3)))
                for each in vars(spread).values()
            )
            pose, velocity = bodies[name]
            pose[:, :3] += shift
            pose[:, 3:] = quaternions(composed(turn, rotation_vector(pose[:, 3:])))
            velocity += np.hstack((linear, angular))
        return motions

    def waits(self, random: np.random.Generator, count: int) -> Indices:
        """Return the steps until the next push."""
        assert self.options.pushes
        mean = self.options.pushes.interval * self._scenario.clock.rate
        return random.exponential(mean, count).astype(int)

    def push(self, random: np.random.Generator) -> dict[str, Any]:
        pushes = self.options.pushes
        assert pushes
        most = pushes.force if isinstance(pushes.force, tuple) else (pushes.force, pushes.force, 0)
        force = (random.uniform(-1, 1, 3) * most).tolist()
        return {"link": self._pushed, "force": force, "duration": pushes.duration}
