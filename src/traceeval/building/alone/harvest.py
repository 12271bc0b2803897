"""Takes drivers that come with a whole library through the gate, family by family."""

import functools
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import cast

from traceeval.backend import Candidate, InputLister, Inputs, Program
from traceeval.backend.inputs import Scalar
from traceeval.backend.registry import installed
from traceeval.building.alone.edges import Calls, unnumbered, unnumbered_names
from traceeval.building.alone.library import Cut, Driver, Library
from traceeval.building.alone.search import InputSearch
from traceeval.building.gate import reasons
from traceeval.building.gate.checker import Checker
from traceeval.building.gate.gate import Confirmed, Rejection, Screened, library_signature, too_little
from traceeval.building.gate.picking import Novelty, family_of, one_by_one
from traceeval.building.storage.stored_instances import Describe, StoredInstances
from traceeval.building.storage.storing import family_id
from traceeval.cutting.families import MOST_MEMBERS, Draft, Kinship, draft_families, family_around
from traceeval.cutting.runs import Run
from traceeval.graph import Edge

_FEWEST_FROM_ONE_TEST = 3
_LIBRARIES_KEPT = 8
_NEIGHBOURS = 24
"""How many of a file's tests lend their literals to the search for inputs."""

Hear = Callable[[Candidate, Rejection | None], None]
_Member = tuple[Driver, Candidate, Screened, Confirmed]


class Harvest:
    """Groups the drivers of one source and language into families, cuts their library and stores them."""

    def __init__(
        self, language: str, checker: Checker, stored: StoredInstances, budget: int, families_only: bool
    ) -> None:
        self._language, self._checker, self._stored, self._budget = language, checker, stored, budget
        self._open = functools.lru_cache(_LIBRARIES_KEPT)(self._read_library)
        self._novelty = Novelty(families_only=families_only)
        self._held: defaultdict[tuple[str, str], list[frozenset[Edge]]] = defaultdict(list)
        for instance in map(stored.instance, stored.ids):
            assert instance.record is not None
            assert instance.index is not None
            library, origin = instance.record.library_nodes, instance.record.origin
            top_level = {node.name for node in instance.index.nodes if node.kind == "top_level"}
            calls = Calls.of(instance.graph.edges, top_level.intersection(library))
            self._novelty.accept(
                Run(name=origin.test, edges=unnumbered(calls.driven)), unnumbered_names(library)
            )
            self._held[origin.file, origin.test].append(frozenset(instance.graph.edges))

    def take(
        self, candidates: Sequence[Candidate], room: Callable[[], int], describe: Describe, hear: Hear
    ) -> Iterator[None]:
        """Stores what a batch gives, and yields after each family. `hear` gets one verdict on each."""
        by_library: defaultdict[tuple[tuple[str, bytes], ...], list[Candidate]] = defaultdict(list)
        for one in candidates:
            by_library[tuple((path, one.program.files[path]) for path in sorted(one.library_files))].append(
                one
            )
        for files, group in by_library.items():
            batch = _Batch(self._language, self._open(files), self._checker, self._novelty, room, hear)
            for members in batch.families(group, self._is_held):
                self._store(members, describe, batch)
                yield

    def library(self, files: Mapping[str, bytes]) -> Library:
        """The library that has these files, read once."""
        return self._open(tuple(sorted(files.items())))

    def _read_library(self, files: tuple[tuple[str, bytes], ...]) -> Library:
        return Library(
            self._language, Program(dict(files)), self._checker, self._budget, self._stored.changes
        )

    def _is_held(self, driver: Driver) -> bool:
        """Whether an earlier build has made an instance of this test, with the same graph."""
        graphs = self._held.get((driver.candidate.file, driver.candidate.test), ())
        return any(not driver.calls.differences(edges) for edges in graphs)

    def _store(self, members: list[_Member], describe: Describe, batch: "_Batch") -> None:
        family = family_id(self._stored.source_name, members[0][1]) if len(members) > 1 else None
        for driver, candidate, seen, confirmed in members:
            is_new = self._stored.add(candidate, seen, confirmed, describe, family=family)
            batch.settle(driver, None if is_new else Rejection(reasons.DUPLICATE))


class _Batch:
    """Makes families of a batch of candidates that all have the same library."""

    def __init__(
        self,
        language: str,
        library: Library,
        checker: Checker,
        novelty: Novelty,
        room: Callable[[], int],
        hear: Hear,
    ) -> None:
        self._library, self._checker, self._novelty = library, checker, novelty
        self._room, self._hear = room, hear
        rewriter = installed().rewriters.get(language)
        self._lister = rewriter if isinstance(rewriter, InputLister) else None
        self._left_over: deque[Run] = deque()
        self._from_generator: set[Driver] = set()
        self._searched: set[Driver] = set()
        self._varied: set[Driver] = set()
        """The drivers for which a search for other inputs gave a family."""
        self._by_file: defaultdict[str, list[Driver]] = defaultdict(list)
        self._inputs: dict[Driver, Inputs] = {}

    def families(
        self, candidates: list[Candidate], is_held: Callable[[Driver], bool]
    ) -> Iterator[list[_Member]]:
        drivers: dict[str, Driver] = {}
        for candidate, driver in zip(candidates, self._scout(candidates), strict=True):
            if isinstance(driver, Rejection):
                self._hear(candidate, driver)
                continue
            self._by_file[candidate.file].append(driver)
            signature = library_signature(driver.likeness.edges, self._library.names)
            if drivers.setdefault(signature, driver) is not driver and not is_held(driver):
                self._hear(candidate, Rejection(reasons.DUPLICATE))
        # Those that the corpus holds are drafted too, so that building again finds nothing more.
        drafts = draft_families([list(drivers.values())], self._library.scissors, self._library.budget)
        for number, draft in enumerate(drafts):
            fresh = tuple(one for one in cast(tuple[Driver, ...], draft.members) if not is_held(one))
            if len(fresh) < len(draft.members):
                self._left_over += fresh
                drafts[number] = Draft((), 0)
        self._from_generator.update(drivers.values())
        for draft in drafts:
            if draft.kinship is Kinship.ALIKE:
                # These differ in the functions that they call, so first try varying each one's inputs.
                for driver in cast(tuple[Driver, ...], draft.members):
                    if members := self._from_inputs(driver):
                        yield members
            rest = tuple(one for one in draft.members if one not in self._varied)
            if members := family_of(rest, self._room(), self._left_over, self._siblings):
                yield members
        yield from one_by_one(self._left_over, self._lone)

    def settle(self, driver: Driver, verdict: Rejection | None) -> None:
        """Reports the verdict on a test. Drivers that the search for inputs made from it get none."""
        if driver in self._from_generator:
            self._hear(driver.candidate, verdict)

    def _scout(
        self, candidates: Sequence[Candidate], like: Driver | None = None
    ) -> Iterator[Driver | Rejection]:
        for candidate, seen in self._checker.scout(candidates):
            if isinstance(seen, Rejection):
                yield seen
                continue
            driver = self._library.read(candidate, seen, like)
            reason = too_little(driver.likeness.edges, self._library.names)
            if len(driver.calls.driven) < self._checker.least.edges:
                reason = reason or reasons.UNDER_MIN_EDGES
            if self._library.changed is not None and self._library.changed.isdisjoint(driver.ran):
                reason = reason or reasons.NOTHING_NEW
            yield Rejection(reason) if reason else driver

    def _siblings(self, runs: Sequence[Run]) -> list[_Member]:
        family = [one for one in cast(Sequence[Driver], runs) if self._is_new(one)]
        members, rejections = self._make(family, 2)
        for driver in family:
            if driver in rejections:
                self.settle(driver, rejections[driver])
            elif all(driver is not member[0] for member in members):
                self._left_over.append(driver)
        return members

    def _lone(self, run: Run) -> list[_Member]:
        driver = cast(Driver, run)
        if members := self._from_inputs(driver):
            return members
        if not self._is_new(driver, alone=True):
            return []
        if self._novelty.families_only:
            self.settle(driver, Rejection(reasons.NO_FAMILY))
            return []
        members, rejections = self._make([driver], 1)
        if rejections:
            self.settle(driver, rejections[driver])
        return members

    def _from_inputs(self, driver: Driver) -> list[_Member]:
        most = min(self._room(), MOST_MEMBERS)
        library = self._library
        if not self._lister or most < _FEWEST_FROM_ONE_TEST or driver in self._searched:
            return []
        self._searched.add(driver)
        if self._novelty.objection(driver.likeness, library.names, alone=True):
            return []
        if not (library.may_take_turns(driver) and library.may_fit(driver)):
            return []
        first: list[Driver] = []

        def scout(candidates: Sequence[Candidate]) -> list[Driver | None]:
            seen = [one if isinstance(one, Driver) else None for one in self._scout(candidates, *first)]
            first[:] = first or filter(None, seen[:1])
            return seen

        found = InputSearch(driver.candidate, self._inputs_of(driver), self._known(driver), scout).find(most)
        others = [one for one in found[1:] if not self._novelty.objection(one.likeness, library.names)]
        family = family_around(found[0], others, library.scissors, library.budget, most) if others else ()
        members, _ = self._make(cast(Sequence[Driver], family), _FEWEST_FROM_ONE_TEST)
        if members:
            self._varied.add(driver)
            self._novelty.accept(driver.likeness, library.names)
            self.settle(driver, None)
        return members

    def _inputs_of(self, driver: Driver) -> Inputs:
        if driver not in self._inputs:
            assert self._lister is not None
            self._inputs[driver] = self._lister.inputs(driver.candidate.driver)
        return self._inputs[driver]

    def _known(self, driver: Driver) -> list[Scalar]:
        neighbours = (driver, *self._by_file[driver.candidate.file][:_NEIGHBOURS])
        values = (literal.value for one in neighbours for literal in self._inputs_of(one).literals)
        return list({repr(value): value for value in values if not isinstance(value, tuple)}.values())

    def _make(self, family: Sequence[Driver], fewest: int) -> tuple[list[_Member], dict[Driver, Rejection]]:
        """Cuts the library once for a family, and takes its members through the gate.

        Returns the members that pass, or none if they are fewer than `fewest`, and the drivers' rejections.
        """
        cuts: dict[Driver, Cut] = {}
        rejections: dict[Driver, Rejection] = {}
        for size in range(len(family), fewest - 1, -1):
            if size == 1 or self._library.may_fit(*family[:size]):
                for driver, cut in zip(family, self._library.cut(family[:size]), strict=False):
                    if not isinstance(cut, Rejection):
                        cuts[driver] = cut
                    elif fewest == 1:
                        rejections[driver] = cut
                break
        members: list[_Member] = []
        if len(cuts) >= fewest:
            for driver, (_, verdict) in zip(cuts, self._checker.confirm(cuts.values()), strict=True):
                if isinstance(verdict, Rejection):
                    rejections[driver] = verdict
                else:
                    members.append((driver, *cuts[driver], verdict))
        if len(members) < fewest:
            return [], rejections
        for member in members:
            self._novelty.accept(member[0].likeness, self._library.names)
        return members, rejections

    def _is_new(self, driver: Driver, *, alone: bool = False) -> bool:
        if reason := self._novelty.objection(driver.likeness, self._library.names, alone=alone):
            self.settle(driver, Rejection(reason))
        return not reason
