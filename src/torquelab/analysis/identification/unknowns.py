"""The vector that a fit changes: ten parameters for each link, and then the other numbers."""

from typing import Any

import numpy as np
from scipy.linalg import block_diag

from torquelab.analysis.identification import inertias
from torquelab.analysis.identification.rig import Rig
from torquelab.analysis.identification.selection import Key, Selection
from torquelab.robot.regressor import JOINT_TERMS, body_count, body_sizes
from torquelab.signals import Array

_MASS_SPREAD = 0.5  # of its logarithm
_LIGHTEST = 0.01  # of the file's mass
_THINNEST = 1e-3  # of an inertia's scale
_NUDGE = 1e-6


class Unknowns:
    """A point has the links' parameters, and its `keys` have their masses, centres and inertias.

    The prior is on the keys: each is normal about the file's value, and a mass log-normal.

    Attributes:
        names: of the keys' numbers.
        start, scales, lower, upper: of a point.
        in_regressor: how the regressor's parameters change with a point.
    """

    def __init__(self, rig: Rig, selection: Selection) -> None:
        self._rig, self._selection, robot = rig, selection, rig.robot
        self.scalars, links = selection.scalars, selection.links
        self.first_scalar = 10 * len(links)
        self.names = [
            f"robot.links.{link}.{field}" + f".{place}" * (field != "mass")
            for link in links
            for field, part in inertias.FIELDS.items()
            for place in range(part.stop - part.start)
        ] + [each.name for each in self.scalars]
        parameters = np.reshape(list(links.values()), (-1, 10))
        masses, lengths = (
            sizes[[robot.parent_joint(link)[0] - 1 for link in links], None]
            for sizes in body_sizes(robot)
        )
        powers = np.repeat([0, 1, 2], [1, 3, 6])
        self.start = self._joined(parameters, "start")
        self.scales = self._joined(masses * lengths**powers, "scale")
        self.lower = self._joined(np.where(powers, -np.inf, _LIGHTEST * parameters[:, :1]), "lower")
        self.upper = self._joined(np.full(parameters.shape, np.inf), "upper")
        self.first_keys = self.keys(self.start)
        spreads = masses * lengths**powers
        spreads[:, :4] = np.hstack((0 * masses + _MASS_SPREAD, lengths.repeat(3, axis=1)))
        self._spreads, self._is_mass = (
            self._joined(spreads, "scale"),
            np.zeros(len(self.start), bool),
        )
        self._is_mass[: self.first_scalar : 10] = True
        self._moments = spreads[:, 4]
        own = inertias.spreads(self._links(self.first_keys))[:, 0]
        self._least = np.minimum(_THINNEST * self._moments, own.clip(0))
        self.in_regressor = self._in_regressor()

    def keys(self, point: Array) -> Array:
        return self._with_links(point, inertias.as_keys(self._links(point)))

    def point(self, keys: Array) -> Array:
        return self._with_links(keys, inertias.as_parameters(self._links(keys)))

    def deviations(self, point: Array) -> Array:
        """Return how many of its prior's standard deviations each key is from the file's value."""
        keys, first, is_mass = self.keys(point), self.first_keys, self._is_mass
        changes = keys - first
        changes[..., is_mass] = np.log(keys[..., is_mass] / first[is_mass])
        return np.array(changes / self._spreads)

    def keys_at(self, deviations: Array) -> Array:
        """The inverse of `deviations`, but that it returns keys."""
        changes = deviations * self._spreads
        factors = np.exp(np.where(self._is_mass, changes, 0))
        return np.where(self._is_mass, self.first_keys * factors, self.first_keys + changes)

    def bounded(self, keys: Array) -> Array:
        """Clip each key on its own, to what it could be whatever the others are."""
        within = keys.clip(self.lower, self.upper)
        return self._with_links(within, self._links(within).clip(inertias.LEAST_KEYS))

    def impossibility(self, point: Array) -> Array:
        """Return six numbers for each link: what its inertia lacks for a body to have it."""
        keys = self._links(self.keys(point))
        lacks = (inertias.made_possible(keys, self._least) - keys)[..., 4:] / self._moments[:, None]
        return np.array(lacks.reshape(*point.shape[:-1], -1))

    def possible(self, point: Array) -> Array:
        """Return a point near another, that is within the bounds and has possible inertias."""
        keys = self.keys(point.clip(self.lower, self.upper))
        return self.point(
            self._with_links(keys, inertias.made_possible(self._links(keys), self._least))
        )

    def slopes(self, function: Any, point: Array) -> Array:
        """Return the Jacobian of `deviations` or `impossibility`, by the point over its scales."""
        values = function(point + _NUDGE * np.vstack((np.diag(self.scales), 0 * point)))
        return np.array((values[:-1] - values[-1]).T / _NUDGE)

    def delays(self, point: Array) -> Array:
        """Return each joint's, in s."""
        delays = self._rig.delays.copy()
        for each, value in zip(self.scalars, point[self.first_scalar :], strict=True):
            if each.joint_field == "delay":
                delays[[self._rig.robot.joints.index(key[2]) for key in each.keys]] = value
        return delays

    def values(self, keys: Array, has_delays: bool = False) -> dict[Key, Any]:
        """Return them as a scenario has them."""
        values: dict[Key, Any] = dict(self._selection.fixed)
        for link, own in zip(self._selection.links, self._links(keys).tolist(), strict=True):
            for field, part in inertias.FIELDS.items():
                values["robot", "links", link, field] = own[0] if field == "mass" else own[part]
        for each, value in zip(self.scalars, keys[self.first_scalar :].tolist(), strict=True):
            for key in each.keys if has_delays or each.joint_field != "delay" else ():
                if each.place is None:
                    values[key] = max(value, 0.0) if each.joint_field == "delay" else value
                else:
                    values.setdefault(key, list(each.whole))[each.place] = value
        return values

    def where(self, *joint_fields: str) -> list[int]:
        """Return the places in a point of some keys of joints."""
        scalars = enumerate(self.scalars, self.first_scalar)
        return [place for place, each in scalars if each.joint_field in joint_fields]

    def _in_regressor(self) -> Array:
        robot, scale = self._rig.robot, self._rig.given.options.robot.mass_scale
        bodies, count = 10 * body_count(robot), len(robot.joints)
        matrix = np.zeros((bodies + 3 * count, len(self.start)))
        parent_joints = [robot.parent_joint(link) for link in self._selection.links]
        rows = [10 * (body - 1) + place for body, _ in parent_joints for place in range(10)]
        if parent_joints:
            turns = (scale * inertias.carried(placement) for _, placement in parent_joints)
            matrix[rows, : self.first_scalar] = block_diag(*turns)
        for place in self.where(*JOINT_TERMS):
            _, _, joint, field = self.scalars[place - self.first_scalar].keys[0]
            matrix[bodies + count * JOINT_TERMS.index(field) + robot.joints.index(joint), place] = 1
        return matrix

    def _joined(self, of_links: Array, attribute: str) -> Array:
        return np.append(of_links, [getattr(each, attribute) for each in self.scalars])

    def _links(self, rows: Array) -> Array:
        return rows[..., : self.first_scalar].reshape(*rows.shape[:-1], self.first_scalar // 10, 10)

    def _with_links(self, rows: Array, links: Array) -> Array:
        flat = links.reshape(*rows.shape[:-1], self.first_scalar)
        return np.concatenate((flat, rows[..., self.first_scalar :]), axis=-1)
