"""Chooses the instances that an evaluation asks about."""

from typing import Any

import attrs

from traceeval.answering.options import Options
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.layout import VARIANT_MARK, variant_kind
from traceeval.errors import InputError
from traceeval.questions.kind import QuestionKind


@attrs.frozen
class Selection:
    """The instances that were chosen, with the filters that chose them and notes for the user."""

    corpus: Corpus
    split: str | None
    filters: dict[str, Any]
    """Those that were used."""
    notes: list[str]


def select(corpus: Corpus, options: Options) -> Selection:
    """Applies an evaluation's split, filters and limit to a corpus.

    Raises `InputError` if nothing is left.
    """
    split = options.split.strip().lower() if options.split else _usual_split(corpus)
    split = None if split == "all" else split
    filters: dict[str, Any] = {
        name: list(names)
        for name in ("languages", "licences", "variants")
        if (names := getattr(options, name))
    }
    if options.min_hardness is not None:
        filters["min_hardness"] = options.min_hardness
    chosen = corpus.select(split=split, **filters)
    if not chosen:
        wanted = ([f"the split {split}"] if split else []) + [f"{name} {filters[name]}" for name in filters]
        if not wanted:
            raise InputError(f"{corpus.path} has no instances to ask about; add some with `traceeval build`.")
        raise InputError(f"{corpus.path} has no instance with {' and '.join(wanted)}; widen the selection.")
    chosen, notes = _with_questions(chosen, options.kind)
    if options.limit is not None:
        available = len(chosen.originals)
        chosen = chosen.sample(options.limit, seed=options.seed)
        filters |= {"limit": options.limit, "seed": options.seed}
        if (drawn := len(chosen.originals)) != min(options.limit, available):
            notes.append(
                f"Families are kept whole, so the limit of {options.limit:,} gave {drawn:,} instances."
            )
    notes += [] if options.kind.has_items else partial_families(chosen)
    if flaws := corpus.flaws(split):
        first = next(iter(flaws))
        more = f" `traceeval verify` lists {len(flaws) - 1:,} more." if len(flaws) > 1 else ""
        notes.append(f"Warning about {first}: {flaws[first]}{more}")
    if split and (unassigned := len(corpus.unassigned)):
        notes.append(
            f"Instances left out because they are in no split: {unassigned:,}. "
            "`traceeval split` assigns new ones."
        )
    for kind in options.variants:
        if not any(VARIANT_MARK in one.id and variant_kind(one.id) == kind for one in chosen):
            notes.append(f"None of these instances has a {kind} variant.")
    return Selection(chosen, split, filters, notes)


def _with_questions(chosen: Corpus, kind: QuestionKind) -> tuple[Corpus, list[str]]:
    """The instances that can be asked, and a note on the others."""
    asked = chosen.filter(kind.can_ask)
    if len(asked) == len(chosen):
        return chosen, []
    untried = sum(kind.name not in instance.items for instance in chosen)
    fix = f"`traceeval questions` may find some for {untried:,} whose calls were never logged"
    if not asked:
        fix = fix if untried else "their runs are too plain, so build longer ones, with --min-calls"
        raise InputError(f"None of these instances of {chosen.path} has {kind.name} items; {fix}.")
    said = f"Instances left out because they have no {kind.name} items: {len(chosen) - len(asked):,}."
    return asked, [f"{said} {fix}." if untried else said]


def partial_families(chosen: Corpus) -> list[str]:
    """A note if a selection has only some members of a family, which changes what is contested."""
    whole = Corpus(chosen.path, chosen.layout)
    if len(chosen.originals) == len(whole):
        return []
    cut = sum(len(members) < len(whole.families[name]) for name, members in chosen.families.items())
    said = f"Families of which only some members are selected: {cut:,}. Contrast is among those alone."
    return [said] if cut else []


def _usual_split(corpus: Corpus) -> str | None:
    """`test` where there is one, unless the caller has already narrowed the corpus to something else."""
    if "test" not in corpus.splits:
        return None
    narrowed = len(corpus) != len(Corpus(corpus.path, corpus.layout))
    return None if narrowed and not corpus.select(split="test") else "test"
