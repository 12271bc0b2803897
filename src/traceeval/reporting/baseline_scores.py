"""Scores every baseline on a corpus, for its datasheet."""

from collections.abc import Iterator
from typing import Any

from traceeval.answering.evaluate import evaluate
from traceeval.corpus.corpus import Corpus
from traceeval.questions.registry import kinds
from traceeval.reporting.assembly import Report, report


def baseline_scores(corpus: Corpus) -> list[dict[str, Any]]:
    """A row for each baseline and kind of question, on the `test` split if there is one, and on all.

    The figures are `report`'s, so no backend is needed. A baseline that cannot answer every instance from
    what is stored has no row.
    """
    rows: list[dict[str, Any]] = []
    for split in ("test", "all") if "test" in corpus.splits else ("all",):
        chosen = corpus.select(split=split)
        for name, kind in kinds().items():
            if any(map(kind.can_ask, chosen)):
                # A report sets the other baselines beside any run, and this one is the quickest to make.
                run = evaluate(chosen, "baseline:blind", split=split, question=name)
                found = sorted(_rows(report(run)), key=lambda row: row["baseline"])
                rows += ({"split": split, "question": name, **row} for row in found)
    return rows


def _rows(scored: Report) -> Iterator[dict[str, Any]]:
    """A graph's accuracy is the share of programs whose graph is exact."""
    for entry in scored.entries:
        macro = entry.macro
        yield {
            "baseline": entry.name,
            "instances": macro.instances,
            "contrast": macro.contrast,
            "f1": macro.f1,
            "accuracy": macro.exact_match,
        }
    for section in scored.questions:
        for answered in section.entries:
            if items := answered.macro:
                yield {
                    "baseline": answered.name,
                    "instances": items.instances,
                    "contrast": None,
                    "f1": None,
                    "accuracy": items.accuracy,
                }
