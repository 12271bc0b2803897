"""Reads a run of items, and works out the figures of its model and of the baselines beside it."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import attrs

from traceeval.answering.baselines import baseline_for
from traceeval.answering.item_scores import count_right
from traceeval.answering.records import Answer, Answered
from traceeval.answering.run import Run
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import VARIANT_MARK
from traceeval.questions import ItemKind
from traceeval.reporting.accuracy import figures
from traceeval.reporting.accuracy.figures import Accuracy, Row
from traceeval.reporting.accuracy.horizon import Horizon, Length, by_rung, by_size, horizon
from traceeval.reporting.entries import BASELINES, Role
from traceeval.reporting.figures import AccuracyDifference, grouped
from traceeval.version import __version__


@attrs.frozen(kw_only=True)
class AccuracyEntry:
    """One model's figures on one kind of question."""

    name: str
    role: Role
    signature: str
    samples: int
    languages: dict[str, Accuracy]
    """Of the originals, as `macro`, `repositories` and `sizes` are."""
    macro: Accuracy | None
    """None if only variants were asked."""
    repositories: dict[str, Accuracy]
    sizes: list[Length]
    variants: dict[str, Accuracy]
    """Of the renamed copies and the twins."""
    renamed: AccuracyDifference | None
    """Originals less their renamed copies."""
    rungs: list[Length]
    """Of the ladders of all languages together, as `horizon` is."""
    horizon: Horizon | None
    horizons: dict[str, Horizon]
    """Of each language."""
    failed: dict[str, int]
    """Answers with no usable reply, by cause."""
    notes: list[str]
    rows: list[Row] = attrs.field(eq=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self, filter=lambda field, _: field.name != "rows")


def entries_of(run: Run, name: str, profile: str, baselines: Sequence[str]) -> list[AccuracyEntry]:
    """The run's own entry comes first. The baselines are left out unless every instance is at hand."""
    kind = run.kind
    assert isinstance(kind, ItemKind)
    rows, failed, asked = [], Counter[str](), hashlib.sha256()
    for answered in run:
        rows.append(_row(answered, kind, profile))
        failed.update(str(answer.failure) for answer in answered.answers if answer.failure)
        asked.update(ascii((answered.key, answered.content_hash, answered.items)).encode())
    info = run.info
    common = (
        f"question:{kind.name}|profile:{profile}|split:{info.split or 'all'}|items:{asked.hexdigest()[:12]}"
    )
    options = "".join(
        f"|prompt.{key}:{value}" for key, value in info.prompt.items() if value and key != "question"
    )
    notes = list(info.notes)
    beside = _baseline_rows(run, kind, profile, baselines) if baselines else {}
    if beside is None:
        notes.append("The corpus has moved or changed, so there are no baselines; give it with --corpus.")
    own = _entry(rows, name, "run", f"{common}{options}{'|tools:used' if info.tools else ''}")
    return [
        attrs.evolve(own, failed=dict(sorted(failed.items())), notes=notes),
        *(_entry(theirs, baseline, "baseline", common) for baseline, theirs in (beside or {}).items()),
    ]


def _row(answered: Answered, kind: ItemKind, profile: str) -> Row:
    return Row(
        answered.key,
        answered.language,
        answered.repository,
        hash((answered.content_hash, repr(answered.items))),
        count_right(answered, kind, profile),
        answered.variant,
        answered.rung,
        answered.call_count,
        fmean(answer.input_tokens for answer in answered.answers),
        fmean(answer.output_tokens for answer in answered.answers),
    )


def _baseline_rows(
    run: Run, kind: ItemKind, profile: str, names: Sequence[str]
) -> dict[str, list[Row]] | None:
    """Scores each baseline on a run's items, or gives None if an instance has changed since it was asked."""

    def instances() -> Iterator[tuple[Answered, Instance | None]]:
        for answered in run:
            instance = run.instance(answered)
            yield answered, instance if instance and kind.items_of(instance) == answered.items else None

    graphs = {name: lambda one, name=name: BASELINES[name](one) or () for name in names}
    guesses = {
        name: baseline_for(name, kind, (one for _, one in instances() if one), graphs) for name in names
    }
    rows: dict[str, list[Row]] = {name: [] for name in names}
    for answered, instance in instances():
        if instance is None:
            return None
        if instance.static_baseline is None:
            rows.pop("baseline:static", None)
        for name, own in rows.items():
            answer = Answer.saying(kind, guesses[name](instance))
            own.append(_row(attrs.evolve(answered, answers=(answer,)), kind, profile))
    return rows


def _entry(rows: list[Row], name: str, role: Role, context: str) -> AccuracyEntry:
    def groups(field: str, among: list[Row]) -> dict[str, list[Row]]:
        return {
            key: [among[at] for at in own]
            for key, own in grouped(among, lambda row: getattr(row, field)).items()
        }

    originals = [row for row in rows if not row.variant]
    variants = groups("variant", [row for row in rows if row.variant and not row.rung])
    # A renamed copy is asked its original's questions, so the key alone pairs them.
    copies = [
        row._replace(key=row.key.rpartition(VARIANT_MARK)[0], fingerprint=0)
        for row in variants.get("renamed", ())
    ]
    horizons = {language: horizon(own) for language, own in groups("language", rows).items()}
    rungs, samples = by_rung(rows), len(rows[0].counts.right)
    return AccuracyEntry(
        name=name,
        role=role,
        signature=f"{context}|average:micro-in-language,macro-across|samples:{samples}|version:{__version__}",
        samples=samples,
        languages={language: figures.pooled(own) for language, own in groups("language", originals).items()},
        macro=figures.macro(originals) if originals else None,
        repositories={key: figures.pooled(own) for key, own in groups("repository", originals).items()},
        sizes=by_size(originals),
        variants={kind: figures.macro(own) for kind, own in variants.items()},
        renamed=figures.difference([row._replace(fingerprint=0) for row in originals], copies),
        rungs=rungs,
        horizon=horizon(rows),
        horizons={language: found for language, found in horizons.items() if found},
        failed={},
        notes=[],
        rows=rows,
    )
