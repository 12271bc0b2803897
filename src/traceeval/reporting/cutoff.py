"""Splits runs at a model's cut-off, by the date of each instance's commit."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import date

import attrs

from traceeval.answering.records import Answered
from traceeval.answering.run import Run
from traceeval.common.dates import as_date
from traceeval.errors import InputError

_SIDE = "committed"
"""The filter that a part of a run has in its `selection`."""
_UNDATED = "undated"


def split_at(runs: Iterable[Run], cutoff: date | str) -> list[Run]:
    """Each run as up to three: its instances up to that day, those after it, and those with no commit."""
    day = as_date(cutoff, "The cut-off")
    return [part for run in runs for part in _parts(run, day)]


def on_one_side(first: Run, second: Run) -> bool:
    """Says whether two runs are on the same side of a cut-off. If not, they share no instance to pair."""
    return first.info.selection.get(_SIDE) == second.info.selection.get(_SIDE)


def model_of(run: Run) -> str:
    """The name of a run's model, without the side of the cut-off that a part has after it."""
    return run.info.model.removesuffix(f" ({run.info.selection.get(_SIDE)})")


def _parts(run: Run, day: date) -> Iterator[Run]:
    before, after = f"up to {day}", f"after {day}"
    sides: dict[str, dict[str, str]] = {before: {}, after: {}, _UNDATED: {}}
    maybe_old = 0
    for answered in run:
        if (instance := run.instance(answered)) is None:
            raise InputError(f"The date of {answered.key} is in its corpus, which has moved; give --corpus.")
        side = _UNDATED if instance.commit_date is None else before if instance.commit_date <= day else after
        sides[side][answered.key] = answered.content_hash
        since = instance.record and instance.record.origin.since
        maybe_old += side == after and (since or "") < day.isoformat()
    if not (sides[before] or sides[after]):
        raise InputError(
            f"No instance of {run.info.model}'s run has a commit, so there is nothing to split; "
            "build from git URLs or checkouts."
        )
    for side, hashes in sides.items():
        notes = list(run.info.notes)
        if side == after and maybe_old:
            notes.append(
                f"{maybe_old:,} of {len(hashes):,} instances were not built with --since {day} or later, "
                "so all the code that they run may be older than their commit."
            )
        info = attrs.evolve(
            run.info,
            model=f"{run.info.model} ({side})",
            corpus_hash=f"sha256:{hashlib.sha256(repr(hashes).encode()).hexdigest()}",
            selection=run.info.selection | {_SIDE: side},
            notes=notes,
        )
        if hashes:
            yield Run.create(info, _among(run, hashes), corpus=run.corpus)


def _among(run: Run, keys: dict[str, str]) -> Iterator[Answered]:
    return (answered for answered in run if answered.key in keys)
