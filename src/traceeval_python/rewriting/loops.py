"""Makes a driver repeat its calls in a loop."""

import ast

from traceeval.backend import Inputs, Program
from traceeval.backend.loops import FIRST_STATE, NEXT_STATE, TURNS
from traceeval_python.parsing.modules import ENTRY, parse, parse_strictly
from traceeval_python.rewriting.inputs import GUARD, inputs_of, literals_of

_LOOP = f"""
for _ in range({TURNS}):
    {{state}} = {NEXT_STATE}
    try:
        pass
    except (NameError, AttributeError):
        raise
    except Exception:
        pass
"""


def loop_of(driver: Program, state: str) -> Inputs:
    """What follows the entry's last definition or import is repeated."""
    unchecked = inputs_of(driver)
    tree = parse(unchecked.driver.files.get(ENTRY, b""))
    if tree is None or not tree.body or not _is_guard(tree.body[-1]):
        return Inputs(driver, (), unchecked.spell)
    repeated = [tree.body.pop()]
    while len(repeated) == 1 and isinstance(guard := repeated[0], ast.Try) and _is_guard(guard):
        repeated = guard.body
    loop = parse_strictly(_LOOP.format(state=state)).body[0]
    assert isinstance(loop, ast.For)
    assert isinstance(loop.body[1], ast.Try)
    loop.body[1].body = repeated
    tree.body += [*parse_strictly(f"{state} = {FIRST_STATE}").body, loop]
    source = f"{ast.unparse(tree)}\n".encode()
    lines = _repeated_lines(parse_strictly(source.decode()))
    literals = [one for one in literals_of(source) if source.count(b"\n", 0, one.start) + 1 in lines]
    return Inputs(Program({**unchecked.driver.files, ENTRY: source}), literals, unchecked.spell)


def _is_guard(statement: ast.stmt) -> bool:
    """Whether it is the `try` that makes a driver end well whatever its inputs."""
    if not isinstance(statement, ast.Try):
        return False
    emptied = ast.Try([ast.Pass()], statement.handlers, statement.orelse, statement.finalbody)
    return ast.dump(emptied) == ast.dump(parse_strictly(GUARD).body[0])


def _repeated_lines(tree: ast.Module) -> set[int]:
    """Returns the numbers of the lines that run again and again: the loop's, and functions' bodies."""
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    statements = [tree.body[-1], *(statement for function in functions for statement in function.body)]
    return {line for one in statements for line in range(one.lineno, (one.end_lineno or one.lineno) + 1)}
