"""`agenttrace apply`: writes an optimizer's winner over the prompt files that it was made from."""

import argparse
import codecs
from pathlib import Path

from pytest_agenttrace import files, redaction
from pytest_agenttrace.cli.project import find_project
from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.optimize.result import find_result, read_result
from pytest_agenttrace.optimize.targets import tool_of
from pytest_agenttrace.trace.drawing.text import escaped, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, help="the result file of --optimize-prompt")


def run(arguments: argparse.Namespace) -> int:
    root, settings = find_project(Path.cwd())
    redaction.configure(settings.redact)
    redaction.refresh()
    changes = read_result(find_result(arguments.result)).changes_to(root)
    paths = {name: (root / name).resolve() for name in changes if not tool_of(name)}
    for name, path in paths.items():
        if not path.is_relative_to(root.resolve()):
            raise UsageError(
                f"{printable(name)} is outside the project. Copy the winner there yourself."
            )
    for name, text in changes.items():
        if name in paths:
            _overwrite(paths[name], text)
            print(f"Wrote {printable(name)}")
        else:
            print(f"Put this description of {printable(name)} in your code:")
            print("\n".join(f"  {escaped(line)}" for line in text.splitlines()))
    if paths:
        print("Run pytest to record the tests again.")
    elif not changes:
        print("Nothing to apply: the files hold the best text already.")
    return 0


def _overwrite(path: Path, text: str) -> None:
    """Keeps the file's line ends, byte order mark and permissions."""
    old, mode = path.read_bytes(), path.stat().st_mode
    content = text.encode().replace(b"\n", b"\r\n" if b"\r\n" in old else b"\n")
    files.write_whole(path, codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8) + content)
    path.chmod(mode)
