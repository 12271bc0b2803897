"""Finds a file's tests, each with the suites, loops and conditions that it stands in."""

import functools
from collections.abc import Iterator

import attrs
from tree_sitter import Node

from traceeval.backend import reasons
from traceeval.backend.reasons import SkipError
from traceeval_js.analysis.scopes import bound_names
from traceeval_js.converting.contexts import ContextUse
from traceeval_js.converting.pieces import Piece, SetUp, dedented, piece
from traceeval_js.converting.registrations import Registration
from traceeval_js.converting.rewriting import Rewriter
from traceeval_js.converting.testfile import ParsedFile
from traceeval_js.parsing.shapes import own_nodes, parameters
from traceeval_js.parsing.syntax import field, has_token, line, parts, text, unparenthesized

_HOLE = "\x01"
_LOOPS = ("for_statement", "for_in_statement", "while_statement")


@attrs.define(kw_only=True, eq=False)
class Level:
    """The file, or a block of it that holds tests."""

    title: str = ""
    frame: tuple[str, str] | None = None
    """The code before and after its statements, where they cannot simply join those of the level above."""
    contexts: dict[str, ContextUse] = attrs.Factory(dict)
    """A test with subtests is a level, and this is its `t`."""
    must_end: bool = False
    setup: list[Piece] = attrs.Factory(list)
    hooks: list[Registration] = attrs.Factory(list)
    obstacle: SkipError | None = None

    @functools.cached_property
    def frame_piece(self) -> Piece:
        return piece("".join(self.frame or ()))


@attrs.frozen
class Case:
    """One test, or one row of a test's table, with the blocks that it is nested in."""

    levels: tuple[Level, ...]
    test: Registration | None
    """None where the checks are the last level's own statements."""
    label: str = ""
    row: Node | None = None
    """One row of the test's table."""

    @property
    def title(self) -> str:
        titles = [*(level.title for level in self.levels), self.label]
        return " > ".join(filter(None, titles)) or "(top level)"


class Suites:
    """Walks the nested suites of one file to list its cases."""

    def __init__(self, file: ParsedFile, rewriter: Rewriter) -> None:
        self._file = file
        self._rewriter = rewriter
        self._setup = SetUp(file, rewriter)
        self._holders: set[int] = set()
        """The ids of the nodes that hold a registration of a test."""
        self._open: list[Node] = []
        for node in file.variables.nodes:
            if (registration := file.registrations.get(node.id)) and registration.role in ("test", "suite"):
                self._mark(node)
        self._registrars: dict[int, Node] = {}
        """The identifiers, by id, that name a function which registers tests."""
        while self._find_registrars():
            pass

    def cases(self) -> Iterator[Case]:
        file = self._file
        uses = {name: file.context_use((file.root.id, name)) for name in file.root_contexts()}
        top = Level(contexts={name: use for name, use in uses.items() if use})
        yield from self._cases_in((), top, parts(file.root))

    def _mark(self, start: Node) -> None:
        node: Node | None = start
        while node is not None and node.id not in self._holders:
            self._holders.add(node.id)
            node = node.parent

    def _find_registrars(self) -> bool:
        known, variables = len(self._registrars), self._file.variables
        for node in variables.nodes if self._holders else ():
            function = variables.function_of(node) if node.type == "identifier" else None
            if function is None or function.id not in self._holders or node.id in self._registrars:
                continue
            if (parent := node.parent) and parent.type in ("call_expression", "arguments"):
                self._registrars[node.id] = function
                self._mark(node)
        return len(self._registrars) > known

    def _registration_in(self, statement: Node) -> Registration | None:
        node = statement
        while node.type in ("expression_statement", "await_expression", "return_statement") and parts(node):
            node = unparenthesized(parts(node)[0])
        return self._file.registrations.get(node.id)

    def _cases_in(self, above: tuple[Level, ...], level: Level, statements: list[Node]) -> Iterator[Case]:
        setup, holding = [], []
        for statement in statements:
            registration = self._registration_in(statement)
            if registration and registration.role not in ("test", "suite"):
                level.hooks.append(registration)
            elif statement.id in self._holders and not _only_defines(statement):
                holding.append((statement, registration))
            else:
                setup.append(statement)
        level.setup = self._setup.pieces(setup)
        levels = (*above, level)
        if any(use.assertions for use in level.contexts.values()) or (
            not above and not holding and self._is_script()
        ):
            yield Case(levels, None)
        for statement, registration in holding:
            if registration is None:
                yield from self._cases_under(levels, statement)
            else:
                yield from self._cases_of(levels, registration, line(statement))

    def _is_script(self) -> bool:
        """Whether the file has no tests but makes assertions as it runs."""
        code = [node for node in own_nodes(self._file.root) if node.type == "expression_statement"]
        exports = any(text(node).startswith(("exports", "module.exports")) for node in code)
        return not exports and any(
            text(node).startswith(("assert", "expect(")) or ".should." in text(node).partition("\n")[0]
            for node in code
        )

    def _cases_of(self, levels: tuple[Level, ...], test: Registration, row: int) -> Iterator[Case]:
        label = test.title or f"line {row}"
        function, context = test.function, test.context
        if function is None or (test.role == "test" and function.id not in self._holders):
            rows = parts(test.table) if test.table and test.table.type == "array" else []
            if test.obstacle or not rows or any(one.type == "spread_element" for one in rows):
                yield Case(levels, test, label)
            else:
                yield from (Case(levels, test, f"{label} [{index}]", one) for index, one in enumerate(rows))
            return
        level = Level(title=label, obstacle=test.obstacle)
        if context and (use := self._file.context_use((function.id, text(context)))):
            level.contexts, level.must_end = {text(context): use}, test.must_end and use.calls_end
        opener = "(async () => {" if has_token(function, "async") else "(() => {"
        if test.table:
            try:
                row_name, table = self._file.name("row"), self._rewriter.code(test.table)
                opener = opener.replace("()", f"({', '.join(map(text, parameters(function)))})", 1)
                level.frame = f"for (const {row_name} of {table}) {opener}", f"}})(...[{row_name}].flat());"
            except SkipError as error:
                level.obstacle = error
        elif any(
            self._file.variables.references(function, name)
            for parameter in parameters(function)[context is not None :]
            for name in bound_names([parameter])
        ):
            level.obstacle = level.obstacle or SkipError(reasons.UNSUPPORTED, "a suite with parameters")
        elif any(
            node.type in ("return_statement", "await_expression")
            for node in own_nodes(field(function, "body"))
        ):
            level.frame = opener, "})();"
        yield from self._inside(levels, level, field(function, "body"))

    def _inside(self, levels: tuple[Level, ...], level: Level, body: Node) -> Iterator[Case]:
        if body not in self._open:
            self._open.append(body)
            yield from self._cases_in(
                levels, level, parts(body) if body.type == "statement_block" else [body]
            )
            self._open.remove(body)

    def _cases_under(self, levels: tuple[Level, ...], statement: Node) -> Iterator[Case]:
        """Tests in a loop, under a condition or in a function: that code stays around each of them."""
        sites = list(self._sites(statement))
        for site in sites:
            level = Level()
            function = self._registrars.get(site.id)
            try:
                fillings = {other: self._filling(other, _HOLE if other == site else "") for other in sites}
                code = dedented(self._rewriter.code(statement, fillings), statement, self._file.content)
                before, _, after = code.partition(_HOLE)
                level.frame = (
                    before,
                    after if after.endswith(";") or statement.type in _LOOPS else f"{after};",
                )
            except SkipError as error:
                level.obstacle = error
            if function:
                level.title = " ".join(text(statement).split())[:60]
            yield from self._inside(levels, level, field(function, "body") if function else site)
        if not sites:
            obstacle = SkipError(reasons.UNSUPPORTED, "a test that is registered inside an expression")
            yield Case((*levels, Level(obstacle=obstacle)), None, f"line {line(statement)}")

    def _sites(self, node: Node) -> Iterator[Node]:
        """The outermost bodies in a statement that hold tests, and the names of functions that do."""
        for child in node.named_children:
            if child.id not in self._holders or (
                child.id in self._file.registrations and not _is_body(child, node)
            ):
                continue
            if child.id in self._registrars or _is_body(child, node):
                yield child
            else:
                yield from self._sites(child)

    def _filling(self, site: Node, inside: str) -> str:
        if function := self._registrars.get(site.id):
            listed = ", ".join(map(self._rewriter.code, parameters(function)))
            return f"({'async ' * has_token(function, 'async')}function ({listed}) {{{inside}}})"
        return f"{{{inside}}}"


def _is_body(node: Node, parent: Node) -> bool:
    if parent.type == "arrow_function":
        return field(parent, "body") == node
    return node.type in ("statement_block", "expression_statement") and parent.type != "program"


def _only_defines(statement: Node) -> bool:
    """Whether the statement makes functions and calls none."""
    is_body = statement.parent is not None and statement.parent.type == "arrow_function"
    return not is_body and not any(node.type == "call_expression" for node in own_nodes(statement))
