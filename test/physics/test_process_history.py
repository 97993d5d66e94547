"""A run is the same to the bit, whatever its process did before."""

import subprocess
import sys

# coal's first search of a box settles, for the whole process, whether it inflates boxes by 1e-10.
PROGRAM = """
import coal, numpy, torquelab

request, box = coal.DistanceRequest(), coal.Box(1, 1, 1)
request.gjk_initial_guess = coal.GJKInitialGuess.CachedGuess
request.cached_gjk_guess = numpy.array({direction})
apart = coal.Transform3s(numpy.array([3.0, 2, 1]))
coal.distance(box, coal.Transform3s(), box, apart, request, coal.DistanceResult())

for name in "humanoid_walk_terrain", "ur5e_grasp", "box_stack":
    result = torquelab.simulate(torquelab.load_scenario(name, ["duration=0.5"]))
    print(result.summary["state_hash"])
"""


def test_a_run_does_not_depend_on_what_coal_was_first_asked():
    along_an_axis, oblique = (
        subprocess.check_output([sys.executable, "-c", PROGRAM.format(direction=direction)]).split()
        for direction in ([1.0, 0, 0], [3.0, 2, 1])
    )
    assert len(oblique) == 3
    assert along_an_axis == oblique
