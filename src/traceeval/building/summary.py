"""Sums up what a build did, for the user and for the corpus's own record."""

from collections import Counter
from pathlib import Path
from typing import Any, Self

import attrs

from traceeval.backend.reasons import RUN_IN_PLACE
from traceeval.common.shapes import plain, structured
from traceeval.corpus.layout import STATE
from traceeval.corpus.writer import Writer, read_state
from traceeval.errors import TraceEvalError
from traceeval.source.folder import is_clutter

IN_PLACE_ADVICE = "Tests were lost to dependencies, fixtures or their framework; --in-place keeps them."


@attrs.frozen(kw_only=True)
class ModelYield:
    """How a model's harnesses fared."""

    model: str
    asked: tuple[int, ...]
    """For each round; the first is the first try, the rest are repairs."""
    accepted: tuple[int, ...]
    """The replies that gave a program, in each round."""
    tokens: int
    stopped_by_budget: bool = False
    programs: tuple[int, ...] = ()
    """The programs that those gave. Empty in summaries from when a reply gave only one."""
    not_offered: dict[str, int] = attrs.Factory(dict)
    """How many functions got no request, by reason."""

    @property
    def tokens_per_accepted(self) -> float | None:
        programs = sum(self.programs or self.accepted)
        return self.tokens / programs if programs else None


@attrs.frozen(kw_only=True)
class SourceSummary:
    """What building one source in one language gave.

    It is stored in the corpus, so it has no time or path.
    """

    kind: str
    name: str
    version: str | None
    checksum: str | None
    language: str
    runtime: str
    fingerprint: str
    """Of the source and the options. If it is unchanged, so is the result."""
    ids: tuple[str, ...]
    rejected: dict[str, int]
    functions: int
    functions_idle: int
    model: ModelYield | None = None
    families: int = 0
    in_place: bool = False
    slow: tuple[str, ...] = ()
    """What timed out: tests in place by their ids, and under a manifest, programs by their keys."""

    @property
    def lost_to_conversion(self) -> bool:
        """Whether it lost tests that recording them in place would keep."""
        return not self.in_place and not RUN_IN_PLACE.isdisjoint(self.rejected)

    def unfinished(self) -> Self:
        """Returns a copy without the fingerprint, so that the same command builds this source again."""
        return attrs.evolve(self, fingerprint="")


def read_summaries(root: Path, name: str = "*") -> list[SourceSummary]:
    """Reads the summaries that builds stored in a corpus, of one source or of all."""
    summaries = []
    for path in sorted((root / STATE / "sources").glob(f"{name}.json")):
        if not is_clutter(path.name) and (stored := read_state(root, f"sources/{path.name}")):
            summaries += structured(stored.get("languages"), list[SourceSummary], str(path))
    return summaries


def write_summaries(writer: Writer, name: str, summaries: list[SourceSummary]) -> None:
    """Stores one source's summaries in the corpus, in place of its earlier ones."""
    ordered = sorted(summaries, key=lambda summary: summary.language)
    writer.write_state(f"sources/{name}.json", {"languages": plain(ordered)})


@attrs.define
class BuildSummary:
    """What a whole build gave, over all its sources. It prints as the table that the user sees."""

    sources: list[SourceSummary] = attrs.Factory(list)
    failures: list[TraceEvalError] = attrs.Factory(list)
    added: int = 0
    """Instances that were not there before."""

    def include(self, other: "BuildSummary") -> None:
        self.sources += other.sources
        self.failures += other.failures
        self.added += other.added

    @property
    def accepted(self) -> int:
        return sum(len(source.ids) for source in self.sources)

    @property
    def rejected(self) -> dict[str, int]:
        return dict(sum((Counter(source.rejected) for source in self.sources), Counter()).most_common())

    @property
    def share_never_ran(self) -> float | None:
        functions = sum(source.functions for source in self.sources)
        return sum(source.functions_idle for source in self.sources) / functions if functions else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "accepted": self.accepted,
            "added": self.added,
            "families": sum(source.families for source in self.sources),
            "rejected": self.rejected,
            "share_never_ran": self.share_never_ran,
            "sources": [_source_dict(source) for source in self.sources],
            "failures": [str(failure) for failure in self.failures],
        }

    def __str__(self) -> str:
        lines = []
        for source in self.sources:
            title = " ".join(filter(None, (source.name, source.version)))
            families = (
                f", with {source.families} {'family' if source.families == 1 else 'families'}"
                if source.families
                else ""
            )
            lines.append(f"{title} ({source.language}): {len(source.ids)} accepted{families}")
            if source.model:
                lines.append(f"  {_model_line(source.model)}")
                lines += [
                    f"{count:>7}  not offered: {why}" for why, count in source.model.not_offered.items()
                ]
        lines.append(f"Accepted {self.accepted} ({self.added} new), rejected {sum(self.rejected.values())}")
        lines += [f"{count:>7}  {reason}" for reason, count in self.rejected.items()]
        if self.share_never_ran is not None:
            lines.append(f"{self.share_never_ran:.0%} of the function nodes in these programs never ran.")
        if any(source.lost_to_conversion for source in self.sources):
            lines.append(IN_PLACE_ADVICE)
        return "\n".join(lines)


def _source_dict(source: SourceSummary) -> dict[str, Any]:
    fields = {name: getattr(source, name) for name in ("kind", "name", "version", "language", "rejected")}
    if source.model:
        fields["model"] = attrs.asdict(source.model) | {
            "tokens_per_accepted": source.model.tokens_per_accepted
        }
    return {**fields, "accepted": len(source.ids)}


def _model_line(model: ModelYield) -> str:
    rounds = [
        f"{f'repair {number}' if number else 'first try'} {accepted} of {asked}"
        for number, (asked, accepted) in enumerate(zip(model.asked, model.accepted, strict=True))
    ]
    cost = f"{model.tokens:,} tokens"
    if model.tokens_per_accepted is not None:
        cost += f", {model.tokens_per_accepted:,.0f} for each accepted program"
    stopped = "; stopped by the budget" if model.stopped_by_budget else ""
    return f"{model.model}: {', '.join(rounds) or 'nothing to ask'}; {cost}{stopped}"
