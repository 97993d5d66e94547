"""What the robots hold: by a grip, by an MJCF's weld that is switched, or by its adhesion."""

from dataclasses import dataclass, replace
from types import SimpleNamespace as Record

import pinocchio as pin

from torquelab.errors import InputError, unknown, within
from torquelab.physics.model import Model
from torquelab.robot.description import WORLD, Sucker
from torquelab.robot.linkages import Anchor, Loop
from torquelab.robot.robot import Robot
from torquelab.settings import setting
from torquelab.signals import Array
from torquelab.world.world import World


@dataclass(frozen=True)
class GripOptions:
    """A link holds an object: by its adhesion if it has any, or else rigidly where it is now."""

    link: str = setting(description="The link or site of a robot that holds")
    object: str = setting(description="An object, or one of its links as `OBJECT/LINK`")


@dataclass(frozen=True)
class Holds:
    """All that is held at one time.

    Attributes:
        grips: where each object is on its link.
        suction: the N of each sucker that is on, and what it was switched on for.
        open_loops: by name.
    """

    grips: dict[GripOptions, pin.SE3]
    suction: dict[str, tuple[float, GripOptions | None]]
    open_loops: frozenset[str]

    @classmethod
    def at_start(cls, world: World) -> "Holds":
        suction = {name: (s.start, None) for name, s in _suckers(world).items() if s.start}
        latches = (
            p + each.name for r, p in world.prefixes.items() for each in r.description.latches
        )
        return cls({}, dict(suction), frozenset(latches))

    def gripping(self, model: Model, what: GripOptions | str, q: Array, object_q: Array) -> "Holds":
        """A link with adhesion uses that. Any other holds the object as it is now, rigidly."""
        world, suckers = model.world, _suckers(model.world)
        if isinstance(what, str):
            _refuse_unknown(model, what, "weld or adhesion")
            more = {what: (suckers[what].force, None)} if what in suckers else {}
            return replace(self, suction=self.suction | more, open_loops=self.open_loops - {what})
        owner, link = _checked(world, what)
        body = world.prefixes[owner] + owner.description.body_of(link)
        if own := {name: (s.force, what) for name, s in suckers.items() if s.link == body}:
            return replace(self, suction=self.suction | own)
        place = world.pose(what.link, q, object_q).actInv(world.pose(what.object, q, object_q))
        return replace(self, grips=self.grips | {what: place})

    def releasing(self, model: Model, what: GripOptions | str) -> "Holds":
        """An object's name ends every hold on it, and any suction that is for no one object."""
        world, names = model.world, {what} if isinstance(what, str) else set()
        if isinstance(what, GripOptions):
            _checked(world, what)
        elif what in world.objects.by_name:
            own = world.objects.by_name[what].mechanism
            names = {name for name, (_, grip) in self.suction.items() if grip is None}
            names |= {name for name, ends in _loops(model).items() if _joins(world, ends, own)}
        else:
            _refuse_unknown(model, what, "object, weld or adhesion", *world.objects.by_name)

        def ends(grip: GripOptions | None) -> bool:
            return grip is not None and what in (grip, grip.object.partition("/")[0], grip.object)

        return Holds(
            {grip: place for grip, place in self.grips.items() if not ends(grip)},
            {n: own for n, own in self.suction.items() if not (n in names or ends(own[1]))},
            self.open_loops | (names & _loops(model).keys()),
        )

    def record(self, model: Model) -> Record:
        world, places = model.world, model.places

        def anchor(frame: str, placement: pin.SE3) -> Record:
            owner, link = world.locate(frame)
            return places.anchor(owner, Anchor(link, placement))

        suckers = _suckers(world) if self.suction else {}
        return Record(
            grips=[
                Record(
                    link=anchor(grip.link, place), object=anchor(grip.object, pin.SE3.Identity())
                )
                for grip, place in self.grips.items()
            ],
            suctions=[
                Record(link=places.link(*world.locate(suckers[name].link)), force=force)
                for name, (force, _) in self.suction.items()
            ],
            open_loops=[
                number
                for number, each in enumerate(model.linkages)
                if isinstance(each, Loop) and each.name in self.open_loops
            ],
        )


def _suckers(world: World) -> dict[str, Sucker]:
    return {
        prefix + each.name: replace(each, link=prefix + each.link)
        for robot, prefix in world.prefixes.items()
        for each in robot.description.suckers
    }


def _loops(model: Model) -> dict[str, Loop]:
    """Return those that can be switched."""
    return {each.name: each for each in model.linkages if isinstance(each, Loop) and each.softness}


def _joins(world: World, loop: Loop, mechanism: Robot) -> bool:
    """Whether it has one end on an object of the MJCF, and one on a robot."""
    rules, ends = mechanism.description.mjcf_rules, {loop.first.link, loop.second.link} - {WORLD}
    robots = (r for r in world.prefixes if r.description.mjcf_rules is rules)
    return bool(ends & {*mechanism.frames} and any(ends & {*robot.frames} for robot in robots))


def _refuse_unknown(model: Model, name: str, kind: str, *others: str) -> None:
    if name not in (known := [*others, *_loops(model), *_suckers(model.world)]):
        raise unknown(kind, name, known)


def _checked(world: World, grip: GripOptions) -> tuple[Robot, str]:
    """Return whose link it is, and what it is called there."""
    with within("link"):
        owner, link = world.locate(grip.link)
        if owner not in world.prefixes:
            raise InputError(f"'{grip.link}' is an object, and only a robot's link can grip")
    with within("object"):
        holder, part = world.locate(grip.object)
        if holder in world.prefixes:
            raise InputError(f"'{grip.object}' is a robot's link, and not an object")
        if not holder.parent_joint(part)[0]:
            raise InputError(f"'{grip.object}' is fixed")
    return owner, link
