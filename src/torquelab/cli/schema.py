"""Print the JSON Schema of scenario files, for completion in an editor."""

from argparse import ArgumentParser, Namespace

from torquelab.cli.common import print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--markdown", action="store_true", help="print the manual's reference of keys instead"
    )


def execute(options: Namespace) -> int:
    from torquelab.cli.key_reference import key_reference
    from torquelab.scenario.schema import scenario_schema

    if options.markdown:
        print(key_reference())
    else:
        print_json(scenario_schema())
    return 0
