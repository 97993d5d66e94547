"""Draw an actuator, with the controls that ask of it what a command does.

Each `controls` takes what is asked of it, in terms of its own length, and the actuator's speed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from generated.dice import RARE, element


class Asked(NamedTuple):
    force: float
    length: float | None  # None if the command has no position
    speed: float


@dataclass
class Drawn:
    tag: str
    attributes: dict
    inputs: set  # of "effort", "position" and "velocity"
    controls: Callable
    inside: str = ""

    def written(self):
        return element(self.tag, self.attributes, self.inside)


def _limits(dice, control=0.8):
    ranges = dice.some(0.4, ctrlrange=dice.around_zero(control / 4, control))
    ranges |= dice.some(0.4, forcerange=dice.around_zero(0.3, 3))
    unused = {key.replace("range", "limited"): False for key in ranges if dice.chance(0.1)}
    return ranges | unused


def _filter(dice, probability=0.4):
    if not dice.chance(probability):
        return {}
    kind = {"dyntype": dice.one_of("filter", "filterexact"), "dynprm": dice.number(0.02, 0.2)}
    return kind | dice.some(0.4, actrange=dice.around_zero(0.1, 0.5), actearly=True)


def _damping(dice):
    return dice.one_of({}, {"kv": dice.number(0.05, 1)}, {"dampratio": dice.number(0.3, 1)})


def motor(dice):
    return Drawn("motor", _limits(dice, 2), {"effort"}, lambda asked, _: [asked.force])


def general_motor(dice):
    gain, bias = dice.signed(0.5, 3), np.zeros(3)
    if dice.chance(0.7):
        bias = np.array([dice.signed(0, 1), -dice.number(4, 9), -dice.number(0.05, 0.4)])
        bias *= [dice.chance(0.5) for _ in bias]
    attributes = {"gainprm": gain, "biastype": "affine", "biasprm": bias}
    attributes |= _limits(dice, 2) | _filter(dice) | dice.some(RARE, gaintype="affine")
    return Drawn("general", attributes, {"effort"}, _against_spring(gain, bias))


def cylinder(dice):
    diameter, bias = dice.number(0.5, 1.5), [0, -dice.number(4, 9), -dice.number(0, 0.5)]
    area = np.pi * diameter**2 / 4
    size = dice.one_of({"area": area}, {"diameter": diameter})
    attributes = size | {"timeconst": dice.number(0.02, 0.2), "bias": bias} | _limits(dice, 2)
    return Drawn("cylinder", attributes, {"effort"}, _against_spring(area, bias))


def _against_spring(gain, bias):
    def controls(asked, _):
        is_servo = bias[1] and asked.length is not None
        return [(asked.force - (bias[0] + bias[1] * asked.length if is_servo else 0)) / gain]

    return controls


def position(dice):
    attributes = {"kp": dice.number(2, 20)} | _damping(dice) | _limits(dice)
    attributes |= dice.some(0.3, timeconst=dice.number(0.02, 0.2))
    return Drawn("position", attributes, {"position"}, lambda asked, _: [asked.length])


def general_servo(dice):
    kp, offset = dice.number(2, 20), dice.signed(0, 2) * dice.chance(0.5)
    bias = {"biastype": "affine", "biasprm": [offset, -kp, -dice.number(0, 1)]}
    attributes = {"gainprm": kp} | bias | _limits(dice) | _filter(dice)
    return Drawn("general", attributes, {"position"}, lambda asked, _: [asked.length - offset / kp])


def velocity(dice):
    kv = dice.number(0.1, 2)
    bias = {"gainprm": kv, "biastype": "affine", "biasprm": [0, 0, -kv]}
    tag, own = dice.one_of(("velocity", {"kv": kv}), ("general", bias | _filter(dice, 1)))
    return Drawn(tag, own | _limits(dice), {"velocity"}, lambda asked, _: [asked.speed])


def intvelocity(dice):
    attributes = {"kp": dice.number(2, 20), "actrange": dice.around_zero(0.03, 0.4)}
    attributes |= _damping(dice) | _limits(dice)
    return Drawn("intvelocity", attributes, {"velocity"}, lambda asked, _: [asked.speed])


def _signature(dice, *choices):
    words = dice.one_of(*choices).split()
    inputs = {{"pos": "position", "vel": "velocity", "ff": "effort"}[word] for word in words}

    def controls(asked, _):
        return [{"pos": asked.length, "vel": asked.speed, "ff": asked.force}[w] for w in words]

    return words, inputs, controls


def pid(dice):
    words, inputs, controls = _signature(dice, "pos", "pos vel", "pos vel ff", "pos ff")
    attributes = {"kp": dice.number(2, 20), "input": words} | _damping(dice)
    attributes |= dice.some(0.5, slewmax=dice.number(0.3, 3), forcerange=dice.around_zero(0.3, 3))
    if dice.chance(0.6):
        attributes |= {"ki": dice.number(5, 80)} | dice.some(0.5, imax=dice.number(0.003, 0.03))
    attributes |= dice.some(0.4, **{f"{word}range": dice.around_zero(0.2, 1) for word in words})
    return Drawn("pid", attributes, inputs, controls)


def pid_plugin(dice):
    settings = {"kp": dice.number(2, 20)} | dice.some(
        0.6,
        ki=dice.number(5, 80),
        kd=dice.number(0.05, 0.5),
        imax=dice.number(0.1, 1),
        slewmax=dice.number(0.3, 3),
    )
    inside = "".join(element("config", {"key": k, "value": v}) for k, v in settings.items())
    attributes = {"plugin": "mujoco.pid", "actdim": len(settings.keys() & {"ki", "slewmax"})}
    attributes |= _limits(dice)
    return Drawn("plugin", attributes, {"position"}, lambda asked, _: [asked.length], inside)


def dcmotor(dice):
    resistance, constant, supply = dice.number(1, 3), dice.number(0.2, 0.6), dice.number(2, 12)
    attributes = {"resistance": resistance, "motorconst": constant}
    attributes |= dice.some(0.3, inductance=[0, dice.number(0.01, 0.05)], saturation=1.5)
    attributes |= dice.some(RARE, cogging=[0.1, 6, 0], lugre=[100, 1, 0.1, 0.2, 0.1])
    if dice.chance(0.5):

        def voltage(asked, speed):
            return [resistance / constant * asked.force + constant * speed]

        return Drawn("dcmotor", attributes | {"ctrlrange": [-supply, supply]}, {"effort"}, voltage)
    words, inputs, controls = _signature(dice, "pos", "pos vel", "pos vel ff")
    figures = dice.number([2, 5, 0.05, 0.3, 0.003], [20, 80, 0.5, 3, 0.03], 5)
    figures[1:] *= [dice.chance(0.5) for _ in range(4)]
    attributes |= {"input": words, "controller": [*figures, supply * dice.chance(0.7)]}
    return Drawn("dcmotor", attributes, inputs, controls)


def rare(dice):
    tag, attributes = dice.one_of(
        ("damper", {"kv": 1, "ctrlrange": [0, 1]}),
        ("muscle", {"lengthrange": [-1, 1]}),
        ("general", {"dyntype": "integrator"}),
    )
    return Drawn(tag, attributes, {"effort"}, lambda asked, _: [asked.force])


MOTORS = (motor, motor, general_motor, general_motor, cylinder)
SERVOS = (*(position, position, general_servo, pid, dcmotor) * 2, pid_plugin)


def drive(dice):
    """Draw the actuators of one joint. At most one takes an effort, which is then all its own."""
    if dice.chance(3 * RARE):
        return [rare(dice)]
    if dice.chance(0.55):
        return [dice.one_of(*MOTORS, *SERVOS, *(velocity, intvelocity) * 2)(dice)]
    kinds = dice.one_of(
        (position, velocity),
        (dice.one_of(*MOTORS), velocity),
        (dice.one_of(*MOTORS), intvelocity),
        (dice.one_of(*MOTORS), position),
        (position, general_servo),
        (motor, general_servo, velocity),
        (pid, velocity),
    )
    return [kind(dice) for kind in kinds]
