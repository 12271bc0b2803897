"""Finds the counts that cannot be had by scaling up a shorter run, so that a model must follow the code."""

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction

import attrs

from traceeval.call_log import CallLog


@attrs.frozen
class Run:
    """A draft's run with so many turns of its loop."""

    turns: int
    log: CallLog
    counts: dict[str, int] = attrs.field(init=False, eq=False, repr=False)

    @counts.default
    def _counts(self) -> dict[str, int]:
        return self.log.counts()


def repeats_itself(log: CallLog) -> bool:
    """Whether the last quarter of a run's calls also comes earlier, as it does if all turns are alike."""
    # As text, with a character for each call, since Python searches that in linear time.
    calls = log.nodes.astype("<i4").tobytes().decode("utf-32-le", "surrogatepass")
    return calls[len(calls) - len(calls) // 4 :] in calls[:-1]


def unscalable(run: Run, shorter: Sequence[Run]) -> set[str]:
    """The nodes whose count no scaling of the shorter runs' counts gives, however it is rounded."""
    return {
        node
        for node, count in run.counts.items()
        if all(abs(guess - count) >= 1 for guess in _guesses(node, run, shorter))
    }


def _guesses(node: str, run: Run, shorter: Sequence[Run]) -> Iterator[Fraction]:
    for other in shorter:
        count = other.counts.get(node, 0)
        yield Fraction(count)
        yield Fraction(count * run.turns, other.turns)
        yield Fraction(count * len(run.log), len(other.log))
    # A line through two runs allows for calls that are made only while the library loads.
    for first, second in itertools.combinations(shorter, 2):
        if first.turns != second.turns:
            start = first.counts.get(node, 0)
            slope = Fraction(second.counts.get(node, 0) - start, second.turns - first.turns)
            yield start + slope * (run.turns - first.turns)
