"""The items that a run got wrong, for the page."""

import json
from collections.abc import Iterator
from itertools import islice

from traceeval.answering.run import Run
from traceeval.questions import ItemKind
from traceeval.questions.kind import Gold
from traceeval.reporting.cells import NOTHING, Table

MOST_MISTAKES = 300
_LONGEST_ANSWER = 2000


def mistakes(run: Run, name: str, profile: str, most: int) -> Table:
    """The first so many, of the first sample."""
    rows = list(islice(_wrong_items(run, profile), min(most, MOST_MISTAKES)))
    header = ["Program", "Question", "Right answer", "Given"]
    return Table(
        f"Wrong items of {name}", header, rows, len(header), f"The first {len(rows):,}, of the first sample."
    )


def _wrong_items(run: Run, profile: str) -> Iterator[list[str]]:
    kind = run.kind
    assert isinstance(kind, ItemKind)
    for answered in run:
        answer = answered.answers[0]
        marks = kind.marks(answer.said, Gold(answered.gold, answered.items), profile)
        for at, item in enumerate(answered.items):
            if not marks[at]:
                given = f"No usable reply ({answer.failure})" if answer.failure else _text(answer.given[at])
                yield [answered.key, kind.question(item), _text(item.answer), given]


def _text(answer: object) -> str:
    return NOTHING if answer is None else json.dumps(answer, ensure_ascii=False)[:_LONGEST_ANSWER]
