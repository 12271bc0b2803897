"""Copies of a program whose driver passes other literals and checks nothing."""

import itertools
import random
import re
from collections.abc import Iterator

from tree_sitter import Node

from traceeval.backend import Program
from traceeval.backend.edits import Edit, edited, replacing
from traceeval_js.analysis import scopes
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Module, outline
from traceeval_js.parsing.syntax import field, parts, text
from traceeval_js.rewriting.paths import is_specifier

_SHARES_CHANGED = (0.5, 1.0, 0.25, 0.5, 0.75, 0.25)
_MACHINERY = re.compile(
    r"process\.on\(|const (?:progress|tall(?:y|ies)|signal(?:led)?)_* =|signal\.once\(|await events_*\.once\("
)
_ASSERT_MODULE = re.compile(r"(?:node:)?assert(?:/strict)?")


def twins(program: Program, driver_files: frozenset[str]) -> Iterator[Program]:
    """Yields copies of a program whose driver checks nothing and has some of its literals changed."""
    drivers = [one for one in outline(program).modules if one.path in driver_files and not one.root.has_error]
    unchecked = {module.path: list(without_checks(module)) for module in drivers}
    seen = [{module.path: edited(module.source, unchecked[module.path]) for module in drivers}]
    for seed, share in enumerate(_SHARES_CHANGED):
        chance = random.Random(seed)
        files = {
            module.path: edited(
                module.source, [*unchecked[module.path], *_other_inputs(module, chance, share)]
            )
            for module in drivers
        }
        if files not in seen:
            seen.append(files)
            yield Program({**program.files, **files}, program.empty_folders)


def _assertion_names(module: Module) -> dict[str, str]:
    """Each variable that holds `node:assert` or one of its functions, to the name that it was taken by."""
    found = {}
    for node in syntax.walk(module.root):
        if node.type == "string" and _ASSERT_MODULE.fullmatch(text(node)[1:-1]) and is_specifier(node):
            while node.type not in ("import_statement", "variable_declarator") and node.parent is not None:
                node = node.parent
            if node.parent is not None:
                for part in syntax.walk(parts(node)[0]):
                    if part.type in scopes.REFERENCES:
                        holder = part.parent
                        is_renamed = holder is not None and holder.type in (
                            "pair_pattern",
                            "import_specifier",
                        )
                        found[text(part)] = text(parts(holder)[0] if holder and is_renamed else part)
    return found


def _assertions(module: Module) -> Iterator[tuple[Node, str]]:
    names = _assertion_names(module)
    for node in syntax.walk(module.root):
        if node.type == "call_expression" and field(node, "arguments").type == "arguments":
            first, *rest = text(field(node, "function")).split(".")
            if first in names and all(part.isidentifier() for part in rest):
                yield node, rest[-1] if rest else names[first]


def without_checks(module: Module) -> Iterator[Edit]:
    """Yields the edits that keep assertions from failing.

    They add no function, so the nodes stay the same.
    """
    for call, method in _assertions(module):
        callee, (start, end) = text(field(call, "function")), field(call, "arguments").byte_range
        if method in ("rejects", "doesNotReject"):
            yield end - 1, end, ").catch(Boolean)"
        elif method in ("throws", "doesNotThrow"):
            # A promise runs its executor at once, and turns what that throws into a rejection.
            yield call.start_byte, start + 1, f"new Promise({callee}.bind(null, "
            yield end - 1, end, ")).catch(Boolean)"
        else:
            yield call.start_byte, start, "Array.of"
            # What was expected, and the message, would mislead once the inputs change.
            given = parts(field(call, "arguments"))
            for before, argument in itertools.pairwise(given):
                if _is_data(argument):
                    yield before.end_byte, argument.end_byte, ""
    for node in syntax.walk(module.root):
        if node.type == "assignment_expression" and field(node, "left").text == b"process.exitCode":
            yield replacing(field(node, "right"), "0")


def _other_inputs(module: Module, chance: random.Random, share: float) -> Iterator[Edit]:
    literals = list(literals_in(module))
    strings = [text(node) for node in literals if node.type == "string"]
    for node in literals:
        if chance.random() < share * (0.4 if node.type in ("array", "object") else 1):
            options = [option for option in _alternatives(node, strings) if option != text(node)]
            if options:
                yield replacing(node, chance.choice(options))


def literals_in(module: Module) -> Iterator[Node]:
    """The strings, numbers, booleans and plain data that a driver passes or stores."""
    checks = {field(call, "arguments").id for call, _ in _assertions(module)}
    pending = [module.root]
    while pending:
        node = pending.pop()
        if node.type in ("string", "number", "true", "false") or (
            node.type in ("array", "object") and _is_data(node)
        ):
            yield node
        inner = [child for child in node.named_children if _may_hold_input(child, node)]
        # What an assertion expects is no input.
        pending.extend(reversed([one for one in inner if not _is_data(one)] if node.id in checks else inner))


def _may_hold_input(child: Node, holder: Node) -> bool:
    if child.type == "string" and (holder.type == "expression_statement" or is_specifier(child)):
        return False
    if child.type in syntax.TYPES or is_machinery(child):
        return False
    is_name = child in (holder.child_by_field_name("key"), holder.child_by_field_name("name"))
    is_target = holder.type == "assignment_expression" and child == field(holder, "left")
    return not is_name and not is_target and child.type != "import_statement"


def is_machinery(node: Node) -> bool:
    """Whether it is a part of what stands in for the test's runner."""
    return node.type in ("expression_statement", "lexical_declaration") and bool(_MACHINERY.match(text(node)))


def _is_data(node: Node) -> bool:
    return not any(
        part.type in syntax.FUNCTIONS or part.type in scopes.REFERENCES for part in syntax.walk(node)
    )


def _alternatives(node: Node, strings: list[str]) -> list[str]:
    spelling = text(node)
    match node.type:
        case "true" | "false":
            return ["true", "false"]
        case "number" if spelling.isdigit() and (spelling == "0" or spelling[0] != "0"):
            return ["0", "1", str(int(spelling) + 1), str(int(spelling) * 2 + 3)]
        case "number":
            return ["0n", "1n"] if spelling.endswith("n") else ["0.0", "1.5"]
        case "string":
            half = [] if "\\" in spelling else [spelling[: len(spelling) // 2] + spelling[0]]
            return ["''", "'x'", "'7'", *half, *strings[:3]]
    items = [text(part) for part in parts(node)]
    return [spelling[0] + ", ".join(kept) + spelling[-1] for kept in ([], items[:1], items[1:], items[::-1])]
