"""Assigns whole repositories to `train`, `test` and `val`, for the `split` command."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from traceeval.common.progress import note
from traceeval.common.shapes import plain, structured
from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.layout import SPLITS, STATE
from traceeval.corpus.splits import SIDES, Key
from traceeval.corpus.writer import read_state, writing
from traceeval.curation.balance import balance
from traceeval.curation.survey import Survey, survey
from traceeval.errors import InputError

_STATE = "split.json"
_FAR_OFF = 0.1


class EmptySideError(InputError):
    """A corpus has too few repositories to give one to every side that has a share."""


@attrs.frozen(kw_only=True)
class SplitSettings:
    """What the user chose for a split: the shares, the seed, and corrections to repositories' names."""

    test: float = 0.2
    val: float = 0.0
    seed: int = 0
    repositories: dict[str, str] = attrs.Factory(dict)

    def __attrs_post_init__(self) -> None:
        if not (self.test >= 0 and self.val >= 0 and self.test + self.val <= 1):
            raise InputError(
                f"The shares are {self.test:g} for test and {self.val:g} for val; "
                "give fractions such as 0.2 that add up to at most 1."
            )

    @property
    def shares(self) -> dict[str, float]:
        return {"test": self.test, "val": self.val, "train": round(1 - self.test - self.val, 12)}


@attrs.frozen
class SplitSummary:
    """The result of a split: how many instances each side got, and which were left out."""

    counts: dict[str, dict[str, int]]
    """Split to language to instances."""
    left_out: dict[str, str]
    """Each instance that is in no split, to a near-duplicate of it that is."""

    def share(self, side: str, language: str) -> float:
        total = sum(counts.get(language, 0) for counts in self.counts.values())
        return self.counts.get(side, {}).get(language, 0) / total

    @property
    def languages(self) -> list[str]:
        return sorted({language for counts in self.counts.values() for language in counts})

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)

    def __str__(self) -> str:
        lines = [f"Left out {key}: a near-duplicate of {other}" for key, other in self.left_out.items()]
        for language in self.languages:
            parts = (
                f"{side} {counts.get(language, 0)} ({self.share(side, language):.0%})"
                for side, counts in self.counts.items()
            )
            lines.append(f"{language}: {', '.join(parts)}")
        return "\n".join(lines)


def split_corpus(
    path: StrPath, chosen: Mapping[str, Any], *, reset: bool = False, sides: Mapping[Key, str] | None = None
) -> SplitSummary:
    """Splits a corpus by repository, and stores the result in it.

    `chosen` holds the `SplitSettings` that the user gave; the rest stay as they were last time.
    The instances in `sides` go where it says, unless they are left out as near-duplicates.
    """
    corpus = load(path)
    if not corpus:
        raise InputError(f"{path} has no instances to split; add some with `build`.")
    if corpus.path.is_file() or (corpus.layout.release_splits and not reset):
        raise InputError(f"{path} comes with its own split; to replace it, unpack it and add --reset.")
    with writing(corpus.layout.root) as writer:
        corpus = load(corpus.layout.root)
        stored = _read_state(writer.root)
        earlier = stored.settings if stored else SplitSettings()
        overrides = {**({} if reset else earlier.repositories), **chosen.get("repositories", {})}
        settings = attrs.evolve(earlier, **{**chosen, "repositories": overrides})
        is_changed = stored is not None and attrs.evolve(earlier, repositories=overrides) != settings
        seen = survey(corpus, settings.repositories)
        is_afresh = reset or is_changed
        settled = {} if is_afresh else _settled(corpus)
        assigned = _assign(seen, {**(sides or {}), **settled}, settings)
        left_out = _leave_out(seen, assigned, settled)
        filled = set(assigned.values())
        if empty := [
            side for side, share in settings.shares.items() if share and side not in filled and not sides
        ]:
            fix = "add --reset to split afresh" if settled else "add sources from other repositories"
            raise EmptySideError(
                f"Whole repositories leave nothing for {' or '.join(empty)}, so no split was written; {fix}."
            )
        if is_afresh and (writer.root / SPLITS).exists():
            writer.replace_file(f"{STATE}/splits.previous.json", (writer.root / SPLITS).read_bytes())
            note(f"Splitting afresh. The split before is kept as {STATE}/splits.previous.json.")
        members: dict[str, dict[str, list[str]]] = {"train": {}, "test": {}} | (
            {"val": {}} if settings.val else {}
        )
        for (language, id), side in sorted(assigned.items()):
            members.setdefault(side, {}).setdefault(language, []).append(id)
        writer.replace_file(SPLITS, json_bytes(members))
        writer.write_state(_STATE, {"settings": plain(settings), "left_out": left_out})
    counts = {
        side: {name: len(ids) for name, ids in by_language.items()} for side, by_language in members.items()
    }
    summary = SplitSummary(counts, left_out)
    for language in () if sides else summary.languages:
        if any(
            abs(summary.share(side, language) - share) > _FAR_OFF for side, share in settings.shares.items()
        ):
            note(f"Whole repositories bring {language} no nearer to the shares asked for; add more sources.")
    return summary


def left_out_of(corpus: Corpus) -> dict[str, str]:
    """Maps each instance that the last split left out to the near-duplicate that caused that."""
    stored = _read_state(corpus.layout.root)
    return stored.left_out if stored else {}


@attrs.frozen
class _State:
    settings: SplitSettings
    left_out: dict[str, str] = attrs.Factory(dict)


def _read_state(root: Path) -> _State | None:
    stored = read_state(root, _STATE)
    fix = "restore it, or delete it and run `traceeval split` again"
    return structured(stored, _State, str(root / STATE / _STATE), fix) if stored else None


def _settled(corpus: Corpus) -> dict[Key, str]:
    return {key: side for side, keys in corpus.splits.items() for key in keys}


def _assign(seen: Survey, settled: Mapping[Key, str], settings: SplitSettings) -> dict[Key, str]:
    side_of: dict[str, str] = {}
    for key, repository in zip(seen.keys, seen.repositories, strict=True):
        if key in settled and side_of.setdefault(repository, settled[key]) != settled[key]:
            raise InputError(
                f"{repository} is already in both {side_of[repository]} and {settled[key]}; "
                "add --reset to split afresh."
            )
    leader = _follow_forks(seen, side_of)
    languages = sorted({language for language, _ in seen.keys})
    sizes: dict[str, Counter[str]] = defaultdict(Counter)
    for (language, _), repository in zip(seen.keys, seen.repositories, strict=True):
        sizes[leader[repository]][language] += 1
    rows = {name: [counts[language] for language in languages] for name, counts in sorted(sizes.items())}
    if new := [name for name in rows if name not in side_of]:
        placed = np.zeros((len(SIDES), len(languages)))
        for name in rows.keys() & side_of.keys():
            if side_of[name] in SIDES:
                placed[SIDES.index(side_of[name])] += rows[name]
        kept = (placed.sum(axis=0) + np.sum([rows[name] for name in new], axis=0)) > 0
        groups = np.array([rows[name] for name in new], float)
        shares = np.array([settings.shares[side] for side in SIDES])
        sides = balance(groups[:, kept], placed[:, kept], shares, settings.seed)
        side_of |= {name: SIDES[side] for name, side in zip(new, sides, strict=True)}
    return {key: side_of[leader[name]] for key, name in zip(seen.keys, seen.repositories, strict=True)}


def _follow_forks(seen: Survey, side_of: Mapping[str, str]) -> dict[str, str]:
    """Each repository to the one whose side it takes. A fork follows its twin, so that little is left out."""
    follows: dict[str, str] = {}

    def leader(name: str) -> str:
        while name in follows:
            name = follows[name]
        return name

    for pair in seen.forks():
        first, second = sorted(map(leader, pair), key=lambda name: name in side_of)
        if first != second and first not in side_of:
            follows[first] = second
    return {name: leader(name) for name in set(seen.repositories)}


def _leave_out(seen: Survey, assigned: dict[Key, str], settled: Mapping[Key, str]) -> dict[str, str]:
    """Removes from `assigned` the new instances whose near-duplicates are on another side."""
    rank = {side: position for position, side in enumerate(SIDES)}
    left_out = {}
    for cluster in seen.clusters:
        keys = [seen.keys[position] for position in cluster]
        kept = {assigned[key]: key for key in keys if key in settled}
        if not kept:
            first = min(keys, key=lambda key: rank.get(assigned[key], len(rank)))
            kept = {assigned[first]: first}
        for key in keys:
            rivals = [other for side, other in kept.items() if side != assigned[key]]
            if rivals and key not in settled:
                del assigned[key]
                left_out["/".join(key)] = "/".join(rivals[0])
    # A family is left out whole, as its members show the same library code.
    named = [
        ("/".join(key), key, family) for key, family in zip(seen.keys, seen.families, strict=True) if family
    ]
    rival_of = {family: left_out[name] for name, _, family in named if name in left_out}
    for name, key, family in named:
        if family in rival_of and key in assigned and key not in settled:
            del assigned[key]
            left_out[name] = rival_of[family]
    return dict(sorted(left_out.items()))
