"""Scores each sample, and sums the samples as a run's summary does."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import attrs
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from traceeval.answering.evaluation import read_answer
from traceeval.answering.prompts import Prompter
from traceeval.answering.records import Answer, Answered, Failure, RunInfo
from traceeval.answering.summary import Summary, summarize
from traceeval.inspect_task.replies import as_reply
from traceeval.questions.kind import Gold
from traceeval.questions.registry import DEFAULT_KIND, kind_named
from traceeval.scoring import score

_RATES = (
    "contrast",
    "contrast_spread",
    "f1",
    "precision",
    "recall",
    "f1_spread",
    "accuracy",
    "accuracy_spread",
    "majority",
)


@metric(scores="unreduced")
def summary() -> Metric:
    """Not a mean of the samples' scores: edges are summed for each language and epoch."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        if not scores:
            return {"f1": math.nan}
        by_position: defaultdict[int, dict[int, Answered]] = defaultdict(dict)
        for sample in scores:
            stored = sample.score.metadata or {}
            answered = Answered.from_json(stored["answered"])
            by_position[stored["position"]][answered.answers[0].sample] = answered
        epochs = 1 + max(map(max, by_position.values()))
        info = RunInfo(
            model="",
            question=stored.get("question", DEFAULT_KIND.name),
            protocol=stored["protocol"],
            samples=epochs,
            instances=len(by_position),
        )
        records = [_joined(answers, epochs) for answers in by_position.values()]
        figures = _figures(summarize(info, records, stored["profile"]), stored["selected"])
        if len(scores) == (1 + max(by_position)) * epochs:
            return figures
        # With gaps, the samples are not a fair draw: those that are absent may have failed or been slow.
        return {"f1" if "f1" in figures else "accuracy": math.nan} | {
            f"partial_{name}": value for name, value in figures.items()
        }

    return compute


@scorer(metrics=[summary()])
def edges(protocol: str, profile: str) -> Scorer:
    """A sample's value is its own F1."""

    def explain(answer: Answer, gold: Gold) -> str:
        result = score(answer.edges, gold.graph, profile=profile)
        return f"{result.tp} matched, {result.fn} missed, {result.fp} invented."

    return _scorer(Prompter(protocol=protocol), profile, explain)


@scorer(metrics=[summary()])
def items(question: str, profile: str) -> Scorer:
    """A sample's value is the share of its items that are right."""
    kind = kind_named(question)

    def explain(answer: Answer, gold: Gold) -> str:
        return (
            f"{round(kind.score(answer.said, gold, profile) * len(gold.items))} of {len(gold.items)} right."
        )

    return _scorer(Prompter(kind=kind), profile, explain)


def _scorer(prompter: Prompter, profile: str, explain: Callable[[Answer, Gold], str]) -> Scorer:
    async def score_sample(state: TaskState, target: Target) -> Score:
        asked, kind = state.metadata, prompter.kind
        unanswered = Answered.from_json(asked["instance"])
        gold = Gold(unanswered.gold, unanswered.items)
        answer = read_answer(
            prompter, state.epoch - 1, as_reply(state.output), tuple(asked["asked_about"]), gold.items
        )
        answered = attrs.evolve(unanswered, answers=(answer,))
        failure = f"Scored as {kind.unanswered}: {answer.failure}. " if answer.failure else ""
        return Score(
            value=kind.score(answer.said, gold, profile),
            explanation=failure + explain(answer, gold),
            metadata={
                "answered": answered.to_json(),
                "position": asked["position"],
                "selected": asked["selected"],
                "question": kind.name,
                "protocol": prompter.protocol,
                "profile": profile,
            },
        )

    return score_sample


def _joined(by_epoch: dict[int, Answered], epochs: int) -> Answered:
    answers = tuple(
        by_epoch[epoch].answers[0] if epoch in by_epoch else Answer(sample=epoch, failure=Failure.MISSING)
        for epoch in range(epochs)
    )
    return attrs.evolve(next(iter(by_epoch.values())), answers=answers)


def _figures(totals: Summary, selected: int) -> dict[str, float]:
    figures = dict(_rates("", totals.languages, totals.average))
    for kind, scores in totals.variants.items():
        figures.update(_rates(f"{kind}_", **scores))
    if totals.release_denominator:
        figures.update(_rates("release_", **totals.release_denominator))
    counts = {"instances": totals.instances, "selected": selected, "failed": totals.failed}
    return figures | counts | {f"failed_{kind}": count for kind, count in totals.failures.items()}


def _rates(prefix: str, languages: dict[str, Any], average: dict[str, Any]) -> Iterator[tuple[str, float]]:
    for group, figures in {"": average, **{f"{name}_": each for name, each in languages.items()}}.items():
        yield from (
            (prefix + group + rate, figures[rate]) for rate in _RATES if figures.get(rate) is not None
        )
        yield from ((f"{prefix}{group}pass_at_{k}", share) for k, share in figures.get("pass_at", {}).items())
