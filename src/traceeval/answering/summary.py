"""A run's headline figures. `traceeval report` has the intervals and the rest."""

import hashlib
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from traceeval.answering.families import Census, Family
from traceeval.answering.item_scores import ItemTotals, pass_at
from traceeval.answering.records import Answered, Failure, RunInfo
from traceeval.common.text import counted
from traceeval.errors import InputError
from traceeval.graph import Edge
from traceeval.questions import ItemKind
from traceeval.questions.kind import Gold, QuestionKind
from traceeval.questions.registry import kind_named
from traceeval.scoring import Score, score
from traceeval.scoring.result import without_edges

_RATES = ("precision", "recall", "f1")
_COUNTS = ("tp", "fp", "fn")
_FAILED_REQUESTS = (Failure.ERROR, Failure.TOO_LONG, Failure.MISSING)

SAMPLING_OF_GRAPHS = (
    "pass@k: programs with an exact graph among k samples. Majority: F1 of the edges that most samples have."
)
SAMPLING_OF_ITEMS = (
    "pass@k: items with a right answer among k samples. Majority: the commonest answer is right."
)

Figures = dict[str, Any]


@attrs.frozen(kw_only=True, repr=False)
class Summary:
    """A run's main figures: its scores by language, its failures and its cost.

    With several samples, rates are means over the samples and counts are sums.
    """

    model: str
    question: str
    instances: int
    samples: int
    languages: dict[str, Figures]
    """The fields of a score and `contrast`, or else `accuracy`, over the originals, reply or not."""
    average: Figures
    """The plain mean over languages."""
    variants: dict[str, dict[str, Any]]
    """`languages` and `average` for each kind of variant that was asked about."""
    release_denominator: dict[str, Any] | None
    """`languages` and `average` as the paper's release counts them. Only under its protocol."""
    failures: dict[str, int]
    first_errors: dict[str, str]
    """For each kind of failure that has a cause to tell, one of them."""
    input_tokens: int
    output_tokens: int
    seconds: float
    signature: str
    notes: list[str]

    @property
    def f1(self) -> float:
        if "f1" not in self.average:
            raise InputError(f"A run that asks for the {self.question} has no F1; use its accuracy.")
        return float(self.average["f1"])

    @property
    def accuracy(self) -> float | None:
        """The share of the originals' items that are right. None if no such item was asked."""
        accuracy: float | None = self.average.get("accuracy")
        return accuracy

    @property
    def contrast(self) -> float | None:
        """How well the answers follow the edges that depend on the input. None if no edge is contested."""
        contrast: float | None = self.average.get("contrast")
        return contrast

    @property
    def failed(self) -> int:
        """Answers with no usable reply."""
        return sum(self.failures.values())

    @property
    def complete(self) -> bool:
        """Whether the model replied, however badly, to every request."""
        return not any(kind in self.failures for kind in _FAILED_REQUESTS)

    def to_dict(self) -> dict[str, Any]:
        headline = {"contrast": self.contrast} if "f1" in self.average else {"accuracy": self.accuracy}
        return attrs.asdict(self) | headline | {"failed": self.failed}

    def __repr__(self) -> str:
        lines = [self._heading(), ""]
        for caption, rows in self._tables().items():
            lines += [*filter(None, [caption]), *_aligned(rows), ""]
        return "\n".join([*lines, *self._remarks(), self.signature])

    def _repr_html_(self) -> str:
        from traceeval.drawing.notebook import card, lines, table

        tables = (lines([caption]) + table(rows[0], rows[1:]) for caption, rows in self._tables().items())
        return card(self._heading(), "".join(tables) + lines(self._remarks()), footer=self.signature)

    def _heading(self) -> str:
        samples = f", {self.samples} samples each" if self.samples > 1 else ""
        asked = "" if "f1" in self.average else f", asked for the {self.question}"
        return f"{self.model} on {self.instances:,} instances{asked}{samples}"

    def _tables(self) -> dict[str, list[list[str]]]:
        """Returns the rows of each table to print, by its caption."""
        tables = {"": _table(self.languages, self.average)} if self.languages else {}
        tables |= {f"On the {kind} variants:": _table(**scores) for kind, scores in self.variants.items()}
        if self.release_denominator:
            caption = "With the release's denominator, which leaves out failed requests and empty replies:"
            tables[caption] = _table(**self.release_denominator)
        return tables

    def _remarks(self) -> list[str]:
        remarks = []
        if self.contrast is not None:
            edges = counted(self.average["contested_edges"], "edge")
            remarks.append(
                f"Contrast is on the {edges} that members of a family differ in: "
                "100 for the gold, 0 for any answer that ignores the input."
            )
        if self.samples > 1:
            remarks.append(SAMPLING_OF_GRAPHS if "f1" in self.average else SAMPLING_OF_ITEMS)
        for kind, count in self.failures.items():
            cause = f" ({self.first_errors[kind]})" if kind in self.first_errors else ""
            remarks.append(f"Scored as {kind_named(self.question).unanswered}, {kind}: {count:,}{cause}")
        if self.input_tokens or self.output_tokens:
            remarks.append(f"Tokens: {self.input_tokens:,} in, {self.output_tokens:,} out")
        return remarks + self.notes


class _Totals:
    """Micro sums for each language and sample."""

    def __init__(self, samples: int, profile: str, *, as_released: bool = False) -> None:
        """The paper's release leaves some failures out of the denominator."""
        self._samples = samples
        self._profile = profile
        self._sums: dict[str, dict[int, Score]] = {}
        self._instances: Counter[str] = Counter()
        self._as_released = as_released
        self._exact: defaultdict[str, Counter[int]] = defaultdict(Counter)
        """How many programs have so many exact samples."""
        self._majority: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, answered: Answered) -> None:
        sums = self._sums.setdefault(answered.language, {})
        predictions = (each.release_edges if self._as_released else each.edges for each in answered.answers)
        scores = {
            sample: score(edges, answered.gold, profile=self._profile)
            for sample, edges in enumerate(predictions)
            if edges is not None
        }
        self._instances[answered.language] += bool(scores)
        for sample, one in scores.items():
            sums[sample] = without_edges(sums[sample] + one if sample in sums else one)
        if self._samples > 1 and not self._as_released:
            exact = sum(not (one.fp or one.fn or answered.answers[at].failure) for at, one in scores.items())
            self._exact[answered.language][exact] += 1
            self._majority[answered.language].update(_of_majority(list(scores.values())))

    def _sampling(self, languages: Iterable[str]) -> Figures:
        """pass@k and the majority's F1, as means over these languages."""
        if not (known := [language for language in languages if language in self._exact]):
            return {}

        def passing(k: int, exact: Counter[int]) -> float:
            return (
                sum(count * pass_at(k, self._samples, right) for right, count in exact.items())
                / exact.total()
            )

        def f1(counts: Counter[str]) -> float:
            return 2 * counts["tp"] / (counts["tp"] + counts.total() or 1)

        return {
            "pass_at": {
                str(k): statistics.fmean(passing(k, self._exact[language]) for language in known)
                for k in range(1, self._samples + 1)
            },
            "majority": statistics.fmean(f1(self._majority[language]) for language in known),
        }

    def figures(self) -> dict[str, Any]:
        languages = {}
        rates: list[list[Figures]] = []
        for language, sums in sorted(self._sums.items()):
            nothing = dict.fromkeys((*_COUNTS, *_RATES), 0)
            scores = [
                sums[sample].to_dict() if sample in sums else nothing for sample in range(self._samples)
            ]
            rates.append(scores)
            languages[language] = {
                "instances": self._instances[language],
                **{name: sum(each[name] for each in scores) for name in _COUNTS},
                **_over_samples(scores),
                **self._sampling([language]),
                "signature": next((each.signature for each in sums.values()), ""),
            }
        averages = [_means(sample) for sample in zip(*rates, strict=True)]
        average = _over_samples(averages or [dict.fromkeys(_RATES, 0)]) | self._sampling(languages)
        return {"languages": languages, "average": average}


def _of_majority(samples: list[Score]) -> dict[str, int]:
    """The counts of the graph that has the edges which more than half of the samples have."""

    def agreed(edges: Iterable[Edge]) -> int:
        return sum(2 * votes > len(samples) for votes in Counter(edges).values())

    tp = agreed(edge for one in samples for edge in one.matched)
    fp = agreed(edge for one in samples for edge in one.invented)
    return {"tp": tp, "fp": fp, "fn": samples[0].tp + samples[0].fn - tp}


def _means(scores: Iterable[Figures]) -> Figures:
    listed = list(scores)
    return {name: statistics.fmean(each[name] for each in listed) for name in _RATES}


def _over_samples(scores: list[Figures]) -> Figures:
    f1s = [each["f1"] for each in scores]
    return _means(scores) | ({"f1_spread": statistics.stdev(f1s), "f1_by_sample": f1s} if f1s[1:] else {})


def _with_contrast(scores: dict[str, Any], families: Iterable[Family]) -> dict[str, Any]:
    """Adds contrast to each language's figures and to their average."""
    contrasts: defaultdict[str, list[list[float]]] = defaultdict(list)
    edges: Counter[str] = Counter()
    for family in families:
        contrasts[family.language].append(family.contrast_by_sample())
        edges[family.language] += len(family.contested)
    means = {language: _column_means(rows) for language, rows in contrasts.items()}

    def figures(by_sample: list[float], languages: Iterable[str]) -> Figures:
        return {
            "contrast": statistics.fmean(by_sample) if by_sample else None,
            **({"contrast_spread": statistics.stdev(by_sample)} if by_sample[1:] else {}),
            "families": sum(len(contrasts[language]) for language in languages),
            "contested_edges": sum(edges[language] for language in languages),
        }

    languages = scores["languages"]
    return {
        "languages": {name: figures(means.get(name, []), [name]) | each for name, each in languages.items()},
        "average": figures(_column_means(means.values()), means) | scores["average"],
    }


def _column_means(rows: Iterable[list[float]]) -> list[float]:
    return [statistics.fmean(column) for column in zip(*rows, strict=True)]


def summarize(info: RunInfo, records: Iterable[Answered], profile: str) -> Summary:
    """Scores a run's answers. `records` is read twice if it has families, so it cannot be an iterator."""
    scores = RunningScores(info, profile)
    for answered in records:
        scores.add(answered)
    return scores.summary(info, records)


class RunningScores:
    """Scores a run's answers as they come, and makes its `Summary` at the end."""

    def __init__(self, info: RunInfo, profile: str) -> None:
        self._profile = profile
        self._census = Census()
        self._asked = asked = kind_named(info.question)
        self._totals: defaultdict[str | None, _Totals | ItemTotals] = defaultdict(
            lambda: (
                ItemTotals(asked, info.samples, profile)
                if isinstance(asked, ItemKind)
                else _Totals(info.samples, profile)
            )
        )
        self._items = hashlib.sha256()
        is_paper = info.protocol == "paper"
        self._as_released = _Totals(info.samples, profile, as_released=True) if is_paper else None
        self._failures: Counter[str] = Counter()
        self._first_errors: dict[str, str] = {}
        self._input_tokens = self._output_tokens = 0
        self._verified = True

    def add(self, answered: Answered) -> None:
        self._census.count(answered)
        self._verified &= answered.verified
        self._totals[answered.variant].add(answered)
        self._items.update(ascii(answered.items).encode())
        if self._as_released and not answered.variant:
            self._as_released.add(answered)
        for answer in answered.answers:
            self._input_tokens += answer.input_tokens
            self._output_tokens += answer.output_tokens
            if answer.failure:
                self._failures[answer.failure.value] += 1
                if answer.detail:
                    self._first_errors.setdefault(answer.failure.value, f"{answered.key}: {answer.detail}")

    def summary(self, info: RunInfo, records: Iterable[Answered]) -> Summary:
        """`records` are those that were added. They are read again if they have families."""
        asked, totals = self._asked, self._totals
        originals = totals[None].figures()
        if not asked.has_items:
            originals = _with_contrast(originals, self._census.families(records, self._profile))
        prompt = {name: value for name, value in info.prompt.items() if value and name != "question"}
        signature = {
            **({"question": asked.name, "items": self._items.hexdigest()[:12]} if asked.has_items else {}),
            "profile": self._profile,
            "protocol": info.protocol,
            **{f"prompt.{name}": value for name, value in prompt.items()},
            **({"tools": "used"} if info.tools else {}),
            "split": info.split or "all",
            "corpus": info.corpus_hash.removeprefix("sha256:")[:12] or "unknown",
            "labels": "verified" if self._verified else "unverified",
            "average": "macro-of-micro",
            "version": info.version,
        }
        return Summary(
            model=info.model,
            question=info.question,
            instances=info.instances,
            samples=info.samples,
            **originals,
            variants={kind: totals[kind].figures() for kind in sorted(filter(None, totals))},
            release_denominator=self._as_released.figures() if self._as_released else None,
            failures=dict(sorted(self._failures.items())),
            first_errors=self._first_errors,
            input_tokens=self._input_tokens,
            output_tokens=self._output_tokens,
            seconds=info.seconds,
            signature="|".join(f"{name}:{value}" for name, value in signature.items()),
            notes=info.notes,
        )


def answer_rows(records: Iterable[Answered], kind: QuestionKind, profile: str) -> Iterator[dict[str, Any]]:
    """Yields a flat row for each answer, with its score and cost, to make a table from."""
    for answered in records:
        about = {
            name: getattr(answered, name) for name in ("language", "id", "repository", "variant", "family")
        }
        for answer in answered.answers:
            if kind.has_items:
                accuracy = kind.score(answer.said, Gold(answered.gold, answered.items), profile)
                sizes = {
                    "rung": answered.rung,
                    "call_count": answered.call_count,
                    "items": len(answered.items),
                }
                figures = sizes | {"accuracy": accuracy}
            else:
                figures = score(answer.edges, answered.gold, profile=profile).to_dict()
            costs = {name: getattr(answer, name) for name in ("input_tokens", "output_tokens", "seconds")}
            failure = answer.failure and answer.failure.value
            yield about | {"sample": answer.sample, "failure": failure} | figures | costs


def _table(languages: dict[str, Figures], average: Figures) -> list[list[str]]:
    def percent(figures: Figures, rate: str) -> str:
        if figures[rate] is None:
            return "-"
        spread = f" +/- {100 * figures[f'{rate}_spread']:.1f}" if f"{rate}_spread" in figures else ""
        return f"{100 * figures[rate]:.1f}{spread}"

    counts, rates = ["instances"], list(_RATES)
    if "accuracy" in average:
        counts, rates = ["instances", "items"], ["accuracy"]
    elif average.get("contrast") is not None:
        counts, rates = ["instances", "families"], ["contrast", "f1", "precision", "recall"]
    if "pass_at" in average:
        passes = {f"pass@{k}": k for k in shown_ks(len(average["pass_at"]))}
        rates += [*passes, "majority"]

        def with_passes(figures: Figures) -> Figures:
            return figures | {name: figures["pass_at"][str(k)] for name, k in passes.items()}

        languages, average = (
            {name: with_passes(each) for name, each in languages.items()},
            with_passes(average),
        )
    rows = [["language", *counts, *(rate.replace("f1", "F1") for rate in rates)]]
    total = {"instances": sum(figures["instances"] for figures in languages.values())}
    for name, figures in [
        *languages.items(),
        *([("average", average | total)] if len(languages) > 1 else []),
    ]:
        rows.append(
            [name, *(f"{figures[count]:,}" for count in counts), *(percent(figures, rate) for rate in rates)]
        )
    return rows


def shown_ks(samples: int) -> list[int]:
    """The values of k for which a table shows pass@k."""
    return sorted({k for k in (1, 5, 10, 100) if k < samples} | {samples})


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
