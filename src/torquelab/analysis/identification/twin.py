"""Write what a fit has found: the robot's own file, and the numbers with their intervals."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.analysis.identification.identify import Identified
from torquelab.analysis.identification.inertias import FIELDS
from torquelab.recording.folder import write_json
from torquelab.robot.description import WORLD, Description
from torquelab.robot.reading import locate_robot
from torquelab.robot.regressor import JOINT_TERMS
from torquelab.robot.urdf.writer import published_urdf
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.variants import DRAWS


def summary_of(found: Identified) -> dict[str, Any]:
    def errors(joint: Any) -> dict[str, float]:
        return dict(zip(("before", "after"), found.errors(joint), strict=True))

    return {
        "is_better": found.is_better,
        "error": errors(slice(None)),
        "joint_errors": {joint: errors(index) for index, joint in enumerate(found.joints)},
        "fitted_time": found.fitted_time,
        "scored_time": found.scored_time,
        "numbers": {each.name: asdict(each) for each in found.numbers if each.interval},
        "untold": [each.name for each in found.numbers if not each.interval],
        "unexplained": found.unexplained,
        "remarks": found.remarks,
    }


def write_findings(found: Identified, folder: Path) -> None:
    write_json(folder / "summary.json", summary_of(found))
    draws = ({".".join(key): value for key, value in each.items()} for each in found.draws)
    (folder / DRAWS).write_text("".join(json.dumps(each) + "\n" for each in draws), "utf-8")


def write_robot(twin: Scenario, folder: Path) -> Path:
    """Write an MJCF if the robot is one, and otherwise a URDF, which also has its attachments."""
    options, description = twin.options.robot, twin.robot.description
    source = locate_robot(options.model, twin.document.folder)
    if description.urdf or options.attach or source.suffix not in (".xml", ".mjcf"):
        file, text = folder / "robot.urdf", published_urdf(description)
    else:
        file, text = folder / "robot.xml", _mjcf(source, description)
    file.write_text(text, encoding="utf-8")
    return file


def left_out(found: Identified, file: Path) -> list[str]:
    """Return the kinds of values that were found, and that the robot's file has no place for."""
    kept = {*FIELDS, *JOINT_TERMS, *("servo_kp", "servo_kd") * (file.suffix == ".xml")}
    keys = (key for key, value in found.values.items() if value and key[1] != "payload")
    return sorted(
        {key[-1] for key in keys if key[0] == "world" or key[-1] not in kept | {"mass_scale"}}
    )


def _mjcf(source: Path, description: Description) -> str:
    import mujoco

    spec = mujoco.MjSpec.from_file(str(source))
    spec.meshdir = str(source.parent / spec.meshdir)
    spec.texturedir = str(source.parent / spec.texturedir)
    model = spec.compile()
    spec.compiler.settotalmass = -1
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO
    for body in spec.bodies[1:]:
        link = description.links.get(body.name or f"body{body.id}")
        if link and link.name != WORLD and model.body_mass[body.id] > 0:
            moments, axes = np.linalg.eigh(link.inertia.inertia)
            body.explicitinertial = True
            body.mass, body.ipos = link.inertia.mass, link.inertia.lever
            # Six digits are written, and MuJoCo refuses what they round past the triangle's bound.
            body.inertia, body.fullinertia = moments + 1e-4 * moments[-1], np.full(6, np.nan)
            mujoco.mju_mat2Quat(body.iquat, (axes * np.linalg.det(axes)).ravel())
    joints = {joint.name: joint for joint in description.joints}
    rotors = {j.mimic.leader: j.armature for j in description.joints if j.mimic and j.mimic.play}
    for joint in spec.joints:
        if own := joints.get(joint.name or f"joint{joint.id}"):
            joint.armature, joint.frictionloss = rotors.get(own.name, own.armature), own.friction
            joint.damping[0] = own.damping
    for actuator in spec.actuators:
        own, gear = joints.get(actuator.target), model.actuator_gear[actuator.id, 0] ** 2
        actuator.biasprm = bias = model.actuator_biasprm[actuator.id]  # a dampratio is worked out
        if own and len(own.drive) == 1 and own.servo_kp and actuator.gainprm[0] == -bias[1] > 0:
            actuator.gainprm[0] = own.servo_kp / gear
            actuator.biasprm[1:3] = -own.servo_kp / gear, -own.servo_kd / gear
    spec.compile()
    return str(spec.to_xml())
