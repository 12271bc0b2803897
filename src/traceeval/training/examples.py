"""The chat examples of a corpus: the prompt that `eval` sends, and a reply that scores 1."""

import contextlib
from collections import Counter
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any

import attrs

from traceeval.answering.options import Options
from traceeval.answering.prompts import Prompter
from traceeval.answering.selection import select
from traceeval.common.progress import progress
from traceeval.common.textfiles import StrPath
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError, TraceEvalError
from traceeval.models import Message, ModelLike
from traceeval.sandbox import Limits
from traceeval.tracing.settings import RunSettings
from traceeval.training.teacher import DEFAULT_MIN_F1, Teacher
from traceeval.training.walk import walks

UNWRITABLE = "the answer's layout cannot hold its names"


@attrs.frozen
class Example:
    """One training example: the prompt for an instance, and the reply to teach."""

    instance: Instance
    prompt: list[Message]
    reply: str

    @property
    def messages(self) -> list[Message]:
        return [*self.prompt, {"role": "assistant", "content": self.reply}]


class ExampleSet:
    """Which instances are taught, under which prompt, and with what reasoning."""

    def __init__(
        self,
        corpus: Corpus | StrPath,
        *,
        walk: bool = False,
        teacher: ModelLike | None = None,
        min_f1: float = DEFAULT_MIN_F1,
        limits: Limits | None = None,
        confine: bool = True,
        environments: Mapping[str, StrPath] | None = None,
        split: str | None = None,
        **options: Any,
    ) -> None:
        if walk and teacher is not None:
            raise InputError("The reasoning comes from the walk or from a teacher; give one of the two.")
        if walk or teacher is not None:
            if options.get("protocol") == "paper":
                raise InputError("The paper's protocol has no room for reasoning; use the default protocol.")
            options["step_by_step"] = True
        whole = corpus if isinstance(corpus, Corpus) else load(corpus)
        self.options = chosen = Options(split=_named_split(whole, split), **options)
        self.selection = select(whole, chosen)
        self.prompter = Prompter.for_options(chosen, whole)
        self.template = self.prompter.template
        self.left_out: Counter[str] = Counter()
        """How many instances gave no example, by reason."""
        self._walk = RunSettings.of(None, limits, confine, environments) if walk else None
        self._teacher = None if teacher is None else Teacher(teacher, self.prompter, chosen, min_f1)

    @property
    def reasoning(self) -> dict[str, Any] | None:
        if self._teacher:
            return self._teacher.description
        return {"source": "walk"} if self._walk else None

    def examples(self, replies: Path) -> Generator[Example, None, None]:
        """One at a time, in the corpus's order. A teacher's replies are kept in the file `replies`."""
        corpus = self.selection.corpus
        if self._teacher:
            reasoned = self._teacher.reasonings(corpus, replies, self.left_out)
        elif self._walk:
            reasoned = walks(corpus, self.prompter.kind, self._walk, self.options.jobs)
        else:
            reasoned = ((instance, "") for instance in progress(corpus, "examples", total=len(corpus)))
        with contextlib.closing(reasoned):
            for instance, reasoning in reasoned:
                reply = self.prompter.ideal_answer(instance, reasoning)
                parsed, kind = self.prompter.parse_about(instance, reply), self.prompter.kind
                if parsed is not None and kind.score(parsed, kind.gold_of(instance), "exact") == 1:
                    yield Example(instance, self.prompter.messages(instance), reply)
                else:
                    self.left_out[UNWRITABLE] += 1

    def repositories_in(self, example: Example) -> set[str]:
        """Returns an example's own repository, and those of the solved examples in its prompt."""
        shown = self.prompter.examples.beside(example.instance) if self.prompter.examples else ()
        return {instance.repository for instance in (example.instance, *shown)}

    def none_left(self, fix: str = "") -> TraceEvalError:
        fix = fix or ("lower --min-f1 or use another teacher" if self._teacher else "choose other instances")
        return TraceEvalError(f"No example is left ({describe(self.left_out)}); {fix}.")


def describe(left_out: Mapping[str, int]) -> str:
    """Says in one line how many instances were left out, for each reason."""
    return "; ".join(f"{count:,} left out because {reason}" for reason, count in left_out.items())


def _named_split(corpus: Corpus, split: str | None) -> str:
    if not corpus.splits:
        raise InputError(
            f"{corpus.path} has no split, so nothing would be left to test on; run `traceeval split`."
        )
    if (split or "").strip().lower() == "all":
        raise InputError(
            f"Test instances are taught only when asked for by name; choose {' or '.join(corpus.splits)}."
        )
    return split or "train"
