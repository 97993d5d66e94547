"""Which values a sweep tries."""

import itertools
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.errors import InputError, unknown
from torquelab.scenario.document import parse_yaml
from torquelab.scenario.variants import DRAWS

MOST_RUNS = 100_000

Point = dict[str, Any]  # scenario key -> value

_SPACINGS = {"linear": np.linspace, "log": np.geomspace}
_DISTRIBUTIONS = {
    "uniform": lambda random, low, high: random.uniform(low, high),
    "loguniform": lambda random, low, high: math.exp(random.uniform(math.log(low), math.log(high))),
    "normal": lambda random, mean, deviation: random.normal(mean, deviation),
    "integers": lambda random, low, high: int(random.integers(int(low), int(high), endpoint=True)),
}


@dataclass(frozen=True)
class Plan:
    grid: dict[str, list[Any]]
    drawn: list[str]
    points: list[Point]


def plan_sweep(varied: Sequence[str], drawn: Sequence[str], samples: int, seed: int) -> Plan:
    """Cross every KEY=A,B,C with the same `samples` draws of every KEY=uniform(LOW,HIGH)."""
    if not varied and not drawn:
        raise InputError("a sweep needs --vary KEY.PATH=A,B,C or --draw KEY.PATH=uniform(LOW,HIGH)")
    grid = {key: _values(key, text) for key, text in split_all(varied, drawn)}
    count = math.prod(map(len, grid.values())) * (samples if drawn else 1)
    if not 0 < count <= MOST_RUNS:
        raise InputError(f"a sweep has from 1 to {MOST_RUNS} runs, not {count}")
    draws = draws_of(drawn, samples, seed)
    corners = (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))
    keys = [_split(text)[0] for text in drawn if not _is_folder(text)]
    # The grid's keys come first, and win over those of a folder's draws.
    return Plan(grid, keys, [corner | draw | corner for corner in corners for draw in draws])


def split_all(varied: Sequence[str], drawn: Sequence[str]) -> list[tuple[str, str]]:
    """Return the key and the rest of each that is varied. No key may come twice."""
    pairs = [_split(text) for text in (*varied, *drawn) if text in varied or not _is_folder(text)]
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        raise InputError(f"{max(keys, key=keys.count)} is given twice")
    return pairs[: len(varied)]


def draws_of(drawn: Sequence[str], samples: int, seed: int) -> list[Point]:
    """With nothing to draw, there is one, and it is empty."""
    random, pairs = np.random.default_rng(seed), [_split(t) for t in drawn if not _is_folder(t)]
    count = samples if drawn else 1
    draws = [{key: _draw(text, random) for key, text in pairs} for _ in range(count)]
    for file in (Path(text) / DRAWS for text in drawn if _is_folder(text)):
        try:
            known = [dict(json.loads(line)) for line in file.read_bytes().splitlines()]
            order = np.resize(random.permutation(len(known)), count)
            draws = [known[index] | draw for index, draw in zip(order, draws, strict=True)]
        except (OSError, ValueError, TypeError, IndexError) as error:
            raise InputError(f"cannot read the draws of `identify` in {file}: {error}") from error
    return draws


def _is_folder(text: str) -> bool:
    return "=" not in text and Path(text).is_dir()


def _split(text: str) -> tuple[str, str]:
    key, equals, values = text.partition("=")
    if not equals:
        raise InputError(f"'{text}' must have the form KEY.PATH=VALUES")
    return key.strip(), values.strip()


def call_in(text: str, functions: dict[str, Any], arity: int) -> tuple[Any, list[float]] | None:
    match = re.fullmatch(r"(\w+)\((.*)\)", text)
    if not match:
        return None
    if match[1] not in functions:
        raise unknown("function", match[1], functions)
    arguments = parse_yaml(f"[{match[2]}]".encode(), text)
    if len(arguments) != arity or not all(
        isinstance(a, int | float) and math.isfinite(a) for a in arguments
    ):
        raise InputError(f"{text}: {match[1]} takes {arity} numbers")
    return functions[match[1]], arguments


def _values(key: str, text: str) -> list[Any]:
    call = call_in(text, _SPACINGS, 3)
    if call is None:
        return list(parse_yaml(f"[{text}]".encode(), f"the values of {key}"))
    spacing, (first, last, count) = call
    if not 1 <= count <= MOST_RUNS or (spacing is np.geomspace and first * last <= 0):
        raise InputError(
            f"{text}: needs from 1 to {MOST_RUNS} values, and a log range can't reach 0"
        )
    return [float(f"{value:.6g}") for value in spacing(first, last, int(count))]


def _draw(text: str, random: np.random.Generator) -> Any:
    call = call_in(text, _DISTRIBUTIONS, 2)
    if call is None:
        raise unknown("distribution", text, (f"{name}(A,B)" for name in _DISTRIBUTIONS))
    try:
        return call[0](random, *call[1])
    except ValueError as error:
        raise InputError(f"{text}: {error}") from error
