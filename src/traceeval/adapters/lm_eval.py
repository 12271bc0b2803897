"""A task for lm-evaluation-harness, which scores replies as `traceeval eval` does."""

import functools
import json
import math
from pathlib import Path
from typing import Any

import attrs

from traceeval.answering.evaluation import Evaluation, read_answer
from traceeval.answering.options import Options
from traceeval.answering.prompts import Prompter
from traceeval.answering.records import Answered, RunInfo
from traceeval.answering.summary import summarize
from traceeval.common.progress import note
from traceeval.common.textfiles import StrPath, read_lines
from traceeval.common.textfiles.json_text import json_bytes, parse_json
from traceeval.common.textfiles.versions import check_format
from traceeval.common.textfiles.whole import write_whole, writing_whole
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError
from traceeval.models import Ending, Reply
from traceeval.questions.registry import kind_named
from traceeval.training.reward import is_cut_off
from traceeval.version import __version__

FORMAT = 1
_OPTIONS = (
    *("split", "languages", "licences", "variants", "min_hardness", "limit", "seed"),
    *("question", "step_by_step", "template", "profile", "max_tokens"),
)
# Every value that is filled in is JSON, which is also YAML.
_TASK = """\
task: {name}
custom_dataset: !function traceeval.adapters.lm_eval.load_documents
dataset_kwargs: {{documents: {documents}}}
test_split: test
num_fewshot: 0
output_type: generate_until
description: system
doc_to_text: user
doc_to_target: target
generation_kwargs: {{until: [], do_sample: false, temperature: 0, max_gen_toks: {max_tokens}}}
process_results: !function traceeval.adapters.lm_eval.process_results
metadata: {metadata}
metric_list:
"""
_METRIC = """\
  - metric: {name}
    aggregation: !function traceeval.adapters.lm_eval.{name}
    higher_is_better: {is_good}
"""


def write_task(corpus: Corpus | StrPath, folder: StrPath, *, name: str = "traceeval", **options: Any) -> Path:
    """Writes a task into a folder for `--include_path`, and returns the path of its YAML file.

    The options are those of `evaluate` that choose the instances, the question and the prompt.
    """
    if unknown := sorted(options.keys() - _OPTIONS):
        raise InputError(f"The task has no option {unknown[0]!r}; use {', '.join(_OPTIONS)}.")
    if not name.replace("-", "_").isidentifier():
        raise InputError(f"The task's name is {name!r}; use letters, digits, - and _.")
    chosen = Options(**options)
    evaluation = Evaluation(corpus, None, chosen)
    selection, prompter = evaluation.selection, evaluation.prompter
    for sentence in selection.notes:
        note(sentence)
    home = Path(folder).expanduser().resolve()
    home.mkdir(parents=True, exist_ok=True)
    with writing_whole(home / f"{name}.jsonl") as stream:
        # The harness's --limit takes the first documents. In this order they are those that ours draws.
        for instance in selection.corpus.shuffled(seed=chosen.seed):
            stream.write(json_bytes(_document(instance, prompter, chosen.score_profile), indent=None))
    values = {
        "name": name,
        "documents": str(home / f"{name}.jsonl"),
        "max_tokens": chosen.settings.max_tokens,
        "metadata": {
            "version": __version__,
            "corpus_hash": selection.corpus.hash,
            "prompt": prompter.description,
        },
    }
    text = _TASK.format(**{key: json.dumps(value, ensure_ascii=False) for key, value in values.items()})
    for metric in _metrics(prompter):
        text += _METRIC.format(name=metric, is_good=json.dumps(metric != "failed"))
    write_whole(home / f"{name}.yaml", text.encode())
    return home / f"{name}.yaml"


def load_documents(documents: str, **_: Any) -> dict[str, Any]:
    """The task's data set. The harness calls this."""
    import datasets  # type: ignore[import-untyped]

    rows = [parse_json(line, documents, first_line=number) for number, line in read_lines(documents)]
    for row in rows:
        check_format(row.get("format"), FORMAT, documents)
    return {"test": datasets.Dataset.from_list(rows)}


def process_results(document: dict[str, Any], results: list[str]) -> dict[str, str]:
    """Reads one reply. Each metric gets the whole answer, since none is a mean over documents."""
    prompter = Prompter(kind=kind_named(document["question"]))
    asked, (text,) = Answered.from_json(json.loads(document["instance"])), results
    # The harness does not say why a reply ended, so one whose JSON breaks off is taken to be cut off.
    reply = Reply(text or "", Ending.TRUNCATED if is_cut_off(text or "") else Ending.DONE)
    answer = read_answer(prompter, 0, reply, tuple(document["asked_about"]), asked.items)
    answered = attrs.evolve(asked, answers=(answer,)).to_json()
    record = json.dumps([document["question"], document["profile"], answered])
    return dict.fromkeys(_metrics(prompter), record)


def _document(instance: Instance, prompter: Prompter, profile: str) -> dict[str, Any]:
    said = {message["role"]: message["content"] for message in prompter.messages(instance)}
    return {
        "format": FORMAT,
        "key": instance.key,
        "system": said.get("system", ""),
        "user": said["user"],
        "target": prompter.ideal_answer(instance),
        "question": prompter.kind.name,
        "profile": profile,
        "asked_about": prompter.asked_about(instance),
        "instance": json.dumps(Answered.of(instance, (), items=prompter.kind.items_of(instance)).to_json()),
    }


def _metrics(prompter: Prompter) -> tuple[str, ...]:
    return (
        ("accuracy", "failed")
        if prompter.kind.has_items
        else ("contrast", "f1", "precision", "recall", "failed")
    )


def _figure(name: str, records: list[str]) -> float:
    question, profile, _ = json.loads(records[0])
    answered = [Answered.from_json(json.loads(record)[2]) for record in records]
    summary = summarize(RunInfo(model="", question=question, instances=len(answered)), answered, profile)
    value = summary.failed if name == "failed" else summary.average[name]
    return math.nan if value is None else float(value)


accuracy, contrast, f1, precision, recall, failed = (
    functools.partial(_figure, name)
    for name in ("accuracy", "contrast", "f1", "precision", "recall", "failed")
)
