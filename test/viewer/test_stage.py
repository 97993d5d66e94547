"""What the viewer draws, read from its server. test/browser has it on a screen."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import joint, link, torquelab, urdf, write
from torquelab.recording.replay import read_replay
from torquelab.scenario.document import yaml_text

pytest.importorskip("viser")

from torquelab.viewer.player import Player
from torquelab.viewer.stage import open_server

TETRAHEDRON = "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nv 0 0 0.1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"


@pytest.fixture
def server():
    yield (server := open_server("127.0.0.1", 0))
    server.stop()


def replay_of(scenario, folder, *overrides):
    words = (word for override in overrides for word in ("--set", override))
    output = torquelab("run", scenario, *words, "--out", folder, "--json")
    assert output.status == 0, output.err
    return read_replay(Path(folder), None)


@pytest.mark.parametrize("scenario", ["quadruped_walk", "humanoid_stand", "humanoid_slope"])
def test_forces_start_on_the_ground_and_the_centre_of_mass_is_marked_there(scenario):
    marks = replay_of(scenario, "out", "duration=0.2", "events=[]").frames[-1].marks()
    ground = read_replay(Path("out"), None).ground
    starts = [mark.points[0] for mark in marks if mark.name.startswith("contact/")]
    heights = [ground.placement.actInv(start)[2] - ground.size[2] for start in starts]
    assert len(starts) >= 2 and heights == approx([0] * len(starts), abs=1e-3)
    (lower,) = (mark.position for mark in marks if (mark.name, mark.id) == ("com", 1))
    assert lower[2] == min(start[2] for start in starts)


def test_the_shin_that_a_force_runs_up_is_seen_through_and_the_torso_is_not(server):
    stage = Player(
        server, replay := replay_of("humanoid_stand", "out", "duration=0.2"), None
    )._stage
    stage.show(replay.poses(replay.frames[-1]), replay.frames[-1].marks())
    clear = {name for name, handles in stage._opaque.items() if handles[0].opacity}
    assert {"left_shin", "right_foot"} <= clear and "torso" not in clear


def test_the_trail_is_the_same_after_a_scrub_as_after_playing(server):
    player = Player(server, replay := replay_of("ur5e_sine", "out", "duration=3"), None)

    def trail_after(times):
        for player._now in times:
            player._show()
        return np.array([mark.points for _, mark in sorted(player._stage._trail.items())])

    played = trail_after(frame.time for frame in replay.frames if frame.time <= 2)
    assert len(played) == 3 and np.array_equal(played, trail_after([3, 0.1, 2]))


def test_a_ghost_has_only_what_is_elsewhere_and_both_runs_are_named(server):
    runs = [
        replay_of("ur5e_wipe", name, "duration=0.1", f"initial.q=[{q}, -1.46, 1.9, -2, -1.57, 0]")
        for name, q in (("a", 0), ("b", 0.2))
    ]
    player = Player(server, *runs)
    ghost = player._stage._bodies["ghost"]
    assert ghost["forearm_link"].visible and not ghost["table"].visible
    assert "<title>a, with b in purple</title>" in player.html()


def test_a_run_whose_meshes_have_moved_shows_its_collision_shapes_and_says_why():
    write("meshes/part.obj", TETRAHEDRON)
    mesh = '<geometry><mesh filename="meshes/part.obj"/></geometry>'
    arm = link("arm").replace(
        "</link>", f"<visual>{mesh}</visual><collision>{mesh}</collision></link>"
    )
    model = urdf('<link name="base"/>', arm, joint("j", "base", "arm"))
    objects = {"rock": {"mesh": "meshes/part.obj", "position": [1, 0, 0]}}
    data = {"robot": {"model": model}, "world": {"objects": objects}, "duration": 0.05}
    assert not replay_of(write("s.yaml", yaml_text(data)), "out").note
    shutil.move("meshes", "elsewhere")
    replay = read_replay(Path("out"), None)
    for shape in (*replay.description.links["arm"].visuals, *replay.objects["rock"]):
        assert shape.file is None and np.ptp(shape.vertices, axis=0) == approx([0.1] * 3)
    output = torquelab("view", "out", "--out", "replay.html", "--port", 0)
    assert "part.obj is not there any more, so the stored collision shapes" in output.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["pendulum_swing", "--port", 99999], "--port must be from 0 to 65535"),
        (["pendulum_swing", "--host", "a" * 70], "cannot serve on --host"),
        (["humanoid_wlak"], "did you mean 'humanoid_walk'?"),
    ],
)
def test_bad_arguments_are_named_and_leave_no_folder(words, message):
    output = torquelab("view", *words)
    assert (output.status, message in output.err, Path("runs").exists()) == (2, True, False)
