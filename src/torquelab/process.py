"""Settings of the whole process, for the command and the nodes."""

import gc
import os
import signal
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_saved_outputs: list[int] = []  # descriptors of standard output, while it is led elsewhere


def use_one_blas_thread() -> None:
    """Call before NumPy is imported. On matrices this small, more threads only fight for cores."""
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Modules live as long as the process, so the collector need never search what they hold."""
    if gc.get_freeze_count():  # a second command in one process, which has garbage by now
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Keep what a user's controller or a C++ library prints out of the command's own output."""
    sys.stdout.flush()
    _saved_outputs.append(saved := os.dup(1))
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(_saved_outputs.pop())


@contextmanager
def hangup_as_ctrl_c() -> Iterator[None]:
    """Let closing the terminal do what Ctrl-C would, unless the process was started with nohup."""

    def hang_up(number: int, frame: FrameType | None) -> None:
        signal.signal(number, signal.SIG_IGN)  # the shell and the kernel may each send one
        for descriptor in (1, 2, *_saved_outputs):
            if stat.S_ISCHR(os.fstat(descriptor).st_mode):  # writing to it would now fail
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    previous = signal.getsignal(signal.SIGHUP)
    if previous != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, hang_up)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGHUP) is hang_up:
            signal.signal(signal.SIGHUP, previous)
