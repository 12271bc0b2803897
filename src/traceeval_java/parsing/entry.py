"""Finds the class that starts a program."""

import functools
import re
from collections.abc import Iterator

import attrs
from tree_sitter import Node

from traceeval.backend import InputError, Program
from traceeval_java.parsing import syntax
from traceeval_java.parsing.sources import java_sources

_MAY_HAVE_MAIN = re.compile(rb"main\b(?<!\wmain)")  # A pattern that starts with a literal is searched faster.
_LOOKS_LIKE_MAIN = re.compile(rb"\bstatic\b[\w\s]*\bvoid\s+main\s*\(")


@attrs.frozen
class Entry:
    """The class whose `main` starts a program, and the file that holds it."""

    path: str
    package: str
    nesting: tuple[str, ...]
    """The class's simple name, after those of the classes around it."""

    @property
    def name(self) -> str:
        return self._joined(".")

    @property
    def binary_name(self) -> str:
        return self._joined("$")

    def _joined(self, separator: str) -> str:
        return f"{self.package}.{separator.join(self.nesting)}".removeprefix(".")


def find_entry(program: Program) -> Entry:
    """Finds the only class with a `main` method, or of several the one named `Main`.

    Raises `InputError` if that does not settle it.
    """
    entries = [
        entry
        for path, source in java_sources(program).items()
        if _MAY_HAVE_MAIN.search(source)
        for entry in _entries_in(path, source)
    ]
    if not entries:
        raise InputError("No class has `public static void main(String[])`; add that to the one that starts.")
    chosen = entries if len(entries) == 1 else [entry for entry in entries if entry.nesting[-1] == "Main"]
    if len(chosen) != 1:
        names = ", ".join(sorted(entry.name for entry in entries))
        raise InputError(f"Several classes have a main method ({names}); name exactly one of them Main.")
    return chosen[0]


@functools.lru_cache(maxsize=64)
def _entries_in(path: str, source: bytes) -> tuple[Entry, ...]:
    root = syntax.parse(source)
    package = syntax.package(root)
    found = tuple(Entry(path, package, nesting) for nesting in _classes_with_main(root, ()))
    if not found and root.has_error and _LOOKS_LIKE_MAIN.search(source):
        # Either javac will say what is wrong, or the syntax is newer than our parser.
        return (Entry(path, package, (path.rpartition("/")[2].removesuffix(".java"),)),)
    return found


def _classes_with_main(body: Node | None, around: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for declaration in syntax.members(body):
        if declaration.type in syntax.TYPE_DECLARATIONS:
            nesting = (*around, syntax.name(declaration))
            inside = declaration.child_by_field_name("body")
            implied = {"public"} if declaration.type == "interface_declaration" else set()
            if any(_is_main(member, implied) for member in syntax.members(inside)):
                yield nesting
            yield from _classes_with_main(inside, nesting)


def _is_main(member: Node, implied: set[str]) -> bool:
    if member.type != "method_declaration" or syntax.name(member) != "main":
        return False
    parameters = syntax.parts(member.child_by_field_name("parameters"))
    if len(parameters) != 1 or syntax.text(member.child_by_field_name("type")) != "void":
        return False
    written = [part for part in syntax.parts(parameters[0]) if part.type != "modifiers"]
    brackets = sum(
        syntax.text(part).count("[") for part in syntax.walk(parameters[0]) if part.type == "dimensions"
    )
    return (
        syntax.modifiers(member) | implied >= {"public", "static"}
        and syntax.dotted(written[0]) in (["String"], ["java", "lang", "String"])
        and brackets + (parameters[0].type == "spread_parameter") == 1
    )
