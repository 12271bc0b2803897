"""Programs that are cut after their run, alone and in families."""

import json
from collections import Counter
from datetime import UTC, datetime

import pytest

import traceeval
from tests.support import FAULTS, command, write
from traceeval.answering.prompts.prompter import Prompter
from traceeval.backend import Conditions, count_lines
from traceeval.backend.reasons import TOO_LONG
from traceeval.building.gate import reasons

SHAPES = '''\
import abc
from .tools import UNUSED, unrelated


class Shape(abc.ABC):
    def describe(self, unit: str = "m"):
        """Says what it is.

        At some length.
        """
        return self.large() if self.area() > 4 else self.small()

    @abc.abstractmethod
    def corners(self): ...

    def large(self):
        return "large"

    def small(self):
        return "small"


class Square(Shape):
    def __init__(self, side):
        self.side = side

    def area(self):
        return self.side**2

    def corners(
        self, rounded=False
    ):
        return 4

    def nobody_calls_this(self):
        return unrelated()
'''
KINDS = """\
def kind(n):
    return negative() if n < 0 else zero() if n == 0 else odd() if n % 2 else even()
def negative(): raise ValueError
def zero(): return "zero"
def odd(): return "odd"
def even(): return "even"
"""


def build(tmp_path, files, **options):
    """The corpus, and each rejection by its test."""
    write(tmp_path / "lib", files)
    traceeval.build(tmp_path / "lib", tmp_path / "corpus", jobs=1, log=tmp_path / "log", **options)
    entries = map(json.loads, (tmp_path / "log").read_text().splitlines())
    return traceeval.load(tmp_path / "corpus"), {entry["test"]: entry for entry in entries}


def shapes(*sides):
    tests = "".join(f"def test_{side}(): assert Square({side}).describe()\n" for side in sides)
    return {
        "pkg/__init__.py": "from .shapes import Shape, Square\n",
        "pkg/shapes.py": SHAPES,
        "pkg/tools.py": "def unrelated(): ...\nUNUSED = unrelated()\n",
        "test_shapes.py": f"from pkg import Square\n{tests}",
    }


def test_siblings_share_one_cut_in_which_a_stub_is_no_node(tmp_path):
    (first, second), _ = build(tmp_path, shapes(1, 3))
    assert first.family == second.family is not None
    assert [path for path in first.texts if first.texts[path] != second.texts[path]] == ["main.py"]
    text = first.texts["pkg/shapes.py"]
    assert '    def corners(self, rounded=False): raise SystemExit("left out")\n' in text
    assert "At some length." in text
    assert "def nobody" not in text
    assert "pkg/tools.py" not in first.texts
    assert not any("corners" in node for node in (*first.nodes, *first.static_baseline.nodes))
    assert {callee for _, callee in first.graph.edges ^ second.graph.edges} >= {"pkg.shapes.Shape.large"}
    assert f"It runs on {first.record.witnesses[0].runtime}." in Prompter().messages(first)[0]["content"]


def test_prose_goes_before_a_program_does_and_a_rejection_has_the_length(tmp_path):
    with pytest.raises(traceeval.TraceEvalError, match="No program"):
        build(tmp_path, shapes(1), max_lines=10, limit=1)
    rejection = json.loads((tmp_path / "log").read_text())
    assert rejection["reason"] == TOO_LONG
    needed = int(rejection["detail"].split()[2])
    (instance,), _ = build(tmp_path, shapes(1), max_lines=needed, limit=1)
    assert count_lines(instance.program.files) <= needed
    assert "At some length." not in instance.texts["pkg/shapes.py"]


def test_one_test_becomes_a_family_that_differs_in_its_inputs(tmp_path):
    files = {"lib.py": KINDS, "test_lib.py": "import lib\ndef test_kind(): assert lib.kind(2) == 'even'"}
    corpus, _ = build(tmp_path, files)
    ends = {callee for one in corpus for caller, callee in one.graph.edges if caller == "lib.kind"}
    assert ends == {"lib.negative", "lib.zero", "lib.odd", "lib.even"}
    assert list(Counter(one.family for one in corpus).values()) == [4]
    bare = {one.texts["main.py"].translate(str.maketrans("", "", "-0123456789")) for one in corpus}
    assert len(bare) == 1
    assert "assert" not in bare.pop()
    assert len(build(tmp_path, files)[0]) == 4
    capped = traceeval.build(tmp_path / "lib", tmp_path / "capped", jobs=1, limit=3)
    assert [one.family for one in capped] == [capped[0].family] * 3 != [None] * 3


def test_a_tests_own_inputs_come_before_siblings_that_call_other_functions(tmp_path):
    library = KINDS + "def step(n): return kind(n), a(), b()\ndef a(): ...\ndef b(): ...\n"
    library += "def first(n): return step(n)\ndef second(n): return step(n)\n"
    tests = "import lib\ndef test_first(): assert lib.first(2)\ndef test_second(): assert lib.second(3)"
    corpus, _ = build(tmp_path, {"lib.py": library, "test_lib.py": tests}, limit=4)
    assert (
        len({one.record.origin.test.split()[0] for one in corpus}) == len({one.family for one in corpus}) == 1
    )
    assert len(corpus) == 4


def test_imports_count_for_nothing_and_substance_can_be_asked_for(tmp_path):
    library = "def a(): return b()\ndef b(): ...\nREADY = a()\ndef leaf(): return READY\n"
    library += "def loop(n):\n    for _ in range(n): leaf()\ndef deep(n): return loop(n), a()\n"
    calls = {"imports": "leaf()", "narrow": "loop(50)", "brief": "deep(1)", "enough": "deep(50)"}
    tests = "import lib\n" + "".join(f"def test_{name}(): lib.{call}\n" for name, call in calls.items())
    files = {"lib.py": library, "test_lib.py": tests}
    (instance,), lost = build(tmp_path, files, min_edges=4, limit=1)
    assert (lost["test_imports"]["reason"], lost["test_narrow"]["reason"]) == (
        reasons.TOO_FEW_EDGES,
        reasons.UNDER_MIN_EDGES,
    )
    (long,) = traceeval.build(tmp_path / "lib", tmp_path / "long", jobs=1, min_edges=4, min_calls=50, limit=1)
    assert (instance.record.origin.test, long.record.origin.test) == ("test_brief", "test_enough")


def test_modules_that_are_found_by_computed_names(tmp_path):
    corpus = traceeval.build(FAULTS / "py-computed-imports", tmp_path / "corpus", jobs=1)
    tests = {one.record.origin.test.split()[0] for one in corpus}
    assert tests == {"test_scanned", "test_prefix", "test_literal", "test_lazy"}


def test_seeds_go_through_every_month_and_weekday():
    for first in (1, 123_456):
        days = [datetime.fromtimestamp(Conditions.of(first + n).clock, UTC) for n in range(12)]
        assert (len({day.month for day in days}), len({day.weekday() for day in days})) == (12, 7)


@pytest.mark.heavy
def test_a_graph_that_hangs_on_the_time_or_place_is_rejected(tmp_path):
    conditions = {
        "month": "datetime.datetime.now().month == 8",
        "weekday": "datetime.date.today().weekday() == 2",
        "hour": "time.localtime().tm_hour > 11",
        "language": "locale.getdefaultlocale()[0] == 'tr_TR'",
        "order": "next(iter({'left', 'right'})) == 'left'",
        "punctual": "-time.perf_counter() + (time.sleep(0.001) or time.perf_counter()) < 0.2",
        "sound": "-time.monotonic() + (time.sleep(0.001) or time.monotonic()) > 0 < time.time()",
    }
    library = "import datetime, locale, time\ndef yes(): ...\ndef no(): ...\n"
    library += "".join(f"def {name}(): yes() if {text} else no()\n" for name, text in conditions.items())
    files = {f"{name}_lib.py": library for name in conditions}
    files["test_all.py"] = "".join(
        f"import {name}_lib\ndef test_{name}(): {name}_lib.{name}()\n" for name in conditions
    )
    (instance,), lost = build(tmp_path, files)
    assert instance.record.origin.test == "test_sound"
    assert {entry["reason"] for entry in lost.values()} == {reasons.UNSTABLE}
    assert command("verify", tmp_path / "corpus", "-j", 1).exit_code == 0


@pytest.mark.heavy
def test_verify_finds_a_graph_that_hangs_on_the_month(tmp_path):
    program = "import time\ndef f(): ...\nif time.gmtime().tm_mon == 8: f()\n"
    write(tmp_path / "python" / "august", {"main.py": program, "callgraph.json": '{"main": []}'})
    (difference,) = traceeval.verify(tmp_path, jobs=1).differences
    assert difference.only_traced == (("main", "main.f"),)
