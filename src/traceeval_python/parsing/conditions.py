"""Decides the conditions whose outcome is the same in every program that we build."""

import ast

from traceeval_python.parsing.usage import chain_of

_OLDEST = (3, 11)
_FLAGS = {"TYPE_CHECKING": False, "PY2": False, "PY3": True}


def outcome(test: ast.expr) -> bool | None:
    """Returns the value that a condition always has, or None if it is not known.

    It knows `TYPE_CHECKING`, and comparisons with a Python older than any that runs programs.
    """
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            inner = outcome(operand)
            return None if inner is None else not inner
        case ast.Compare(version, [operator], [limit]) if _is_newer(version, limit):
            return isinstance(operator, ast.Gt | ast.GtE | ast.NotEq) if _is_ordering(operator) else None
    return _FLAGS.get((chain_of(test) or ("",))[-1])


def _is_ordering(operator: ast.cmpop) -> bool:
    return not isinstance(operator, ast.In | ast.NotIn | ast.Is | ast.IsNot)


def _is_newer(version: ast.expr, limit: ast.expr) -> bool:
    written = ast.unparse(version) if "version_info" in ast.dump(version) else ""
    match limit:
        case ast.Constant(int(major)):
            return written in ("sys.version_info[0]", "sys.version_info.major") and major < 3
        case ast.Tuple(parts) if written == "sys.version_info":
            numbers = tuple(getattr(part, "value", None) for part in parts)
            return all(isinstance(number, int) for number in numbers) and numbers < _OLDEST
    return False


def dead_branch(node: ast.If) -> list[ast.stmt]:
    """Returns the block of an `if` that never runs when its module is imported, or an empty list."""
    known = False if is_main_check(node.test) else outcome(node.test)
    return [] if known is None else node.orelse if known else node.body


def is_main_check(test: ast.expr) -> bool:
    """Says whether a condition is `__name__ == "__main__"`."""
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return False
