"""Turns a selection of a corpus into Inspect's samples."""

import os
from pathlib import Path
from typing import Any

import attrs
import click
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
)

from traceeval.answering.evaluation import Evaluation
from traceeval.answering.options import Options
from traceeval.answering.prompts import Prompter
from traceeval.answering.records import Answered
from traceeval.common.progress import note
from traceeval.common.textfiles import StrPath
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError
from traceeval.inspect_task.scoring import edges, items
from traceeval.version import __version__

_KINDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("languages", "licences", "variants"), (str, list, tuple)),
    **dict.fromkeys(("split", "question", "protocol", "profile"), (str,)),
    **dict.fromkeys(("limit", "seed", "examples"), (int,)),
    "min_hardness": (float, int),
    "step_by_step": (bool,),
    "template": (str, os.PathLike),
}
_MESSAGES: dict[str, type[ChatMessageSystem | ChatMessageUser | ChatMessageAssistant]] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}


class _TaskInputError(InputError, click.ClickException):
    """An `InputError` that the `inspect` command, which is built on click, prints without a traceback."""

    def __init__(self, message: str) -> None:
        click.ClickException.__init__(self, message)


@task
def call_graphs(corpus: StrPath | None = None, **options: Any) -> Task:
    """Asks for each instance's call graph, or another `question`, and scores as `traceeval eval` does.

    The options are those of `traceeval.evaluate` that choose the instances, the prompt and the profile.
    `template` is the path of a file.
    """
    try:
        if not isinstance(corpus, str | os.PathLike):
            raise InputError("The task needs the path of a corpus; add -T corpus=FOLDER.")
        return _task(corpus, _checked(options))
    except InputError as error:
        raise _TaskInputError(str(error)) from None


def _task(corpus: StrPath, chosen: Options) -> Task:
    evaluation = Evaluation(corpus, None, chosen)
    selection, prompter = evaluation.selection, evaluation.prompter
    for sentence in selection.notes:
        note(sentence)
    # Inspect's --limit takes the first samples. In this order they are those that our --limit draws.
    instances = selection.corpus.shuffled(seed=chosen.seed)
    samples = [_sample(one, prompter, position, len(instances)) for position, one in enumerate(instances)]
    return Task(
        dataset=MemoryDataset(samples, name=selection.corpus.path.resolve().name, location=str(corpus)),
        scorer=(
            items(chosen.kind.name, chosen.score_profile)
            if chosen.kind.has_items
            else edges(chosen.protocol, chosen.score_profile)
        ),
        config=GenerateConfig(temperature=chosen.temperature, max_tokens=chosen.settings.max_tokens),
        score_on_error=True,
        continue_on_fail=True,
        version=__version__,
        metadata={
            "corpus_hash": selection.corpus.hash,
            "split": selection.split or "all",
            "selection": selection.filters,
            "labels": "verified" if all(one.verified for one in instances) else "unverified",
            "protocol": chosen.protocol,
            "prompt": prompter.description,
            "profile": chosen.score_profile,
            "notes": selection.notes,
        },
    )


def _checked(options: dict[str, Any]) -> Options:
    """Inspect only warns of an argument that a task lacks, and then runs something that was not meant."""
    for name, value in options.items():
        if name not in _KINDS:
            raise InputError(
                f"The task has no option {name!r}; use {', '.join(sorted(_KINDS))}, "
                "and Inspect's own flags for the model and the epochs."
            )
        if value is not None and not isinstance(value, _KINDS[name]):
            raise InputError(
                f"The option {name} is {value!r}; give a value of type {_KINDS[name][0].__name__}."
            )
    chosen = Options(**{name: value for name, value in options.items() if value is not None})
    return chosen if chosen.template is None else attrs.evolve(chosen, template=Path(chosen.template))


def _sample(instance: Instance, prompter: Prompter, position: int, selected: int) -> Sample:
    messages: list[ChatMessage] = [
        _MESSAGES[message["role"]](content=message["content"]) for message in prompter.messages(instance)
    ]
    return Sample(
        id=instance.key,
        input=messages,
        target=prompter.kind.write(prompter.kind.gold_of(instance)),
        # All that scoring needs, so that `inspect score` works on a log without the corpus.
        metadata={
            "instance": Answered.of(instance, (), items=prompter.kind.items_of(instance)).to_json(),
            "asked_about": list(prompter.asked_about(instance)),
            "position": position,
            "selected": selected,
        },
    )
