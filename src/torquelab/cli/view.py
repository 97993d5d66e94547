"""Show a run or a bag in 3D in the browser, or run a scenario there and steer it."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from torquelab.cli.common import add_overrides, run_folder
from torquelab.cli.report import announce_report, refuse_other_file
from torquelab.errors import InputError, require, unknown
from torquelab.process import prints_to_stderr
from torquelab.share import shipped_scenarios


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="RUN|BAG|SCENARIO")
    parser.add_argument("--ghost", type=Path, metavar="RUN", help="another run, seen through")
    parser.add_argument("--robot", help="for a bag with no robot_description")
    add_overrides(parser)
    parser.add_argument(
        "--out", type=Path, help="of a run, an HTML file to share; of a scenario, its run's folder"
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to serve on (default: this machine only)"
    )
    parser.add_argument("--port", type=int, default=8080)


def execute(options: Namespace) -> int:
    require("viser", "view")
    path = Path(options.path)
    is_yaml = path.suffix.lower() in (".yaml", ".yml") and path.name != "metadata.yaml"
    if is_yaml or (options.path in shipped_scenarios() and not path.exists()):
        return _run_live(options)
    if not path.exists() and not path.suffix and len(path.parts) < 2:
        runs = (table.parent.name for table in Path().glob("*/states.csv"))
        raise unknown("scenario or run", options.path, [*runs, *shipped_scenarios()])
    if options.overrides:
        raise InputError("--set changes a scenario, and this is a recording")
    return _replay(options, path)


def _replay(options: Namespace, path: Path) -> int:
    from torquelab.recording.replay import read_replay
    from torquelab.viewer.player import Player

    if options.out:
        refuse_other_file(options.out)
    replay = read_replay(path, options.robot)
    ghost = read_replay(options.ghost, options.robot) if options.ghost else None
    player = Player(server := _server(options), replay, ghost)
    sys.stderr.writelines(f"{note}\n" for note in player.notes)
    if options.out:
        options.out.parent.mkdir(parents=True, exist_ok=True)
        options.out.write_text(player.html(), encoding="utf-8")
        with prints_to_stderr():
            server.stop()
        print(f"Replay: {options.out.resolve()}")
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        _invite(options, server)
        player.play()
    return 0


def _run_live(options: Namespace) -> int:
    from torquelab.analysis.summary import has_failed, summary_text
    from torquelab.scenario.scenario import load_scenario
    from torquelab.simulation.runner import noting_ctrl_c, refuse_external
    from torquelab.viewer.live import LiveView
    from torquelab.viewer.session import Session

    if options.ghost or options.robot:
        raise InputError("--ghost and --robot are for a recording, and this is a scenario")
    scenario = load_scenario(options.path, [*options.overrides, "duration=null", "expect={}"])
    refuse_external(scenario)
    server, folder = _server(options), run_folder(options, scenario.name)
    assert folder
    session = Session(scenario, folder)
    with noting_ctrl_c() as interrupts:
        try:
            view = LiveView(server, session)
            _invite(options, server)
            view.play(interrupts)
        finally:
            summary = session.close()
    print(summary_text([summary]), f"Recorded in {folder}", sep="\n")
    announce_report(folder, [session.files])
    return int(has_failed(summary))


def _server(options: Namespace) -> Any:
    from torquelab.viewer.stage import open_server

    return open_server(options.host, options.port)


def _invite(options: Namespace, server: Any) -> None:
    address = f"http://{options.host}:{server.get_port()}"
    print(f"Open {address} and press Ctrl-C here when done.", flush=True)
