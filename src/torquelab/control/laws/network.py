"""An ONNX file, run by ONNX Runtime."""

import math
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.control.laws.terms import Observer
from torquelab.errors import InputError, listed, require, unknown, within
from torquelab.files import read_bytes
from torquelab.signals import Array

_MOST_BYTES = 256 * 2**20
_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(float16)": np.float16}

Memory = dict[str, Any]  # by input


class Network:
    """One input is the observation and one output the action. The other inputs are recurrent."""

    def __init__(self, file: Path, recurrent: Mapping[str, str] | None) -> None:
        with within("file"):
            self._session = session = _session(read_bytes(file, _MOST_BYTES))
            self._inputs = {each.name: each for each in session.get_inputs()}
            for each in (each for each in self._inputs.values() if each.type not in _TYPES):
                raise InputError(f"its input '{each.name}' is a {each.type}, and not of floats")
        outputs = {each.name: each for each in session.get_outputs()}
        if recurrent is None:
            recurrent = dict(zip(list(self._inputs)[1:], list(outputs)[1:], strict=False))
        for source, result in recurrent.items():
            for kind, name, known in (("input", source, self._inputs), ("output", result, outputs)):
                if name not in known:
                    raise unknown(kind, name, known, ("state", source))
            if _shape(self._inputs[source]) != _shape(outputs[result]):
                raise InputError(f"'{result}' has not the shape of '{source}'", ("state",))
        free = [each for name, each in self._inputs.items() if name not in recurrent]
        results = [each for name, each in outputs.items() if name not in recurrent.values()]
        if len(free) != 1 or not results:
            raise InputError(
                f"all but one of the inputs {listed(self._inputs)} must each come from one of the "
                f"outputs {listed(outputs)}, and one of those must be left for the action",
                ("state",),
            )
        self._recurrent, self._observation, self._action = dict(recurrent), free[0], results[0]
        self._shape, self._type = _shape(free[0]), _TYPES[free[0].type]
        self._results = [self._action.name, *recurrent.values()]

    def check(self, observer: Observer, joints: list[str]) -> None:
        """Raise if its sizes, or the names in its metadata, don't fit."""
        wanted, actions = math.prod(self._shape), math.prod(_shape(self._action))
        if wanted != observer.size:
            times, rest = divmod(wanted, observer.size or math.inf)
            raise InputError(
                f"the network takes {wanted} numbers, and these terms give {observer.size} "
                f"({observer})" + f"; was it trained with a history of {times:g}?" * (not rest),
                ("observation",),
            )
        if actions != len(joints):
            message = (
                f"the network gives {actions} actions, for {len(joints)} joints: {listed(joints)}"
            )
            raise InputError(message, ("order",))
        trained = (
            self._session.get_modelmeta().custom_metadata_map.get("joint_names", "").split(",")
        )
        if trained != joints and sorted(trained) == sorted(joints):
            raise InputError(
                f"the network's own metadata has them as {listed(trained)}", ("order",)
            )

    def blank_memory(self) -> Memory:
        inputs = (self._inputs[name] for name in self._recurrent)
        return {each.name: np.zeros(_shape(each), _TYPES[each.type]) for each in inputs}

    def run(self, observation: Array, memory: Memory) -> tuple[Array, Memory]:
        given = {self._observation.name: observation.astype(self._type).reshape(self._shape)}
        action, *remembered = self._session.run(self._results, memory | given)
        return action.ravel().astype(float), dict(zip(self._recurrent, remembered, strict=True))


def _shape(tensor: Any) -> tuple[int, ...]:
    """A size that is left open is that of a batch."""
    return tuple(size if isinstance(size, int) else 1 for size in tensor.shape)


@lru_cache(4)
def _session(content: bytes) -> Any:
    runtime = require("onnxruntime", "the controller 'policy'")
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # so that it repeats
    options.log_severity_level = 3
    try:
        return runtime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # it has a class for each kind, and none in common
        raise InputError(
            f"it is no whole ONNX file; export it with its weights inside ({error})"
        ) from error
