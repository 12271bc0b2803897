"""Makes a driver repeat its calls in a loop."""

import re
import textwrap
from collections.abc import Sequence

from tree_sitter import Node

from traceeval.backend import Input, Inputs, Program
from traceeval.backend.edits import edited
from traceeval.backend.loops import FIRST_STATE, NEXT_STATE, TURNS
from traceeval_java.parsing import syntax
from traceeval_java.parsing.entry import find_entry
from traceeval_java.parsing.sources import java_sources
from traceeval_java.rewriting.inputs import GUARD_END, GUARD_START, inputs_of, literals_of

# A method that was left out throws a plain `Error`.
_BODY = f"""{{{{
        {{state}} = {FIRST_STATE};
        for (int {{state}}Turn = 0; {{state}}Turn < {TURNS}; {{state}}Turn++) {{{{
            {{state}} = {NEXT_STATE};
            try {{{{
{{body}}
            }}}} catch (Exception | AssertionError {{state}}Error) {{{{ }}}}
        }}}}
    }}}}"""
_NARROW_TYPE = re.compile(r"\b(?:byte|short|char|Byte|Short|Character)\b")
_GIVES_A_TYPE = ("array_creation_expression", "local_variable_declaration", "field_declaration")


def loop_of(driver: Program, state: str) -> Inputs:
    """The body of `main` is repeated."""
    unchecked, entry = inputs_of(driver), find_entry(driver).path
    source = unchecked.driver.files[entry]
    mains = [node for node in syntax.walk(syntax.parse(source)) if _is_main(node)]
    if len(mains) != 1 or (block := mains[0].child_by_field_name("body")) is None:
        return Inputs(driver, (), unchecked.spell)
    body = syntax.text(block)[1:-1]
    while body.startswith(GUARD_START) and body.endswith(GUARD_END):
        body = body[len(GUARD_START) : -len(GUARD_END)]
    body = textwrap.indent(textwrap.dedent(body).strip(), " " * 16)
    field = (mains[0].start_byte, mains[0].start_byte, f"public static long {state};\n\n    ")
    looped = edited(source, [field, (*block.byte_range, _BODY.format(state=state, body=body))])
    files = Program({**unchecked.driver.files, entry: looped})
    literals = []
    for path, content in java_sources(files).items():
        root = syntax.parse(content)
        literals += [one for one in literals_of(path, root) if _can_vary(one, root)]
    return Inputs(files, literals, unchecked.spell)


def _is_main(node: Node) -> bool:
    return node.type == "method_declaration" and syntax.name(node) == "main"


def _can_vary(literal: Input, root: Node) -> bool:
    """Says whether a literal may be computed.

    An array's items, a loop's start, a static field and a number that must be a constant to fit may not.
    """
    around = root.descendant_for_byte_range(literal.start, literal.end)
    while around and around.type != "for_statement":
        if around.type == "field_declaration" and "static" in syntax.modifiers(around):
            return False
        is_narrow = _NARROW_TYPE.search(syntax.text(around.child_by_field_name("type")))
        if around.type in _GIVES_A_TYPE and is_narrow and type(literal.value) is int:
            return False
        around = around.parent
    start = around and around.child_by_field_name("init")
    is_counter = start and start.start_byte <= literal.start < start.end_byte
    return not isinstance(literal.value, tuple) and not is_counter


def state_in(driver: Program, file: str, state: str) -> str:
    """The field's name, after as much of its class's as that file needs."""
    entry = find_entry(driver)
    if file == entry.path:
        return state
    is_beside = syntax.package(syntax.parse(driver.files[file])) == entry.package
    return f"{'.'.join(entry.nesting) if is_beside else entry.name}.{state}"


def picked(literal: Input, options: Sequence[str], number: str) -> str:
    """An element of an array, whose type the first option gives."""
    first, kind = (
        options[0],
        {bool: "boolean", int: "int", float: "double"}.get(type(literal.value), "String"),
    )
    if first.startswith("'"):
        kind = "char"
    elif kind == "int" and first[-1] in "lL":
        kind = "long"
    elif kind == "double" and first[-1] in "fF":
        kind = "float"
    return f"new {kind}[] {{{', '.join(options)}}}[(int) ({number})]"
