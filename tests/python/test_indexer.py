from tests.python.helpers import CONFORMANCE, program_of
from traceeval import CallGraph
from traceeval.backend import Span
from traceeval.source.folder import read_program
from traceeval_python.analysis.indexer import PythonIndexer


def index(files):
    return PythonIndexer().index(program_of(files))


def test_nodes_are_those_of_the_conformance_graphs():
    for case in CONFORMANCE:
        names = [node.name for node in PythonIndexer().index(read_program(case)).nodes]
        assert sorted(names) == sorted(CallGraph.load(case / "callgraph.json").nodes), case.name


def test_nodes_have_kinds_owners_and_spans():
    found = index("""
        class Box:
            def __init__(self):
                def helper(): pass
            @property
            def size(self): return lambda: 1
            @size.setter
            def size(self, value): pass
        """)
    assert [(n.name, n.kind, n.called_as, n.owner, n.spans) for n in found.nodes] == [
        ("main", "top_level", None, None, (Span(1, 7),)),
        ("main.Box.__init__", "constructor", "Box", "main.Box", (Span(2, 3),)),
        ("main.Box.__init__.helper", "function", "helper", None, (Span(3, 3),)),
        ("main.Box.size", "method", "size", "main.Box", (Span(4, 5), Span(6, 7))),
        ("main.Box.size.<lambda1>", "lambda", None, None, (Span(5, 5),)),
    ]


def test_call_sites_know_their_caller_and_whether_they_can_be_skipped():
    found = index("""
        @deco
        def f(x=default()):
            first() or second()
            for item in items():
                looped()
                break
            still.sure()
            if test(): return [each(i) for i in source()]
            late(lambda: inner())
        """)
    assert {site.called_as: (site.caller, site.conditional) for site in found.call_sites} == {
        **dict.fromkeys(["deco", "default"], ("main", False)),
        **dict.fromkeys(["first", "items", "sure", "test"], ("main.f", False)),
        **dict.fromkeys(["second", "looped", "each", "source", "late"], ("main.f", True)),
        "inner": ("main.f.<lambda1>", False),
    }


def test_bases_are_followed_through_imports_and_aliases():
    found = index(
        {
            "main.py": """
                import pkg as p
                from pkg import Base
                Alias = p.Base
                class A(Alias[int], dict): pass
                class Base(Base): pass
                def f():
                    class B(A): pass
                    class C(B, p.core.Base): pass
                """,
            "pkg/__init__.py": "from .core import *",
            "pkg/core.py": "class Base: pass",
        }
    )
    assert {cls.name: cls.bases for cls in found.classes} == {
        "main.A": ("pkg.core.Base",),
        "main.Base": ("pkg.core.Base",),
        "main.f.B": ("main.A",),
        "main.f.C": ("main.f.B", "pkg.core.Base"),
        "pkg.core.Base": (),
    }


def test_broken_and_oddly_encoded_files_are_indexed():
    found = index(
        {"main.py": b"\xef\xbb\xbfx = 1", "bad.py": "def (", "old.py": b"# coding: latin-1\ndef \xe9(): 1"}
    )
    assert [node.name for node in found.nodes] == ["bad", "main", "old", "old.é"]
    assert found.encodings == {"old.py": "iso-8859-1"}
