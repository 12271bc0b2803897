"""Reasoning from a teacher model, kept only where it led the teacher to a good answer."""

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

from traceeval.answering.baselines import baseline_named
from traceeval.answering.options import Options
from traceeval.answering.prompts import Prompter
from traceeval.common.progress import note, progress
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError
from traceeval.models import Asker, Budget, Ending, Model, ModelLike, Reply, ReplyStore, Request, open_model
from traceeval.models.reasoning import REASONING_MARK, after_reasoning
from traceeval.questions.parsing.objects import find_objects

DEFAULT_MIN_F1 = 0.9

FAILED = "the teacher's request failed"
_UNFINISHED = {
    Ending.ERROR: FAILED,
    Ending.NOT_ASKED: "the budget ran out",
    Ending.TRUNCATED: "the teacher's reply was cut off",
    Ending.TOO_LONG: "the prompt does not fit the teacher",
}
_ANSWER_START = re.compile(r"^[#*_` \t]*+(?:final )?answers?[*_` \t]*+(?::|\r?$)|<answer>", re.I | re.M)
_OPEN_FENCE = re.compile(r"^```\w*\s*\Z", re.MULTILINE)


class _Verdict(NamedTuple):
    f1: float = -1.0
    steps: str = ""
    objection: str = ""


class Teacher:
    """Asks a model to reason about each instance, and keeps the reasoning that led to a good
    enough answer.
    """

    def __init__(self, model: ModelLike, prompter: Prompter, options: Options, min_f1: float) -> None:
        if not 0 <= min_f1 <= 1:
            raise InputError(f"The least F1 is {min_f1}; give a number from 0 to 1.")
        if baseline := baseline_named(model):
            raise InputError(f"{baseline} gives no reasoning; name a model as the teacher, or use --walk.")
        self._borrowed = isinstance(model, Model)
        self._model = open_model(model, options.settings, name=options.name)
        self._prompter = prompter
        self._options = options
        self._min_f1 = min_f1

    @property
    def description(self) -> dict[str, Any]:
        return {
            "source": "teacher",
            "teacher": self._model.name,
            "min_f1": self._min_f1,
            "samples": self._options.samples,
            **self._model.settings.shaping,
        }

    def reasonings(
        self, corpus: Corpus, replies: Path, left_out: Counter[str]
    ) -> Generator[tuple[Instance, str], None, None]:
        """For each instance, the steps of its best reply. The others are counted in `left_out`."""
        options = self._options
        budget = Budget(tokens=options.token_budget, requests=options.request_budget)
        with contextlib.ExitStack() as stack:
            if not self._borrowed:
                stack.callback(self._model.close)
            store = stack.enter_context(ReplyStore(replies))
            asker = Asker(self._model, store, jobs=options.jobs, budget=budget, retries=options.retries)
            # Requests carry no instance: thousands can wait behind a slow one, and it is cheap to read again.
            requests = (
                (None, Request(self._prompter.messages(instance), sample, instance.key))
                for instance in corpus
                for sample in range(options.samples)
            )
            bar = stack.enter_context(
                progress(None, self._model.name, total=len(corpus) * options.samples, unit="reply")
            )
            answers = stack.enter_context(contextlib.closing(asker.ask_all(requests, bar.update)))
            for instance in corpus:
                given = [reply for _, reply in itertools.islice(answers, options.samples)]
                best = max((self._judge(instance, reply) for reply in given), key=lambda one: one.f1)
                if not best.objection:
                    yield instance, best.steps
                    continue
                if best.objection == FAILED and not left_out[FAILED]:
                    note(f"The request for {instance.key} failed: {given[0].detail}")
                left_out[best.objection] += 1

    def _judge(self, instance: Instance, reply: Reply) -> _Verdict:
        if reply.ending is not Ending.DONE:
            return _Verdict(objection=_UNFINISHED[reply.ending])
        parsed, kind = self._prompter.parse_about(instance, reply.text), self._prompter.kind
        if parsed is None:
            return _Verdict(objection="the teacher's reply holds no answer")
        f1 = kind.score(parsed, kind.gold_of(instance), self._options.score_profile)
        if f1 < self._min_f1:
            return _Verdict(objection=f"the teacher's {kind.measure} is below {self._min_f1:g}")
        steps = steps_of(reply)
        return _Verdict(f1, steps) if steps else _Verdict(objection="the teacher gave no reasoning")


def steps_of(reply: Reply) -> str:
    """All that came before the final answer, hidden reasoning included, as plain text."""
    shown = after_reasoning(reply.text)
    starts = [found.start() for found in _ANSWER_START.finditer(shown)]
    starts = starts or [found.start for found in find_objects(shown) if found.whole]
    steps = shown[: starts[-1]] if starts else ""
    if steps.count("```") % 2:
        steps = _OPEN_FENCE.sub("", steps)
    parts = (reply.reasoning, reply.text.removesuffix(shown), steps)
    return "\n\n".join(filter(None, (REASONING_MARK.sub("", part).strip() for part in parts)))
