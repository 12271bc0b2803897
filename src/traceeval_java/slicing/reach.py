"""Follows uses and virtual dispatch from some parts to all that they need."""

import copy
import math
from collections.abc import Iterable, Sequence

import attrs

from traceeval_java.slicing import dispatch
from traceeval_java.slicing.declarations import File, Member, Part, Type
from traceeval_java.slicing.render import own_lines, package_lines, stands_apart
from traceeval_java.slicing.typenames import lineage
from traceeval_java.slicing.uses import LooseName, uses_of


@attrs.define
class Reach:
    """Dictionaries stand for sets, so that nothing depends on the order of hashes."""

    spaced: bool = False
    """Whether blank lines are to go between the parts."""
    _text_lines: int = 0
    _blank_lines: int = 0
    kept: dict[Part, None] = attrs.Factory(dict)
    files: dict[File, None] = attrs.Factory(dict)
    foreign: dict[str, None] = attrs.Factory(dict)
    members: dict[Type, tuple[Member, ...]] = attrs.Factory(dict)
    """Every kept type, with its kept members."""
    _subtypes: dict[Type, tuple[Type, ...]] = attrs.Factory(dict)
    _loose: dict[LooseName, None] = attrs.Factory(dict)

    @property
    def lines(self) -> int:
        """At most how many lines the kept parts take, whole files aside."""
        return self._text_lines + self._blank_lines * self.spaced

    def copy(self) -> "Reach":
        return Reach(*map(copy.copy, attrs.astuple(self, recurse=False)))

    def space_if_within(self, max_lines: int) -> None:
        self.spaced = self._text_lines + self._blank_lines <= max_lines

    def grow(self, parts: Iterable[Part], max_lines: float) -> bool:
        """Adds the parts and all that they need. Gives up, half done, once that is over `max_lines`."""
        pending = list(parts)
        touched: dict[Type, None] = {}
        while pending:
            while pending:
                part = pending.pop()
                if part in self.kept:
                    continue
                self._keep(part, pending)
                if self.lines > max_lines:
                    return False
                if isinstance(part, Member | Type):
                    touched[part.owner if isinstance(part, Member) else part] = None
            # One at a time, since the constructor that is added may call those of the others.
            while touched and not pending:
                declared, _ = touched.popitem()
                if dispatch.needs_constructor(declared, self.members[declared]):
                    pending.append(dispatch.cheapest_constructor(declared))
        return True

    def _keep(self, part: Part, pending: list[Part]) -> None:
        self.kept[part] = None
        if not part.file.whole:
            self._text_lines += own_lines(part)
            self._blank_lines += stands_apart(part)
            if part.file not in self.files and part.file.package:
                self._text_lines += package_lines(part.file)
                self._blank_lines += 1
        self.files[part.file] = None
        uses = uses_of(part)
        pending.extend(uses.parts)
        self.foreign.update(uses.foreign)
        for created in uses.created:
            pending.extend(method for method in dispatch.object_methods(created) if not method.is_local)
        for name in uses.loose:
            if name not in self._loose:
                self._loose[name] = None
                pending.extend(member for declared in self.members for member in _named(declared, name))
        if isinstance(part, Type):
            self._keep_type(part, pending)
        elif isinstance(part, Member):
            self._enter(part.owner, pending)
            self.members[part.owner] += (part,)
            if part.is_virtual:
                for subtype in self._subtypes.get(part.owner, ()):
                    pending.extend(dispatch.relatives(part, subtype))

    def _enter(self, declared: Type, pending: list[Part]) -> None:
        if declared not in self.members:
            self.members[declared] = ()
            pending.extend(member for name in self._loose for member in _named(declared, name))

    def _keep_type(self, declared: Type, pending: list[Part]) -> None:
        self._enter(declared, pending)
        for ancestor in lineage(declared):
            self._subtypes[ancestor] = (*self._subtypes.get(ancestor, ()), declared)
            for method in self.members.get(ancestor, ()):
                if method.is_virtual:
                    pending.extend(dispatch.relatives(method, declared))


def reach_from(parts: Sequence[Part], max_lines: int, *, give_up: bool) -> Reach:
    """Spaced if there is room for that. Over `max_lines` it is whole, unless it may `give_up`."""
    reach = Reach()
    reach.grow(parts, max_lines if give_up else math.inf)
    reach.space_if_within(max_lines)
    return reach


def _named(declared: Type, loose: LooseName) -> list[Member]:
    name, count = loose
    found = [method for method in declared.callables.get(name, ()) if count is None or method.takes(count)]
    if count is None and name in declared.fields:
        found.append(declared.fields[name])
    return found
