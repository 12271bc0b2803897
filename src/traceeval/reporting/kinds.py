"""Gives each wrong edge a kind, by rule. docs/reports.md lists the rules."""

import enum
from collections import defaultdict
from collections.abc import Callable, Iterable, Set

from traceeval.graph import Edge
from traceeval.index import CallSite, Node, ProgramIndex


class Kind(enum.StrEnum):
    BRANCH_NOT_TAKEN = "branch_not_taken"
    DECLARED_TARGET = "declared_target"
    CLASS_AS_CALLEE = "class_as_callee"
    UNKNOWN_NAME = "unknown_name"
    WRONG_CALLER = "wrong_caller"
    IMPLICIT_CALL = "implicit_call"
    IDLE_CALLER = "idle_caller"
    OTHER = "other"
    NO_REPLY = "no_reply"


LABELS = {
    Kind.BRANCH_NOT_TAKEN: "Branch not taken",
    Kind.DECLARED_TARGET: "Declared target",
    Kind.CLASS_AS_CALLEE: "Class as callee",
    Kind.UNKNOWN_NAME: "No such name",
    Kind.WRONG_CALLER: "Wrong caller",
    Kind.IMPLICIT_CALL: "Implicit call or callback",
    Kind.IDLE_CALLER: "Caller never called",
    Kind.OTHER: "Other",
    Kind.NO_REPLY: "No usable reply",
}
MEANINGS = {
    Kind.BRANCH_NOT_TAKEN: "The call is written in the source, but this run skipped it.",
    Kind.DECLARED_TARGET: "The answer names a base class's or interface's method, and an override ran.",
    Kind.CLASS_AS_CALLEE: "The answer names a class, where a constructor ran or nothing did.",
    Kind.UNKNOWN_NAME: "A name in the answer fits no function of the program, or several.",
    Kind.WRONG_CALLER: "The function was called, but by another caller than the answer says.",
    Kind.IMPLICIT_CALL: "A missed call that is not written by name: an operator, an accessor, a callback.",
    Kind.IDLE_CALLER: "The answer has a call from a function that never ran.",
    Kind.OTHER: "No rule explains it.",
    Kind.NO_REPLY: "The request failed, or the reply was empty, unreadable or cut off.",
}

_CONSTRUCTOR_CHAINING = ("super", "this")


def _split(name: str) -> tuple[str, str]:
    """The scope and the last identifier of a name."""
    scope, _, identifier = name.partition("(")[0].replace(":", ".").rpartition(".")
    return scope, identifier


def _can_mean(spelling: str, name: str) -> bool:
    return name == spelling or name.endswith(f".{spelling}")


class Classifier:
    """For one program. With no index, only the rules that need nothing but names apply."""

    def __init__(
        self,
        gold: Set[Edge],
        nodes: Iterable[str],
        index: ProgramIndex | None,
        spelt: Callable[[str], str] = str,
    ) -> None:
        """`spelt` turns a node into its spelling in `gold`, for a profile that rewrites names."""
        self._nodes = set(map(spelt, nodes))
        self._callees: dict[str, list[str]] = defaultdict(list)
        for caller, callee in gold:
            self._callees[caller].append(callee)
        self._ran: set[str] = set().union(*gold)
        self._definitions: dict[str, Node] = {}
        self._sites: dict[str, list[CallSite]] = defaultdict(list)
        self._bases: dict[str, tuple[str, ...]] = {}
        if index is None:
            self._bases = {scope: () for node in self._nodes if (scope := _split(node)[0])}
            return
        self._definitions = {spelt(node.name): node for node in index.nodes}
        self._nodes.update(self._definitions)
        self._bases = {each.name: each.bases for each in index.classes}
        for site in index.call_sites:
            self._sites[spelt(site.caller)].append(site)

    def classify(self, missed: Set[Edge], invented: Set[Edge]) -> dict[Edge, Kind]:
        """A missed edge takes the kind of the invented edge that stands in its place, if one does."""
        kinds: dict[Edge, Kind] = {}
        missed_callers = defaultdict(list)
        for caller, callee in missed:
            missed_callers[callee].append(caller)
        untaken = self._untaken(invented)
        for edge in sorted(invented):
            caller, callee = edge
            replaced: list[Edge] = []
            if overrides := self._overrides_called(caller, callee):
                kind, replaced = Kind.DECLARED_TARGET, [(caller, override) for override in overrides]
            elif classes := self._classes_meant(callee):
                kind, replaced = Kind.CLASS_AS_CALLEE, self._constructors_called(caller, classes)
            elif not self._nodes.issuperset(edge):
                kind = Kind.UNKNOWN_NAME
            elif edge in untaken:
                kind = Kind.BRANCH_NOT_TAKEN
            elif callee in missed_callers:
                kind, replaced = Kind.WRONG_CALLER, [(real, callee) for real in missed_callers[callee]]
                missed_callers[callee] = []
            else:
                kind = Kind.IDLE_CALLER if self._is_idle(caller) else Kind.OTHER
            kinds[edge] = kind
            kinds.update({real: kind for real in replaced if real in missed and real not in kinds})
        for edge in missed - kinds.keys():
            implicit = edge[1] in self._definitions and not self._written_calls(*edge)
            kinds[edge] = Kind.IMPLICIT_CALL if implicit else Kind.OTHER
        return kinds

    def _is_idle(self, name: str) -> bool:
        """Top-level code runs without being called, so only an index can tell."""
        node = self._definitions.get(name)
        return node is not None and node.kind != "top_level" and name not in self._ran

    def _ancestors(self, name: str) -> set[str]:
        found: set[str] = set()
        pending = [name]
        while pending:
            bases = set(self._bases.get(pending.pop(), ())) - found
            found |= bases
            pending.extend(bases)
        return found

    def _overrides_called(self, caller: str, callee: str) -> list[str]:
        """The callee need not be a node: a method of an interface has no body."""
        scope, identifier = _split(callee)
        parameters = callee.partition("(")[2]
        found = []
        for real in self._callees.get(caller, ()):
            node = self._definitions.get(real)
            if node and node.owner and node.kind != "constructor" and _split(real)[1] == identifier:
                # Types may differ, as generics are erased, but an overload of another length is no override.
                real_parameters = real.partition("(")[2]
                if callee in self._nodes and _arity(parameters) != _arity(real_parameters):
                    continue
                if any(_can_mean(scope, ancestor) for ancestor in self._ancestors(node.owner)):
                    found.append(real)
        return found

    def _classes_meant(self, callee: str) -> list[str]:
        if callee in self._nodes:
            return []
        spelling = callee.partition("(")[0].removeprefix("new ")
        return [name for name in self._bases if _can_mean(spelling, name)]

    def _constructors_called(self, caller: str, classes: list[str]) -> list[Edge]:
        owners = set(classes).union(*map(self._ancestors, classes))
        return [
            (caller, real)
            for real in self._callees.get(caller, ())
            if (node := self._definitions.get(real)) and node.kind == "constructor" and node.owner in owners
        ]

    def _written_calls(self, caller: str, callee: str) -> list[CallSite]:
        """The call sites in the caller that name the callee."""
        node = self._definitions.get(callee)
        if node is None or not node.called_as:
            return []
        names = {node.called_as}
        if node.kind == "constructor":
            names.update(_CONSTRUCTOR_CHAINING, [_split(node.name)[1]])
            heirs = (name for name in self._bases if node.owner in self._ancestors(name))
            names.update(_split(heir)[1] for heir in heirs)
        return [site for site in self._sites.get(caller, ()) if site.called_as in names]

    def _untaken(self, invented: Set[Edge]) -> set[Edge]:
        """Written calls that the run skipped, and those in functions that only such calls lead to."""
        found: list[Edge] = []
        dormant: dict[str, list[Edge]] = defaultdict(list)
        for edge in invented:
            caller, callee = edge
            if not (sites := self._written_calls(caller, callee)):
                continue
            if self._is_idle(caller):
                dormant[caller].append(edge)
            elif all(site.conditional for site in sites):
                # If the sites called a namesake, the branch may well have been taken.
                used = {site for real in self._callees[caller] for site in self._written_calls(caller, real)}
                if used.isdisjoint(sites):
                    found.append(edge)
        for _, callee in found:
            found.extend(dormant.pop(callee, ()))
        return set(found)


def _arity(parameters: str) -> int:
    return 0 if parameters in ("", ")") else parameters.count(",") + 1
