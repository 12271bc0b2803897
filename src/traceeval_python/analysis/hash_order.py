"""Tells whether a program may rest on the order of a set, which changes with the hash seed."""

import ast
import functools

from traceeval_python.parsing.modules import parse

_NAMES = frozenset({"set", "frozenset", "hash", "Set", "MutableSet", "WeakSet"})
_VIEWS = frozenset({"keys", "items"})


@functools.lru_cache(maxsize=256)
def may_rest_on_hash_order(source: bytes) -> bool:
    """Says whether code takes a hash, or makes a set that is used for more than testing membership."""
    harmless: set[ast.AST] = set()
    for node in ast.walk(parse(source) or ast.Module([], [])):
        match node:
            case ast.Compare(_, [ast.In() | ast.NotIn()], [container]):
                harmless.add(container)
            case ast.Call(ast.Name("isinstance"), [_, kinds]):
                harmless.update(ast.walk(kinds))
            case (
                ast.arg(_, ast.expr() as hint)
                | ast.AnnAssign(_, hint)
                | ast.FunctionDef(returns=ast.expr() as hint)
            ):
                harmless.update(ast.walk(hint))
            case ast.Set() | ast.SetComp() if node not in harmless:
                return True
            case ast.Name(name) | ast.Attribute(_, name) if name in _NAMES and node not in harmless:
                if isinstance(node, ast.Name) or name != "set":
                    return True
            case ast.BinOp(ast.Call(ast.Attribute(_, name))) | ast.BinOp(
                _, _, ast.Call(ast.Attribute(_, name))
            ) if name in _VIEWS:
                return True
    return False
