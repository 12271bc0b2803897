"""A fourth language, installed as a stranger's package would be, with no change to the core."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import traceeval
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


@pytest.mark.parametrize(
    ("source", "calls"),
    [
        ("f; f", [["main.f", 0], ["main.g", 1], ["main.f", 0], ["main.g", 3]]),
        ("x=$(f)$(g)", [["main.f", 0], ["main.g", 1], ["main.g", 0]]),
    ],
)
def test_call_log(python, source, calls):
    source = f"set -eu\ng() {{ :; }}\nf() {{ g; }}\n{source}\n"
    log = f"traceeval.trace(source={source!r}, language='bash', calls=True).calls"
    assert json.loads(python("-c", f"import json, traceeval; print(json.dumps(list({log})))")) == [
        ["main", None],
        *calls,
    ]


def test_its_name_rules_set_built_ins_aside(python):
    result = "traceeval.score({'main': ['f', 'echo', 'g']}, {'main': ['main.f']}, language='bash')"
    said = python("-c", f"import traceeval; s = {result}; print(s.tp, s.fp, s.signature)")
    assert said.startswith("1 1 ")
    assert "|rules:bash-1|" in said


@pytest.fixture(scope="module")
def corpus(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "corpus"
    python("-m", "traceeval", "build", EXAMPLE / "library", "-o", folder)
    return folder


def test_its_tests_form_a_family_around_the_whole_library(corpus):
    instances = list(traceeval.load(corpus))
    (family,) = {one.record.family for one in instances}
    assert family is not None
    assert len(instances) == 6
    library = (EXAMPLE / "library" / "durations.sh").read_bytes()
    assert {one.program.files["durations.sh"] for one in instances} == {library}


def test_it_gets_questions(python, corpus, tmp_path):
    options = ("-m", "baseline:names", "--question", "count", "--split", "all", "-o", tmp_path / "run")
    python("-m", "traceeval", "eval", corpus, *options)
    by_test = {one.record.origin.test: one for one in traceeval.load(corpus)}
    # Of 5 1m 7 2d 9, the fourth stops the loop.
    (item,) = by_test["test_total_stops_at_an_unknown_unit"].items["count"]
    assert (item.node, item.answer) == ("durations.to_seconds", 4)


def test_eval_and_report(python, corpus, tmp_path):
    run = tmp_path / "run"
    scores = json.loads(
        python("-m", "traceeval", "eval", corpus, "-m", "baseline:names", "-o", run, "--json")
    )
    assert scores["languages"]["bash"]["recall"] == 1
    assert 0 < scores["languages"]["bash"]["precision"] < 1
    assert scores["languages"]["bash"]["contrast"] == 0, "This baseline does not look at the input."
    assert "bash" in python("-m", "traceeval", "report", run, "-o", tmp_path / "report.html")
