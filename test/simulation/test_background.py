"""A writer in a process of its own."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

from torquelab.recording.background import Background
from torquelab.recording.table_writer import TableWriter


def test_it_writes_what_the_writer_itself_would():
    rows = np.random.default_rng(0).normal(size=(40, 500, 3)) * [1, np.inf, 1e-300]
    for writer in TableWriter(Path("a")), Background(partial(TableWriter, Path("b")), 2):
        for each in rows:
            writer.add(["x", "=y", "z"], each)
        writer.close()
    assert Path("a").read_bytes() == Path("b").read_bytes()
    assert (np.loadtxt("b", delimiter=",", skiprows=1) == rows.reshape(-1, 3)).all()


def test_a_writer_that_fails_stops_its_owner_with_the_reason():
    writer = Background(partial(TableWriter, Path("nowhere/table.csv")), 2)
    with pytest.raises(OSError, match="No such file"):
        while True:
            writer.add(["x"], np.zeros((1000, 1)))
