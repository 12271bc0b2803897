"""Drivers that repeat their calls on inputs from a generator, written from the driver of an instance."""

import itertools
import random
from collections.abc import Iterator, Sequence

from traceeval.backend import Input, Inputs, LoopWriter, Program
from traceeval.backend.edits import Edit, edited
from traceeval.backend.inputs import Scalar
from traceeval.backend.loops import FIRST_STATE, MODULUS, MULTIPLIER, NEXT_STATE, TURNS
from traceeval.building.alone.mutations import mutated
from traceeval.corpus.record import hash_files

_MOST_VARIED = 8
_BITS_FOR_EACH = 3
"""Each literal reads the state from another bit on."""
_OPTIONS = 3
_LARGEST_COMPUTED = 100
_LONGEST_TEXT = 200


def with_turns(draft: Program, turns: int) -> Program:
    """Fills the number of turns into a draft, or into a program that holds one, so that it can run."""
    number = str(turns).encode()
    return Program({path: text.replace(TURNS.encode(), number) for path, text in draft.files.items()})


class Drafts:
    """Writes one looping driver after another, each with some of the literals computed from the generator.

    It learns from how each draft fared which literals to try next.
    """

    def __init__(self, writer: LoopWriter, driver: Program) -> None:
        names = (f"state{number or ''}" for number in itertools.count())
        self._state = next(n for n in names if all(n.encode() not in text for text in driver.files.values()))
        self._writer, self._driver = writer, driver
        self._loop: Inputs = writer.loop(driver, self._state)
        self._chance = random.Random(hash_files(driver.files))
        self._weights = {one: 1.0 for one in self._loop.literals if one.end - one.start <= _LONGEST_TEXT}
        self._known = [one.value for one in self._weights if not isinstance(one.value, tuple)]
        self._size = _MOST_VARIED
        self._latest: list[Input] = []

    def __iter__(self) -> Iterator[Program]:
        """Each holds `TURNS`. Say what came of one before taking the next. There is no last."""
        while self._weights:
            self._latest = self._draw()
            yield self._written(self._latest)

    def broke(self) -> None:
        """The latest draft failed, or left most of the library's calls out, so fewer literals will vary."""
        self._size = max(1, len(self._latest) // 2)
        self._discourage(0.5)

    def was_regular(self) -> None:
        """The latest draft's literals did not decide which calls were made."""
        self._size = min(_MOST_VARIED, 2 * self._size)
        self._discourage(0.2)

    def _discourage(self, factor: float) -> None:
        for literal in self._latest:
            self._weights[literal] *= factor

    def _draw(self) -> list[Input]:
        """Literals of which none lies inside another."""
        left, drawn = dict(self._weights), list[Input]()
        while left and len(drawn) < self._size:
            (one,) = self._chance.choices(list(left), list(left.values()))
            drawn.append(one)
            left = {other: weight for other, weight in left.items() if not _overlap(one, other)}
        return sorted(drawn, key=lambda one: (one.file, one.start))

    def _written(self, literals: Sequence[Input]) -> Program:
        edits: dict[str, list[Edit]] = {path: [] for path in self._loop.driver.files}
        for number, one in enumerate(literals):
            state = self._writer.state_in(self._driver, one.file, self._state)
            bits = f"({state} >> {_BITS_FOR_EACH * number})" if number else state
            edits[one.file].append((one.start, one.end, self._varying(one, bits)))
        first = str(self._chance.randrange(10**8, MODULUS)).encode()
        step = f"{self._state} * {MULTIPLIER} % {MODULUS}".encode()
        files = {path: edited(text, edits[path]) for path, text in self._loop.driver.files.items()}
        return Program(
            {
                path: text.replace(FIRST_STATE.encode(), first).replace(NEXT_STATE.encode(), step)
                for path, text in files.items()
            }
        )

    def _varying(self, literal: Input, bits: str) -> str:
        """Text for the literal's place that depends on these bits, and sometimes gives the old value."""
        value = literal.value
        old = self._loop.driver.files[literal.file][literal.start : literal.end].decode(errors="replace")
        if isinstance(value, tuple):
            return self._writer.computed(literal, old, f"{bits} % {len(value) + 1}") or old
        if type(value) is int and 0 <= value <= _LARGEST_COMPUTED:
            number = f"{bits} % {value + 3} + 1" if value else f"{bits} % 3"
            if computed := self._writer.computed(literal, old, number):
                return computed
        others: list[Scalar] = []
        for _ in range(4 * _OPTIONS):
            other = mutated(value, self._known, self._chance)
            if not isinstance(other, tuple) and other != value and other not in others:
                others.append(other)
        options = [old, *(self._loop.spell(other, old) for other in others[: _OPTIONS - 1])]
        return self._writer.picked(literal, options, f"{bits} % {len(options)}")


def _overlap(first: Input, second: Input) -> bool:
    return first.file == second.file and first.start < second.end and second.start < first.end
