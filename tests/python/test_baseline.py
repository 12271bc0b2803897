import subprocess
import sys

import pytest

import traceeval
from tests.python.helpers import CONFORMANCE, edges_of, program_of
from tests.python.test_outcomes import FAILURES
from tests.python.test_spec import CASES
from traceeval.backend import Program
from traceeval.source.folder import read_program
from traceeval_python.baseline import PythonBaseline

FLOWS = {
    "imports and aliases": (
        {
            "main.py": "import pkg as p\nfrom pkg.impl import unused\nalias = p.run\nalias()",
            "pkg/__init__.py": "from .impl import work as run",
            "pkg/impl.py": "def helper(): pass\ndef work(): helper()\ndef unused(): helper()",
        },
        "main > pkg.impl.work; pkg.impl.work > pkg.impl.helper",
    ),
    "only the override of the class that is made": (
        """
        class Base:
            def run(self): self.step()
            def step(self): pass
        class Used(Base):
            def step(self): super().step()
        class Unused(Base):
            def step(self): pass
        Used().run()
        """,
        "main > .Base.run; .Base.run > .Used.step; .Used.step > .Base.step",
    ),
    "each caller gets its own function back": (
        """
        def same(f): return f
        def a(): pass
        def b(): pass
        def first(): same(a)()
        def second(): {"x": a, "y": same(b)}["y"]()
        first(); second()
        """,
        "main > .first .second; .first > .same .a; .second > .same .b",
    ),
    "branches that the arguments rule out": (
        """
        def default(): pass
        def for_text(): pass
        def for_list(): pass
        def f(value, hook=None):
            if hook is not None: default()
            if isinstance(value, str): return for_text()
            for_list()
        f("text")
        """,
        "main > .f; .f > .for_text",
    ),
    "lazy callbacks belong to the consumer": (
        """
        import functools
        def add(a, b): return a + b
        def make(): return map(functools.partial(add, 1), [1])
        def use(items): return sorted(items, key=lambda n: n)
        use(make())
        """,
        "main > .make .use; .use > .add .use.<lambda1>",
    ),
    "a method chosen by its name": (
        """
        class Leaf: pass
        class Visitor:
            def visit(self, node): getattr(self, "on_" + type(node).__name__)()
            def on_Leaf(self): pass
            def on_Branch(self): pass
        Visitor().visit(Leaf())
        """,
        "main > .Visitor.visit; .Visitor.visit > .Visitor.on_Leaf",
    ),
}


def predict(files):
    return PythonBaseline().predict(program_of(files))


@pytest.mark.parametrize("case", FLOWS)
def test_it_follows_values(case):
    program, expected = FLOWS[case]
    assert predict(program).edges == edges_of(expected)


def test_it_gets_nearly_all_of_the_conformance_suite():
    scores = [
        traceeval.score(
            PythonBaseline().predict(read_program(case)), case / "callgraph.json", profile="exact"
        )
        for case in CONFORMANCE
    ]
    assert sum(scores[1:], scores[0]).f1 > 0.95


def test_odd_programs_get_an_answer():
    endless = [
        "def f(x): return f([x, lambda: x])\nf(0)",
        "class A:\n    def __getattr__(self, n): return getattr(A(), n + 'x')\nA().x",
        "x = " + "1 + " * 900 + "1",
        "x = " + "not " * 900 + "1",
        "class A(A, 1): pass\nfor _ in 1: pass\nbreak\nsuper().x\nfrom ... import y",
    ]
    for files in [*endless, *[case[0] for case in (*CASES.values(), *FAILURES.values())]]:
        assert predict(files).nodes


def test_the_answer_does_not_depend_on_the_hash_seed():
    script = (
        "import sys; from traceeval.source.folder import read_program\n"
        "from traceeval_python.baseline import PythonBaseline\n"
        "for case in sys.argv[1:]: print(PythonBaseline().predict(read_program(case)).to_dict())"
    )
    other = subprocess.check_output(
        [sys.executable, "-Xutf8", "-c", script, *CONFORMANCE], env={"PYTHONHASHSEED": "7"}
    )
    own = [str(PythonBaseline().predict(read_program(case)).to_dict()) for case in CONFORMANCE]
    assert other.decode().splitlines() == own


def test_an_excerpt_is_followed_from_its_test_with_its_fixtures_and_parameters():
    tests = """
import pytest
from unittest import mock
import lib
lib.at_import()
@pytest.fixture
def thing():
    yield lib.Thing()
@mock.patch("os.getcwd")
@pytest.mark.parametrize("act", [lib.poke, lib.idle])
def test_it(getcwd, thing, act):
    act(thing)
"""
    library = (
        "class Thing:\n    def go(self): ...\ndef poke(x): x.go()\ndef idle(x): ...\ndef at_import(): idle(1)"
    )
    statement = "Test: tests/test_a.py::test_it[poke]\nIts file: test_a.py\nParameters: act=poke\n"
    files = {"test_a.py": tests, "lib.py": library, "TEST.txt": statement}
    excerpt = Program({path: text.encode() for path, text in files.items()})
    assert PythonBaseline().predict(excerpt).edges == {
        ("test_a.test_it", "lib.poke"),
        ("lib.poke", "lib.Thing.go"),
    }
