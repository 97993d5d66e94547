"""One contract for everything that ships."""

import numpy as np
import pytest

from support import scenario_of, simulate
from torquelab import Simulation, check_scenario, load_scenario
from torquelab.share import shipped_scenarios
from torquelab.simulation.host import Host
from torquelab.simulation.notes import Activation

ENDLESS = {"ur5e_external": ("duration=1",)}
SYMPTOMS = {
    "arm_ramp": ["off target"],
    "arm_saturated": ["saturation", "off target"],
    "arm_step": ["off target"],
    "humanoid_collapse": ["fall", "self-collision"],
    "humanoid_drop": ["saturation"],
}


@pytest.mark.parametrize("name", shipped_scenarios())
def test_it_finishes_as_meant_and_its_resolved_file_repeats_it(name):
    run = simulate(name, *ENDLESS.get(name, ()))
    assert run.summary["status"] == "finished"
    assert load_scenario(name).expectations and run.summary["unmet"] == []
    assert run.symptoms == SYMPTOMS.get(name, [])
    assert simulate(run.scenario.resolved()).summary["state_hash"] == run.summary["state_hash"]


@pytest.mark.parametrize("name", shipped_scenarios())
def test_check_finds_no_fault_but_the_one_on_show(name):
    assert check_scenario(load_scenario(name)).has_fault == (name == "arm_saturated")


@pytest.mark.parametrize("name", shipped_scenarios())
def test_no_command_or_observation_shares_memory(name):
    scenario = scenario_of(name)
    for entry in (entry for entry in scenario.controllers.values() if not entry.is_external):
        simulation, host, arrays = Simulation(scenario), Host(entry), []
        for _ in range(2):
            seen = simulation.observe(entry.robot)
            command = host.answer(Activation(), seen)
            simulation.submit(command, entry.name if entry.robot else None)
            arrays += [command.effort, seen.q, seen.v, seen.effort, simulation.state.q]
            simulation.advance()
        assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])
