"""Copies code out of a test file, without its framework and with imports that work from the new place."""

import bisect
import posixpath
import re
from collections.abc import Mapping

from tree_sitter import Node

from traceeval.backend.reasons import MOCKS, SkipError
from traceeval_js.analysis.resolution import is_relative, joined, relative_specifier
from traceeval_js.converting.assertions import Assertions, is_used
from traceeval_js.converting.checks import Writer, unsupported
from traceeval_js.converting.frameworks import package_chain
from traceeval_js.converting.testfile import ParsedFile
from traceeval_js.parsing.shapes import VARIABLE_DECLARATIONS, arguments, callee_name, required
from traceeval_js.parsing.syntax import TYPED_PARAMETERS, TYPES, field, parts, string_value, text

_GAP = "\0"
"""Marks where a statement was, so that its line can go too."""
_EMPTIED_LINE = re.compile(r"(?m)^[ \t]*\0[ \t]*\r?\n|\0")
_CHAINS = frozenset({"call_expression", "member_expression", "subscript_expression"})
_PARAMETERS = TYPED_PARAMETERS | {"formal_parameters"}
_ALIASES = {"power-assert": "node:assert"}


class Rewriter:
    """Gives the code of any node in a test file, with its assertions and imports rewritten."""

    def __init__(self, file: ParsedFile) -> None:
        self._file = file
        self._assertions = Assertions(file, self._render)
        words = sorted(file.frameworks.names | {"should", "require", "import", "export", "this"})
        pattern = rb"(?<![\w$])(?:%s)(?![\w$])" % b"|".join(re.escape(word.encode()) for word in words)
        self._marks = [match.start() for match in re.finditer(pattern, file.content)]
        self._replaced: Mapping[int, str] = {}

    def code(self, node: Node, replaced: Mapping[Node, str] | None = None) -> str:
        """Returns a node's rewritten code. Raises `SkipError` if anything of a framework would be left."""
        self._replaced = {old.id: new for old, new in (replaced or {}).items()}
        marks = self._marks
        if replaced:
            self._marks = sorted([*marks, *(old.start_byte for old in replaced)])
        try:
            return _EMPTIED_LINE.sub("", self._render(node)).replace("\r\n", "\n")
        finally:
            self._marks = marks

    def specifier(self, written: str, *, is_esm: bool) -> str:
        file = self._file
        target = file.modules.resolver.resolve(file.path, written, is_esm=is_esm)
        if target.kind == "file":
            return relative_specifier(file.location, target.name)
        if is_relative(written) and not (path := joined(file.path, written)).startswith(".."):
            return relative_specifier(file.location, path)
        return _ALIASES.get(written, written)

    def _render(self, node: Node) -> str:
        if node.id in self._replaced:
            return self._replaced[node.id]
        first = bisect.bisect_left(self._marks, node.start_byte)
        if first == len(self._marks) or self._marks[first] >= node.end_byte:
            return text(node)
        if (replacement := self._replacement(node)) is not None:
            return replacement
        pieces, position = [], node.start_byte
        for child in node.named_children:
            pieces += [
                self._file.content[position : child.start_byte].decode(errors="replace"),
                self._render(child),
            ]
            position = child.end_byte
        return "".join(pieces) + self._file.content[position : node.end_byte].decode(errors="replace")

    def is_import_of_ours(self, node: Node) -> bool:
        is_replaced = node == self._file.own_assert and self._file.name("assert") == "assert"
        return is_replaced or node.id in self._file.frameworks.imports

    def _replacement(self, node: Node) -> str | None:
        kind = node.type
        if self.is_import_of_ours(node):
            return _removed(node) if kind == "import_statement" else "undefined"
        if kind in TYPES:
            return text(node)
        if kind == "expression_statement":
            return self._statement(node)
        if kind in VARIABLE_DECLARATIONS and any(map(self.is_import_of_ours, parts(node))):
            kept = [self._render(part) for part in parts(node) if not self.is_import_of_ours(part)]
            return f"{text(node.children[0])} {', '.join(kept)};" if kept else _removed(node)
        if kind in ("import_statement", "export_statement", "import_require_clause") and (
            source := node.child_by_field_name("source")
        ):
            moved = quoted(self.specifier(string_value(source) or "", is_esm=True))
            return moved.join(text(node).rsplit(text(source), 1))
        if kind == "call_expression" and (loaded := self._load(node)):
            return loaded
        if kind in _CHAINS and (writer := self._assertions.replace(node)):
            return _expression(writer, node)
        if kind in (*_CHAINS, "identifier", "shorthand_property_identifier"):
            self._refuse_leftover(node)
        return None

    def _statement(self, statement: Node) -> str | None:
        expression = parts(statement)[0]
        is_setting = expression.type == "assignment_expression" and text(expression).startswith(
            ("chai.config.", "chai.Assertion.", "should.config.", "jasmine.DEFAULT_")
        )
        if is_setting or self.is_import_of_ours(expression) or package_chain(required(expression)):
            return _removed(statement)
        if expression.type not in _CHAINS or not (writer := self._assertions.replace(expression)):
            return None
        if not writer.steps:
            return _removed(statement)
        code = ", ".join(writer.steps)
        return f"void {code};" if code.startswith(("(", "[", "`")) else f"{code};"

    def _load(self, call: Node) -> str | None:
        callee, given = callee_name(call), arguments(call)
        if callee not in ("require", "import") or not given or (written := _static_path(given[0])) is None:
            return None
        if package_chain(written):
            raise unsupported(f"{written} used as a value")
        return f"{callee}({quoted(self.specifier(written, is_esm=callee == 'import'))})"

    def _refuse_leftover(self, node: Node) -> None:
        chain = self._file.frameworks.chain(node)
        if chain is None or (node.parent and node.parent.type in _PARAMETERS):
            return
        if node.id in self._file.registrations and not chain.context:
            raise unsupported(f"{chain.words[0]} called from a helper or from another test")
        if chain.context and (not chain.links or chain.words[0] == "context"):
            return
        # Longer chains are taken apart until what is left is an assertion, or this.
        if len(chain.links) > 1 and node.type in _CHAINS:
            return
        what = text(node).partition("(")[0]
        is_mock = chain.words[:1] in (["mock"], ["jest"], ["vi"], ["spyOn"], ["jasmine"])
        raise SkipError(MOCKS, what) if is_mock else unsupported(what)


def quoted(specifier: str) -> str:
    """Writes an import specifier as a string literal in single quotes."""
    return "'" + specifier.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _removed(statement: Node) -> str:
    is_in_list = statement.parent is not None and statement.parent.type in ("program", "statement_block")
    following = statement.next_named_sibling
    needs_separator = following is not None and text(following).startswith(("(", "[", "`"))
    return _GAP if is_in_list and not needs_separator else ";"


def _expression(writer: Writer, node: Node) -> str:
    if not writer.steps:
        return "undefined"
    if is_used(node) and not writer.is_promise:
        writer.steps.append(writer.value or "true")
    code = writer.expression()
    # A bracket at the start of a line could continue a line before it that has no semicolon.
    parent = node.parent
    while parent is not None and parent.start_byte == node.start_byte:
        if parent.type == "expression_statement" and code.startswith("("):
            return f"Array.of{code}.pop()"
        parent = parent.parent
    return code


def _static_path(node: Node) -> str | None:
    """A string, or a path that is put together from `__dirname` and strings."""
    if node.type == "binary_expression" and text(field(node, "left")) == "__dirname":
        rest = string_value(field(node, "right"))
        return f".{rest}" if rest and rest.startswith("/") else None
    if callee_name(node) in ("path.join", "path.resolve", "join", "resolve"):
        given = arguments(node)
        steps = [string_value(step) for step in given[1:]]
        if given and text(given[0]) == "__dirname" and None not in steps:
            return "./" + posixpath.normpath("/".join([".", *filter(None, steps)]))
    return string_value(node)
