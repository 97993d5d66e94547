"""List the shipped scenarios, robots and controller types."""

from argparse import ArgumentParser, Namespace

from torquelab.cli.common import add_json, print_json
from torquelab.process import lasting_imports
from torquelab.share import shipped_robots, shipped_scenarios


def add_arguments(parser: ArgumentParser) -> None:
    add_json(parser)


def execute(options: Namespace) -> int:
    with lasting_imports():
        from torquelab.control.loading.catalog import BUILT_IN
        from torquelab.scenario.document import Document

    scenarios = {name: Document.read(name).data["description"] for name in shipped_scenarios()}
    if options.json:
        print_json({"scenarios": scenarios, "robots": [*shipped_robots()], "controllers": BUILT_IN})
        return 0
    print("Scenarios:")
    for name, description in scenarios.items():
        print(f"  {name:<{max(map(len, scenarios))}}  {description}")
    print(f"Robots: {', '.join(shipped_robots())}")
    print(f"Controller types: {', '.join(BUILT_IN)}, file.py:Class, module:Class")
    return 0
