"""Decides which functions a model is asked about, in what order, and which of them share a request."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

from traceeval.backend import Indexer, Skipped, Source, Target
from traceeval.backend.turns import in_turns
from traceeval.building.model_drivers.reach import CallMap, Function

GENERATED = "generated or minified code"
ACCESSOR = "an accessor"
CALLS_NOTHING = "calls no other function of the library"
OUT_OF_REACH = "private or nested, so that no driver can call it"

_TIERS = (10, 4)
"""Files take turns among the targets that reach this many functions, before any that reach fewer."""
_MOST_COMPANIONS = 7
_FEW_STAND_INS = 3
_ACCESSOR_NAME = re.compile(r"_*(get|set|is|has)([A-Z_]|$)")
_ACCESSOR_LINES = 4
_GENERATED_PATH = re.compile(r"(^|/)_*generated_*/|[._](generated|min|pb2?|pb2_grpc)\.\w+$")
_GENERATED_NOTICE = re.compile(
    rb"(?im)^\W*(?:(?:this (?:\w+ ){1,2}(?:is|was|has been) |code )?(?:auto\w*[- ]?|machine[- ])?generated"
    rb"(?: by| from| with| code| file|\W*$)|.*@generated\b|.*generated.*do not (?:edit|modify))"
)
_HEAD_BYTES, _MINIFIED_LINE_BYTES = 2000, 250


class Agenda:
    """The functions that still need a driver, with those that reach the most code first.

    Without an indexer nothing can be ranked, and the files simply take turns.
    """

    def __init__(
        self, source: Source, targets: Sequence[Target], indexer: Indexer | None, budget: int
    ) -> None:
        self.passed_over: list[Skipped] = []
        """The functions that are not worth a request, or cannot have one, each with its reason."""
        self._budget = budget
        files = {path: source.read(path) for path in dict.fromkeys(target.file for target in targets)}
        files = {path: content for path, content in files.items() if not _is_generated(path, content)}
        calls = CallMap(files, indexer) if indexer else None
        self._functions = {target: found for target in targets if calls and (found := calls.find(target))}
        self._scores: dict[Target, int] = {}
        for target in targets:
            function = self._functions.get(target)
            score = len(function.reach(budget)) if function else 0
            if reason := GENERATED if target.file not in files else function and _objection(function, score):
                self.passed_over.append(Skipped(reason=reason, file=target.file, test=target.node))
            else:
                self._scores[target] = score
        callable_ones = set(self._functions.values())
        self.passed_over += (
            Skipped(reason=OUT_OF_REACH, file=function.node.file, test=function.node.name)
            for function in (calls.functions if calls else ())
            if function not in callable_ones and function.node.kind != "lambda"
        )
        self._waiting = dict.fromkeys(self._in_order())
        self._covered: set[Function] = set()
        self._files = files
        self._postponed: set[Target] = set()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def wave(self, reached: Container[str]) -> Iterator[list[Target]]:
        """Yields the targets of one request after another: the best left, with others of its class or file.

        Report on the first of each with `asked`, `postpone` or `remove`. What a request of this wave may
        reach is kept for a later wave, since it may have run by then.
        """
        self.remove([target for target in self._waiting if target.node in reached])
        self._covered = set()
        for lead in self._leads():
            if lead not in self._waiting or self._functions.get(lead) in self._covered:
                continue
            group, within = [lead], self._covered | self._reach(lead)
            for other in self._waiting:
                if self._are_neighbours(lead, other) and self._functions[other] not in within:
                    group.append(other)
                    within |= self._reach(other)
                    if len(group) > _MOST_COMPANIONS:
                        break
            yield group

    def postpone(self, target: Target, missing_imports: Sequence[str]) -> bool:
        """Puts a target off, once, if the files that it reaches would need many stand-ins."""
        files = [self._files[path] for path in {function.node.file for function in self._reach(target)}]
        needed = sum(any(name.encode(errors="replace") in file for file in files) for name in missing_imports)
        if needed <= _FEW_STAND_INS or target in self._postponed:
            return False
        self._postponed.add(target)
        return True

    def asked(self, targets: Sequence[Target]) -> None:
        """Takes note of a request for these."""
        self.remove(targets)
        self._covered.update(*map(self._reach, targets))

    def remove(self, targets: Iterable[Target]) -> None:
        """Takes these off the agenda."""
        for target in targets:
            del self._waiting[target]

    def _leads(self) -> Iterator[Target]:
        """Yields the waiting targets in the order in which to ask about them.

        Those that were put off come after the others that reach far, and before those that do not.
        """
        fresh = [target for target in self._waiting if target not in self._postponed]
        yield from (target for target in fresh if self._scores[target] >= _TIERS[-1])
        yield from [target for target in self._waiting if target in self._postponed]
        yield from (target for target in fresh if self._scores[target] < _TIERS[-1])

    def _reach(self, target: Target) -> set[Function]:
        function = self._functions.get(target)
        return {function, *function.reach(self._budget)} if function else set()

    def _are_neighbours(self, lead: Target, other: Target) -> bool:
        if lead.file != other.file or lead not in self._functions or other not in self._functions:
            return False
        return self._functions[lead].node.owner == self._functions[other].node.owner

    def _in_order(self) -> Iterator[Target]:
        tiers: defaultdict[int, defaultdict[str, list[Target]]] = defaultdict(lambda: defaultdict(list))
        for target, score in sorted(self._scores.items(), key=lambda item: -item[1]):
            tiers[sum(score < least for least in _TIERS)][target.file].append(target)
        for by_file in tiers.values():
            yield from in_turns(by_file.values())


def _objection(function: Function, reach: int) -> str | None:
    is_short = function.lines <= _ACCESSOR_LINES
    if reach <= 1 and is_short and _ACCESSOR_NAME.match(function.node.called_as or ""):
        return ACCESSOR
    return None if reach or function.may_call_indirectly else CALLS_NOTHING


def _is_generated(path: str, content: bytes) -> bool:
    is_minified = len(content) > max(_HEAD_BYTES, _MINIFIED_LINE_BYTES * len(content.splitlines()))
    return bool(
        is_minified or _GENERATED_PATH.search(path) or _GENERATED_NOTICE.search(content[:_HEAD_BYTES])
    )
