"""A real robot for the driver's state machine, with no ROS and on a made-up clock.

The arm is simulated. Around it are a controller manager, encoders, a network and the laws' nodes,
each of which can be made to misbehave.
"""

import heapq
import itertools
import math
from dataclasses import dataclass, field, replace
from functools import cache
from types import SimpleNamespace as Message

import numpy as np

from torquelab import Command, load_scenario
from torquelab.errors import ControllerError
from torquelab.hardware.driver import Driver, Phase
from torquelab.hardware.listeners import GUARD, Listener, Managed, Survey
from torquelab.hardware.options import HardwareOptions
from torquelab.simulation.host import Host

STEP, GUARD_TIMEOUT, EPOCH = 0.002, 0.05, 1.8e9  # s
NOISE = (2e-5, 0.005, 0.002)
POSE = [0, -1.5, 1.5, -1.5, -1.5, 0]
LAWS = {
    "soft": {"type": "computed_torque", "kp": 40, "kd": 12.6, "rate": 250},
    "stiff": {"type": "computed_torque", "kp": 400, "kd": 40, "rate": 250},
    "pd": {
        "type": "pd_gravity",
        "kp": [125, 250, 90, 12, 10, 10],
        "kd": [20, 40, 15, 2, 2, 2],
        "rate": 125,
    },
}
REFERENCES = {
    "still": {"type": "hold", "target": POSE},
    "moving": {"type": "sine", "offset": POSE, "amplitude": 0.4, "frequency": 0.5},
}


@cache
def controlled(law="stiff", reference="still", *overrides):
    data = {"robot": {"model": "ur5e"}, "initial": {"q": POSE}, "physics": {"rate": 250}}
    data |= {"controllers": {"law": LAWS[law]}, "reference": REFERENCES[reference]}
    return load_scenario(data, overrides)


@cache
def ur5e(friction=0.0, *overrides):
    """Its dry friction is a share of each joint's effort limit, and no law knows of it."""
    joints = {"*": {"friction": 150 * friction}, "wrist*": {"friction": 28 * friction}}
    robot = {"model": "ur5e", "joints": joints, "self_collision": False}
    return load_scenario(
        {"robot": robot, "initial": {"q": POSE}, "physics": {"rate": 1 / STEP}}, overrides
    )


@dataclass
class Traits:
    """Of a healthy robot. Noise is a standard deviation; the efforts' is a share of the limit."""

    compensates_gravity: bool = False
    effort_scale: float = 1.0  # 0 measures none, and 0.1 reports amperes
    noise: tuple[float, float, float] = (0.0, 0.0, 0.0)
    resolution: float = 0.0  # rad
    every: int = 1  # steps between two states
    jitter: float = 0.0  # s
    host_offset: float = 0.0  # s by which its host's clock is ahead
    stamp_offset: float = 0.0  # s by which its stamps are ahead of that
    is_stamped: bool = True
    command_loss: float = 0.0
    order: tuple[int, ...] = ()  # of the joints in a command
    is_guarded: bool = False  # by torquelab's own controller
    has_manager: bool = False


@dataclass
class Log:
    lines: list = field(default_factory=list)

    def info(self, text):
        self.lines.append(text)

    warning = fatal = info

    def __contains__(self, words):
        return any(words in line for line in self.lines)


class Rig:
    """It stands for the driver's ports too. Until the first effort comes, a servo holds the arm."""

    topic = "/efforts/commands"

    def __init__(self, scenario, plant, traits=None, seed=0, **options):
        self.traits = traits = traits or Traits()
        self.random, self.now, self.log = np.random.default_rng(seed), 0.0, Log()
        self.plant, self.robot = plant.create_plant(), plant.robot
        self.sensors, joints = plant.instance.create_sensors(self.plant), self.robot.joints
        self.order = list(traits.order or range(len(joints)))
        names = tuple(joints[index] for index in self.order)
        timeout = GUARD_TIMEOUT if traits.is_guarded else math.inf
        self.controller = Listener("/efforts", b"1", True, False, names, "effort", timeout)
        self.listeners, self.active = [self.controller], "/efforts"
        self._survey, self._due, self._numbers = Survey(), [], itertools.count()
        self.sent, self.effort, self.heard_at, self.steady = [], None, 0.0, 0.0
        self.anchor, self.start = self.q, self.q
        self.state_faults, self.law_fault, self.is_law_alive = [], "", True
        self._arrival = 0.0
        self.is_killed, self.farthest, self.fastest = False, 0.0, 0.0
        settings = {"command_topic": self.topic, "compensates_gravity": traits.compensates_gravity}
        options = HardwareOptions(**settings | options)
        self.driver = Driver(scenario, options, self, self.log, lambda: self.now)
        self.driver.laws = self
        self.hosts = {n: Host(e, scenario.timeline.events) for n, e in scenario.controllers.items()}
        for name in self.hosts:
            self.driver.exchange.announce(name, "node", True)

    @property
    def q(self):
        return self.robot.coordinates.positions(self.plant.live.q)

    @property
    def v(self):
        return self.robot.coordinates.velocities(self.plant.live.v)

    @property
    def phase(self):
        return self.driver.phase

    def after(self, seconds, action):
        heapq.heappush(self._due, (self.now + seconds, next(self._numbers), action))

    def run(self, seconds, until=None):
        for step in range(round(seconds / STEP)):
            if self.phase is until:
                break
            self._step_arm()
            self.now += STEP
            is_up = not (self.is_killed or self.phase is Phase.ENDED)
            if is_up and step % self.traits.every == 0:
                self._publish()
            while self._due and self._due[0][0] <= self.now:
                heapq.heappop(self._due)[2]()
            if is_up and not self.is_killed:
                self.driver.tick()
        return self

    def started(self):
        assert self.run(3, until=Phase.DRIVING).phase is Phase.DRIVING, self.log.lines
        return self

    def activate(self, name):
        self.active, self.effort, self.anchor = name, None, self.q

    def corrupt(self, seconds, change):
        """`change` takes a state's rows and its stamp, and returns them, or None to drop it."""
        self.state_faults.append((self.now + seconds, change))

    def freeze(self, seconds=math.inf):
        first = []
        self.corrupt(seconds, lambda rows, stamp: (first.append(rows) or first[0].copy(), stamp))

    def delay(self, seconds):
        """From now on, states come on time and are that old. Before, the arm stood as it does."""
        count = round(seconds / STEP / self.traits.every)
        line = [(self._rows(), self._stamp() - STEP * self.traits.every * n) for n in range(count)]
        self.corrupt(math.inf, lambda *state: line.insert(0, state) or line.pop())

    # The arm

    def _step_arm(self):
        q, v, limits = self.q, self.v, self.robot.effort_limits
        if (
            self.traits.is_guarded
            and self.now > self.heard_at + GUARD_TIMEOUT
            and self.effort is not None
        ):
            effort = self.steady + limits * (5 * (self.anchor - q) - 0.25 * v)
        elif self.effort is not None:
            effort, self.anchor = self.effort, q
            self.steady = self.steady + (effort - self.steady) * STEP / 0.5
        else:
            effort = self._servo(q, v)
        if self.traits.compensates_gravity and self.effort is not None:
            effort = effort + self.robot.at(q).gravity
        self.plant.step(Command(effort))
        self.farthest = max(self.farthest, abs(self.q - self.start).max())
        self.fastest = max(self.fastest, abs(self.v).max())

    def _servo(self, q, v):
        strength = np.nan_to_num(self.robot.effort_limits, posinf=10)
        return self.robot.at(q).gravity + strength * (10 * (self.anchor - q) - 0.4 * v)

    def _rows(self):
        traits, rows = self.traits, np.array([self.q, self.v, self.plant.live.effort])
        if any(traits.noise):
            noise = np.array(traits.noise)[:, None] * self.random.standard_normal(rows.shape)
            noise[2] *= self.robot.effort_limits
            rows += noise
        if traits.resolution:
            rows[0] = np.round(rows[0] / traits.resolution) * traits.resolution
        rows[2] *= traits.effort_scale
        return rows

    def _stamp(self):
        return EPOCH + self.now + self.traits.host_offset + self.traits.stamp_offset

    def _publish(self):
        state, traits = (self._rows(), self._stamp()), self.traits
        for end, change in self.state_faults:
            state = change(*state) if state and self.now < end else state
        if not state:
            return
        rows, stamp = state
        header = Message(stamp=Message(sec=stamp * traits.is_stamped, nanosec=0))
        message = Message(header=header, name=self.robot.joints, position=rows[0], velocity=rows[1])
        message.effort = rows[2] if traits.effort_scale else ()
        published, take = EPOCH + self.now + traits.host_offset, self.driver.monitor.take
        # DDS keeps the order of one publisher's messages.
        self._arrival = max(self._arrival, self.now + traits.jitter * self.random.random() ** 4)
        self.after(
            self._arrival - self.now - 1e-9,
            lambda: take("joint_states", message, self.now, published),
        )

    # The motors

    def survey(self, is_urgent):
        controllers = {}
        if self.traits.has_manager:
            kind = GUARD if self.traits.is_guarded else "effort_controllers/Forward"
            for name, interface in (("/efforts", "effort"), ("/holder", "position")):
                interfaces = tuple(f"{joint}/{interface}" for joint in self.robot.joints)
                controllers[name] = Managed(kind, self.active == name, interfaces)
        survey = Survey(tuple(self.listeners), controllers)
        self._survey = self._survey if survey == self._survey else survey
        return self._survey

    def send(self, efforts):
        self.sent.append((self.now, efforts, tuple(self.listeners), self.active))
        if self.random.random() >= self.traits.command_loss:
            self.after(0, lambda: self._hear(efforts))

    def _hear(self, efforts):
        if self.active == "/efforts" and self.controller in self.listeners:
            effort = np.zeros(len(self.robot.joints))
            effort[self.order] = efforts
            self.steady = effort if self.effort is None else self.steady
            self.effort, self.heard_at = effort, self.now

    def switch(self, activate, deactivate):
        self.after(0.02, lambda: self.activate(*activate))

    # The laws

    def ask(self, lines, nanoseconds, seen):
        self._request = lines, nanoseconds, seen[""], self.driver.simulation.events.done
        self.ask_again()

    def ask_again(self):
        lines, nanoseconds, observation, events_done = self._request
        for slot in (line.slot for line in lines if self.is_law_alive):
            host = self.hosts[slot.name]
            try:
                command = host.answer(slot.activation, observation, events_done)
            except ControllerError as error:
                self.law_fault = str(error)
                continue
            answer = slot.name, "node", slot.activation.number, nanoseconds, command, host.notes
            self.after(0, lambda answer=answer: self.driver.exchange.receive_answer(*answer))

    def active_fault(self):
        return ("law", self.law_fault) if self.law_fault else None

    def why_silent(self, line):
        return self.law_fault or "it has not answered"


def stranger(name, **known):
    return replace(Listener(name, name.encode()), **known)


def healthy_traits(random):
    """Each imperfection is there in most draws, and at any size up to a poor robot's."""

    def some(most):
        return most * random.random() * (random.random() < 0.75)

    has_manager = random.random() < 0.6
    return Traits(
        compensates_gravity=random.random() < 0.4,
        effort_scale=random.choice([1.0, 1.0, 0.1, 0.0]),
        noise=(some(2e-4), some(0.02), some(0.005)),
        resolution=some(math.tau / 4096),
        every=random.choice([1, 2]),
        jitter=some(0.01),
        host_offset=random.choice([0, 0.3, -0.3, -2, 37, -3600]) * random.random(),
        stamp_offset=random.choice([0, 0, 0, 0, 0.5, -1e6]),
        is_stamped=random.random() < 0.9,
        command_loss=some(0.2),
        order=tuple(random.permutation(6)),
        is_guarded=has_manager and random.random() < 0.5,
        has_manager=has_manager,
    )


def arm(*overrides, law="stiff", reference="still", friction=0.01, options=None, **traits):
    traits = Traits(**{"noise": NOISE} | traits)
    return Rig(controlled(law, reference, *overrides), ur5e(friction), traits, **options or {})


def assert_still(rig):
    assert rig.farthest < 0.1 and rig.fastest < 1


def ended(rig, reason, status="failed"):
    rig.run(6, until=Phase.ENDED).run(2)
    assert (rig.phase, rig.driver.ending.status) == (Phase.ENDED, status)
    assert reason in rig.driver.ending.reason
    return rig
