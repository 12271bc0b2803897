"""How runs end, what the engines do when they cannot see, and what one program leaves to the next."""

import itertools
import os
import select
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest

import traceeval
from tests.python.helpers import ENGINES, PYTHONS, edges_of, program_of, run, untraced, witnessed
from tests.support import FAULTS
from traceeval.backend import Outcome, RunOptions
from traceeval.errors import InputError
from traceeval.sandbox import Limits

FAILURES = {
    "syntax": ("x = 1\ndef (", Outcome.SYNTAX_ERROR, "main.py, line 2"),
    "late syntax": ("x = 1\nreturn", Outcome.SYNTAX_ERROR, "main.py, line 2: 'return' outside"),
    "imported syntax": (
        {"main.py": "import pkg.bad", "pkg/bad.py": "\n\nif x:\npass"},
        Outcome.SYNTAX_ERROR,
        "pkg/bad.py, line ",
    ),
    "not text": ({"main.py": b"x = '\xff'"}, Outcome.SYNTAX_ERROR, "main.py"),
    "zero byte": ({"main.py": b"x = 1\0"}, Outcome.SYNTAX_ERROR, "null bytes"),
    "syntax in a string": ("eval('(')", Outcome.CRASH, "SyntaxError"),
    "exception": ("def f(): 1 / 0\nf()", Outcome.CRASH, '(most recent call last):\n  File "main.py", line 2'),
    "status": ("raise SystemExit(3)", Outcome.CRASH, "status 3"),
    "message": ("exit('no luck')", Outcome.CRASH, "no luck"),
    "memory": ("def f():\n    bytearray(1 << 33)\nf()", Outcome.OUT_OF_MEMORY, "main.py, line 2"),
    "signal": ("import os; os.abort()", Outcome.SIGNAL, "SIGABRT"),
    "interrupt": ("raise KeyboardInterrupt", Outcome.SIGNAL, "SIGINT"),
    "output": ("while True: print('x' * 100000)", Outcome.TOO_MUCH_OUTPUT, "--max-output"),
    "report removed": ("import os; os.remove('../report')", Outcome.TRACER_ERROR, "missing"),
    "source changed": (
        {"main.py": "open('a.py', 'a').write('#')\nimport a", "a.py": "def f(): pass\n"},
        Outcome.TRACER_ERROR,
        "a.py was changed",
    ),
    "own loader": (
        {
            "main.py": """
                from importlib.machinery import SourceFileLoader
                class Own(SourceFileLoader):
                    def source_to_code(self, data, path, *more): return compile(data, path, "exec")
                exec(Own("a", "a.py").get_code("a"))
                """,
            "a.py": "def f(): pass\nf()",
        },
        Outcome.TRACER_ERROR,
        "own loader",
    ),
    "a loader that is no file loader": (
        {
            "main.py": """
                import importlib.util
                class Rewriter:
                    def create_module(self, spec): pass
                    def exec_module(self, module):
                        exec(compile(open("a.py").read(), "a.py", "exec"), vars(module))
                spec = importlib.util.spec_from_loader("a", Rewriter())
                spec.loader.exec_module(importlib.util.module_from_spec(spec))
                """,
            "a.py": "def f(): pass\nf()",
        },
        Outcome.TRACER_ERROR,
        "a.py is compiled by another loader",
    ),
    "no entry": ({"other.py": ""}, Outcome.INVALID_PROGRAM, "no main.py"),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("case", FAILURES)
def test_failures_are_told_apart(case, engine):
    program, outcome, evidence = FAILURES[case]
    trace = run(program, engine)
    assert (trace.outcome, trace.graph) == (outcome, None)
    assert evidence in trace.evidence
    assert "shim" not in trace.evidence


def test_an_endless_program_times_out_with_no_graph():
    trace = run("def f(): pass\nwhile True: f()", timeout=0.1)
    assert (trace.outcome, trace.graph) == (Outcome.TIMEOUT, None)


def test_a_graph_too_large_for_its_file_is_no_graph():
    program = "fs = [" + "lambda f: f and f(0), " * 40 + "]\n[f(g) for f in fs for g in fs]"
    assert len(run(program).edges) == 40 * 41
    assert "--max-file" in run(program, limits=Limits(file_mib=1 / 256)).evidence


def test_a_caught_syntax_error_and_a_warning_come_when_python_gives_them():
    program = {
        "main.py": "try: import bad\nexcept SyntaxError as e: print(e.lineno)\nimport loud",
        "bad.py": "#\ndef (",
        "loud.py": "x = 1\nx is 1",
        "unused.py": "x = 1\nx is 2",
    }
    trace, plain = run(program), untraced(program)
    assert trace.graph.nodes == {"main", "bad", "loud", "unused"}
    assert (trace.stdout, trace.stderr) == ("2\n", plain.stderr)
    assert "loud.py:2: SyntaxWarning" in trace.stderr


def without_repeats(output):
    return [line for line, _ in itertools.groupby(output.splitlines())]


OVERFLOW = """
    def rescue(): print("rescued")
    def dive():
        try: dive()
        except RecursionError: rescue()
    def after(): pass
    def start():
        dive()
        after()
    """
BLINDING = {
    "overflow": (OVERFLOW + "start()", "main > .start; .start > .dive .after; .dive > .dive .rescue"),
    "overflow in a thread": (
        OVERFLOW + "import threading; threading.Thread(target=start).start()",
        ".start > .dive .after; .dive > .dive .rescue",
    ),
    "overflow, then an abrupt exit": (
        OVERFLOW + "import os; start(); os._exit(0)",
        "main > .start; .start > .dive .after; .dive > .dive .rescue",
    ),
    "turned off": ("import sys\ndef f(): pass\nsys.settrace(None); f()", "main > .f"),
    "own observers": (
        """
        import sys
        def leaf(): return 1
        def f():
            "Documented."
            return leaf() + (lambda: 1)()
        def observe(frame, event, argument):
            print(event, frame.f_code.co_name, frame.f_lineno)
            return observe
        sys.settrace(observe); f(); print(sys.gettrace() is observe); sys.settrace(None)
        """,
        "main > .f; .f > .leaf .f.<lambda1> .observe; .leaf > .observe; .f.<lambda1> > .observe",
    ),
}


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("case", BLINDING)
def test_settrace_fails_where_it_goes_blind_and_the_probe_does_not(case, python):
    program, expected = BLINDING[case]
    probed = run(program, "probe", python)
    assert probed.graph.edges == edges_of(expected)
    # A trace function of the program's own may see a body's first line twice.
    assert without_repeats(probed.stdout) == without_repeats(untraced(program, python).stdout)
    blinded = run(program, "settrace", python)
    assert blinded.outcome is Outcome.TRACER_ERROR
    assert "lost track" in blinded.evidence


@pytest.mark.parametrize("confine", [True, False])
@pytest.mark.parametrize(
    ("start", "started"),
    [
        ("pass", False),
        ("os.fork() or (child(), os._exit(0)); os.wait()", True),
        ("os.system('true')", True),
        ("os.execv('/bin/true', ['true'])", True),
    ],
)
def test_other_processes_are_recorded_and_left_out(start, started, confine):
    trace = run(f"import os\ndef child(): pass\ndef f(): pass\nf()\n{start}", confine=confine)
    assert (trace.edges, trace.started_process) == ((("main", "main.f"),), started)


def test_the_compiled_probe_leaves_no_frame_beneath_the_program():
    pytest.importorskip("traceeval_python.tracing.shim.compiled_mark", exc_type=ImportError)
    program = """
        import inspect, warnings
        def depth():
            try: return depth() + 1
            except RecursionError: return 0
        print([frame.function for frame in inspect.stack()], depth())
        warnings.warn("from below", stacklevel=2)
        """
    trace, plain = run(program), untraced(program)
    assert (trace.stdout, trace.stderr) == (plain.stdout, plain.stderr)


def test_nothing_reaches_the_next_program():
    vandal = (
        "import builtins, json, os\njson.dumps = builtins.len = None\nos.environ['X'] = '1'; os.chdir('..')"
    )
    check = (
        "import json, os\nprint(json.dumps(len('a')), 'X' in os.environ, os.listdir(), sorted(os.environ))"
    )
    first, _, last = traceeval.trace_many(map(program_of, [check, vandal, check]), jobs=1)
    assert first.stdout.startswith("1 False ['main.py']")
    assert "TRACEEVAL" not in first.stdout
    assert last.stdout == first.stdout


def test_a_child_that_died_while_it_waited_is_replaced():
    warden = int(run("import os; print(os.getppid())").stdout)
    children = Path(f"/proc/{warden}/task/{warden}/children")
    if not children.exists():
        pytest.skip("this kernel does not list children")
    deadline = time.monotonic() + 10
    while not (waiting := children.read_text()) and time.monotonic() < deadline:
        time.sleep(0.01)
    handle = os.pidfd_open(int(waiting))
    signal.pidfd_send_signal(handle, signal.SIGKILL)
    select.select([handle], [], [], 10)
    os.close(handle)
    assert run("import os; print(os.getppid())").stdout == f"{warden}\n"


def test_the_seed_decides_hashes_and_random_numbers():
    program = "import random\nprint(hash('a'), random.random())"
    outputs = [witnessed(program, RunOptions(engine="probe", seed=seed)).stdout.split() for seed in (0, 1, 0)]
    assert outputs[0] == outputs[2]
    assert all(first != second for first, second in zip(*outputs[:2], strict=True))


def test_only_the_standard_library_is_in_sight():
    for trace in (run("import attrs"), untraced("import attrs"), untraced("import pip")):
        assert "ModuleNotFoundError" in trace.evidence


def test_the_users_packages_are_see_through_and_read_only(tmp_path):
    home = tmp_path / "my envé"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": home})
    with open(f"{packages}/relay.py", "w") as stream:
        stream.write("def call(f): f()")
    program = """
        import relay
        def f():
            try: open(relay.__file__, "a")
            except PermissionError: print("refused")
        relay.call(f)
        """
    assert untraced(program, str(home)).stdout == "refused\n"
    for engine in ENGINES:
        trace = run(program, engine, str(home))
        assert (trace.graph.to_dict(), trace.stdout) == ({"main": ["main.f"], "main.f": []}, "refused\n")


def test_a_bad_environment_gets_a_sentence(tmp_path):
    with pytest.raises(InputError, match="There is no Python at"):
        run("", python=str(tmp_path))
    (tmp_path / "notes.txt").write_text("not a program")
    with pytest.raises(InputError, match="does not run as Python"):
        run("", python=str(tmp_path / "notes.txt"))


@pytest.mark.parametrize("engine", ENGINES)
def test_text_compiled_under_the_files_own_name_is_see_through(engine):
    trace = run("def f(): pass\nexec(compile('f()', __file__, 'exec'))", engine)
    assert trace.graph.edges == {("main", "main.f")}


@pytest.mark.heavy
@pytest.mark.parametrize("engine", ENGINES)
def test_tests_run_by_pytest_are_not_given_to_main(engine):
    trace = run(FAULTS / "py-under-pytest", engine, sys.prefix)
    assert trace.outcome is Outcome.TRACER_ERROR
    assert "test_lib.py is compiled by another loader" in trace.evidence
