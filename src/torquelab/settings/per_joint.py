"""Values given joint by joint."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from torquelab.errors import InputError, listed, unknown
from torquelab.settings.fields import JointValues
from torquelab.signals import Array


class JointNames(tuple[str, ...]):
    """Joints in their order, with the other names that users may give."""

    aliases: Mapping[str, str] = {}  # each stands for one of them
    followers: Mapping[str, str] = {}  # joints that are not among them, with their leaders
    whole: "JointNames | None" = None  # of which these are some

    def some(self, names: Collection[str]) -> "JointNames":
        """Return those that one controller owns. Values for them still fill an array for all."""
        part = JointNames(name for name in self if name in names)
        part.aliases, part.followers, part.whole = self.aliases, self.followers, self
        return part


def own_name(name: str, names: Sequence[str]) -> str:
    """Return the name that an alias stands for, and any other as it is."""
    return names.aliases.get(name, name) if isinstance(names, JointNames) else name


def matching(pattern: str, names: Sequence[str], kind: str = "joint") -> list[str]:
    """Return the names meant by one name, or by a pattern such as `*_knee_*`."""
    name = own_name(pattern, names)
    found = [name] if name in names else [n for n in names if fnmatchcase(n, pattern)]
    if not found and isinstance(names, JointNames) and pattern in names.followers:
        raise InputError(
            f"'{pattern}' follows '{names.followers[pattern]}', so name that joint", (pattern,)
        )
    if not found:
        raise unknown(kind, pattern, names, (pattern,))
    return found


def per_joint(
    values: JointValues | None, joints: Sequence[str], default: Array | float | None = None
) -> Array:
    """Return an array in joint order. A joint that a map leaves out takes `default`."""
    if isinstance(joints, JointNames) and (whole := joints.whole):
        is_whole = isinstance(values, list) and len(values) == len(whole)
        every = per_joint(values if is_whole else 0.0, whole)
        if not is_whole:
            every[[whole.index(joint) for joint in joints]] = _by_joint(values, joints, default)
        return every * [joint in joints for joint in whole]
    return _by_joint(values, joints, default)


def _by_joint(
    values: JointValues | None, joints: Sequence[str], default: Array | float | None
) -> Array:
    if isinstance(values, float | int):
        return np.full(len(joints), float(values))
    if values is not None and not isinstance(values, dict):
        if len(values) != len(joints):
            raise InputError(f"has {len(values)} values for {len(joints)} joints: {listed(joints)}")
        return np.array(values, dtype=float)
    if not values and default is not None:
        return np.full(len(joints), default, dtype=float)
    by_name: dict[str, float] = {}
    if default is not None:
        by_name.update(zip(joints, np.broadcast_to(default, len(joints)), strict=True))
    # A joint's own name wins over any pattern, wherever it is written.
    for pattern, value in sorted(
        (values or {}).items(), key=lambda item: own_name(item[0], joints) in joints
    ):
        by_name.update(dict.fromkeys(matching(pattern, joints), value))
    missing = [joint for joint in joints if joint not in by_name]
    if missing:
        raise InputError(f"gives no value for {listed(missing)} (the key '*' covers the rest)")
    return np.array([by_name[joint] for joint in joints], dtype=float)
