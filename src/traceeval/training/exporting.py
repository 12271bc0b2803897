"""`export`: chat examples as JSON Lines."""

import contextlib
from collections import Counter
from pathlib import Path
from typing import Any

import attrs

from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.whole import writing_whole
from traceeval.corpus.corpus import Corpus
from traceeval.errors import InputError
from traceeval.training.examples import ExampleSet


@attrs.frozen(kw_only=True)
class Export:
    """What `export` wrote: how many examples, in which languages, and what was left out."""

    examples: int
    languages: dict[str, int]
    left_out: dict[str, int]
    """How many instances gave no example, by reason."""
    notes: list[str]


def export(
    corpus: Corpus | StrPath, output: StrPath, *, messages_only: bool = False, **options: Any
) -> Export:
    """Writes one chat example a line, whole or not at all.

    The options are those of `traceeval export`, and docs/training.md describes them.
    """
    target = Path(output).expanduser()
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is not a plain file; name a file such as train.jsonl.")
    chosen = ExampleSet(corpus, **options)
    target.parent.mkdir(parents=True, exist_ok=True)
    languages: Counter[str] = Counter()
    with (
        writing_whole(target) as stream,
        contextlib.closing(chosen.examples(target.with_name(f"{target.stem}.replies.jsonl"))) as examples,
    ):
        for example in examples:
            instance = example.instance
            about = {} if messages_only else {"language": instance.language, "id": instance.id}
            stream.write(json_bytes({"messages": example.messages, **about}, indent=None))
            languages[instance.language] += 1
        if not languages:
            raise chosen.none_left()
    return Export(
        examples=languages.total(),
        languages=dict(languages),
        left_out=dict(chosen.left_out),
        notes=chosen.selection.notes,
    )
