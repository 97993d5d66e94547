"""What parameters say and take."""

from pathlib import Path

from support import simulate, write

LAW = """from torquelab import Controller

class Mine(Controller):
    label: str = "12"
    frame: str | None = None
    tiny: float = 1e-5
    table: dict[str, float] | None = None
    rows: list[list[float]] | None = None

    def update(self, seen):
        return [0.0]
"""


def dump(lab, node):
    from rcl_interfaces.srv import ListParameters

    names = lab.call(ListParameters, f"{node}/list_parameters").result.names
    values = {name: lab.get(node, name) for name in names}
    return {name: v.tolist() if hasattr(v, "tolist") else v for name, v in values.items()}


def load(lab, node, values):
    """As `ros2 param load` does. Return the reasons for what was refused."""
    import yaml
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import parameter_dict_from_yaml_file

    Path("dump.yaml").write_text(yaml.dump({"/**": {"ros__parameters": values}}))
    parameters = list(parameter_dict_from_yaml_file("dump.yaml", use_wildcard=True).values())
    results = lab.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results
    return [result.reason for result in results if not result.successful]


def test_a_dump_loads_paused_is_true_and_a_late_subscriber_sees_the_state(lab):
    from lab import step_of

    lab.plan(
        "pendulum_swing",
        f"controllers={{mine: {{type: {write('my.py', LAW)}:Mine}}}}",
        "duration=null",
        real_time_factor=0.05,
    )
    lab.start("simulator"), lab.start("mine")
    lab.until_time(0.002)
    assert lab.trigger("pause").success
    assert lab.set("mine", "table", "{a: 1e-7}").successful
    assert lab.set("mine", "rows", "[[1], [2, 3]]").successful
    dumps = {node: dump(lab, node) for node in ("simulator", "mine")}
    assert dumps["simulator"]["paused"] is True
    for name, value in {"label": "x", "frame": "y", "tiny": 1.0, "table": "{b: 2}"}.items():
        assert lab.set("mine", name, value).successful
    assert lab.set("simulator", "paused", False).successful
    lab.until_said("running")
    for node, values in dumps.items():
        assert (load(lab, node, values), dump(lab, node)) == ([], values)
    assert "fixed when the node starts" in load(lab, "simulator", {"mode": "free"})[0]

    lab.until_said("paused")
    for _ in range(2):
        state = lab.until(lambda states=lab.states(): states)[0]  # noqa: B008
        assert step_of(state) == round(1000 * float(lab.diagnostics["time"]))
    assert lab.trigger("resume").success and lab.get("simulator", "paused") is False


def test_a_nodes_own_rate_and_delay_hold_from_the_first_tick(lab):
    run = ("pendulum_balance", "duration=0.2")
    lab.plan(*run)
    simulator = lab.start("simulator")
    lab.start("pd", rate=125, delay=0.003)
    assert lab.exit_status(simulator) == 0
    expected = simulate(*run, "controllers.pd.rate=125", "controllers.pd.delay=0.003")
    assert simulator.state_hash == expected.summary["state_hash"]
