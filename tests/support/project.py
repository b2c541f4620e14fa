"""A user's project in a temporary folder: files in, a real pytest run, output and files out."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest

# Each run is a new process, forked from a server that has paid for the slow imports once.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["pytest", "openai", "openai.resources.chat", __name__])
_TIMEOUT = 300
# subtests became part of pytest in 9.
_ALWAYS_LOADED = ["agenttrace", "xdist"] + ["subtests"] * (pytest.version_tuple < (9,))


class Project:
    def __init__(self, path):
        self.path = path
        self.write({"pytest.ini": "[pytest]\n"})

    def write(self, files=None, /, **modules):
        """`write(test_a="...")` writes test_a.py; `write({"a/b.md": "..."})` any other file."""
        named = {f"{name}.py": text for name, text in modules.items()}
        for name, text in {**(files or {}), **named}.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")

    def configure(self, **settings):
        """`configure(redact="...")` sets agenttrace_redact."""
        lines = [f"agenttrace_{name} = {value}" for name, value in settings.items()]
        self.write({"pytest.ini": "\n".join(["[pytest]", *lines, ""])})

    def run(self, *args, env=None, plugins=()):
        """Run pytest with our plugin, xdist and the named `plugins` alone."""
        loaded = [word for name in (*_ALWAYS_LOADED, *plugins) for word in ("-p", name)]
        environment = self.environment({"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **(env or {})})
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            out, err = Path(folder, "out"), Path(folder, "err")
            process = _PROCESSES.Process(
                target=_run_pytest, args=([*loaded, *args], self.path, environment, out, err)
            )
            process.start()
            process.join(_TIMEOUT)
            process.kill()
            texts = [file.read_text(encoding="utf-8", errors="replace") for file in (out, err)]
        return _result(process.exitcode, *texts, started)

    def run_fresh(self, *args, env=None):
        """Run pytest in a new interpreter, with every installed plugin. Slower."""
        return self.execute(sys.executable, "-m", "pytest", *args, env=env)

    def command(self, *args, env=None):
        """Run the `agenttrace` command."""
        return self.execute(Path(sys.executable).with_name("agenttrace"), *args, env=env)

    def execute(self, *words, env=None):
        started = time.monotonic()
        done = subprocess.run(
            [str(word) for word in words],
            cwd=self.path,
            env=self.environment(env),
            capture_output=True,
            encoding="utf-8",
            timeout=_TIMEOUT,
            check=False,
        )
        return _result(done.returncode, done.stdout, done.stderr, started)

    def environment(self, extra=None):
        """Ours, less what would change a run's mode or look. None removes a variable."""
        hidden = ("PYTEST_", "AGENTTRACE_", "__TOX_", "GITHUB_", "PY_COLORS", "FORCE_COLOR")
        kept = {k: v for k, v in os.environ.items() if k != "CI" and not k.startswith(hidden)}
        # A file rewritten within a second, at the same size, would be served from its old .pyc.
        merged = {**kept, "COLUMNS": "80", "PYTHONUTF8": "1", **(extra or {})}
        for compiled in self.path.rglob("*.pyc"):
            compiled.unlink()
        return {name: value for name, value in merged.items() if value is not None}

    def stored(self):
        """The bytes of each committed file, by its path below `cassettes`."""
        folder = self.path / "cassettes"
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}

    def read_json(self, name):
        return json.loads((self.path / name).read_bytes())


def _result(exit_code, out, err, started):
    # Shown with the outer test's failure.
    print(out, err, sep="\n")
    seconds = time.monotonic() - started
    return pytest.RunResult(exit_code, out.splitlines(), err.splitlines(), seconds)


def _run_pytest(args, folder, environment, out, err):
    # A shell starts background jobs with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in ((1, out), (2, err)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    sys.argv = ["pytest", *map(str, args)]
    sys.path.insert(0, str(folder))
    sys.exit(int(pytest.main(sys.argv[1:])))
