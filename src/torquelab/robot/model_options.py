"""A controller's `model`: the keys of `robot` in which it differs from the plant."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Literal

from torquelab.robot.options import (
    Attachment,
    FrameOptions,
    JointOptions,
    LinkOptions,
    Payload,
    RobotOptions,
)
from torquelab.settings import setting

_AS_ROBOTS = "As under `robot`. Default: the plant's"
_ADDED = "Changes on top of those under `robot`; `{}` takes those out"


@dataclass(frozen=True)
class ModelOptions:
    """How a controller's model differs from the plant. What it leaves out is the same."""

    mass_scale: float = setting(1.0, "Multiplies every link's mass and inertia", above=0)
    payload: bool | Payload = setting(
        True, "Whether it knows of `robot.payload`; or another payload"
    )
    joints: dict[str, JointOptions] | None = setting(None, _ADDED)
    links: dict[str, LinkOptions] | None = setting(None, _ADDED)
    frames: dict[str, FrameOptions] | None = setting(None, _ADDED)
    model: str | None = setting(None, "Another robot file, with the same joints")
    arguments: dict[str, str | bool | int | float] | None = setting(None, _AS_ROBOTS)
    body: str | None = setting(None, _AS_ROBOTS)
    attach: dict[str, Attachment] | None = setting(None, _AS_ROBOTS)
    base: Literal["fixed", "floating"] | None = setting(None, _AS_ROBOTS)
    effort_limits: bool | None = setting(None, _AS_ROBOTS)
    joint_limits: bool | None = setting(None, _AS_ROBOTS)
    lock: list[str] | dict[str, float] | None = setting(None, _AS_ROBOTS)

    @property
    def has_own_files(self) -> bool:
        return (self.model, self.arguments, self.attach, self.body) != (None,) * 4

    def applied_to(self, plant: RobotOptions) -> RobotOptions:
        """`mass_scale` is left for afterwards, as it scales the payload too."""
        own = {key: value for key, value in vars(self).items() if value is not None}
        for key in own.keys() & {"joints", "links", "frames"}:
            own[key] = _overlaid(getattr(plant, key), own[key]) if own[key] else {}
        own["payload"] = plant.payload if self.payload is True else self.payload or None
        del own["mass_scale"]
        return replace(plant, **own)


def _overlaid(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """A name wins over a pattern, so each pattern on top also goes into the names below it."""
    merged = dict(under)
    for pattern, options in sorted(over.items(), key=lambda item: item[0] in under):
        given = {key: value for key, value in vars(options).items() if value is not None}
        for name in (name for name in under if name == pattern or fnmatchcase(name, pattern)):
            merged[name] = replace(merged[name], **given)
        merged[pattern] = merged.pop(pattern, options)
    return merged
