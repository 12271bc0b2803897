"""Copies whose driver passes other literals and checks nothing."""

import random
import re
from collections.abc import Iterator

from tree_sitter import Node

from traceeval.backend import Program
from traceeval.backend.edits import Edit, edited, replacing
from traceeval_java.parsing import syntax
from traceeval_java.parsing.sources import java_sources

_SHARES_CHANGED = (0.5, 1.0, 0.3, 0.3, 0.15, 0.15, 0.0, 0.0)
"""For each twin. At least one literal changes, and the fewer do, the less likely a crash."""

_LITERALS = frozenset(
    {"string_literal", "character_literal", "decimal_integer_literal", "hex_integer_literal"}
    | {"decimal_floating_point_literal", "true", "false"}
)
_HOLDS_INPUTS = frozenset(
    {"argument_list", "array_initializer", "variable_declarator", "assignment_expression"}
)
_WRAPS_INPUTS = frozenset({"unary_expression", "cast_expression", "parenthesized_expression"})
STRING_UNIT = re.compile(r"\\u+[0-9a-fA-F]{4}|\\[0-7]{1,3}|\\.|.", re.S)


def twins(program: Program, driver_files: frozenset[str]) -> Iterator[Program]:
    """Yields copies of a program whose driver checks nothing and has some of its literals changed."""
    sources = {path: source for path, source in java_sources(program).items() if path in driver_files}
    silencing: dict[str, list[Edit]] = {path: [] for path in sources}
    inputs: list[tuple[str, Node]] = []
    for path, source in sources.items():
        for node in checks_and_inputs(syntax.parse(source)):
            if node.type == "throw_statement":
                silencing[path].append(replacing(node, "{ }"))
            else:
                inputs.append((path, node))
    strings = sorted({syntax.text(node) for _, node in inputs if node.type == "string_literal"})
    made: list[Program] = []
    for seed, share in enumerate(_SHARES_CHANGED if inputs else ()):
        chance = random.Random(seed)
        edits = {path: list(found) for path, found in silencing.items()}
        for path, node in chance.sample(inputs, max(1, round(share * len(inputs)))):
            edits[path].append(replacing(node, _other(node, strings, chance)))
        changed = {path: edited(sources[path], found) for path, found in edits.items() if found}
        twin = Program({**program.files, **changed}, program.empty_folders)
        if twin not in made:
            made.append(twin)
            yield twin


def checks_and_inputs(root: Node) -> Iterator[Node]:
    """The statements that throw for a failed check, and the literals that are passed or stored."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == "throw_statement":
            if _is_failed_check(node):
                yield node
        elif node.type in _LITERALS:
            if _is_input(node):
                yield node
        elif node.type not in syntax.ANNOTATIONS:
            pending.extend(reversed(node.named_children))


def _is_failed_check(throw: Node) -> bool:
    """Says whether a `throw` is a failed check that can go.

    A method with a result must not run off its end.
    """
    thrown = syntax.parts(throw)[0].child_by_field_name("type")
    if thrown is None or syntax.dotted(thrown)[-1:] != ["AssertionError"]:
        return False
    around = throw.parent
    if around and around.type == "block":
        around = around.parent
    if around and around.type == "if_statement" and around.child_by_field_name("alternative") is None:
        return True
    while around and around.type not in ("method_declaration", "lambda_expression"):
        around = around.parent
    return around is None or syntax.text(around.child_by_field_name("type")) == "void"


def _is_input(literal: Node) -> bool:
    around = literal.parent
    while around and around.type in _WRAPS_INPUTS:
        around = around.parent
    return around is not None and around.type in _HOLDS_INPUTS and not syntax.text(literal).startswith('"""')


def _other(literal: Node, strings: list[str], chance: random.Random) -> str:
    """A literal of the same type. Numbers fit a byte, wherever they stand."""
    written = syntax.text(literal)
    match literal.type:
        case "true" | "false":
            choices = ["true", "false"]
        case "character_literal":
            choices = ["'a'", "'Z'", "'0'", "' '", "'-'"]
        case "string_literal":
            units = STRING_UNIT.findall(written[1:-1])
            swapped = [unit.swapcase() if len(unit) == 1 else unit for unit in units]
            texts: tuple[list[str], ...] = (
                [],
                units[: len(units) // 2],
                units[1:],
                units * 2,
                swapped,
                [*units, " x"],
            )
            choices = [chance.choice(strings), *(f'"{"".join(text)}"' for text in texts)]
        case "decimal_floating_point_literal":
            suffix = written[-1] if written[-1] in "fF" else ""
            choices = [number + suffix for number in ("0.0", "0.5", "1.0", "100.0")]
        case _:
            suffix = written[-1] if written[-1] in "lL" else ""
            near = int(written) if written.isdigit() and len(written) < 3 else 1
            choices = [f"{number}{suffix}" for number in (0, 1, 2, near + 1, max(0, near - 1), near // 2)]
    return chance.choice([choice for choice in choices if choice != written])
