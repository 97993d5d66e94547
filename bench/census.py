"""MuJoCo Menagerie's robots, each from its own scene, under a PD hold for 0.5 s beside MuJoCo.

Both engines start from one state, at the file's own step, and the same law gives their motors'
efforts. Where they part by more than the bounds, two more experiments look for the cause. In
"hard", all that the file makes soft is made hard in both, at a tenth of the step.
In "no contact", the file's contacts are switched off in both.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import mujoco
from twin import Twin, gains, scenario_of, scenes

from torquelab import Command, InputError, Simulation

DURATION = 0.5  # s
BOUNDS = 0.01, 0.003  # rad, m


def difference(path, scenario, kp, kd, is_hard=False):
    """Return the largest difference in an angle and in a distance, and the joint of the first."""
    robot, simulation, twin = scenario.robot, Simulation(scenario), Twin(path, scenario, is_hard)
    model, data, target = twin.model, twin.data, simulation.observe().q

    def law(q, v):
        return (kp * (target - q) - kd * v).clip(robot.effort_lower, robot.effort_upper)

    for _ in range(scenario.clock.steps(DURATION)):
        seen = simulation.observe()
        simulation.submit(Command(law(seen.q, seen.v)))
        simulation.advance()
        if model.ntendon:
            mujoco.mj_fwdPosition(model, data)
        positions, jacobian = twin.rows()
        data.qfrc_applied = law(positions, jacobian @ data.qvel) @ jacobian
        mujoco.mj_step(model, data)
    return twin.largest_motion(simulation.state, data.qpos)


def without_contact(path, folder):
    spec = mujoco.MjSpec.from_file(str(path))
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    spec.compile()
    spec.meshdir, spec.texturedir = (str(path.parent / d) for d in (spec.meshdir, spec.texturedir))
    (copy := Path(folder) / path.name).write_text(spec.to_xml())
    return copy


def experiments(path):
    """Yield each one's name and what `difference` gives."""
    scenario = scenario_of(path)
    kp, kd = gains(Twin(path, scenario), scenario.robot)
    yield "as it is", *difference(path, scenario, kp, kd)
    fine = scenario.with_value("physics.rate", 10 * scenario.clock.rate)
    yield "hard", *difference(path, fine, kp, kd, is_hard=True)
    depth = -min((gap for *_, gap in scenario.create_plant().gaps()), default=0)
    with tempfile.TemporaryDirectory() as folder:
        copy = without_contact(path, folder)
        name = f"no contact (it starts {1000 * depth:.0f} mm deep)" if depth else "no contact"
        yield name, *difference(copy, scenario_of(copy), kp, kd)


def measure(names=()):
    verdicts = Counter()
    for name, path in scenes():
        if names and name not in names:
            continue
        results, verdict = [], "outside the bounds"
        try:
            for experiment, angle, distance, joint in experiments(path):
                results.append(f"{experiment}: {angle:.1e} rad, {1000 * distance:.3f} mm")
                if angle <= BOUNDS[0] and distance <= BOUNDS[1]:
                    verdict = f"within them {experiment.partition(' (')[0]}"
                    break
                results[-1] += f" ({joint})"
        except InputError as error:
            results, verdict = (
                [f"refused: {str(error).rpartition('simulate: ')[2][:80]}"],
                "refused",
            )
        verdicts[verdict] += 1
        yield f"{name:<26}{'; '.join(results)}"
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    yield f"The bounds are {BOUNDS[0]} rad and {1000 * BOUNDS[1]:g} mm: {counts}"


if __name__ == "__main__":
    for line in measure(sys.argv[1:]):
        print(line, flush=True)
