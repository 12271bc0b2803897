"""Makes small sources, and runs their candidates with plain Node."""

import os
import subprocess
import tempfile
import textwrap
from pathlib import Path

from traceeval.backend import Candidate, HarnessOptions, Origin, Skipped, Source
from traceeval.source.folder import list_source
from traceeval_js.converting.generator import TestsGenerator

CALCULATOR = """\
function check(value) {
  if (typeof value !== 'number') throw new TypeError('not a number');
  return value;
}
exports.add = function add(a, b) {
  return check(a) + check(b);
};
exports.later = function later(value, callback) {
  setTimeout(callback, 1, null, check(value));
};
exports.promised = async function promised(value) {
  return check(value);
};
exports.quietly = function quietly(action) {
  try { action(); } catch {}
};
"""


def source_of(folder: Path, files: dict[str, str | bytes]) -> Source:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
    return Source(folder, list_source(folder), Origin("folder", "sample"))


def generate(folder, files, *, max_lines=400, environment=None) -> dict[str, Candidate | Skipped]:
    """By the test's name, or the file's where a whole file is skipped."""
    options = HarnessOptions(max_lines=max_lines, environment=environment)
    return {one.test or one.file: one for one in TestsGenerator().generate(source_of(folder, files), options)}


def node(*arguments, cwd) -> subprocess.CompletedProcess:
    environment = {"PATH": os.environ["PATH"]}
    return subprocess.run(
        ["node", *arguments], cwd=cwd, env=environment, capture_output=True, text=True, timeout=60
    )


def run(candidate) -> subprocess.CompletedProcess:
    assert isinstance(candidate, Candidate), candidate
    with tempfile.TemporaryDirectory() as folder:
        candidate.program.write_to(Path(folder))
        entry = "main.js" if "main.js" in candidate.program.files else "main.mjs"
        return node(*_STRICTLY_NODE_20, entry, cwd=folder)


def output(candidate) -> str:
    """What a program that must pass prints."""
    done = run(candidate)
    assert done.returncode == 0, done.stderr + driver(candidate)
    return done.stdout


def driver(candidate) -> str:
    files = candidate.program.files
    return (files.get("main.js") or files["main.mjs"]).decode()


# Later releases guess a file's format, which would hide a missing package.json.
_STRICTLY_NODE_20 = (
    ["--no-experimental-detect-module"] if "detect-module" in node("--help", cwd=None).stdout else []
)
