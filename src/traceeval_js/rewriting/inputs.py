"""Takes the checks out of a driver, and lists the literals that it passes or stores."""

import json
import math
from collections.abc import Iterator

from tree_sitter import Node

from traceeval.backend import Input, Inputs, Program
from traceeval.backend.edits import edited
from traceeval.backend.inputs import Scalar
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Module, find_entry, outline, read_module
from traceeval_js.parsing.syntax import parts
from traceeval_js.rewriting.twins import literals_in, without_checks

# A built-in handles the error, so that the driver gets no new node.
GUARD = "process.on('uncaughtException', Boolean);\n"


def inputs_of(driver: Program) -> Inputs:
    """Takes the checks out of a driver and its helpers, and lists the literals of its entry."""
    files, entry = dict(driver.files), find_entry(driver)
    for module in outline(driver).modules:
        if not module.root.has_error:
            guard = [(start := _after_imports(module), start, GUARD)] if module.path == entry else []
            files[module.path] = edited(module.source, [*without_checks(module), *guard])
    return Inputs(Program(files), literals_of(read_module(entry, files[entry])), _spell)


def literals_of(entry: Module) -> list[Input]:
    """Lists the literals that the entry passes or stores."""
    return [one for node in literals_in(entry) for one in _as_input(entry.path, node)]


def _after_imports(module: Module) -> int:
    for statement in parts(module.root):
        is_directive = statement.type == "expression_statement" and parts(statement)[0].type == "string"
        if not is_directive and statement.type not in ("import_statement", "hash_bang_line"):
            return statement.start_byte
    return 0


def _as_input(path: str, node: Node) -> Iterator[Input]:
    start, end = node.byte_range
    if node.type in ("array", "object"):
        if items := tuple(map(syntax.text, parts(node))):
            yield Input(path, start + 1, end - 1, items)
    elif node.type == "number":
        if (number := _number(syntax.text(node))) is not None:
            yield Input(path, start, end, number)
    else:
        string = syntax.string_value(node)
        yield Input(path, start, end, node.type == "true" if string is None else string)


def _number(spelling: str) -> int | float | None:
    for read in (lambda: int(spelling.removesuffix("n"), 0), lambda: float(spelling)):
        try:
            return number if math.isfinite(number := read()) else None
        except (ValueError, OverflowError):
            continue
    return None


def _spell(value: Scalar, old: str) -> str:
    spelling = json.dumps(value)
    if isinstance(value, str) and old.startswith("'"):
        return "'" + spelling[1:-1].replace('\\"', '"').replace("'", "\\'") + "'"
    if isinstance(value, str | bool):
        return spelling
    spelling += "n" * old.endswith("n")
    return f"({spelling})" if value < 0 else spelling
