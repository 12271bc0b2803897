"""Copies with other identifiers, files and packages, and no comments.

A spelling gets one new spelling everywhere, which keeps overloads, overrides and shadowing as they were.
What has to be worked out is which uses of it mean something outside the program.
"""

import itertools
import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from traceeval.backend import Program, Renamed
from traceeval.backend.edits import Edit, edited, replacing
from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.bodies import read_every_method, read_program
from traceeval_java.analysis.facts import Call
from traceeval_java.analysis.model import UNKNOWN
from traceeval_java.analysis.outline import Outline
from traceeval_java.analysis.scopes import File
from traceeval_java.parsing import syntax
from traceeval_java.rewriting.messages import blurred_messages

_IDENTIFIERS = frozenset({"identifier", "type_identifier"})
_QUALIFIED = frozenset({"scoped_identifier", "scoped_type_identifier", "field_access"})
_DECLARES_ITS_NAME = frozenset(
    {"variable_declarator", "formal_parameter", "catch_formal_parameter", "enum_constant", "resource"}
    | {"enhanced_for_statement", "instanceof_expression", *syntax.TYPE_DECLARATIONS}
)
_DECLARES_ITS_IDENTIFIERS = frozenset(
    {"inferred_parameters", "type_pattern", "record_pattern_component", "labeled_statement"}
)
_NAMES_A_METHOD = frozenset({"method_declaration", "method_invocation"})
_NAMES_AN_ELEMENT = {"element_value_pair": "key", "annotation_type_element_declaration": "name"}
_KNOWN_TO_THE_JVM = frozenset({"Main", "serialVersionUID", "serialPersistentFields", "this", "_"})
_METHODS_KNOWN_TO_THE_JVM = frozenset(
    {"main", "readObject", "writeObject", "readResolve", "writeReplace", "readObjectNoData"}
)


def renamed_copies(program: Program) -> list[Renamed]:
    """The most thorough first. Later ones keep messages, and names that the program may use as data."""
    with jdk_api.LOCK:
        names = _Names(Outline(program))
    in_strings = names.words_in_strings
    printable = in_strings | names.constants
    copies: list[Renamed] = []
    for kept in (set(), in_strings, printable, printable | names.classes | names.packages | names.unsure):
        for blurs in (True, False):
            copy = _copy(program, names, kept, blurs)
            if copy not in copies:
                copies.append(copy)
    return copies


class _Names:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        reading = read_program(outline)
        read_every_method(reading)
        self._foreign = reading.foreign
        bodies = [*reading.bodies.values(), *reading.static_initializers.values()]
        self.unsure = {
            fact.name
            for body in bodies
            for fact, _ in body.facts
            if isinstance(fact, Call) and fact.method is None and fact.receiver.type is UNKNOWN
        }
        """Methods that are called on something whose type could not be told."""
        self.files = outline.files
        self.packages = {segment for file in self.files for segment in file.package.split(".") if segment}
        self.classes = {syntax.name(cls.node) for cls in outline.classes}
        self.constants: set[str] = set()
        self.words_in_strings: set[str] = set()
        self.all_spellings: set[str] = set()
        self._declared = set(self.packages)
        identifiers = {file.path: self._survey(file) for file in self.files}
        self._methods = self._renamable_methods()
        self._declared -= _KNOWN_TO_THE_JVM
        self.uses = {
            file.path: [node for node in identifiers[file.path] if self._is_own(node, file)]
            for file in self.files
        }
        """The identifiers that can be renamed."""

    def _survey(self, file: File) -> list[Node]:
        identifiers = []
        for node in syntax.walk(file.root):
            kind = node.type
            if kind in _IDENTIFIERS:
                identifiers.append(node)
                self.all_spellings.add(syntax.text(node))
            elif kind in _DECLARES_ITS_NAME:
                self._declared.add(syntax.name(node))
                if kind == "enum_constant":
                    self.constants.add(syntax.name(node))
            elif kind in _DECLARES_ITS_IDENTIFIERS:
                self._declared.update(
                    syntax.text(part) for part in node.children if part.type == "identifier"
                )
            elif kind == "lambda_expression" and node.children[0].type == "identifier":
                self._declared.add(syntax.text(node.children[0]))
            elif kind == "string_literal":
                self.words_in_strings.update(re.findall(r"\w+", syntax.text(node)))
        return identifiers

    def _renamable_methods(self) -> set[str]:
        own: set[str] = set()
        fixed = set(_METHODS_KNOWN_TO_THE_JVM)
        for cls in self._outline.classes:
            names = {
                name for ancestor in cls.ancestors if ancestor.is_in_program for name in ancestor.methods
            }
            own |= names
            outside = [ancestor for ancestor in cls.ancestors if not ancestor.is_in_program]
            fixed.update(name for name in names if any(name in ancestor.methods for ancestor in outside))
            if cls.node.type == "enum_declaration":
                fixed.update(("values", "valueOf"))
            for written in cls.written_methods:
                may_override = cls.has_unknown_ancestor and written.method.flags.isdisjoint(
                    ("static", "private")
                )
                if may_override or written.node.type == "annotation_type_element_declaration":
                    fixed.add(written.method.name)
        # A record's component and its accessor share a name.
        self._declared -= fixed.intersection(name for cls in self._outline.classes for name in cls.components)
        return own - fixed

    def _is_own(self, node: Node, file: File) -> bool:
        name, parent = syntax.text(node), node.parent
        if parent is None or (name not in self._declared and name not in self._methods):
            return False
        if _is_method_name(node, parent):
            return name in self._methods and node not in self._foreign
        if parent.type in _NAMES_AN_ELEMENT and node == parent.child_by_field_name(
            _NAMES_AN_ELEMENT[parent.type]
        ):
            return False
        creation = parent.parent if parent.type == "generic_type" else parent
        if creation and creation.type == "object_creation_expression" and creation.children[0].type != "new":
            return name in self._declared and node not in self._foreign  # As in outer.new Inner().
        if parent.type in _QUALIFIED or node.type == "type_identifier" or parent.type in syntax.ANNOTATIONS:
            verdict = self._judge_as_type_or_package(node, file)
            if verdict is not None:
                return verdict
        return name in self._declared and node not in self._foreign

    def _judge_as_type_or_package(self, node: Node, file: File) -> bool | None:
        """Says whether a name of a type or package is the program's own. Gives None if it is neither."""
        whole = node
        while whole.parent and whole.parent.type in _QUALIFIED:
            whole = whole.parent
        segments = [part for part in syntax.walk(whole) if part.type in _IDENTIFIERS]
        names = syntax.dotted(whole)
        name, context = syntax.text(node), whole.parent.type if whole.parent else ""
        if context == "package_declaration":
            return name in self._declared
        if context == "import_declaration":
            return self._is_own_import(names, segments.index(node))
        if whole.type == "field_access" and not re.fullmatch(r"[\w$.\s]+", syntax.text(whole)):
            return None
        scope = self._outline.scope_around(node)
        position = min(segments.index(node), len(names) - 1)
        if scope is None or not names:
            return None
        if scope.simple_type(names[0], node.start_byte) is None and len(names) > 1:
            if self._outline.universe.qualified(names) or whole.type != "field_access":
                return self._is_own_import(names, position)
            for count in range(2, len(names)):
                if self._outline.universe.qualified(names[:count]):
                    return self._is_own_import(names[:count], position) if position < count else None
        if whole.type == "field_access":
            return None
        named = scope.named_type(names[: position + 1], node.start_byte)
        return name in self._declared and not named.variable and bool(named.cls and named.cls.is_in_program)

    def _is_own_import(self, names: list[str], position: int) -> bool:
        universe = self._outline.universe
        if position == len(names) - 1 and (holder := universe.qualified(names[:-1])):
            last = names[-1]
            if methods := holder.methods_named(last):
                return last in self._methods and methods[0].owner.is_in_program
            if field := holder.field(last):
                return last in self._declared and field.owner.is_in_program
        prefixes = [".".join(names[:count]) for count in range(1, len(names) + 1)]
        is_own = prefixes[-1] in universe.packages or any(prefix in universe.top_level for prefix in prefixes)
        return is_own and names[position] in self._declared


def _is_method_name(node: Node, parent: Node) -> bool:
    if parent.type == "method_reference":
        return node == parent.children[-1]
    return parent.type in _NAMES_A_METHOD and node == parent.child_by_field_name("name")


def _copy(program: Program, names: _Names, kept: set[str], blurs: bool) -> Renamed:
    spellings = (syntax.text(node) for uses in names.uses.values() for node in uses)
    new = _fresh_names(dict.fromkeys(name for name in spellings if name not in kept), names.all_spellings)
    files, paths = dict(program.files), {path: path for path in program.files}
    for file in names.files:
        del files[file.path]
    for file in names.files:
        edits = [
            replacing(node, new[syntax.text(node)])
            for node in names.uses[file.path]
            if syntax.text(node) in new
        ]
        edits += blurred_messages(file.root) if blurs else ()
        paths[file.path] = _new_path(file, new, files)
        files[paths[file.path]] = edited(file.source, [*edits, *_without_comments(file)])
    return Renamed(program=Program(files, program.empty_folders), paths=paths)


def _fresh_names(old_names: Iterable[str], taken: set[str]) -> dict[str, str]:
    """Makes up a new name for each old one. They follow Java's conventions of case, and say nothing else."""
    numbers = itertools.count(1)
    new = {}
    for old in old_names:
        stem = "K_" if old.isupper() and len(old) > 1 else "Cl" if old[0].isupper() else "n"
        new[old] = next(name for number in numbers if (name := f"{stem}{number}") not in taken)
    return new


def _new_path(file: File, new: dict[str, str], taken: dict[str, bytes]) -> str:
    *folders, stem = file.path.removesuffix(".java").split("/")
    path = "/".join(new.get(part, part) for part in (*folders, stem)) + ".java"
    return file.path if path in taken else path


def _without_comments(file: File) -> Iterator[Edit]:
    source = file.source
    for node in syntax.walk(file.root):
        if node.type in syntax.COMMENTS:
            line_start = source.rfind(b"\n", 0, node.start_byte) + 1
            ends_line = source[node.end_byte : node.end_byte + 1] in (b"\n", b"")
            if ends_line and not source[line_start : node.start_byte].strip():
                yield line_start, node.end_byte + 1, ""
            elif ends_line:
                yield len(source[: node.start_byte].rstrip(b" \t")), node.end_byte, ""
            else:
                yield node.start_byte, node.end_byte, " "
