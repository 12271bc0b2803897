"""Makes a driver repeat its calls in a loop."""

import textwrap

from tree_sitter import Node

from traceeval.backend import Inputs, Program
from traceeval.backend.loops import FIRST_STATE, NEXT_STATE, TURNS
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import find_entry, read_module
from traceeval_js.parsing.syntax import parts
from traceeval_js.rewriting.inputs import GUARD, inputs_of, literals_of
from traceeval_js.rewriting.twins import is_machinery

_LOOP = f"""
let {{state}} = {FIRST_STATE};
for (let {{state}}Turn = 0; {{state}}Turn < {TURNS}; {{state}}Turn++) {{{{
  {{state}} = {NEXT_STATE};
  try {{{{
{{body}}
  }}}} catch (error) {{{{
    if (/is not (defined|a function)/.test(error)) throw error;
  }}}}
}}}}
"""
_DECLARES_VARIABLES = ("lexical_declaration", "variable_declaration")


def loop_of(driver: Program, state: str) -> Inputs:
    """What follows the entry's last import, function or class is repeated."""
    unchecked, entry = inputs_of(driver), find_entry(driver)
    # That guard would hide an error that ends the loop.
    source = unchecked.driver.files[entry].replace(GUARD.encode(), b"")
    statements = parts(read_module(entry, source).root)
    first = max((number + 1 for number, one in enumerate(statements) if _must_come_first(one)), default=0)
    if not statements[first:]:
        return Inputs(driver, (), unchecked.spell)
    start = statements[first].start_byte
    body = source[start:].decode(errors="replace").rstrip()
    # Indenting would change a string that spans lines.
    body = body if "`" in body or "\\\n" in body else textwrap.indent(body, "    ")
    head = source[:start].rstrip() + b"\n"
    looped = head + _LOOP.format(state=state, body=body).encode()
    module = read_module(entry, looped)
    bodies = [function.body.byte_range for function in module.functions]
    repeated = [*bodies, (looped.index(b"try {", len(head)), len(looped))]
    literals = [
        one
        for one in literals_of(module)
        if any(start <= one.start < end for start, end in repeated)
        and not (isinstance(one.value, tuple) and looped[one.start - 1 : one.start] == b"{")
    ]
    return Inputs(Program({**unchecked.driver.files, entry: looped}), literals, unchecked.spell)


def _must_come_first(statement: Node) -> bool:
    if statement.type in _DECLARES_VARIABLES:
        values = [value for part in parts(statement) if (value := part.child_by_field_name("value"))]
        is_definition = any(value.type in syntax.FUNCTIONS | syntax.CLASSES for value in values)
        return is_definition or "require(" in syntax.text(statement) or is_machinery(statement)
    if statement.type == "expression_statement":
        return parts(statement)[0].type == "string" or is_machinery(statement)
    return statement.type.endswith("_declaration") or statement.type in (
        "import_statement",
        "export_statement",
        "hash_bang_line",
    )
