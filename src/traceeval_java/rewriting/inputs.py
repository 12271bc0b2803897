"""Lists the literals of a driver, so that the core can search for others that take other paths."""

import json
import re

from tree_sitter import Node

from traceeval.backend import Input, Inputs, Program
from traceeval.backend.edits import Edit, edited, replacing
from traceeval.backend.inputs import Scalar
from traceeval_java.parsing import syntax
from traceeval_java.parsing.entry import find_entry
from traceeval_java.parsing.sources import java_sources
from traceeval_java.rewriting.twins import STRING_UNIT, checks_and_inputs

GUARD_START, GUARD_END = " try {", "} catch (Throwable ignored) { } "
_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", "s": " "}
_COMPARES = frozenset({"equals", "deepEquals"})


def inputs_of(driver: Program) -> Inputs:
    """Takes the checks out of a driver, and lists the literals that may be changed."""
    entry = find_entry(driver).path
    files = {path: _unchecked(source, path == entry) for path, source in java_sources(driver).items()}
    literals = [one for path, source in files.items() for one in literals_of(path, syntax.parse(source))]
    return Inputs(Program({**driver.files, **files}), literals, _spell)


def _unchecked(source: bytes, is_entry: bool) -> bytes:
    """Removes a file's failing checks, and makes its `main` end well whatever is thrown."""
    root = syntax.parse(source)
    edits: list[Edit] = [
        replacing(node, "{ }") for node in checks_and_inputs(root) if node.type == "throw_statement"
    ]
    for node in syntax.walk(root) if is_entry else ():
        body = node.child_by_field_name("body")
        if body and node.type == "method_declaration" and syntax.name(node) == "main":
            edits.append((body.start_byte + 1, body.start_byte + 1, GUARD_START))
            edits.append((body.end_byte - 1, body.end_byte - 1, GUARD_END))
    return edited(source, edits)


def literals_of(path: str, root: Node) -> list[Input]:
    """Lists the literals that one file passes or stores."""
    found = []
    for node in checks_and_inputs(root):
        if node.type != "throw_statement" and not _is_compared(node):
            value, around = _value(node), node.parent
            if around and around.type == "unary_expression":
                if syntax.text(around)[0] != "-" or isinstance(value, str | bool):
                    continue
                found.append(Input(path, around.start_byte, around.end_byte, -value))
            else:
                found.append(Input(path, node.start_byte, node.end_byte, value))
    for node in syntax.walk(root):
        holder = node.parent if node.type == "array_initializer" else None
        if holder and not _is_compared(holder) and (items := tuple(map(syntax.text, syntax.parts(node)))):
            found.append(Input(path, node.start_byte + 1, node.end_byte - 1, items))
    return found


def _is_compared(node: Node) -> bool:
    """An expected value leads nowhere."""
    call = node.parent.parent if node.parent and node.parent.type == "argument_list" else None
    return call is not None and syntax.name(call) in _COMPARES and "Objects" in syntax.text(call.children[0])


def _value(literal: Node) -> Scalar:
    written = syntax.text(literal)
    match literal.type:
        case "true" | "false":
            return written == "true"
        case "string_literal" | "character_literal":
            return "".join(map(_character, STRING_UNIT.findall(written[1:-1])))
        case "decimal_floating_point_literal":
            return float(written.replace("_", "").rstrip("fFdD"))
    return int(written.replace("_", "").rstrip("lL"), 16 if literal.type == "hex_integer_literal" else 10)


def _character(unit: str) -> str:
    if len(unit) == 1:
        return unit
    if unit[1] == "u" and len(unit) > 2:
        return chr(int(unit[-4:], 16))
    return chr(int(unit[1:], 8)) if unit[1] in "01234567" else _ESCAPES.get(unit[1], unit[1])


def _spell(value: Scalar, old: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return f"{value}{old[-1] if re.search('[lL]$' if isinstance(value, int) else '[fF]$', old) else ''}"
    if old.startswith("'"):
        return "'" + json.dumps(value[:1] or " ")[1:-1].replace("'", "\\'") + "'"
    return json.dumps(value)
