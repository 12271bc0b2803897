"""Copies of a program under other names. One name gets one new name, so scopes need no care."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from tree_sitter import Node

from traceeval.backend import Program, Renamed
from traceeval.backend.edits import Edit, edited, replacing
from traceeval_js.analysis import scopes
from traceeval_js.analysis.packages import TSCONFIG, Packages
from traceeval_js.cutting.lines import is_pragma
from traceeval_js.parsing import syntax
from traceeval_js.parsing.dialects import has_jsx
from traceeval_js.parsing.outline import Module, outline
from traceeval_js.parsing.syntax import field, text
from traceeval_js.rewriting.messages import blurred_messages
from traceeval_js.rewriting.paths import Paths, is_specifier

_STANDARD = frozenset(Path(__file__).with_name("standard_members.txt").read_text().split())
_WRAPPER_PARAMETERS = frozenset({"exports", "module", "require", "arguments", "__dirname", "__filename"})
_WORD = re.compile(r"[\w$]+")
_MAKING_BOTH = syntax.TYPED_PARAMETERS | {"enum_body", "export_statement"}
_TAGS = frozenset({"jsx_opening_element", "jsx_closing_element", "jsx_self_closing_element"})
_TEXT = frozenset({"string", "template_string", "regex"})


def renamed_copies(program: Program) -> Iterator[Renamed]:
    """A name that the program also spells in a string may be looked up by it, so later copies spare more."""
    modules = [module for module in outline(program).modules if not module.root.has_error]
    members, quoted = (
        (_defined_members(modules) | _variables_that_are_members(modules)) - _STANDARD,
        _quoted_words(program, modules),
    )
    methods = members & {function.key for module in modules for function in module.functions}
    exact = {syntax.string_value(node) for module in modules for node in _texts(module)}
    seen = []
    both = _variables_that_are_members(modules)
    if any(map(has_jsx, modules)):
        # An element names its factory without a word in the code.
        pragmas = (text(one) for module in modules for one in module.comments if is_pragma(one))
        factories = {"React", *_WORD.findall(" ".join(pragmas))}
        members, methods, both = members - factories, methods - factories, both | factories
    cautions: list[tuple[set[str], set[str], bool]] = [
        ((members - quoted) | (methods - exact), set(), True),
        (methods - quoted, set(), True),
        (set(), set(), True),
        (set(), quoted, False),
    ]
    for (renamed_members, spared, renames_files), messages in itertools.product(
        cautions, (blurred_messages(modules), {})
    ):
        paths = Paths(program, renames=renames_files)
        renamer = _Renamer(program, renamed_members, spared | (both - renamed_members), paths, messages)
        files = dict(program.files) | {module.path: renamer.rewrite(module) for module in modules}
        for path in files:
            if path.rpartition("/")[2] == "package.json" and "node_modules/" not in path:
                files[path] = paths.manifest(files[path], needs_name=_names_itself(files[path], exact))
        if TSCONFIG in files:
            files[TSCONFIG] = paths.compiler_settings(files[TSCONFIG])
        copy = Program({paths.moved[path]: content for path, content in files.items()}, program.empty_folders)
        if copy not in seen:
            seen.append(copy)
            yield Renamed(program=copy, paths=paths.moved)


def _variables_that_are_members(modules: list[Module]) -> set[str]:
    """TypeScript's parameter properties, members of enums and exports of namespaces. Each has one name."""
    names: list[Node] = []
    for module in modules:
        for node in syntax.find_all(module.root, _MAKING_BOTH, module.path):
            if node.type == "enum_body":
                names += (member.child_by_field_name("name") or member for member in syntax.parts(node))
            elif node.type == "export_statement":
                if node.parent != module.root and (declaration := node.child_by_field_name("declaration")):
                    names += scopes.declared_by(declaration)
            elif syntax.is_parameter_property(node):
                names.append(field(node, "pattern"))
    return {scopes.name_of(name) for name in names if name.type.endswith("identifier")}


def _names_itself(manifest: bytes, strings: set[str | None]) -> bool:
    names = (json.dumps(string.partition("/")[0]).encode()[:-1] for string in strings if string)
    return b'"exports"' in manifest and any(
        re.search(rb'"name"\s*:\s*' + re.escape(one), manifest) for one in names
    )


def _texts(module: Module) -> Iterator[Node]:
    return (node for node in syntax.walk(module.root) if node.type in _TEXT and not is_specifier(node))


def _quoted_words(program: Program, modules: list[Module]) -> set[str]:
    fragments = [
        text(part)
        for module in modules
        for node in _texts(module)
        for part in node.named_children
        if part.type != "template_substitution"
    ]
    fragments += (
        content.decode(errors="replace")
        for path, content in program.files.items()
        if path.endswith(".json") and not path.endswith("package.json")
    )
    return set(_WORD.findall(" ".join(fragments)))


def _defined_members(modules: list[Module]) -> set[str]:
    keys: list[Node | None] = []
    for node in (node for module in modules for node in syntax.walk(module.root)):
        match node.type:
            case (
                "pair"
                | "method_definition"
                | "field_definition"
                | "public_field_definition"
                | "export_specifier"
            ):
                keys += map(node.child_by_field_name, ("key", "name", "property", "alias"))
            case "shorthand_property_identifier":
                keys.append(node)
            case "assignment_expression":
                keys.append(field(node, "left").child_by_field_name("property"))
            case "export_statement" if declaration := node.child_by_field_name("declaration"):
                keys += scopes.declared_by(declaration)
    return {scopes.name_of(key) for key in keys if key is not None and key.type.endswith("identifier")}


class _Renamer:
    def __init__(
        self, program: Program, members: set[str], spared: set[str], paths: Paths, messages: Mapping[str, str]
    ) -> None:
        self._messages = messages
        self._aliases = Packages.of(program).compiler_options(TSCONFIG).get("paths", {})
        self._members, self._spared, self._paths = members, spared | _WRAPPER_PARAMETERS, paths
        self._taken = set(_WORD.findall(b" ".join(program.files.values()).decode(errors="replace")))
        self._new: dict[str, str] = {}
        self._numbers = itertools.count(1)
        self._variables: dict[int, scopes.Variable] = {}

    def rewrite(self, module: Module) -> bytes:
        self._variables = scopes.resolve(module.root)
        edits = [edit for node in syntax.walk(module.root) for edit in self._edits(node)]
        edits += [
            _without_comment(comment, module.source) for comment in module.comments if not is_pragma(comment)
        ]
        edits += (replacing(body := field(stub, "body"), text(body)) for stub in module.stubs)
        return edited(module.source, edits)

    def _fresh(self, name: str) -> str:
        while name not in self._new:
            candidate = f"{'T' if name[0].isupper() else 'n'}{next(self._numbers)}"
            if candidate not in self._taken:
                self._new[name] = candidate
        return self._new[name]

    def _variable(self, node: Node) -> str:
        name = scopes.name_of(node)
        return self._fresh(name) if node.start_byte in self._variables and name not in self._spared else name

    def _member(self, node: Node) -> str:
        name = scopes.name_of(node)
        return self._fresh(name) if name in self._members else text(node)

    def _edits(self, node: Node) -> Iterator[Edit]:
        match node.type:
            case "identifier" if node.parent and node.parent.type in _TAGS and text(node).islower():
                pass  # It is a tag such as `<a>`, and no variable.
            case "identifier" | "type_identifier":
                yield replacing(node, self._variable(node))
            case "string_fragment" if text(node) in self._messages:
                yield replacing(node, self._messages[text(node)])
            case "property_identifier":
                yield replacing(node, self._member(node))
            case "private_property_identifier":
                yield replacing(node, "#" + self._fresh(scopes.name_of(node)[1:]))
            case "statement_identifier":
                yield replacing(node, self._fresh(scopes.name_of(node)))
            case "shorthand_property_identifier" | "shorthand_property_identifier_pattern":
                yield replacing(node, _paired(self._member(node), ": ", self._variable(node)))
            case "string" if is_specifier(node):
                yield node.start_byte + 1, node.end_byte - 1, self._paths.specifier(text(node)[1:-1])
            case "import_specifier":
                name = field(node, "name")
                local = self._variable(node.child_by_field_name("alias") or name)
                yield replacing(node, _paired(self._imported(name), " as ", local))
            case "export_specifier":
                name = field(node, "name")
                own = self._variable(name) if _source_of(node) is None else self._imported(name)
                yield replacing(
                    node, _paired(own, " as ", self._member(node.child_by_field_name("alias") or name))
                )
            case "namespace_export":
                yield replacing(node.children[-1], self._member(node.children[-1]))
            case "export_statement" if not syntax.has_token(node, "default"):
                yield from self._export_apart(node)

    def _imported(self, name: Node) -> str:
        source = _source_of(name) or ""
        is_ours = source.startswith((".", "#")) or any(fnmatchcase(source, one) for one in self._aliases)
        return self._member(name) if is_ours else text(name)

    def _export_apart(self, statement: Node) -> Iterator[Edit]:
        """`export function map` cannot get a new name and keep the old one for its importers."""
        if (declaration := statement.child_by_field_name("declaration")) is None:
            return
        pairs = [(self._variable(name), self._member(name)) for name in scopes.declared_by(declaration)]
        if any(variable != member for variable, member in pairs):
            listed = ", ".join(_paired(variable, " as ", member) for variable, member in pairs)
            if declaration.type != "function_signature":
                yield statement.start_byte, statement.start_byte, f"export {{ {listed} }};\n"
            keyword = next(child for child in statement.children if child.type == "export")
            yield keyword.start_byte, (keyword.next_sibling or keyword).start_byte, ""


def _paired(first: str, link: str, second: str) -> str:
    return first if first == second else first + link + second


def _source_of(node: Node) -> str | None:
    while node.type not in ("import_statement", "export_statement") and node.parent is not None:
        node = node.parent
    source = node.child_by_field_name("source")
    return source and syntax.string_value(source)


def _without_comment(comment: Node, source: bytes) -> Edit:
    start, end = comment.byte_range
    line_start = source.rfind(b"\n", 0, start) + 1
    line_end = source.find(b"\n", end) + 1 or len(source)
    if not (source[line_start:start] + source[end:line_end]).strip():
        return line_start, line_end, ""
    # A comment with a line break in it can end a statement.
    return start, end, "\n" if b"\n" in source[start:end] else " " if source[end:line_end].strip() else ""
