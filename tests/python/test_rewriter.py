from tests.python.helpers import edges_of, program_of, run
from traceeval_python.analysis.indexer import PythonIndexer
from traceeval_python.rewriting import PythonRewriter

LIBRARY = {
    "main.py": '''
        """A driver."""
        import shelving.storage
        import shelving.storage as backroom
        from shelving import *

        def check_shelf():
            shelf = Shelf(capacity=2)
            shelf.append("tome")  # A comment.
            assert repr(shelf) == "Shelf(1)"
            assert getattr(shelf, "heaviest")(weigh=len) == "tome"
            assert shelving.storage.count(shelf) == backroom.count(shelf) == "tome".count("t")
            assert sorted([volume for volume in "ba"], key=backroom.max) == ["a", "b"]
        check_shelf()
        ''',
    "shelving/__init__.py": "from .storage import Shelf\n__all__ = ['Shelf']",
    "shelving/storage.py": '''
        import os.path
        from functools import reduce
        largest = max
        def max(key): return os.path.join(key)
        def count(shelf):
            total = 0
            def tally(_, volume):
                nonlocal total
                total += 1
            reduce(tally, shelf.volumes, None)
            return total
        class Shelf:
            """Holds books."""
            __slots__ = ("capacity", "volumes")
            def __init__(self, capacity):
                self.capacity, self.volumes = capacity, []
            def append(self, volume):
                self.volumes.append(volume)
            def heaviest(self, *, weigh):
                return largest(self.volumes, key=weigh)
            def __repr__(self):
                return f"{type(self).__name__}({len(self.volumes)})"
        ''',
}


def test_a_renamed_copy_has_the_same_graph_under_other_names():
    original = program_of(LIBRARY)
    copy = next(PythonRewriter().rename(original))
    old, new = (PythonIndexer().index(program).nodes for program in (original, copy.program))
    pairs = {
        before.name: after.name
        for path in original.files
        for before, after in zip(
            [node for node in old if node.file == path],
            [node for node in new if node.file == copy.paths[path]],
            strict=True,
        )
    }
    assert run(copy.program).graph.edges == {(pairs[a], pairs[b]) for a, b in run(original).graph.edges}
    text = repr(dict(copy.program.files)).lower()
    for word in ["shelf", "shelving", "storage", "capacity", "volume", "weigh", "tally", "comment", "books"]:
        assert word not in text
    assert copy.paths["main.py"] == "main.py"
    assert copy == next(PythonRewriter().rename(original))


def test_a_later_copy_keeps_the_names_that_strings_refer_to():
    program = program_of("def area(): return 1\ndef outer(): return eval('area()')\nouter()")
    traces = [run(copy.program) for copy in PythonRewriter().rename(program)]
    assert not traces[0].ok
    assert {callee for _, callee in traces[-1].edges} > {"main.area"}
    assert "main.outer" not in traces[-1].graph.nodes


def test_a_twin_changes_inputs_and_still_evaluates_its_checks():
    program = program_of(
        {
            "main.py": "import lib\nassert lib.total([1, 2]) == 6, 'wrong'\nassert lib.Flag()",
            "lib.py": """
                def double(n): return 2 * n
                def total(ns): return sum(map(double, ns))
                class Flag:
                    def __bool__(self): return True
                """,
        }
    )
    twin = next(PythonRewriter().vary_inputs(program, frozenset({"main.py"})))
    assert twin.files["lib.py"] == program.files["lib.py"]
    assert run(twin).graph.edges == edges_of("main > lib.total lib.Flag.__bool__")


def test_a_driver_without_literals_has_no_twin():
    program = program_of("def f(): return 1\nassert f() == 1")
    assert not list(PythonRewriter().vary_inputs(program, frozenset({"main.py"})))


def test_a_twin_keeps_no_check_that_something_was_raised():
    driver = "try: f(1)\nexcept KeyError: pass\nelse: raise BaseException('nothing was raised')"
    twins = list(PythonRewriter().vary_inputs(program_of(driver), frozenset({"main.py"})))
    assert twins
    assert not any(b"raise" in twin.files["main.py"] for twin in twins)


def test_a_renamed_copy_loses_the_messages_that_its_driver_does_not_quote():
    library = (
        "def check(n):\n"
        "    if n < 0: raise ValueError('Bad semver part %d' % n)\n"
        "    if n > 9: raise ValueError(f'too large: {n}')\n"
        "def gone(): raise SystemExit('left out')\n"
    )
    program = program_of({"lib.py": library, "main.py": "import lib\nassert 'too large' != lib.check(1)"})
    text = b"".join(next(PythonRewriter().rename(program)).program.files.values()).decode()
    assert "semver" not in text
    assert all(kept in text for kept in ("'text %d'", "too large: {", "SystemExit('left out')"))
