"""Helpers for the core's tests."""

import os
import re
import resource
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from click.testing import CliRunner

from traceeval.cli import cli

FAULTS = Path(__file__).parent / "data" / "faults"
"""Small libraries and programs that once went wrong, each with the right result in its expected.txt."""


def write(folder, files):
    for path, content in files.items():
        target = Path(folder, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return Path(folder)


def snapshot(folder):
    """Every file and folder, hidden ones too."""
    paths = sorted(Path(folder).rglob("*"))
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in paths}


def command(*arguments):
    """Runs `traceeval` in this process. A traceback fails the test."""
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def spawn(*arguments, **options):
    """Starts `traceeval` as a process, in a group of its own."""
    # Tests that run as a shell's background job would pass on an ignored Ctrl-C.
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    return subprocess.Popen(
        [sys.executable, "-m", "traceeval", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def files_up_to(size):
    """A `preexec_fn` that stands in for a full disk."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        os.putenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would keep bytecode that was cut short.

    return limit


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def is_running(pid):
    try:
        return bool(os.readlink(f"/proc/{pid}/exe"))  # A zombie has none.
    except OSError:
        return False


def library(name, functions=4):
    """A library whose tests each reach their own pair of functions."""
    code = "".join(
        f"def inner{n}(x):\n    return x + {n}\n\n\ndef outer{n}(x):\n    return inner{n}(x) * 2\n\n\n"
        for n in range(functions)
    )
    tests = "".join(
        f"\n\ndef test_{n}():\n    assert {name}.outer{n}(1) == {2 * (n + 1)}\n" for n in range(functions)
    )
    return {f"{name}.py": code, f"tests/test_{name}.py": f"import {name}\n{tests}"}


def log_of(spelling, prefix=""):
    """Reads a call log written as `main .f:0 .g:1`: each node with its parent's position, if it has one.

    A leading dot stands for `prefix`.
    """
    calls = [re.fullmatch(r"(.*?)(?::(\d+))?", word).groups() for word in spelling.split()]
    return [
        (prefix + node[1:] if node.startswith(".") else node, None if parent is None else int(parent))
        for node, parent in calls
    ]


def has_threads(folder):
    """Whether a program's calls may come in another order in each run."""
    sources = (path.read_text() for path in folder.rglob("*") if path.suffix in (".py", ".java"))
    return any(re.search("(?i)thread|executor|parallel", source) for source in sources)
