"""The ground: a plane or a heightfield, from the robot's file and the scenario's `world.ground`."""

import io
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, within
from torquelab.robot.description import Shape
from torquelab.robot.edits import restated
from torquelab.signals import Array
from torquelab.world.options import GroundOptions

MOST_HEIGHTS = 4096 * 4096
MOST_IMAGE_BYTES = 128 * 2**20
_SAMPLES_PER_WAVE = 8
_DRAWN_PLANE = np.array([10.0, 10.0, 0.0])
_HEIGHTFIELD_KEYS = ("image", "size", "height", "wavelength", "seed")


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


def _refuse_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_HEIGHTS or min(rows, columns) < 2:
        raise InputError(
            f"a heightfield has from 2 by 2 to 4096 by 4096 points, not {columns} by {rows}"
        )


def ground_of(
    from_file: Shape | None, given: GroundOptions | Any, seed: int, image: Callable[[str], Array]
) -> Shape | None:
    options = GroundOptions(type=given) if isinstance(given, str) else given  # type: ignore[arg-type]
    if options.type == "none" or options == GroundOptions():
        return None if options.type else from_file
    if from_file is None and options.type is None:
        raise InputError("needs a 'type', as the robot's file has no ground: plane or heightfield")
    ground = from_file or Shape("plane", pin.SE3.Identity(), _DRAWN_PLANE)
    keys = [key for key in _HEIGHTFIELD_KEYS if getattr(options, key) is not None]
    if keys and options.type != "heightfield":
        raise InputError("is only for type: heightfield", (keys[0],))
    if options.type == "plane":
        ground = replace(ground, kind="plane", size=_DRAWN_PLANE, heights=None)
    if options.type == "heightfield" and (keys or ground.heights is None):
        size = options.size or (10.0, 10.0)
        with within("image" if options.image else "size"):
            heights = image(options.image) if options.image else _drawn(options, size, seed)
        span = 0.1 if options.height is None else options.height
        heights = span * (heights - heights.min()) / (np.ptp(heights) or 1)
        ground = replace(ground, kind="heightfield", size=np.array([*size, 0]) / 2, heights=heights)
    if ground.heights is not None:
        _refuse_size(*ground.heights.shape)
    placement = pin.SE3(ground.placement)
    if options.position is not None:
        placement.translation = np.array(options.position)
    if options.slope is not None:
        level_axis = np.array([math.sin(options.heading), -math.cos(options.heading), 0])
        placement.rotation = pin.exp3(options.slope * level_axis)
    return replace(ground, placement=placement, surface=restated(ground.surface, options))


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
