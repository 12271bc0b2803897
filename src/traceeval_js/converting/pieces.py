"""Divides a test file's set-up into pieces, and picks those that one test's driver needs."""

import re
from collections.abc import Iterable, Iterator, Sequence

import attrs
from tree_sitter import Node

from traceeval.backend.reasons import SkipError
from traceeval_js.analysis import scopes
from traceeval_js.analysis.scopes import bound_names, declared_names, hoisted_names
from traceeval_js.converting.relevance import matters_to, owned_names
from traceeval_js.converting.rewriting import Rewriter, quoted
from traceeval_js.converting.testfile import ParsedFile
from traceeval_js.parsing.shapes import NAMED_DECLARATIONS, VARIABLE_DECLARATIONS, own_nodes, required
from traceeval_js.parsing.syntax import field, parse, parts, string_value, text, walk

_CHECK = re.compile(r"\b(nodeA|a)ssert\b|\bexpect\(|\.should\b")


@attrs.frozen(eq=False)
class Piece:
    """A bit of a driver's code, with the variables that it uses and those that make it necessary."""

    code: str
    uses: frozenset[str]
    wanted_for: frozenset[str] | None = None
    """It is needed once any of these variables is used. None means always."""
    declares: frozenset[str] = frozenset()
    obstacle: SkipError | None = None
    frame: tuple[str, str] | None = None
    """For one name of an import: what goes before and after the list of those that are needed."""
    runs_calls: bool = False


def piece(code: str, *declares: str, frame: tuple[str, str] | None = None) -> Piece:
    """Makes a piece that is always needed or, if it declares variables, is needed once one is used."""
    whole = code.join(frame) if frame else code
    uses = _variables_in(whole.encode())
    return Piece(code, uses, frozenset(declares) or None, frozenset(declares), frame=frame)


def _variables_in(code: bytes) -> frozenset[str]:
    """Returns the variables that some code declares at its top level or takes from outside."""
    roots = (parse(code, suffix) for suffix in (".js", ".ts", ".tsx"))
    root = next((root for root in roots if not root.has_error), None) or parse(code, ".ts")
    declared = scopes.resolve(root)
    names = (node for node in walk(root) if node.type in scopes.REFERENCES)
    found = {text(node) for node in names if declared.get(node.start_byte, (root.id,))[0] == root.id}
    # An element is built by `React.createElement`, unless the compiler is told otherwise.
    return frozenset(found | {"React", "h"} if b"</" in code or b"/>" in code else found)


def needed(pieces: Iterable[Piece], *, every_call: bool = False) -> set[Piece]:
    """Picks the pieces that are always needed, and those that they need in turn.

    Raises the obstacle of the first needed piece that has one.
    """
    waiting: dict[str, list[Piece]] = {}
    pending = []
    for one in pieces:
        if one.wanted_for is None or (every_call and one.runs_calls):
            pending.append(one)
        for name in one.wanted_for or ():
            waiting.setdefault(name, []).append(one)
    kept: set[Piece] = set()
    while pending:
        one = pending.pop()
        if one.obstacle:
            raise SkipError(one.obstacle.reason, one.obstacle.detail)
        if one not in kept:
            kept.add(one)
            for name in sorted(one.uses):
                pending += waiting.pop(name, ())
    return kept


def written(pieces: Sequence[Piece]) -> Iterator[str]:
    """Yields the code of the pieces. Neighbours with the same frame are joined into one statement."""
    position = 0
    while position < len(pieces):
        first, end = pieces[position], position + 1
        while first.frame and end < len(pieces) and pieces[end].frame == first.frame:
            end += 1
        code = ", ".join(one.code for one in pieces[position:end])
        yield code.join(first.frame) if first.frame else code
        position = end


def dedented(code: str, node: Node, content: bytes) -> str:
    """Removes the indentation of the node's first line from its code, unless that could change a string."""
    before = content[node.start_byte - node.start_point[1] : node.start_byte]
    indentation = before[: len(before) - len(before.lstrip(b" \t"))].decode()
    if "\\\n" in code or any("\n" in part for part in re.findall(r"`[^`]*`", code)):
        return code
    return code.replace("\n" + indentation, "\n")


class SetUp:
    """Turns the statements around tests into pieces."""

    def __init__(self, file: ParsedFile, rewriter: Rewriter) -> None:
        self._file = file
        self._rewriter = rewriter

    def pieces(self, statements: Sequence[Node]) -> list[Piece]:
        owned = {name for statement in statements for name in owned_names(statement)}
        return [
            one
            for statement in statements
            for one in self._split(statement, owned)
            if one.code or one.obstacle
        ]

    def _split(self, statement: Node, owned: set[str]) -> Iterator[Piece]:
        if self._rewriter.is_import_of_ours(statement) or statement.type in (
            "hash_bang_line",
            "empty_statement",
        ):
            return
        if statement.type == "import_statement" and parts(statement)[0].type == "import_clause":
            yield from self._import(statement)
        elif statement.type in VARIABLE_DECLARATIONS:
            keyword = text(statement.children[0])
            for declarator in parts(statement):
                if not self._rewriter.is_import_of_ours(declarator):
                    yield from self._declarator(keyword, declarator, owned)
        else:
            yield self._whole(statement, "", owned)

    def _whole(self, node: Node, keyword: str, owned: set[str]) -> Piece:
        declares = frozenset([*declared_names(node), *hoisted_names(node)])
        wanted = matters_to(node, owned)
        runs_calls = any(part.type == "call_expression" and not required(part) for part in own_nodes(node))
        try:
            code, obstacle = dedented(self._rewriter.code(node), node, self._file.content), None
        except SkipError as error:
            code, obstacle = "", error
        if runs_calls and _CHECK.search(code or text(node)):
            wanted = None
        if code:
            code = _terminated(f"{keyword} {code}" if keyword else code, node)
        return Piece(code, piece(code).uses, wanted, declares, obstacle, runs_calls=runs_calls)

    def _declarator(self, keyword: str, declarator: Node, owned: set[str]) -> Iterator[Piece]:
        name, value = field(declarator, "name"), declarator.child_by_field_name("value")
        specifier = required(value) if value else None
        if (
            specifier
            and name.type == "object_pattern"
            and all(part.type != "rest_pattern" for part in parts(name))
        ):
            frame = (
                f"{keyword} {{ ",
                f" }} = require({quoted(self._rewriter.specifier(specifier, is_esm=False))});",
            )
            yield from (piece(text(part), *bound_names([part]), frame=frame) for part in parts(name))
        else:
            yield self._whole(declarator, keyword, owned)

    def _import(self, statement: Node) -> Iterator[Piece]:
        specifier = string_value(field(statement, "source")) or ""
        source = quoted(self._rewriter.specifier(specifier, is_esm=True))
        commonjs = self._commonjs_behind(specifier)
        modules = self._file.modules
        target = modules.resolver.resolve(self._file.path, specifier, is_esm=True)
        for part in parts(parts(statement)[0]):
            exports = f"(await import({source})).default"
            if part.type == "named_imports":
                for item in parts(part):
                    local = text(parts(item)[-1])
                    if commonjs is None or text(field(item, "name")) == "default":
                        yield piece(text(item), local, frame=("import { ", f" }} from {source};"))
                    else:
                        yield piece(
                            ": ".join(map(text, parts(item))), local, frame=("const { ", f" }} = {exports};")
                        )
                continue
            local = text(part if part.type == "identifier" else parts(part)[0])
            if target.kind == "file" and target.name.endswith(".json") and part.type == "identifier":
                yield piece(f"const {local} = {modules.data(target.name)};", local)
            elif commonjs is not None and (part.type == "namespace_import" or b"__esModule" in commonjs):
                yield piece(f"const {local} = {exports}{'.default' * (part.type == 'identifier')};", local)
            else:
                yield piece(f"import {text(part)} from {source};", local)

    def _commonjs_behind(self, specifier: str) -> bytes | None:
        """The CommonJS file that an import names, if a test runner would have turned it into a `require`."""
        file, modules = self._file, self._file.modules
        target = modules.resolver.resolve(file.path, specifier, is_esm=True)
        is_native = file.is_transpiled or (
            modules.layout.is_declared_esm(file.path) and "vitest" not in text(file.root)
        )
        try:
            if is_native or target.kind != "file" or modules.is_esm(target.name):
                return None
        except SkipError:
            return None
        return modules.layout.read(target.name)


def _terminated(code: str, node: Node) -> str:
    """Adds the semicolon that keeps the next piece from continuing this code, if it needs one."""
    is_block = node.type in NAMED_DECLARATIONS or (
        node.type.endswith(("_statement", "_block")) and node.type != "expression_statement"
    )
    return code if code.endswith(";") or (is_block and code.endswith("}")) else f"{code};"
