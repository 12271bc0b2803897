"""Reads a run once, and works out the figures of its model and of the baselines beside it."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal

import attrs

from traceeval.answering.baselines import blind_answer, match_names, reachable_answer
from traceeval.answering.families import Family
from traceeval.answering.run import Run
from traceeval.common.progress import progress
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError
from traceeval.graph import Edge
from traceeval.reporting import figures
from traceeval.reporting.causes import Cause
from traceeval.reporting.figures import Difference, Figures
from traceeval.reporting.kinds import Kind
from traceeval.reporting.marking import Marker
from traceeval.reporting.statistics import COUNTED
from traceeval.reporting.tally import Counts, FamilyScore, Tally

Role = Literal["run", "release", "baseline"]
"""`release` is a run again, counted as the paper's release does: without instances that have no record."""

BASELINES: dict[str, Callable[[Instance], Collection[Edge] | None]] = {
    "baseline:static": lambda instance: graph.edges if (graph := instance.static_baseline) else None,
    "baseline:names": lambda instance: match_names(instance.index) if instance.index else None,
    "baseline:reachable": lambda instance: reachable_answer(instance) if instance.index else None,
    "baseline:blind": blind_answer,
}
"""From what is stored with an instance, so that a report needs no backend."""

_LONG_RUN = 2000


@attrs.frozen(kw_only=True)
class Entry:
    """One row of the leaderboard."""

    name: str
    role: Role
    signature: str
    samples: int
    languages: dict[str, Figures]
    macro: Figures
    failed: dict[str, int]
    """Answers with no usable reply, by cause."""
    set_aside: int
    kinds: dict[str, dict[str, int]]
    """How many edges of each kind were `missed` and `invented`."""
    causes: dict[str, int]
    """How the calls were made that its usable answers missed."""
    breakdowns: dict[str, dict[str, Figures]]
    renamed: Difference | None
    """Originals less their renamed copies."""
    twins: Figures | None
    pass_at: dict[str, float] = attrs.Factory(dict)
    """With several samples, for each k, the share of programs with an exact graph among k of them."""
    majority_f1: float | None = None
    """With several samples, the macro F1 of the edges that more than half of them have."""
    notes: list[str]
    counts: Counts = attrs.field(eq=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self, filter=lambda field, _: field.name != "counts")


def entries_of(run: Run, name: str, profile: str, baselines: Sequence[str]) -> list[Entry]:
    """The run's own entry comes first. A baseline is left out unless it can answer every instance."""
    own = Tally()
    release = Tally() if run.info.protocol == "paper" else None
    beside = {baseline: Tally() for baseline in baselines}
    failed: Counter[str] = Counter()
    census = run.census()
    guesses_of: dict[str, dict[str, Collection[Edge]]] = {}
    hashes = hashlib.sha256()
    sourceless = unindexed = unverified = rungs = 0
    for answered in progress(run, "Scoring", total=len(run)) if len(run) > _LONG_RUN else run:
        rungs += bool(answered.rung)
        instance = run.instance(answered)
        marker = Marker(answered, instance, profile)
        own.add(marker, [marker.mark(None if each.failure else each.edges) for each in answered.answers])
        if release:
            recorded = (each.release_edges for each in answered.answers)
            release.add(marker, [None if edges is None else marker.mark(edges) for edges in recorded])
        guesses: dict[str, Collection[Edge]] = {}
        for baseline in list(beside):
            if instance is None or (edges := BASELINES[baseline](instance)) is None:
                del beside[baseline]
            else:
                beside[baseline].add(marker, [marker.mark(edges)])
                guesses[baseline] = edges
        if answered.family_key:
            guesses_of[answered.key] = guesses
        if family := census.completed_by(answered, profile):
            _add_family(family, [guesses_of.pop(member.key) for member in family.members], own, beside)
        identity = f"{answered.key} {answered.content_hash or sorted(answered.gold.edges)}\n"
        hashes.update(identity.encode(errors="backslashreplace"))
        if not marker.variant:
            failed.update(str(each.failure) for each in answered.answers if each.failure)
            sourceless += instance is None
            unindexed += instance is not None and not instance.verified
            unverified += not answered.verified
    total = len(own.counts.programs)
    if not total:
        raise InputError(f"The run of {name} has no original instances, so there is nothing to report.")

    notes = list(run.info.notes)
    if sourceless:
        notes.append(
            f"The source of {sourceless:,} of {total:,} instances has moved or changed, so they "
            "have no baselines, size or library score, and fewer failure kinds; give it with --corpus."
        )
    if unindexed:
        notes.append(
            f"{unindexed:,} of {total:,} instances have no instance.json, so they have no library score, "
            "and only the failure kinds that names reveal."
        )
    if rungs:
        notes.append(f"Longer runs left out, as only a question such as count has a horizon: {rungs:,}.")
    if own.unpaired_variants:
        notes.append(f"Variants left out, as their original is not in the run: {own.unpaired_variants:,}.")
    labels = "unverified" if unverified else "verified"
    corpus = f"split:{run.info.split or 'all'}|corpus:{hashes.hexdigest()[:12]}|labels:{labels}"
    prompt = "".join(f"|prompt.{option}:{value}" for option, value in run.info.prompt.items() if value)
    asked = f"{corpus}|protocol:{run.info.protocol}{prompt}{'|tools:used' if run.info.tools else ''}"
    entries = []
    if release:
        unrecorded = total - int(release.counts.array()[:, :, COUNTED].any(axis=1).sum())
        if unrecorded or not sourceless:
            notes.append(
                f"{unrecorded:,} of {total:,} instances have no record. The release's denominator leaves "
                "those out; ours scores them as no edges."
            )
        if unrecorded < total:
            label = f"{name} [release's denominator]"
            entries.append(_entry(release, label, "release", profile, f"{asked}|denominator:release"))
    for baseline, tally in beside.items():
        entries.append(_entry(tally, baseline, "baseline", profile, f"{corpus}|denominator:all"))
    entry = _entry(own, name, "run", profile, f"{asked}|denominator:all", failed, notes)
    if run.info.samples > 1:
        average = run.summary(profile).average
        entry = attrs.evolve(entry, pass_at=average["pass_at"], majority_f1=average["majority"])
    return [entry, *entries]


def _add_family(
    family: Family, guesses: list[dict[str, Collection[Edge]]], own: Tally, beside: dict[str, Tally]
) -> None:
    """`guesses` has the baselines' answers for each member."""
    if not family.contested:
        return
    own.counts.families.append(FamilyScore.of(family, family.contrast_by_sample()))
    for baseline, tally in beside.items():
        contrast = family.contrast(each[baseline] for each in guesses)
        tally.counts.families.append(FamilyScore.of(family, [contrast]))


def _entry(
    tally: Tally,
    name: str,
    role: Role,
    profile: str,
    context: str,
    failed: Counter[str] | None = None,
    notes: list[str] | None = None,
) -> Entry:
    averages = figures.averages(tally.counts, profile)
    samples = tally.counts.array().shape[1]
    settings, _, version = tally.signature.partition("|average:micro|")
    method = f"jackknife({averages.macro.resampled})" if averages.macro.resampled else "none"
    return Entry(
        name=name,
        role=role,
        signature=f"{settings}|average:micro-in-language,macro-across|{context}|samples:{samples}"
        f"|interval:{method}|{version}",
        samples=samples,
        languages=averages.languages,
        macro=averages.macro,
        failed=dict(sorted((failed or {}).items())),
        set_aside=tally.set_aside,
        kinds={str(kind): {"missed": tally.missed[kind], "invented": tally.invented[kind]} for kind in Kind},
        causes={str(cause): tally.causes[cause] for cause in Cause},
        breakdowns=figures.breakdowns(tally.counts, profile),
        renamed=figures.difference(*tally.renamed, profile),
        twins=figures.averages(tally.twins, profile).macro if tally.twins.programs else None,
        notes=notes or [],
        counts=tally.counts,
    )
