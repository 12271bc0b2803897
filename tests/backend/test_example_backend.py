"""A fourth language, installed as a stranger's package would be, with no change to the core."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import write

EXAMPLE = Path(__file__).parents[2] / "examples" / "traceeval-bash"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    flags = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, EXAMPLE], check=True)

    def run(*arguments, status=0):
        env = {**os.environ, "PYTHONPATH": str(site)}
        result = subprocess.run(
            [sys.executable, *map(str, arguments)], env=env, capture_output=True, text=True
        )
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout

    return run


def test_it_passes_the_checks(python):
    call = f"check_backend('bash', {str(EXAMPLE / 'programs')!r}, {str(EXAMPLE / 'library')!r})"
    assert python("-c", f"from traceeval.checks import check_backend; print({call})") == "[]\n"


def test_trace(python, tmp_path):
    program = EXAMPLE / "programs" / "bash" / "calls"
    assert python("-m", "traceeval", "trace", program) == (program / "callgraph.json").read_text()
    write(tmp_path, {"main.sh": "f() { :; }\ntrap - DEBUG\nf\n"})
    assert "could not be traced" in python("-m", "traceeval", "trace", tmp_path, status=1)


def test_build_eval_and_report(python, tmp_path):
    corpus, run = tmp_path / "corpus", tmp_path / "run"
    assert (
        json.loads(python("-m", "traceeval", "build", EXAMPLE / "library", "-o", corpus, "--json"))[
            "accepted"
        ]
        == 4
    )
    scores = json.loads(
        python("-m", "traceeval", "eval", corpus, "-m", "baseline:names", "-o", run, "--json")
    )
    assert scores["languages"]["bash"]["recall"] == 1
    assert 0 < scores["languages"]["bash"]["precision"] < 1
    assert "bash" in python("-m", "traceeval", "report", run, "-o", tmp_path / "report.html")
