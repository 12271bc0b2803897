import json
import pickle

import pytest

import traceeval
from tests.support import command, write
from traceeval import InputError, Limits, TraceError

CALLS = "def b(): pass\ndef a(): pass\ndef unused(): pass\nb(); a(); print('done')\n"


def test_a_trace_says_what_produced_it(tmp_path):
    trace = traceeval.trace(write(tmp_path / "é dossier", {"main.py": CALLS}))
    assert trace.edges == (("main", "main.b"), ("main", "main.a"))
    assert trace.graph.nodes == {"main", "main.a", "main.b", "main.unused"}
    assert (trace.ok, trace.stdout, trace.exit_code) == (True, "done\n", 0)
    assert (trace.language, trace.engine) == ("python", "probe")
    assert "3." in trace.runtime


def test_source_and_files():
    assert traceeval.trace(source=CALLS).graph == traceeval.trace(files={"main.py": CALLS.encode()}).graph
    with pytest.raises(InputError, match="leaves the program's folder"):
        traceeval.trace(files={"main.py": "", "../x.py": ""})
    with pytest.raises(InputError, match="exactly one"):
        traceeval.trace()
    with pytest.raises(TraceError, match="does not exist"):
        traceeval.trace("print(1)")


def test_a_batch_tells_outcomes_apart_and_goes_on(tmp_path):
    sources = {
        "syntax_error": "def (",
        "crash": CALLS + "raise SystemExit(3)",
        "signal": CALLS + "import os; os.kill(os.getpid(), 9)",
        "timeout": CALLS + "import time; time.sleep(30)",
        "ok": CALLS,
    }
    folders = [write(tmp_path / name, {"main.py": source}) for name, source in sources.items()]
    traces = list(traceeval.trace_many([tmp_path / "missing", *folders], jobs=2, timeout=1))
    assert [trace.outcome for trace in traces] == ["invalid_program", *sources]
    assert [trace.graph is None and not trace.edges for trace in traces] == [True] * 5 + [False]
    assert traces[2].exit_code == 3
    assert "SIGKILL" in traces[3].evidence


def test_the_error_carries_the_trace_across_processes():
    with pytest.raises(TraceError, match="ZeroDivisionError") as raised:
        traceeval.trace(source="1 / 0")
    assert pickle.loads(pickle.dumps(raised.value)).trace.outcome == "crash"


@pytest.mark.parametrize("value", [0, -1, float("nan"), "3"])
def test_bad_limits(value):
    with pytest.raises(InputError, match="timeout"):
        Limits(timeout=value)


def test_the_command_prints_only_the_graph(tmp_path):
    result = command("trace", write(tmp_path, {"main.py": CALLS}))
    assert result.exit_code == 0
    assert json.loads(result.stdout) == {
        "main": ["main.a", "main.b"],
        "main.a": [],
        "main.b": [],
        "main.unused": [],
    }


@pytest.mark.parametrize(
    ("files", "flags", "status", "words"),
    [
        ({}, [], 2, "does not exist"),
        ({"notes.txt": ""}, [], 2, "no source files"),
        ({"other.py": ""}, [], 2, "main.py"),
        ({"main.py": "", "main.js": ""}, [], 2, "--language"),
        ({"main.py": ""}, ["--engine", "inspector"], 2, "probe or settrace"),
        ({"main.py": CALLS + "1 / 0"}, [], 1, "ZeroDivisionError"),
    ],
)
def test_the_command_fails_with_a_sentence(tmp_path, files, flags, status, words):
    result = command("trace", write(tmp_path / "program", files), *flags)
    assert (result.exit_code, result.stdout) == (status, "")
    assert words in result.stderr
