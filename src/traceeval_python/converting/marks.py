"""Reads the decorators through which a test talks to its framework."""

import ast
from collections.abc import Iterable, Iterator

import attrs

from traceeval_python.converting.suite import Found, SuiteFile

_FIXTURE_MAKERS = ("pytest.fixture", "pytest.yield_fixture", "pytest_asyncio.fixture")
_UNITTEST_MARKS = {"skip": "skip", "skipIf": "skipif", "skipUnless": "skipunless", "expectedFailure": "xfail"}


@attrs.frozen
class Mark:
    """One pytest mark, or the unittest decorator that means the same, with its arguments."""

    name: str
    file: SuiteFile
    owner: ast.ClassDef | None
    """The class in whose body the arguments are evaluated."""
    call: ast.Call

    def argument(self, place: int, name: str) -> ast.expr | None:
        if place < len(self.call.args):
            return self.call.args[place]
        return keyword(self.call, name)


def keyword(call: ast.AST, name: str) -> ast.expr | None:
    """Returns a call's keyword argument of this name. Returns None if it has none or is not a call."""
    keywords = call.keywords if isinstance(call, ast.Call) else []
    return next((item.value for item in keywords if item.arg == name), None)


def is_fixture(file: SuiteFile, decorator: ast.AST) -> bool:
    """Says whether a decorator makes its function a pytest fixture."""
    return file.dotted(decorator) in _FIXTURE_MAKERS


def read_mark(file: SuiteFile, node: ast.AST, owner: ast.ClassDef | None = None) -> Mark | None:
    """Reads an expression as a mark, also through a variable that holds one, or returns None."""
    named = file.resolve(node)
    if isinstance(named, Found) and isinstance(named.node, ast.Call):
        file, node, owner = named.file, named.node, None
    dotted = file.dotted(node)
    above, _, name = dotted.rpartition(".")
    if above in ("unittest", "unittest.case") and name in _UNITTEST_MARKS:
        name = _UNITTEST_MARKS[name]
    elif above != "pytest.mark":
        return None
    return Mark(
        name, file, owner, node if isinstance(node, ast.Call) else ast.Call(ast.Constant(None), [], [])
    )


def read_marks(
    file: SuiteFile, nodes: Iterable[ast.AST | None], owner: ast.ClassDef | None = None
) -> Iterator[Mark]:
    """Yields the marks among some expressions, looking inside lists and tuples."""
    for node in nodes:
        if isinstance(node, ast.List | ast.Tuple):
            yield from read_marks(file, node.elts, owner)
        elif node and (mark := read_mark(file, node, owner)):
            yield mark
