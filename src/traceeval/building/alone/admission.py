"""Decides which candidates become instances. The result never depends on how many jobs there are."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import groupby, islice
from typing import Self

import attrs

from traceeval.backend import Candidate, Skipped
from traceeval.backend.reasons import TOO_LONG
from traceeval.backend.registry import installed
from traceeval.building.alone.harvest import Harvest
from traceeval.building.gate import reasons
from traceeval.building.gate.checker import Checker
from traceeval.building.gate.gate import Rejection, Screened, library_signature
from traceeval.building.storage.stored_instances import Describe, StoredInstances
from traceeval.building.storage.storing import functions_reached
from traceeval.errors import UnavailableError
from traceeval.program import count_lines

_BATCH = 256
_CHOICES_PER_PLACE, _FEWEST_CHOICES = 4, 48
"""Under a cap, this many candidates are screened before the most novel are chosen."""
_DRIVERS_PER_PLACE = 2
"""Under a cap, families are drafted among this many drivers."""

Listener = Callable[[Candidate | Skipped, Rejection | None], None]
"""Hears each verdict. None means accepted."""


@attrs.frozen
class Rules:
    """The language of a build, the kinds of file that its programs may hold, and their budget of lines."""

    language: str
    suffixes: tuple[str, ...]
    support_files: tuple[str, ...]
    max_lines: int
    families_only: bool = False


@attrs.frozen(eq=False)
class _Contender:
    candidate: Candidate
    seen: Screened
    signature: str
    reaches: frozenset[str]

    @classmethod
    def of(cls, candidate: Candidate, seen: Screened) -> Self:
        library = frozenset(seen.library_nodes)
        return cls(
            candidate, seen, library_signature(seen.edges, library), library & functions_reached(seen.graph)
        )


class Admission:
    """Takes the candidates of one source and language through the gate, and stores those that pass."""

    def __init__(self, checker: Checker, stored: StoredInstances, rules: Rules) -> None:
        self.stored = stored
        self.limit: int | None = None
        self._checker = checker
        self._rules = rules

    @cached_property
    def harvest(self) -> Harvest:
        """The part that handles candidates which come with a whole library, still to be cut."""
        rules = self._rules
        return Harvest(rules.language, self._checker, self.stored, rules.max_lines, rules.families_only)

    @property
    def room(self) -> int:
        return _BATCH if self.limit is None else max(self.limit - len(self.stored.ids), 0)

    def wait_for_room(self) -> Iterator[bool]:
        while not self.room:
            yield True

    def consider(
        self, generated: Iterable[Candidate | Skipped], describe: Describe, hear: Listener
    ) -> Iterator[bool]:
        """Checks candidates and stores the accepted ones, telling `hear` each verdict.

        The work is done as the returned iterator is advanced. It yields whenever the limit is reached, so
        that the caller can stop or raise the limit.
        """
        for is_whole, candidates in groupby(self._worth_running(generated, hear), lambda one: one.is_whole):
            yield from (self._cut_and_admit if is_whole else self._admit)(candidates, describe, hear)

    def _cut_and_admit(
        self, candidates: Iterator[Candidate], describe: Describe, hear: Listener
    ) -> Iterator[bool]:
        while True:
            yield from self.wait_for_room()
            size = (
                _BATCH
                if self.limit is None
                else min(max(_DRIVERS_PER_PLACE * self.limit, _FEWEST_CHOICES), _BATCH)
            )
            if not (batch := list(islice(candidates, size))):
                return
            for _ in self.harvest.take(batch, lambda: self.room, describe, hear):
                yield from self.wait_for_room()

    def _admit(self, candidates: Iterator[Candidate], describe: Describe, hear: Listener) -> Iterator[bool]:
        """Admits candidates whose library their generator has already cut, a batch at a time."""
        while True:
            yield from self.wait_for_room()
            size = _BATCH if self.limit is None else max(_CHOICES_PER_PLACE * self.room, _FEWEST_CHOICES)
            contenders, screened = [], 0
            for candidate, seen in self._checker.screen(islice(candidates, size)):
                screened += 1
                if isinstance(seen, Rejection):
                    hear(candidate, seen)
                elif not self._runs_new_code(candidate, seen):
                    hear(candidate, Rejection(reasons.NOTHING_NEW))
                else:
                    contenders.append(_Contender.of(candidate, seen))
            while contenders := self._without_duplicates(contenders, hear):
                yield from self.wait_for_room()
                contenders = self._admit_some(contenders, describe, hear)
            if screened < size:
                return

    def _worth_running(self, generated: Iterable[Candidate | Skipped], hear: Listener) -> Iterator[Candidate]:
        for one in generated:
            if isinstance(one, Skipped):
                hear(one, Rejection(one.reason, one.detail))
            elif strays := [path for path in one.program.files if not self._is_source(path)]:
                hear(one, Rejection(reasons.NOT_SOURCE, strays[0]))
            elif one.is_whole:
                yield one
            elif (lines := count_lines(one.program.files)) > self._rules.max_lines:
                hear(one, Rejection(TOO_LONG, f"it needs {lines:,} lines"))
            elif not self.stored.holds(one):
                yield one

    def _runs_new_code(self, candidate: Candidate, seen: Screened) -> bool:
        if self.stored.changes is None:
            return True
        if (indexer := installed().indexers.get(self._rules.language)) is None:
            raise UnavailableError(f"The {self._rules.language} backend has no indexer; leave out --since.")
        nodes = (
            node for node in indexer.index(candidate.program).nodes if node.file in candidate.library_files
        )
        return bool(
            self.stored.changes.functions(candidate.program.files, nodes) & functions_reached(seen.graph)
        )

    def _is_source(self, path: str) -> bool:
        return path.endswith(self._rules.suffixes) or path.rpartition("/")[2] in self._rules.support_files

    def _without_duplicates(self, contenders: list[_Contender], hear: Listener) -> list[_Contender]:
        for one in contenders:
            if one.signature in self.stored.signatures:
                hear(one.candidate, Rejection(reasons.DUPLICATE))
        return [one for one in contenders if one.signature not in self.stored.signatures]

    def _admit_some(
        self, contenders: list[_Contender], describe: Describe, hear: Listener
    ) -> list[_Contender]:
        """Confirms at most one contender for each signature. Returns those not yet tried."""
        firsts: dict[str, _Contender] = {}
        for one in contenders:
            firsts.setdefault(one.signature, one)
        chosen = _most_novel(list(firsts.values()), self.stored.reached, self.room)
        verdicts = self._checker.confirm((one.candidate, one.seen) for one in chosen)
        for one, (_, verdict) in zip(chosen, verdicts, strict=True):
            if isinstance(verdict, Rejection):
                hear(one.candidate, verdict)
            else:
                is_new = self.stored.add(one.candidate, one.seen, verdict, describe)
                hear(one.candidate, None if is_new else Rejection(reasons.DUPLICATE))
        tried = set(chosen)
        return [one for one in contenders if one not in tried]


def _most_novel(contenders: list[_Contender], already: set[str], count: int) -> list[_Contender]:
    """Picks `count` contenders greedily, each time the one that reaches the most new functions.

    A tie goes to the earlier one.
    """
    if len(contenders) <= count:
        return contenders
    reached = set(already)
    heap = [(-len(one.reaches - reached), position) for position, one in enumerate(contenders)]
    heapq.heapify(heap)
    chosen: list[_Contender] = []
    while len(chosen) < count:
        stale_gain, position = heapq.heappop(heap)
        gain = -len(contenders[position].reaches - reached)
        if gain == stale_gain:
            chosen.append(contenders[position])
            reached |= contenders[position].reaches
        else:
            heapq.heappush(heap, (gain, position))
    return chosen
