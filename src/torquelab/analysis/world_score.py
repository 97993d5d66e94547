"""The figures and symptoms of a run that are no one robot's."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from torquelab.analysis.contact_findings import GENTLE
from torquelab.analysis.energy import EnergyBalance
from torquelab.analysis.symptoms import DEFAULT_SOLREF, Symptom
from torquelab.physics.state import Figure
from torquelab.scenario.scenario import Scenario
from torquelab.signals import ObjectState
from torquelab.simulation.log import Block
from torquelab.world.objects import ObjectStates

_DEEP, _DEEP_AT_REST = 0.01, 0.001  # m: at any step, and on average while touching
_CAPPED_FRACTION = 0.005
_GRIP_REACH = 0.1  # m


class WorldScore:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._world, self._layout = scenario, scenario.world, scenario.model.layout
        self._steps, self._hash = 0, hashlib.sha256()
        self._first = self._last = np.concatenate(scenario.initial_motion)
        self._energy = EnergyBalance(scenario.world)
        self._solves = self._capped = self._touching = 0
        self._deepest = self._total_depth = self._worst_residual = 0.0
        self._far_grips: list[str] = []

    def add(self, block: Block) -> None:
        motions = block.rows[:, : self._layout.motion_width].copy()
        if block.first_step == 0:
            self._first = motions[0]
        self._steps, self._last = block.first_step + len(motions) - 1, motions[-1]
        self._hash.update(motions.data)
        self._energy.add(block)
        for event, _ in block.entries.events:
            if isinstance(grip := event.get("grip"), dict):  # its block ends there
                self._note_grip(event["at"], grip["link"], grip["object"])
        if solves := np.count_nonzero(block.states.report[:, Figure.ITERATIONS]):
            self._solves += int(solves)
            self._add_solves(block)

    def _add_solves(self, block: Block) -> None:
        report = block.states.report
        residuals, depths = report[:, [Figure.RESIDUAL, Figure.PENETRATION]].T
        self._deepest = max(self._deepest, float(depths.max()))
        self._worst_residual = max(self._worst_residual, float(residuals.max()))
        self._capped += int(np.count_nonzero(residuals > self._scenario.physics.tolerance))
        self._total_depth = block.added_to(self._total_depth, depths)
        is_touching = (depths > 0) | report[:, len(Figure) + 2 :: 6].any(axis=1)
        self._touching += int(np.count_nonzero(is_touching))

    def _note_grip(self, time: float, link: str, name: str) -> None:
        """It is near if the object is near that frame, or near any shape of the robot."""
        world, plant = self._world, self._scenario.create_plant()
        motion = plant.live.q[:], plant.live.object_q[:] = self._layout.views(self._last)[:2]
        owners = {world.locate(link)[0], world.locate(name)[0]}
        distance = np.linalg.norm(
            world.pose(link, *motion).actInv(world.pose(name, *motion)).translation
        )
        near = plant.gaps(_GRIP_REACH, within_robot=False)
        if distance > _GRIP_REACH and not any({a.owner, b.owner} == owners for a, b, _ in near):
            self._far_grips.append(
                f"'{link}' gripped '{name}' at {time:g} s from {distance:.2g} m away"
            )

    def figures(self) -> dict[str, Any]:
        first, last = (self._layout.views(motion)[:4] for motion in (self._first, self._last))
        objects = ObjectStates(self._world.objects, last[1], last[3])
        return {
            "steps": self._steps,
            "energy_drift": float(sum(self._world.energy(*last)) - sum(self._world.energy(*first))),
            "final_objects": {name: self._final(name, state) for name, state in objects.items()},
            "state_hash": self._hash.hexdigest(),
        }

    def _final(self, name: str, state: ObjectState) -> dict[str, Any]:
        pose = {"position": state.position.tolist(), "quaternion": state.quaternion.tolist()}
        joints = self._world.objects.by_name[name].mechanism.joints
        return pose | ({"q": dict(zip(joints, state.q.tolist(), strict=True))} if joints else {})

    def symptoms(self) -> Iterator[Symptom]:
        if gain := self._energy.unexplained():
            yield Symptom(
                "energy from nowhere",
                f"the run gained {gain:.3g} J that no drive or push put in",
                "raise physics.rate, use physics.integrator: rk4, or start nothing overlapping",
            )
        yield from self._penetration()
        if self._capped > _CAPPED_FRACTION * self._solves:
            yield Symptom(
                "solver at its cap",
                f"{self._capped} of {self._solves} solves ran out of iterations, with a residual "
                f"of up to {self._worst_residual:.2g} m/s",
                "raise physics.iterations or physics.rate",
            )
        for message in self._far_grips[:1]:
            yield Symptom("grip from afar", message, "a later grip, or a pose nearer the object")

    def _penetration(self) -> Iterator[Symptom]:
        world, usual = self._world, self._total_depth / max(self._touching, 1)
        rests_deep = usual > _DEEP_AT_REST and not any(map(world.rules_of, world.geoms))
        # A file's own contact lets a landing sink in by its speed times its time constant.
        from_files = (geom.shape.geom.contact for geom in world.geoms if geom.shape.geom)
        deep = max((_DEEP, *(GENTLE * min(each.solref[0], DEFAULT_SOLREF) for each in from_files)))
        if (self._deepest > deep or rests_deep) and not world.is_soft:
            yield Symptom(
                "penetration",
                f"shapes sank up to {1000 * self._deepest:.1f} mm into each other, "
                f"{1000 * usual:.2f} mm on average",
                "lower the surfaces' time_constant if they have one, or raise physics.rate",
            )
