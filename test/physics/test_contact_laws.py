"""Laws that must hold on any scene, each on a few of the seeded ones in bench."""

import pytest
from contact_laws import LAWS, excess

SEEDS = range(25)
KNOWN_FAULTS = {
    "a_block_may_be_tiles": "what slides catches on the seam between two blocks",
    "a_block_may_be_a_mesh": "a shape may trip on a finely divided face, or fall through it",
    "a_mesh_may_be_four_times_finer": "a ball's bounce depends on the triangles",
    "a_state_may_be_set_afresh": "the solver's leeway counts on a warm start",
    "boxes_that_stand_face_to_face_stay": "corners that meet are taken to overlap",
    "a_pin_that_fits_goes_in": "a small hole is filled, and concave meshes have a skin",
    "a_cradle_passes_its_speed_to_the_last_ball": "impacts within a few steps act as one",
}


@pytest.mark.parametrize(
    "law",
    [
        pytest.param(
            law, marks=pytest.mark.xfail(law in KNOWN_FAULTS, reason=KNOWN_FAULTS.get(law, ""))
        )
        for law in LAWS
    ],
)
def test_no_scene_breaks(law):
    for seed in SEEDS:
        assert excess(law, seed) <= 1, seed
