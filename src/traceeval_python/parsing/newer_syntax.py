"""Reads files whose syntax is newer than the Python that runs traceeval, with the project's own Python."""

import ast
import functools
import marshal
import subprocess
from collections.abc import Iterable
from typing import Any

# It writes each tree as tuples: a node's kind, the kind's base, and its fields and positions.
_PARSER = """
import ast, marshal, sys, warnings
warnings.simplefilter("ignore")
def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not isinstance(value, ast.AST):
        return value
    fields = {name: plain(getattr(value, name, None)) for name in value._fields + value._attributes}
    return type(value).__name__, type(value).__base__.__name__, value._fields, fields
def parse(source):
    try:
        return plain(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError):
        return None
marshal.dump([parse(source) for source in marshal.load(sys.stdin.buffer)], sys.stdout.buffer, 4)
"""
_trees: dict[bytes, Any] = {}


def learn(python: str, sources: Iterable[bytes]) -> None:
    """Has `python` parse these, and run none of them, so that `tree_of` knows them."""
    if unknown := [source for source in sources if source not in _trees]:
        argv = [python, "-I", "-S", "-c", _PARSER]
        answer = subprocess.run(argv, input=marshal.dumps(unknown, 4), capture_output=True, check=True)
        _trees.update(zip(unknown, marshal.loads(answer.stdout), strict=True))


def tree_of(source: str | bytes) -> ast.Module | None:
    """A new tree of a source that has been learnt. Kinds of node that this Python lacks are made up."""
    tree: ast.Module | None = _built(_trees.get(source)) if isinstance(source, bytes) else None
    return tree


def _built(value: Any) -> Any:
    if isinstance(value, list):
        return [_built(item) for item in value]
    if not isinstance(value, tuple):
        return value
    kind = _kind(*value[:3])
    node = kind.__new__(kind)
    vars(node).update({name: _built(field) for name, field in value[3].items()})
    return node


@functools.cache
def _kind(name: str, base: str, fields: tuple[str, ...]) -> Any:
    return getattr(ast, name, None) or type(name, (getattr(ast, base, ast.AST),), {"_fields": fields})
