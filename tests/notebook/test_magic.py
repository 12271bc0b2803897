import subprocess
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from traceeval import UnavailableError
from traceeval.backend.registry import installed

PROGRAMS = {
    "": ("def f(): ...\nf()", ("main", "main.f")),
    "JS": ("function f() {}\nf();", ("main", "main.f")),
    "java": (
        "public class Main { static void f() {} public static void main(String[] a) { f(); } }",
        ("Main:main(java.lang.String[])", "Main:f()"),
    ),
}


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
        patch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # The shell replaces it.
        shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
        shell.run_line_magic("load_ext", "traceeval")
        yield shell
        InteractiveShell.clear_instance()


def run(shell, cell):
    """Whether it ran, its displays, and what was printed."""
    with capture_output() as captured:
        result = shell.run_cell(cell)
    return result.success, [output.data["text/html"] for output in captured.outputs], captured.stdout


@pytest.mark.parametrize("language", PROGRAMS)
def test_a_cell_is_traced_drawn_and_stored(shell, language):
    try:
        installed().tracer({"": "python", "JS": "javascript"}.get(language, language)).runtime(None)
    except UnavailableError as error:
        pytest.skip(str(error))
    source, edge = PROGRAMS[language]
    ran, shown, _ = run(shell, f"%%traceeval {language} -o result  # a remark\n{source}")
    result = shell.user_ns["result"]
    assert (ran, shown, result.edges) == (True, [result._repr_html_()], (edge,))
    assert "f" not in shell.user_ns


def test_the_engine_and_the_timeout_are_passed_on(shell):
    run(shell, "%%traceeval --engine settrace --output result\npass")
    assert shell.user_ns["result"].engine == "settrace"
    ran, _, printed = run(shell, "%%traceeval --timeout 0.2\nimport time; time.sleep(5)")
    assert not ran
    assert printed.startswith("The program timed out")


def test_a_crash_stops_the_notebook_and_names_the_line_of_the_cell(shell):
    shell.user_ns["result"] = "earlier"
    ran, shown, printed = run(shell, "%%traceeval -o result\nprint('so far')\n1 / 0")
    assert (ran, shown) == (False, [])
    assert printed.startswith("so far\nThe program crashed")
    assert "ZeroDivisionError" in printed
    assert "line 3" in printed
    assert "magic.py" not in printed
    assert shell.user_ns["result"].graph is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--engin probe", "write %%traceeval [LANGUAGE]"),
        ("--timeout soon", "invalid float value"),
        ("--timeout -1", "timeout"),
        ("'python", "no closing quotation"),
        ("-o a.b", "'a.b' cannot be a variable"),
        ("--engine steam", "steam"),
        ("cobol", "No backend for cobol is installed"),
    ],
)
def test_a_wrong_first_line_gets_one_sentence(shell, line, message):
    ran, shown, printed = run(shell, f"%%traceeval {line}\npass")
    assert (ran, shown, len(printed.splitlines())) == (False, [], 1)
    assert message in printed


def test_a_cell_that_cannot_be_run_leaves_no_earlier_result(shell):
    shell.user_ns["result"] = "earlier"
    run(shell, "%%traceeval cobol -o result\npass")
    assert "result" not in shell.user_ns


def test_outside_ipython_importing_loads_neither_it_nor_the_magic():
    script = "import sys, traceeval; print({'IPython', 'traceeval.adapters.magic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
