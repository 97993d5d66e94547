"""Apply the scenario's `world` to a Description: gravity, the ground and how shapes meet it."""

import io
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, refuse_features, within
from torquelab.physics.options import GroundOptions, WorldOptions
from torquelab.robot.description import Description, Ground, Surface
from torquelab.signals import Array

MOST_HEIGHTS = 4096 * 4096
MOST_IMAGE_BYTES = 128 * 2**20
_SAMPLES_PER_WAVE = 8
_HEIGHTFIELD_KEYS = ("image", "size", "height", "wavelength", "seed")


def with_world(
    description: Description, world: WorldOptions, seed: int, image: Callable[[str], Array]
) -> Description:
    options = GroundOptions(type=world.ground) if isinstance(world.ground, str) else world.ground
    with within("ground"):
        ground = _ground(description.ground, options, seed, image)
    if ground and options.friction is None:
        _refuse_surfaces(description)
    links = {
        name: replace(
            link,
            collisions=tuple(
                replace(s, surface=_surface(s.surface, options)) for s in link.collisions
            ),
        )
        for name, link in description.links.items()
    }
    return replace(
        description, links=links, ground=ground, gravity=world.gravity or description.gravity
    )


def read_heights(content: bytes, path: Path) -> Array:
    """Return an image's brightness, with its top row towards +y."""
    from PIL import Image, UnidentifiedImageError

    try:
        image = Image.open(io.BytesIO(content))
        _refuse_size(image.height, image.width)
        return np.array(image.convert("F"), dtype=float)[::-1]
    except (OSError, Image.DecompressionBombError) as error:
        reason = "it is not an image" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"cannot read {path}: {reason}") from error


def _refuse_surfaces(description: Description) -> None:
    links = defaultdict(list)
    for name, link in description.links.items():
        for refusal in {shape.surface.refusal for shape in link.collisions} - {""}:
            links[refusal].append(f"link '{name}'")
    try:
        refuse_features(links.items())
    except InputError as error:
        raise InputError(
            f"the robot's file: {error}; give the ground a friction instead"
        ) from error


def _refuse_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_HEIGHTS or min(rows, columns) < 2:
        raise InputError(
            f"a heightfield has from 2 by 2 to 4096 by 4096 points, not {columns} by {rows}"
        )


def _ground(
    from_file: Ground | None, options: GroundOptions, seed: int, image: Callable[[str], Array]
) -> Ground | None:
    if options.type == "none" or options == GroundOptions():
        return None if options.type else from_file
    if from_file is None and options.type is None:
        raise InputError("needs a 'type', as the robot's file has no ground: plane or heightfield")
    ground = from_file or Ground(pin.SE3.Identity())
    given = [key for key in _HEIGHTFIELD_KEYS if getattr(options, key) is not None]
    if given and options.type != "heightfield":
        raise InputError("is only for type: heightfield", (given[0],))
    if options.type == "plane":
        ground = Ground(ground.placement)
    if options.type == "heightfield" and (given or ground.heights is None):
        size = options.size or (10.0, 10.0)
        with within("image" if options.image else "size"):
            heights = image(options.image) if options.image else _drawn(options, size, seed)
        span = 0.1 if options.height is None else options.height
        heights = span * (heights - heights.min()) / (np.ptp(heights) or 1)
        ground = Ground(ground.placement, heights, size)
    if ground.heights is not None:
        _refuse_size(*ground.heights.shape)
    placement = pin.SE3(ground.placement)
    if options.position is not None:
        placement.translation = np.array(options.position)
    if options.slope is not None:
        level_axis = np.array([math.sin(options.heading), -math.cos(options.heading), 0])
        placement.rotation = pin.exp3(options.slope * level_axis)
    return replace(ground, placement=placement)


def _drawn(options: GroundOptions, size: tuple[float, float], seed: int) -> Array:
    """Return a sum of waves of about one length, in random directions."""
    wavelength = options.wavelength or 1.0
    columns, rows = (
        math.ceil(min(side / wavelength, 1e9) * _SAMPLES_PER_WAVE) + 1 for side in size
    )
    _refuse_size(rows, columns)
    x = np.linspace(-size[0] / 2, size[0] / 2, columns)
    y = np.linspace(-size[1] / 2, size[1] / 2, rows)[:, None]
    heights = np.zeros((rows, columns))
    random = np.random.default_rng(seed if options.seed is None else options.seed)
    for heading, phase, stretch in random.uniform((0, 0, 1), (2 * np.pi, 2 * np.pi, 2), (16, 3)):
        distance = x * np.cos(heading) + y * np.sin(heading)
        heights += np.sin(2 * np.pi * distance / (wavelength * stretch) + phase)
    return heights


def _surface(surface: Surface, options: GroundOptions) -> Surface:
    def given(*keys: str) -> dict[str, Any]:
        return {key: getattr(options, key) for key in keys if getattr(options, key) is not None}

    frictions = given("friction", "torsional_friction", "rolling_friction")
    # A coefficient that is given is meant to act.
    needed = ({"friction": 3, "torsional_friction": 4, "rolling_friction": 6}[k] for k in frictions)
    condim = options.condim or max([surface.condim, *needed])
    softness = replace(surface.softness, **given("time_constant", "damping_ratio"))
    return replace(surface, condim=condim, softness=softness, **frictions)
