"""What an excerpt shows, on Python sources and made-up runs."""

import ast
import re
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recording.helpers import edges
from traceeval.backend import Program, count_lines
from traceeval.cutting.codebase import Codebase
from traceeval.cutting.cut import Scissors, TooLongError
from traceeval.cutting.families import draft_families
from traceeval.cutting.needs import Loading, Needs
from traceeval.cutting.runs import Run
from traceeval_python.analysis.indexer import PythonIndexer
from traceeval_python.cutting.cutter import PythonCutter

LIBRARY = '''
    """Words
    about it."""
    from __future__ import annotations
    from .base import SIZE, Unused

    HANDLERS = {}
    IDLE = lambda: 0
    PICK = lambda x: x; ALSO = 1

    def build():
        return [SIZE]

    TABLE = build()
    HANDLERS["a"] = len

    class Box:
        """A long
        story
        told at length."""

        width = 3

        def open(self, x):
            # Two lines
            # of comment.
            if x > len(TABLE):
                return self.jam()
            return PICK(HANDLERS["a"])

        def jam(self): ...

        def unrelated(self): ...

    def faraway(): ...
'''


def scissors(files):
    code = Program({path: textwrap.dedent(text).encode() for path, text in files.items()})
    nodes = PythonIndexer().index(code).nodes
    return Scissors(Codebase(code, nodes, [path for path in files if "test" in path], PythonCutter()), ())


@pytest.fixture(scope="module")
def cutter():
    base = "SIZE = 2\nclass Unused: ...\n"
    return scissors({"p/lib.py": LIBRARY, "p/base.py": base, "test.py": "def test():\n    pass\n"})


RUN = Run(
    name="test",
    edges=frozenset(edges("test.test -> p.lib.Box.open\np.lib.Box.open -> p.lib.<lambda2>")),
    loading=frozenset(edges("p.lib -> p.lib.build")),
)


def test_it_has_what_ran_what_that_rests_on_and_decoys_but_no_filling(cutter):
    (excerpt,) = cutter.cut([RUN], 3000)
    text = excerpt.files["p/lib.py"].decode()
    for shown in ("TABLE = build()", "def build", 'HANDLERS["a"] = len', "width = 3", "def jam", "story"):
        assert shown in text
    for absent in ("def unrelated", "def faraway", "IDLE ="):
        assert absent not in text
    assert "    ...  # left out: unrelated\n" in text
    assert excerpt.files["p/base.py"] == b"SIZE = 2\n...  # left out: Unused\n"


def test_lambdas_are_named_as_a_reader_of_the_excerpt_would_count_them(cutter):
    (excerpt,) = cutter.cut([RUN], 3000)
    names = excerpt.names_in_project(
        PythonIndexer().index(excerpt.program).nodes, cutter.codebase.nodes.values()
    )
    assert names["p.lib.<lambda1>"] == "p.lib.<lambda2>"


def test_prose_goes_before_the_excerpt_does_and_the_budget_is_a_ceiling(cutter):
    whole = count_lines(cutter.cut([RUN], 3000)[0].files)
    (shorter,) = cutter.cut([RUN], whole - 1)
    assert count_lines(shorter.files) < whole
    assert b"story" not in shorter.files["p/lib.py"]
    assert b"of comment" not in shorter.files["p/lib.py"]
    with pytest.raises(TooLongError) as refusal:
        cutter.cut([RUN], 10)
    assert count_lines(cutter.cut([RUN], refusal.value.lines)[0].files) == refusal.value.lines


@pytest.fixture(scope="module")
def real():
    """Code that was not written for this test."""
    folder = Path(ast.__file__).parent
    return scissors(
        {name: (folder / name).read_text() for name in ("contextlib.py", "functools.py", "abc.py")}
    )


@settings(max_examples=25, derandomize=True, deadline=None)
@given(data=st.data(), budget=st.sampled_from([500, 3000]))
def test_any_excerpt_parses_and_is_the_projects_own_text(real, data, budget):
    functions = sorted(name for name, node in real.codebase.nodes.items() if node.kind != "top_level")
    ran = data.draw(st.frozensets(st.sampled_from(functions), min_size=1, max_size=3))
    try:
        (excerpt,) = real.cut([Run(name="", edges=frozenset(), entered=ran)], budget)
    except TooLongError as refusal:
        assert refusal.lines > budget  # noqa: PT017
        return
    for path, content in excerpt.files.items():
        ast.parse(content)
        original = real.codebase.code.files[path].splitlines()
        for number, line in zip(excerpt.origins[path], content.splitlines(), strict=True):
            assert line == original[number - 1] if number else b"left out" in line
    shown = PythonIndexer().index(excerpt.program).nodes
    assert ran <= set(excerpt.names_in_project(shown, real.codebase.nodes.values()).values())


def test_runs_that_differ_only_by_input_make_the_first_family():
    names = ("top", "other", "core", "a", "b", "c", "d", "lone", "leaf")
    made = scissors(
        {"lib.py": "".join(f"def {name}(): ...\n" for name in names), "test.py": "def t(): ...\n"}
    )

    def run(name, entry, callees):
        calls = [("test.t", f"lib.{entry}"), (f"lib.{entry}", "lib.core")]
        return Run(name=name, edges=frozenset(calls + [("lib.core", f"lib.{one}") for one in callees]))

    lone = Run(name="lone", edges=frozenset(edges("test.t -> lib.lone\nlib.lone -> lib.leaf")))
    runs = [
        lone,
        run("x", "other", "abd"),
        run("1", "top", "ab"),
        run("2", "top", "abcd"),
        run("3", "top", "a"),
    ]
    drafts = draft_families([runs], made, 3000)
    assert [sorted(one.name for one in draft.members) for draft in drafts] == [
        ["1", "2", "3"],
        ["x"],
        ["lone"],
    ]
    assert drafts[0].contested == 3


def test_a_test_file_shows_the_test_and_the_helpers_that_it_mentions():
    tests = """
        import pytest
        def stream(): yield
        @pytest.mark.slow
        def test_one(): stream()
        @pytest.mark.slow
        def test_other(): ...
    """
    run = Run(name="", edges=frozenset(), entered=frozenset({"test.test_one"}))
    (excerpt,) = scissors({"test.py": tests}).cut([run], 3000)
    assert re.findall(r"def (\w+)", excerpt.files["test.py"].decode()) == ["stream", "test_one"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_helper_is_shown_whether_it_is_mentioned_before_or_after_its_class_comes_into_sight(order):
    tests = """
        class Fake:
            def start(self): ...
            def close(self): ...
            def other(self): ...
        def test_one(thing): thing.close()
    """
    codebase = scissors({"test.py": tests}).codebase
    needs = Needs(codebase, Loading(codebase, ()))
    for name in ["test.test_one", "test.Fake.start"][::order]:
        needs.add(codebase.parts_of[name])
    assert {part.name for part in needs.parts} == {"Fake", "start", "close", "test_one"}
