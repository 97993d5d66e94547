"""The pairs of links that MoveIt's SRDF lets pass through each other."""

from collections.abc import Collection
from itertools import product

from torquelab.errors import InputError
from torquelab.robot.xml_file import Element

LinkPair = frozenset[str]


def disabled_pairs(robot: Element, links: Collection[str]) -> set[LinkPair]:
    """A link that the robot lacks is passed over, as MoveIt does: one SRDF serves variants."""
    if robot.tag != "robot":
        raise InputError(f"it starts with <{robot.tag}>, not an SRDF's <robot>")

    def pairs(tag: str) -> set[LinkPair]:
        return {LinkPair((pair.get("link1"), pair.get("link2"))) for pair in robot.findall(tag)}

    loners = [element.get("link") for element in robot.findall("disable_default_collisions")]
    by_default = {LinkPair(pair) for pair in product(loners, links)} - pairs("enable_collisions")
    disabled = by_default | pairs("disable_collisions")
    if disabled and not any(link in links for pair in disabled for link in pair):
        raise InputError("it is for another robot: it names none of this one's links")
    return disabled
