"""Laws that must hold on any scene, each on a few of the seeded ones in bench."""

import pytest
from contact_laws import LAWS, excess

SEEDS = range(25)


@pytest.mark.parametrize("law", LAWS)
def test_no_scene_breaks(law):
    for seed in SEEDS:
        assert excess(law, seed) <= 1, seed
