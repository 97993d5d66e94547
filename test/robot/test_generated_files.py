"""Drawn MJCF files, each beside MuJoCo. bench/generated draws them."""

from collections import Counter

import pytest

pytest.importorskip("mujoco")
from generated_files import verdict


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_each_moves_as_in_mujoco_or_is_refused_and_few_are_refused(first):
    verdicts = {seed: verdict(seed) for seed in range(first, first + 100)}
    assert [seed for seed, found in verdicts.items() if found == "differ"] == []
    assert Counter(verdicts.values())["are refused by name"] <= 10
