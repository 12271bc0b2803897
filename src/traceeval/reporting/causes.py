"""Says how a call comes about, which shows why an analyser missed it. docs/analysers.md has the rules."""

import enum
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

from traceeval.index import CallSite, Node, ProgramIndex


class Cause(enum.StrEnum):
    """How the call behind a missed edge was made."""

    CALLBACK = "callback"
    DISPATCH = "dispatch"
    IMPLICIT_CALL = "implicit_call"
    REFLECTION = "reflection"
    DIRECT_CALL = "direct_call"


CAUSE_LABELS = {cause: cause.replace("_", " ").capitalize() for cause in Cause}

_PYTHON_SPECIAL = re.compile(r"__\w+__")
_SPECIAL = {
    ".java": {"toString", "equals", "hashCode", "compareTo", "iterator", "hasNext", "next", "close"},
    ".py": set(),
}
_JAVASCRIPT_SPECIAL = {"toString", "valueOf", "toJSON", "then", "next", "return"}
_REFLECTIVE = {
    ".java": {"invoke", "invokeExact", "invokeWithArguments", "newInstance"},
    ".py": {"getattr", "methodcaller", "globals", "eval", "exec"},
}
_JAVASCRIPT_REFLECTIVE = {"eval", "Function"}
_COMPUTED_CALL = re.compile(r"\]\s*(?:\.(?:call|apply)\s*)?\(")
_PROPERTY = re.compile(r"\s*@[\w.]*(?:property|\.[gs]etter|\.deleter)\b")
_ACCESSOR = re.compile(r"[gs]et\s")
_DECORATOR = re.compile(r"\s*@(?!staticmethod|classmethod)")
_TABLE_ENTRY = re.compile(r"\s*['\"]?[\w$]+['\"]?\s*:")
_VALUE = re.compile(r"(?:(?:[(\[,=:]|\breturn\b)\s*(?:[\w$]+\.)*|::)([\w$]+)(?=[ \t]*(?:[,)\];}]|$))", re.M)
"""A name that is a whole argument, element or result, or that follows Java's `::`."""
_IMPORTS = re.compile(r"^ *from \S+ import (?:\([^)]*\)|.*)|^.*\b(?:import |require\(|exports\b).*", re.M)


class Mechanisms:
    """What one program's source shows of the ways in which its functions can be called."""

    def __init__(self, index: ProgramIndex, texts: Mapping[str, str]) -> None:
        self._index = index
        self._texts = texts
        self._lines: dict[str, list[str]] = {}

    def cause(self, caller: Node, callee: Node, sites: Sequence[CallSite], is_written: bool) -> Cause:
        """How a witnessed call was made. It `is_written` if one of its caller's `sites` names it."""
        if is_written:
            return Cause.DISPATCH if self._has_rivals(callee) else Cause.DIRECT_CALL
        if self.is_implicit(callee) or caller.kind == callee.kind == "constructor":
            return Cause.IMPLICIT_CALL
        if callee.kind != "lambda" and any(self._is_reflective(site, caller.file) for site in sites):
            return Cause.REFLECTION
        return Cause.CALLBACK

    def is_implicit(self, node: Node) -> bool:
        """Whether the language calls it without its name being written: an operator or an accessor, say."""
        name = node.called_as or ""
        if node.kind in ("constructor", "top_level"):
            return False
        if "[Symbol." in node.name.rpartition(">")[2] and node.name.endswith("]"):
            return True
        if _PYTHON_SPECIAL.fullmatch(name) or name in _SPECIAL.get(_suffix(node.file), _JAVASCRIPT_SPECIAL):
            return True
        return any(_PROPERTY.match(line) or _is_accessor(line, name) for line in self._heads(node))

    def is_a_value(self, node: Node) -> bool:
        """Whether the source hands the function around: a lambda, a decorated function, an entry of an
        object literal, or one whose name stands somewhere without a call."""
        if node.kind == "lambda":
            return True
        if node.kind == "top_level" or not node.called_as:
            return False
        stored = _DECORATOR if node.file.endswith(".py") else _TABLE_ENTRY
        return any(map(stored.match, self._heads(node))) or node.called_as in self._named_as_values

    @cached_property
    def _named_as_values(self) -> set[str]:
        return set[str]().union(*map(_values_in, self._texts.values()))

    @cached_property
    def _owners_by_name(self) -> Counter[str | None]:
        methods = {(node.called_as, node.name.partition("(")[0]) for node in self._index.nodes}
        return Counter(name for name, _ in methods)

    @cached_property
    def _in_a_hierarchy(self) -> set[str]:
        return {name for each in self._index.classes if each.bases for name in (each.name, *each.bases)}

    def _has_rivals(self, node: Node) -> bool:
        """Whether it takes the receiver's class to tell that a call of this name means this function."""
        if node.kind == "constructor":
            return False
        return self._owners_by_name[node.called_as] > 1 or node.owner in self._in_a_hierarchy

    def _is_reflective(self, site: CallSite, file: str) -> bool:
        if _suffix(file) in _REFLECTIVE:
            return site.called_as in _REFLECTIVE[_suffix(file)]
        return site.called_as in _JAVASCRIPT_REFLECTIVE or bool(
            _COMPUTED_CALL.search(self._line(file, site.line))
        )

    def _heads(self, node: Node) -> list[str]:
        """The first line of each of its definitions."""
        return [self._line(node.file, span.first) for span in node.spans]

    def _line(self, file: str, number: int) -> str:
        if file not in self._lines:
            self._lines[file] = self._texts.get(file, "").split("\n")
        return "".join(self._lines[file][number - 1 : number])


def _is_accessor(line: str, name: str) -> bool:
    return bool(_ACCESSOR.search(line) and re.search(rf"\b[gs]et\s+{re.escape(name)}\s*\(", line))


@lru_cache(maxsize=1024)  # Instances of one library have many files in common.
def _values_in(text: str) -> frozenset[str]:
    return frozenset(_VALUE.findall(_IMPORTS.sub("", text)))


def _suffix(file: str) -> str:
    return f".{file.rpartition('.')[2]}"
