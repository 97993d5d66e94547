"""Which URDFs of example-robot-data follow a small sine as they do with no self-collision."""

from collections import defaultdict
from importlib.metadata import distributions, files

from torquelab import InputError, Scenario, run
from torquelab.scenario.document import Document


def follow(path, self_collision):
    """About the middle of each range, if zero is within 0.1 of a stop."""
    document = Document.of_robot(str(path), {})
    for key, value in {
        "robot.base": "fixed",
        "robot.effort_limits": False,
        "robot.self_collision": self_collision,
        "controllers.law": {"type": "computed_torque", "kp": 400, "kd": 40},
        "duration": 1,
    }.items():
        document = document.with_value(key, value)
    scenario = Scenario(document)
    robot = scenario.robot
    amplitude = ((robot.upper - robot.lower) / 20).clip(max=0.05)
    middle = robot.default_positions.clip(robot.lower + amplitude, robot.upper - amplitude)
    sine = {
        "type": "sine",
        "amplitude": amplitude.tolist(),
        "frequency": 1,
        "offset": middle.tolist(),
    }
    return run(scenario.with_value("reference", sine).with_value("initial.q", middle.tolist()))


def measure():
    if not any(distributions(name="example-robot-data")):
        yield "not run; example-robot-data is not installed"
        return
    outcomes = defaultdict(list)
    for path in sorted(
        file.locate() for file in files("example-robot-data") if file.suffix == ".urdf"
    ):
        try:
            without = follow(path, self_collision=False)
        except InputError:
            outcomes["refused"].append(path.stem)
            continue
        own = follow(path, self_collision=True)
        if own["state_hash"] == without["state_hash"]:
            outcomes["the same to the bit"].append(path.stem)
        else:
            hits = ", ".join(" on ".join(hit["links"]) for hit in own["self_collisions"][:2])
            errors = f"error {without['rms_error']:.2g} to {own['rms_error']:.2g}"
            outcomes[f"{own['status']}, with links that meet"].append(
                f"{path.stem} ({hits}; {errors})"
            )
    for outcome, names in outcomes.items():
        yield f"{outcome}, {len(names)}: {'; '.join(names)}"
