"""Colours of lines, which read on white and on black."""

from functools import cache
from itertools import product

import numpy as np

_FIRST = ("#2a7fc9", "#e07b00", "#2a9d4b", "#d43d47", "#8d68c9", "#a06a55", "#d660a8", "#17a5b8")
_COUNT = 48
_LUMINANCE = np.array([0.21, 0.72, 0.07])
_SENSITIVITY = np.array([3, 4, 2])  # of the eye, to red, green and blue


def color(index: int) -> str:
    return _FIRST[index] if index < len(_FIRST) else _palette()[index % _COUNT]


@cache
def _palette() -> list[str]:
    """Each further colour is the one that is least like those before it."""
    cube = np.array(list(product(range(0, 256, 17), repeat=3)))
    luminance = (cube / 255) ** 2.2 @ _LUMINANCE
    cube = cube[(luminance > 0.11) & (luminance < 0.5)]
    chosen = [np.array(list(bytes.fromhex(text[1:]))) for text in _FIRST]
    while len(chosen) < _COUNT:
        distances = ((cube[:, None] - chosen) ** 2 @ _SENSITIVITY).min(axis=1)
        chosen.append(cube[distances.argmax()])
    return [f"#{bytes(each.tolist()).hex()}" for each in chosen]
