"""Replay a run or a bag in 3D in the browser."""

import signal
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from torquelab.errors import require


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="RUN|BAG")
    parser.add_argument("--robot", help="for a bag with no robot_description")
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to serve on (default: this machine only)"
    )
    parser.add_argument("--port", type=int, default=8080)


def execute(options: Namespace) -> int:
    require("viser", "view")
    from torquelab.display.viewer import Viewer
    from torquelab.recording.replay import read_replay

    viewer = Viewer(read_replay(options.path, options.robot), options.host, options.port)
    print(f"Open {viewer.address} and press Ctrl-C here when done.", flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        viewer.play()
    return 0
