"""Gives each wrong edge a kind, by rule. docs/reports.md lists the rules."""

import enum
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from functools import cached_property
from itertools import filterfalse

from traceeval.graph import Edge
from traceeval.index import CallSite, Node, ProgramIndex
from traceeval.reporting.causes import Cause, Mechanisms


class Kind(enum.StrEnum):
    """The kinds of mistake that a missed or invented edge can be."""

    BRANCH_NOT_TAKEN = "branch_not_taken"
    DECLARED_TARGET = "declared_target"
    CLASS_AS_CALLEE = "class_as_callee"
    UNKNOWN_NAME = "unknown_name"
    WRONG_CALLER = "wrong_caller"
    IMPLICIT_CALL = "implicit_call"
    IDLE_CALLER = "idle_caller"
    WRONG_TARGET = "wrong_target"
    SKIPPED_LEVEL = "skipped_level"
    IMPLICIT_NOT_MADE = "implicit_not_made"
    CALLBACK_NOT_CALLED = "callback_not_called"
    WRITTEN_CALL = "written_call"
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
    Kind.WRONG_TARGET: "Wrong target",
    Kind.SKIPPED_LEVEL: "Skipped a level",
    Kind.IMPLICIT_NOT_MADE: "Implicit call not made",
    Kind.CALLBACK_NOT_CALLED: "Callback not called",
    Kind.WRITTEN_CALL: "Written call missed",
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
    Kind.WRONG_TARGET: "The caller called another function of that name: another class's, or an overload.",
    Kind.SKIPPED_LEVEL: "The caller reached that function only by way of others.",
    Kind.IMPLICIT_NOT_MADE: "An operator, accessor or conversion that this caller did not set off.",
    Kind.CALLBACK_NOT_CALLED: "The function is handed around as a value, but this caller did not call it.",
    Kind.WRITTEN_CALL: "A missed call that the caller writes out by name.",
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
    """Sorts the wrong edges of one program into kinds. Without an index, only rules about names apply."""

    def __init__(
        self,
        gold: Set[Edge],
        nodes: Iterable[str],
        index: ProgramIndex | None,
        spelt: Callable[[str], str] = str,
        texts: Mapping[str, str] | None = None,
    ) -> None:
        """`spelt` turns a node into its spelling in `gold`, for a profile that rewrites names.

        `texts` are the source files, which show accessors and the functions that are used as values.
        """
        self._mechanisms = Mechanisms(index or ProgramIndex(()), texts or {})
        self._reached: dict[str, set[str]] = {}
        # A model's answers and the baselines' make many of the same mistakes.
        self._written: dict[Edge, list[CallSite]] = {}
        self._causes: dict[Edge, Cause] = {}
        self._lineages: dict[str, set[str]] = {}
        self._constructor_names: dict[str, set[str]] = {}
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
            elif self._is_idle(caller):
                kind = Kind.IDLE_CALLER
            elif others := self._called_by_same_name(caller, callee):
                kind, replaced = Kind.WRONG_TARGET, [(caller, other) for other in others]
            else:
                kind = self._unwritten_kind(caller, callee)
            kinds[edge] = kind
            kinds.update({real: kind for real in replaced if real in missed and real not in kinds})
        for edge in missed - kinds.keys():
            if edge[1] not in self._definitions:
                kinds[edge] = Kind.OTHER
            else:
                kinds[edge] = Kind.WRITTEN_CALL if self._written_calls(*edge) else Kind.IMPLICIT_CALL
        return kinds

    def causes(self, missed: Iterable[Edge]) -> Counter[Cause]:
        """How the calls behind these edges of the gold were made. Without an index, none can be told."""
        known, causes = self._definitions, self._causes
        told = [(a, b) for a, b in missed if a in known and b in known]
        for a, b in filterfalse(causes.__contains__, told):
            is_written = bool(self._written_calls(a, b))
            causes[a, b] = self._mechanisms.cause(known[a], known[b], self._sites[a], is_written)
        return Counter(map(causes.__getitem__, told))

    def _called_by_same_name(self, caller: str, callee: str) -> list[str]:
        """The functions of the callee's name that the caller did call: in another class, or an overload."""
        name = (node := self._definitions.get(callee)) and node.called_as
        called = self._callees.get(caller, ()) if name else ()
        return [
            real for real in called if real in self._definitions and self._definitions[real].called_as == name
        ]

    def _unwritten_kind(self, caller: str, callee: str) -> Kind:
        """Classifies an invented edge whose caller ran, but has no call that names the callee."""
        node = self._definitions.get(callee)
        if node is None or self._written_calls(caller, callee):
            return Kind.OTHER
        if self._mechanisms.is_implicit(node):
            return Kind.IMPLICIT_NOT_MADE
        # Every callback is reached through some call that is written in its caller.
        if caller != callee and self._sites.get(caller) and self._mechanisms.is_a_value(node):
            return Kind.CALLBACK_NOT_CALLED
        return Kind.SKIPPED_LEVEL if callee in self._reached_from(caller) else Kind.OTHER

    def _reached_from(self, caller: str) -> set[str]:
        if caller not in self._reached:
            self._reached[caller] = _closure(caller, self._callees)
        return self._reached[caller]

    def _is_idle(self, name: str) -> bool:
        """Top-level code runs without being called, so only an index can tell."""
        node = self._definitions.get(name)
        return node is not None and node.kind != "top_level" and name not in self._ran

    @cached_property
    def _has_inheritance(self) -> bool:
        return any(self._bases.values())

    def _ancestors(self, name: str) -> set[str]:
        if name not in self._lineages:
            self._lineages[name] = _closure(name, self._bases)
        return self._lineages[name]

    def _overrides_called(self, caller: str, callee: str) -> list[str]:
        """The callee need not be a node: a method of an interface has no body."""
        if not self._has_inheritance:
            return []
        scope, identifier = _split(callee)
        parameters = callee.partition("(")[2]
        found = []
        for real in self._callees.get(caller, ()):
            node = self._definitions.get(real) if identifier in real else None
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
        if (found := self._written.get((caller, callee))) is None:
            node, sites = self._definitions.get(callee), self._sites.get(caller)
            names = self._names_that_call(node) if node and sites else ()
            found = self._written[caller, callee] = [site for site in sites or () if site.called_as in names]
        return found

    def _names_that_call(self, node: Node) -> Collection[str]:
        if not node.called_as:
            return ()
        if node.kind != "constructor":
            return (node.called_as,)
        if node.name not in self._constructor_names:
            heirs = [name for name in self._bases if node.owner in self._ancestors(name)]
            own = [_split(name)[1] for name in (node.name, *heirs)]
            self._constructor_names[node.name] = {node.called_as, *_CONSTRUCTOR_CHAINING, *own}
        return self._constructor_names[node.name]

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
                # If the sites called another function of that name, the branch may well have been taken.
                used = {site for real in self._callees[caller] for site in self._written_calls(caller, real)}
                if used.isdisjoint(sites):
                    found.append(edge)
        for _, callee in found:
            found.extend(dormant.pop(callee, ()))
        return set(found)


def _closure(start: str, steps: Mapping[str, Iterable[str]]) -> set[str]:
    """All that one or more steps lead to."""
    found: set[str] = set()
    pending = [start]
    while pending:
        new = set(steps.get(pending.pop(), ())) - found
        found |= new
        pending.extend(new)
    return found


def _arity(parameters: str) -> int:
    return 0 if parameters in ("", ")") else parameters.count(",") + 1
