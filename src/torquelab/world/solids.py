"""An object of one shape, as a Description with the inertia that it has if it is made of water."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot.description import WORLD, Description, Joint, Link, Shape, inertia_of
from torquelab.robot.hulls import with_hulls
from torquelab.robot.meshes import Mesh, read_mesh
from torquelab.signals import Array
from torquelab.world.options import ObjectOptions

_DENSITY = 1000.0  # kg/m³
_LINK = "body"


def primitive(options: ObjectOptions) -> Description:
    here = pin.SE3.Identity()
    if options.box:
        shape = Shape("box", here, np.array(options.box) / 2)
        inertia = pin.Inertia.FromBox(_DENSITY * np.prod(options.box), *options.box)
    elif round_ := options.cylinder or options.capsule:
        radius, length = round_
        size, volume = np.array([radius, radius, length / 2]), np.pi * radius**2 * length
        shape = Shape("cylinder" if options.cylinder else "capsule", here, size)
        inertia = (
            pin.Inertia.FromCylinder(_DENSITY * volume, radius, length)
            if options.cylinder
            else pin.Inertia.FromCapsule(_DENSITY * (volume + 4 / 3 * np.pi * radius**3), *round_)
        )
    else:
        radii = np.array(options.ellipsoid) / 2 if options.ellipsoid else np.full(3, options.sphere)
        shape = Shape("sphere" if options.sphere else "ellipsoid", here, radii)
        inertia = pin.Inertia.FromEllipsoid(_DENSITY * 4 / 3 * np.pi * radii.prod(), *radii)
    return _of_link(Link(_LINK, inertia, (shape,), (shape,)))


def from_mesh(file: Path, scale: Array) -> Description:
    """A mesh that encloses nothing has the inertia of its hull."""
    mesh, drawn = read_mesh(file, scale), Shape("mesh", pin.SE3.Identity(), scale, file=file)
    solid = replace(drawn, vertices=mesh.vertices, triangles=mesh.triangles)
    description = with_hulls(_of_link(Link(_LINK, collisions=(solid,))), {_LINK})
    (solid,) = description.links[_LINK].collisions
    if solid.vertices is None or solid.triangles is None:
        raise InputError(solid.fault)
    true = solid.concavity and Mesh(solid.concavity.vertices, solid.concavity.triangles)
    closed = true if true and _is_closed(true) else None
    corners = (closed or Mesh(solid.vertices, solid.triangles)).corners().astype(float)
    return _of_link(Link(_LINK, _inertia(corners, bool(closed)), (drawn,), (solid,)))


def _of_link(link: Link) -> Description:
    links = {WORLD: Link(WORLD, hidden=True), link.name: link}
    return Description("object", links, (Joint("mount", "fixed", WORLD, link.name),))


def _is_closed(mesh: Mesh) -> bool:
    """Whether each edge is run along as often in one direction as in the other."""
    starts = mesh.triangles.astype(np.int64)
    ends = np.roll(starts, 1, axis=1)
    return np.array_equal(np.sort(starts << 32 | ends, None), np.sort(ends << 32 | starts, None))


def _inertia(corners: Array, is_wound: bool) -> pin.Inertia:
    """Sum over the tetrahedra from a point inside the hull. A hull's triangles face either way."""
    apex = corners.mean(axis=(0, 1))
    corners = corners - apex
    masses = _DENSITY * np.linalg.det(corners) / 6
    masses = masses * np.sign(masses.sum()) if is_wound else abs(masses)
    mass, sums = masses.sum(), corners.sum(axis=1)
    centre = masses @ sums / (4 * mass or 1)
    points = np.concatenate((corners, sums[:, None]), axis=1)
    spread = np.einsum("t,tpi,tpj->ij", masses / 20, points, points) - mass * np.outer(
        centre, centre
    )
    return inertia_of(mass, apex + centre, np.trace(spread) * np.eye(3) - spread)
