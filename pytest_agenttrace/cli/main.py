"""Finds the subcommand and runs it. Only that one is imported, so `--help` is quick."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from pytest_agenttrace.errors import AgentTraceError

COMMANDS = {
    "show": "draw the runs in a file of OpenTelemetry spans",
    "diff": "compare the behaviour of two runs or commits",
    "history": "say when a test last passed, and what changed then",
    "drift": "find behaviour that has shifted over live runs",
    "coverage": "list what the passing tests never see a tool do",
    "gate": "decide from run files whether to deploy",
    "sql": "query the history",
    "report": "write one HTML page about a run",
    "scaffold": "print a test that pins the tool calls in a file of spans",
    "import-vcr": "convert vcrpy and pytest-recording cassettes",
    "apply": "write the optimizer's winner over the prompt files",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="agenttrace", description="Look at agent traces and at the history of a test suite."
    )
    if "--version" in words[:1]:
        from importlib.metadata import version  # Slow to import, so not an argparse action.

        print(f"agenttrace {version('pytest-agenttrace')}")
        return 0
    parser.add_argument("--version", action="store_true", help="print the release and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        if words[:1] == [name]:
            module = importlib.import_module(f"{__package__}.{name.replace('-', '_')}")
            module.add_arguments(command)
            arguments = command.parse_intermixed_args(words[1:])
            break
    else:
        parser.parse_args(words)  # Prints the help or the error, and exits.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe on Windows has no arrows.
    try:
        return int(module.run(arguments))
    except AgentTraceError as error:
        print(f"agenttrace: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
