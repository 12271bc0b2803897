"""Searches for inputs that take one driver other ways through the library."""

import random
from collections.abc import Callable, Iterator, Sequence

import attrs

from traceeval.backend import Candidate, Input, Inputs, Program
from traceeval.backend.edits import edited
from traceeval.backend.inputs import Scalar
from traceeval.building.alone.library import Driver
from traceeval.building.alone.mutations import Value, mutated
from traceeval.corpus.record import hash_files
from traceeval.cutting.runs import jaccard

_ROUND, _MOST_ROUNDS = 6, 4
"""A round's drivers run side by side. Its size is fixed, so that no result depends on the number of jobs."""
_ROUNDS_WITHOUT_A_FIND = 2
_DRAWS = 12
_LEAST_ALIKE = 0.3
"""How alike the functions run must be to the original's. This drops inputs that are refused at once."""

_Changes = dict[Input, Value]
Scout = Callable[[Sequence[Candidate]], list[Driver | None]]
"""Runs drivers against the whole library. None for one that fails, or shows too little."""


class InputSearch:
    """Searches for inputs that give a driver other edges, by changing its literals at random.

    A literal whose change gave new edges is changed more often, and later trials build on that change.
    """

    def __init__(self, original: Candidate, inputs: Inputs, known: Sequence[Scalar], scout: Scout) -> None:
        self._original, self._inputs, self._known, self._scout = original, inputs, known, scout
        self._chance = random.Random(hash_files(inputs.driver.files))
        self._weights = dict.fromkeys(inputs.literals, 1.0)
        self._parents: list[_Changes] = [{}]
        self._tried = {hash_files(inputs.driver.files)}

    def find(self, wanted: int) -> list[Driver]:
        """Returns the driver with its own inputs and no checks, and then variations that each have other
        edges.
        """
        first = self._scout([self._candidate({})])[0] if self._weights else None
        if first is None:
            return []
        found = {first.likeness.edges: first}
        for number in range(_MOST_ROUNDS):
            if len(found) >= wanted or (number == _ROUNDS_WITHOUT_A_FIND and len(found) == 1):
                break
            trials = list(self._round())
            drivers = self._scout([candidate for _, _, candidate in trials])
            for (changes, latest, _), driver in zip(trials, drivers, strict=True):
                is_new = driver is not None and driver.likeness.edges not in found
                if driver and is_new and (is_new := jaccard(driver.ran, first.ran) >= _LEAST_ALIKE):
                    found[driver.likeness.edges] = driver
                    self._parents.append(changes)
                for literal in latest:
                    self._weights[literal] *= 3 if is_new else 0.7
        return list(found.values())

    def _round(self) -> Iterator[tuple[_Changes, list[Input], Candidate]]:
        literals, chance, made = list(self._weights), self._chance, 0
        for _ in range(_ROUND * _DRAWS):
            count = chance.randint(1, 1 + len(literals) // 4)
            latest = list(dict.fromkeys(chance.choices(literals, list(self._weights.values()), k=count)))
            parent = chance.choice(self._parents)
            changes = parent | {
                one: mutated(parent.get(one, one.value), self._known, chance) for one in latest
            }
            candidate = self._candidate(changes)
            if (digest := hash_files(candidate.driver.files)) not in self._tried:
                self._tried.add(digest)
                test = f"{candidate.test} (inputs {len(self._tried)})"
                yield changes, latest, attrs.evolve(candidate, test=test)
                if (made := made + 1) == _ROUND:
                    return

    def _candidate(self, changes: _Changes) -> Candidate:
        files = {path: self._original.program.files[path] for path in self._original.library_files}
        for path, content in self._inputs.driver.files.items():
            edits = [
                (one.start, one.end, self._spelt(value, content[one.start : one.end]))
                for one, value in changes.items()
                if one.file == path and value != one.value
            ]
            files[path] = edited(content, edits)
        return attrs.evolve(self._original, program=Program(files))

    def _spelt(self, value: Value, old: bytes) -> str:
        if isinstance(value, tuple):
            return ", ".join(value)
        return self._inputs.spell(value, old.decode(errors="replace"))
