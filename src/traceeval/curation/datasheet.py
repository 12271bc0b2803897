"""`datasheet`: what a corpus holds, counted from the corpus itself."""

from bisect import bisect_right
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from traceeval.building.summary import read_summaries
from traceeval.common.progress import progress
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import VARIANT_KINDS, VARIANT_MARK
from traceeval.corpus.record import corpus_hash
from traceeval.curation.problems import Problems
from traceeval.curation.split import left_out_of
from traceeval.program import count_lines
from traceeval.scoring.contrast import contested_edges

FORMAT = 1
_FAMILY_COUNTS = ("families", "contested_families", "contested_instances", "contested_edges")
_LENGTHS = (
    (0, "under 10"),
    (10, "10 to 99"),
    (100, "100 to 999"),
    (1000, "1,000 to 9,999"),
    (10_000, "10,000 or more"),
)
"""The fewest calls of each group of runs, and its name."""


class _Counts:
    def __init__(self) -> None:
        self.sizes: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self.splits: dict[str, Counter[str]] = defaultdict(Counter)
        self.repositories: dict[str, set[str]] = defaultdict(set)
        self.sources: Counter[tuple[str, str, str, str, str]] = Counter()
        self.labels: Counter[tuple[str, str, str, str, str]] = Counter()
        self.problems = Problems()
        self.hashes: list[tuple[str, str]] = []
        self.with_requirements = 0
        self.in_place = 0

    def add(self, instance: Instance, split: str | None) -> None:
        language, record, graph = instance.language, instance.record, instance.graph
        sizes = self.sizes[language]
        sizes["lines"].append(count_lines(instance.program.files))
        sizes["nodes"].append(len(instance.nodes))
        sizes["edges"].append(len(graph.edges))
        if instance.hardness is not None:
            sizes["hardness"].append(instance.hardness)
        if instance.call_count is not None:
            sizes["calls"].append(instance.call_count)
        self.problems.add(instance, split)
        self.hashes.append((instance.key, instance.content_hash))
        self.splits[language][split or "unassigned"] += 1
        self.repositories[language].add(instance.repository)
        if record is None:
            self.sources[language, instance.repository, "", instance.repository, "unknown"] += 1
            self.labels[language, "unknown", "none: not verified by traceeval", "unknown", "unknown"] += 1
            return
        origin, harness = record.origin, record.harness
        ran_on = next(((each.runtime, each.confinement) for each in record.witnesses), ("unknown", "unknown"))
        self.sources[language, origin.name, origin.version or "", origin.repository, record.licence.spdx] += 1
        runs = Counter(witness.engine or "untraced" for witness in record.witnesses)
        witnesses = ", ".join(f"{count} {engine}" for engine, count in runs.items())
        made_by = f"{harness.generator} ({harness.model})" if harness.model else harness.generator
        self.labels[language, made_by, witnesses, ran_on[0], ran_on[1]] += 1
        self.with_requirements += bool(record.requirements)
        self.in_place += instance.in_place


def _count_families(corpus: Corpus) -> dict[str, dict[str, int]]:
    """`_FAMILY_COUNTS` for each language."""
    counts = {language: dict.fromkeys(_FAMILY_COUNTS, 0) for language in corpus.languages}
    for family in corpus.families.values():
        members = list(family)
        if len(members) > 1:
            library = {node for member in members for node in member.library_nodes or ()}
            edges = len(contested_edges([member.graph.edges for member in members], library))
            found = (1, bool(edges), len(members) if edges else 0, edges)
            for name, count in zip(_FAMILY_COUNTS, found, strict=True):
                counts[members[0].language][name] += count
    return counts


def describe(corpus: Corpus) -> dict[str, Any]:
    """Counts the figures of a corpus's datasheet.

    Every instance is read, so every content hash is checked.
    """
    counts = _Counts()
    for instance in progress(corpus, "datasheet"):
        counts.add(instance, corpus.split_of(instance))
    licences: Counter[str] = Counter()
    for (*_, licence), count in counts.sources.items():
        licences[licence] += count
    built = [one for one in read_summaries(corpus.layout.root) if one.language in counts.sizes]
    rejected: dict[str, Counter[str]] = defaultdict(Counter)
    for one in built:
        rejected[one.language].update(one.rejected)
    families = _count_families(corpus)
    functions = sum(one.functions for one in built)
    return {
        "format": FORMAT,
        "hash": corpus_hash(counts.hashes),
        "instances": len(corpus),
        "problems": counts.problems.count(),
        "problems_by_split": counts.problems.by_split(),
        "in_place": counts.in_place,
        **{name: sum(each[name] for each in families.values()) for name in _FAMILY_COUNTS},
        "variants": {kind: len(corpus.select(variants=kind)) - len(corpus) for kind in VARIANT_KINDS},
        "with_requirements": counts.with_requirements,
        "left_out_as_near_duplicates": len(left_out_of(corpus)),
        "share_never_ran": sum(one.functions_idle for one in built) / functions if functions else None,
        "languages": {
            language: {
                "instances": len(sizes["lines"]),
                "repositories": len(counts.repositories[language]),
                "problems": counts.problems.count(language),
                **families[language],
                "splits": dict(sorted(counts.splits[language].items())),
                "sizes": {measure: _spread(values) for measure, values in sizes.items()},
                "run_lengths": _run_lengths(sizes.get("calls", []), len(sizes["lines"])),
                "rejected": dict(rejected[language].most_common()),
            }
            for language, sizes in counts.sizes.items()
        },
        "rungs": _rungs(corpus),
        "sources": _rows(counts.sources, ("language", "name", "version", "repository", "licence")),
        "licences": dict(licences.most_common()),
        "labels": _rows(counts.labels, ("language", "harness", "runs", "runtime", "confinement")),
    }


def _run_lengths(calls: list[float], instances: int) -> dict[str, int]:
    """How many runs there are of each length, in calls."""
    places = Counter(bisect_right(_LENGTHS, count, key=lambda length: length[0]) - 1 for count in calls)
    known = {label: places[place] for place, (_, label) in enumerate(_LENGTHS)}
    return known | {"unknown": instances - len(calls)}


def _rungs(corpus: Corpus) -> list[dict[str, Any]]:
    """For each language and rung, how many ladders have it, and the calls that they really make."""
    calls: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
    for one in corpus.select(variants="longer"):
        if VARIANT_MARK in one.id and one.rung and one.call_count is not None:
            calls[one.language, one.rung].append(one.call_count)
    return [
        {"language": language, "rung": rung, "ladders": len(counts), "calls": _spread(counts)}
        for (language, rung), counts in sorted(calls.items())
    ]


def _spread(values: list[float]) -> dict[str, float]:
    return {"least": min(values), "median": round(float(np.median(values)), 4), "most": max(values)}


def _rows(counts: Counter[tuple[str, str, str, str, str]], fields: tuple[str, ...]) -> list[dict[str, Any]]:
    return [{**dict(zip(fields, key, strict=True)), "instances": counts[key]} for key in sorted(counts)]
