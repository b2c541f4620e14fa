"""`agenttrace import-vcr`: converts vcrpy and pytest-recording cassettes."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_agenttrace import redaction
from pytest_agenttrace.cli.project import find_project
from pytest_agenttrace.errors import FileError, UsageError
from pytest_agenttrace.replay.names import IMPORTED

if TYPE_CHECKING:
    from pytest_agenttrace.replay.cassette import Cassette

_SUFFIXES = {".yaml", ".yml", ".json"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, help="cassettes, or folders to search")
    parser.add_argument("--force", action="store_true", help="replace converted cassettes")


def run(args: argparse.Namespace) -> int:
    from pytest_agenttrace.replay.store import Store
    from pytest_agenttrace.replay.vcr_import import NotFromVcr

    root, settings = find_project(Path.cwd())
    redaction.configure(settings.redact)
    store = Store(root, settings)
    found = failed = 0
    for source in _files(args.paths):
        try:
            cassette = store.cassette(*_test_of(source.resolve(), root))
            print(f"{source}: {_convert(source, cassette, force=args.force)}")
        except FileError as error:
            if isinstance(error, NotFromVcr) and source not in args.paths:
                continue
            print(f"agenttrace: {error}", file=sys.stderr)
            failed += 1
        found += 1
    if not found:
        raise UsageError(f"There is no vcrpy cassette in {', '.join(map(str, args.paths))}.")
    return 2 if failed else 0


def _files(paths: list[Path]) -> list[Path]:
    found = []
    for path in paths:
        inside = (file for file in path.rglob("*") if file.suffix.lower() in _SUFFIXES)
        found += sorted(filter(Path.is_file, inside)) if path.is_dir() else [path]
    return found


def _test_of(source: Path, root: Path) -> tuple[str, str]:
    """pytest-recording keeps `cassettes/<module>/<test>.yaml` beside the module.

    Any other cassette goes under `imported`, where the test that made it finds it by its requests.
    """
    folder = source.parent
    module = folder.parent.parent / f"{folder.name}.py"
    if module.is_file() and module.is_relative_to(root):
        return module.relative_to(root).as_posix(), source.stem
    place = folder.relative_to(root) if folder.is_relative_to(root) else Path(folder.name)
    return Path(IMPORTED, place).as_posix(), source.stem


def _convert(source: Path, cassette: "Cassette", *, force: bool) -> str:
    from pytest_agenttrace.replay.vcr_import import read_vcr

    imported = read_vcr(source, cassette.settings)
    left_out = "".join(f"; left out {n} ({why})" for why, n in imported.left_out.items())
    shown = cassette.path
    if shown.is_relative_to(Path.cwd()):
        shown = shown.relative_to(Path.cwd())
    if not imported.exchanges:
        return f"nothing to convert{left_out}"
    if cassette.path.resolve() == source.resolve():
        raise FileError(f"{source} is where its conversion belongs. Move it elsewhere first.")
    if cassette.path.exists() and not force:
        return f"skipped, as {shown} exists (--force replaces it)"
    cassette.commit(imported.exchanges)
    return f"wrote {len(imported.exchanges)} to {shown}{left_out}"
