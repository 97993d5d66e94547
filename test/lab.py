"""Start real nodes as processes, and watch them from a node in this one."""

import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from torquelab.ros.conversion import nanoseconds_of
from torquelab.ros.options import LaunchOptions, RobotLaunchOptions
from torquelab.ros.processes import Process, moved_topics, plan_robot, plan_simulation, scenario_for

PATIENCE = 180  # s; only a hang takes this long, even under emulation
_numbers = itertools.count()


class Running:
    """One node's process."""

    def __init__(self, process, prefix=(), output=None):
        """`output` is a descriptor to write to instead of the log."""
        self.name = process.name
        self.log = Path(f"{process.name}{next(_numbers)}.log")
        parameters = self.log.with_suffix(".yaml")
        parameters.write_text(
            json.dumps({"/**": {"ros__parameters": process.parameters}}), encoding="utf-8"
        )
        remappings = {"__node": process.name, "__ns": process.namespace, **process.remappings}
        command = [
            *prefix,
            *process.prefix,
            sys.executable,
            *(() if process.package is None else ("-m", "torquelab.ros.executables")),
            process.executable,
            *process.arguments,
        ]
        command += ["--ros-args"]
        for file in filter(None, (process.parameter_file, parameters)):
            command += ["--params-file", str(file)]
        command += [word for name, to in remappings.items() for word in ("-r", f"{name}:={to}")]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                stdout=output or log,
                stderr=output or log,
                env=os.environ | process.environment,
            )

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8")

    @property
    def state_hash(self):
        return re.search(r"state_hash (\w+)", self.output)[1]

    def signal(self, number):
        self.process.send_signal(number)

    def status(self, name):
        """Return a number from /proc/PID/status."""
        return int(
            re.search(rf"{name}:\s*(\w+)", Path(f"/proc/{self.process.pid}/status").read_text())[1],
            16 if name.startswith("Sig") else 10,
        )


class Lab:
    def __init__(self):
        self.namespace = f"/lab{os.getpid()}_{next(_numbers)}"
        self.node = rclpy.create_node("probe", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.running, self.scripts, self._clients = [], [], {}
        self.diagnostics = {"message": ""}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for script in self.scripts:
            script.process.kill()
            script.process.wait()
            print(f"--- {script.log}\n{script.output}")
        for running in self.running:
            running.signal(signal.SIGCONT)
            running.signal(signal.SIGINT)
        for running in self.running:
            try:
                running.process.wait(30)
            finally:
                running.process.kill()
                print(f"--- {running.log}\n{running.output}")
        self.executor.shutdown()
        self.node.destroy_node()
        assert not any("Traceback" in running.output for running in self.running)

    def plan(self, scenario, *overrides, **options):
        """Plan as the launch file does, but unpaced unless told otherwise."""
        options = LaunchOptions(
            **{"real_time_factor": 0.0, "namespace": self.namespace, **options},
            scenario=str(scenario),
            overrides=list(overrides),
        )
        self.scenario = scenario_for(options, Path.cwd())[0]
        self.planned = {
            f"{process.namespace}/{process.name}".removeprefix(f"{self.namespace}/"): process
            for process in plan_simulation(options, Path.cwd())
        }

    def plan_robot(self, scenario, **options):
        options = RobotLaunchOptions(namespace=self.namespace, scenario=str(scenario), **options)
        self.scenario = scenario_for(options, Path.cwd())[0]
        self.planned = {process.name: process for process in plan_robot(options, Path.cwd())}

    def start(self, name, prefix=(), **parameters):
        process = self.planned[name]
        self.running.append(
            Running(replace(process, parameters=process.parameters | parameters), prefix)
        )
        return self.running[-1]

    def start_script(self, path, *arguments, prefix=(), environment=None, **parameters):
        """Start a node as a user would write it, on this lab's /clock."""
        name, moved = f"user{next(_numbers)}", moved_topics(self.namespace)
        process = Process(
            None,
            str(path),
            name,
            self.namespace,
            environment or {},
            moved,
            {"use_sim_time": False} | parameters,
            tuple(map(str, arguments)),
        )
        self.scripts.append(Running(process, prefix))
        return self.scripts[-1]

    def until(self, condition, what="a condition"):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, (
                f"{what} never came; diagnostics: {self.diagnostics}"
            )
            self.executor.spin_once(timeout_sec=0.02)
        return result

    def spin_for(self, seconds):
        """Only to show that something does not happen, or where DDS has no event to wait for."""
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def until_said(self, words):
        self.until(lambda: re.search(words, self.diagnostics["message"]), repr(words))

    def until_time(self, seconds):
        self.until(lambda: float(self.diagnostics.get("time", -1)) >= seconds, f"{seconds} s")

    def exit_status(self, running):
        self.until(lambda: running.process.poll() is not None, "the exit")
        return running.process.returncode

    def listen(self, kind, topic, depth=10_000):
        received = []
        self.node.create_subscription(kind, topic, received.append, depth)
        return received

    def states(self):
        return self.listen(JointState, "joint_states")

    def publisher(self, kind, topic):
        publisher = self.node.create_publisher(kind, topic, 100)
        self.until(publisher.get_subscription_count, f"a subscriber to {topic}")
        self.spin_for(0.5)  # the subscriber finds us a little after we find it
        return publisher

    def call(self, kind, service, **fields):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
            self.until(self._clients[service].service_is_ready, service)
            self.spin_for(0.3)  # likewise
        future = self._clients[service].call_async(kind.Request(**fields))
        self.until(future.done, f"a reply from {service}")
        return future.result()

    def forget_clients(self):
        """Call before their servers are started again."""
        while self._clients:
            self.node.destroy_client(self._clients.popitem()[1])

    def trigger(self, name):
        return self.call(Trigger, f"simulator/{name}")

    def set(self, node, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]

    def get(self, node, name):
        return parameter_value_to_python(
            self.call(GetParameters, f"{node}/get_parameters", names=[name]).values[0]
        )

    def _on_diagnostics(self, array):
        for status in (
            status for status in array.status if status.name == f"{self.namespace}/simulator"
        ):
            self.diagnostics = {"message": status.message} | {
                pair.key: pair.value for pair in status.values
            }


def step_of(message):
    """At 1 kHz."""
    return nanoseconds_of(message.header.stamp) // 10**6
