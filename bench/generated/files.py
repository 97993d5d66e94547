"""Draw a whole file. Nothing in it touches, as contact has laws of its own."""

from dataclasses import dataclass, field

import mujoco
import numpy as np

from generated import actuators
from generated.dice import RARE, Dice, element

STEP = 0.0005  # s
_OFF = [
    "actuation",
    "clampctrl",
    "constraint",
    "damper",
    "equality",
    "frictionloss",
    "gravity",
    "limit",
    "spring",
    "eulerdamp",
    "warmstart",
    "refsafe",
    "filterparent",
    "midphase",
    "island",
]
_PLUGIN = '<extension><plugin plugin="mujoco.pid"/></extension>'
_PLACES = [f"s{index}" for index in range(3)]


@dataclass
class Drive:
    """Actuators that get one command. Each is on a target, with its length per unit of q there."""

    names: list  # under any of which it may be among the joints
    parts: list = field(default_factory=list)  # (actuator, joint or None, gear)

    @property
    def inputs(self):
        return set().union(*(drawn.inputs for drawn, _, _ in self.parts))


class File:
    def __init__(self, seed):
        self.dice = dice = Dice(seed)
        self.joints, self.drives = {}, []
        self.follower = None  # (joint, leader, ratio, shift)
        self.floats = dice.chance(0.15)
        world = self._arm() + self._surroundings()
        self._tendons = self._draw_tendons()
        equalities = self._equalities()
        self._draw_drives()
        motors = [drawn for drive in self.drives for drawn, _, _ in drive.parts]
        options = self._options()
        for drawn in (each for each in motors if each.attributes.get("group")):
            drawn.inputs = set() if "groupdisable" in options else drawn.inputs
        # MuJoCo's force sensors miss what a fluid, a cable or a thruster exerts.
        feels_all = "density" not in options and "viscosity" not in options
        feels_all &= all(is_fixed for _, is_fixed in self._tendons.values())
        self.sensors = self._sensors(feels_all and all("site" not in d.attributes for d in motors))
        self._text = (
            '<compiler angle="radian"/>'
            + _PLUGIN * any(drawn.tag == "plugin" for drawn in motors)
            + options
            + '<default><geom contype="0" conaffinity="0"/></default>'
            + element("worldbody", (), world)
            + element("tendon", (), "".join(text for text, _ in self._tendons.values()))
            + element("equality", (), equalities)
            + element("actuator", (), "".join(drawn.written() for drawn in motors))
            + element("sensor", (), "".join(element(*each) for each in self.sensors))
        )
        self.has_keyframe = dice.chance(0.5)
        self._keyframe = self._draw_keyframe() if self.has_keyframe else {}

    def text(self, controls=()):
        key = {"name": "k"} | self._keyframe | ({"ctrl": controls} if len(controls) else {})
        return element("mujoco", (), self._text + element("keyframe", (), element("key", key)))

    def _options(self):
        dice = self.dice
        options = {
            "timestep": STEP,
            "integrator": dice.one_of("Euler", "implicit", "implicitfast", "RK4"),
        }
        options |= dice.some(0.1, density=100, viscosity=0.5, wind=[1, 0.5, 0], gravity=[1, 2, -4])
        options |= dice.some(0.1, actuatorgroupdisable=2)
        flags = dice.some(0.05, **dict.fromkeys(_OFF, "disable"), energy="enable")
        flags |= dice.some(RARE, override="enable")
        if dice.chance(0.03):
            flags |= {"spring": "disable", "damper": "disable"}
        return element("option", options, element("flag", flags))

    def _body(self, name, inside, **attributes):
        dice = self.dice
        attributes |= dice.some(0.15, gravcomp=dice.number(0.3, 1.2))
        box = {"type": "box", "size": dice.number(0.1, 0.25, 3), "pos": dice.number(-0.1, 0.1, 3)}
        site = {
            "name": f"s{name}",
            "pos": dice.number(-0.2, 0.2, 3),
            "euler": dice.number(-2, 2, 3),
        }
        own = element("geom", box | {"mass": dice.number(1.5, 3)}) + element("site", site)
        return element("body", {"name": name} | attributes, own + inside)

    def _joint(self, name):
        dice = self.dice
        joint = {"name": name, "type": dice.one_of("hinge", "hinge", "slide")}
        joint |= {"axis": dice.number(-1, 1, 3), "armature": dice.number(0.03, 0.1)}
        joint |= dice.some(
            0.25,
            damping=dice.number(0.05, 1),
            stiffness=dice.number(1, 10),
            springref=dice.signed(0, 0.3),
            frictionloss=dice.number(0.05, 0.5),
            ref=dice.signed(0, 0.1),
            range=dice.around_zero(0.15, 0.5),
            margin=dice.number(0, 0.02),
            solreflimit=[dice.number(0.01, 0.1), 1],
            actuatorfrcrange=dice.around_zero(0.3, 2),
        )
        joint |= dice.some(0.1, actuatorgravcomp=True) | dice.some(RARE, stiffness=[1, 2, 3])
        self.joints[name] = joint
        return element("joint", joint)

    def _arm(self):
        """Three links, in a chain or a fork, on a base that may float."""
        dice = self.dice
        joints = [self._joint(f"j{index}") for index in range(3)]

        def link(index, inside=""):
            return self._body(str(index), joints[index] + inside, pos=dice.number(-0.4, 0.4, 3))

        arm = link(0, link(1, link(2)) if dice.chance(0.6) else link(1) + link(2))
        return self._body("base", "<freejoint/>" * self.floats + arm, pos=[0, 0, 1])

    def _surroundings(self):
        mocap = '<body name="mocap" mocap="true" pos="1 0.2 1.2"><site name="smocap"/></body>'
        return mocap + self._body("object", "<freejoint/>", pos=[0.8, 0.3, 1])

    def _draw_tendons(self):
        """Return each one's text, and whether it is fixed."""
        dice, tendons = self.dice, {}
        for name in (f"t{index}" for index in range(dice.one_of(0, 1, 1, 2))):
            attributes = {"name": name} | dice.some(
                0.25,
                stiffness=dice.number(1, 15),
                damping=dice.number(0.05, 1),
                frictionloss=dice.number(0.05, 0.5),
                springlength=np.sort(dice.number(0, 1, dice.one_of(1, 2))),
                actuatorfrcrange=dice.around_zero(0.3, 1.5),
                solreflimit=[dice.number(0.01, 0.1), 1],
                margin=dice.number(0, 0.02),
            )
            attributes |= dice.some(RARE, armature=0.1, springyield=1)
            if is_fixed := dice.chance(0.6):
                attributes |= dice.some(0.3, range=dice.around_zero(0.35, 0.5))
                chosen = dice.random.permutation([*self.joints])[:2]
                parts = [("joint", {"joint": j, "coef": dice.signed(0.6, 1.5)}) for j in chosen]
            else:
                far = dice.one_of("smocap", "sobject")
                parts = [
                    ("site", {"site": s}) for s in (far, *dice.random.permutation(_PLACES)[:2])
                ]
                if dice.chance(0.3):
                    parts += [("pulley", {"divisor": 2}), parts[0], ("site", {"site": "sbase"})]
            inside = "".join(element(*part) for part in parts)
            tendons[name] = (
                element("fixed" if is_fixed else "spatial", attributes, inside),
                is_fixed,
            )
        return tendons

    def _equalities(self):
        dice = self.dice
        if dice.chance(0.5):
            return ""
        shared = dice.some(0.3, solref=[dice.number(0.04, 0.1), dice.number(0.7, 1.5)])
        shared |= dice.some(0.1, active=False, solimp=[0.6, 0.6, 0.01])
        kind = dice.one_of("mimic", "mimic", "cam", "held", "connect", "weld", "tendon")
        ratio, square = dice.signed(0.5, 2), dice.signed(0.2, 1)
        if kind == "mimic":
            references = [self.joints[joint].get("ref", 0) for joint in ("j2", "j1")]
            self.follower = "j2", "j1", ratio, references[0] - ratio * references[1]
        if kind in ("mimic", "cam"):
            polynomial = [0, ratio, square * (kind == "cam"), 0, 0]
            return element(
                "joint", shared | {"joint1": "j2", "joint2": "j1", "polycoef": polynomial}
            )
        if kind == "held":
            return element("joint", shared | {"joint1": dice.one_of(*self.joints)})
        if kind == "tendon":
            ends = {f"tendon{side + 1}": name for side, name in enumerate(self._tendons)}
            return element("tendon", shared | ends | {"polycoef": [0, ratio]}) * bool(ends)
        ends = {"body1": "object", "body2": dice.one_of("1", "2", "mocap", "world")}
        ends |= {"anchor": dice.number(-0.2, 0.2, 3)}
        return element(kind, shared | ends | dice.some(0.3 * (kind == "weld"), torquescale=0.5))

    def _draw_drives(self):
        dice = self.dice
        groups = [["j0"], ["j1", "j2"]] if self.follower else [[joint] for joint in self.joints]
        for joints in (each for each in groups if each == ["j0"] or dice.chance(0.7)):
            self.drives.append(drive := Drive(joints))
            timing = self._timing()
            for drawn in actuators.drive(dice):
                joint = dice.one_of(*joints)
                drawn.attributes |= dice.some(0.1, armature=0.01, damping=0.1)
                target = {dice.one_of("joint", "jointinparent"): joint}
                drive.parts.append((drawn, joint, self._fit(drawn, target, timing)))
        for tendon, (_, is_fixed) in self._tendons.items():
            for _ in range(dice.one_of(0, 1, 1, 2)):
                kinds = actuators.MOTORS + actuators.SERVOS * is_fixed + (actuators.velocity,)
                self._add_alone(dice.one_of(*kinds)(dice), {"tendon": tendon})
        if dice.chance(0.2):
            site = {"site": dice.one_of(*_PLACES)} | dice.some(10 * RARE, refsite="smocap")
            self._add_alone(drawn := actuators.motor(dice), site)
            drawn.attributes["gear"], self.drives[-1].parts[0] = (
                dice.number(-1, 1, 6),
                (drawn, None, 1),
            )

    def _add_alone(self, drawn, target):
        gear = self._fit(drawn, target, self._timing())
        drawn.attributes["name"] = name = f"a{len(self.drives)}"
        self.drives.append(Drive([name], [(drawn, None, gear)]))

    def _timing(self):
        dice = self.dice
        timing = {"delay": STEP * dice.one_of(20, 60, 100), "nsample": dice.one_of(40, 102)}
        return timing | dice.some(0.5, interp="linear") if dice.chance(0.15) else {}

    def _fit(self, drawn, target, timing):
        dice = self.dice
        gear = dice.signed(0.5, 2) if dice.chance(0.5) else 1
        drawn.attributes |= target | {"gear": gear} | dice.some(0.15, group=2)
        if drawn.tag not in ("pid", "plugin", "dcmotor"):
            drawn.attributes |= timing
        else:  # it is first in its drive, and takes no delay
            timing.clear()
        is_ranged = "range" in self.joints.get(target.get("joint"), ())
        if drawn.tag == "position" and is_ranged and "ctrlrange" not in drawn.attributes:
            drawn.attributes |= dice.some(0.5, inheritrange=dice.number(0.5, 1))
        return gear

    def _sensors(self, has_wrenches):
        """Return the tag and attributes of each. Only those that are not read have noise."""
        dice, sensors = self.dice, []
        timing = dice.some(0.3, delay=0.02, interval=0.01)
        timing |= {"nsample": 50} if timing else {}
        if dice.chance(0.5):
            cutoff = dice.some(0.3, cutoff=0.05)
            sensors.append(("jointpos", {"name": "position", "joint": "j0"} | cutoff | timing))
        for tag in ("gyro", "accelerometer", *("force", "torque") * has_wrenches):
            if dice.chance(0.4):
                sensors.append((tag, {"name": tag, "site": dice.one_of(*_PLACES)}))
        frame = {"objtype": dice.one_of("body", "xbody"), "objname": "object"}
        of_object = [(f"frame{part}", frame) for part in ("pos", "quat", "linvel")]
        of_object += [
            (tag, {"site": "sobject"}) for tag in ("gyro", "accelerometer", "velocimeter")
        ]
        of_object.append(("framepos", {"objtype": "site", "objname": "s2"}))
        noisy = [(tag, a | {"noise": 1} | timing) for tag, a in of_object if dice.chance(0.2)]
        return noisy + sensors

    def _draw_keyframe(self):
        """It leaves alone what an equality ties, so that the start keeps that."""
        dice, model = self.dice, mujoco.MjModel.from_xml_string(element("mujoco", (), self._text))
        key = {"time": 0.0} | dice.some(
            0.6 * bool(model.na), act=dice.number(-0.02, 0.02, model.na)
        )
        if model.neq:
            return key
        q = model.qpos0.copy()
        mujoco.mj_integratePos(model, q, dice.number(-0.05, 0.05, model.nv), 1)
        moved = {"mpos": dice.number(0.9, 1.4, 3), "mquat": [0.6, 0, 0.8, 0]}
        return key | dice.some(0.6, qpos=q, qvel=dice.number(-0.5, 0.5, model.nv), **moved)
