"""Turns examples into tokens and labels, in a file that is mapped rather than read into memory."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs

from traceeval.corpus.instance import Instance
from traceeval.errors import InputError
from traceeval.models import Message
from traceeval.models.checkpoints import Checkpoint
from traceeval.models.pretrained import end_tokens, fit_to_template, load_tokenizer, prompt_tokens
from traceeval.training.examples import Example, ExampleSet
from traceeval.training.libraries import library, loading

IGNORED = -100
"""The label of a token that the loss leaves out."""

Rewrite = Callable[[Instance, list[Message]], list[Message]]
"""From an instance and its example's messages, of which the last is the reply, to the messages to teach."""
Restore = Callable[[Instance, str], str]
"""From an instance and a reply in the layout that a `Rewrite` teaches, to a reply that `eval` reads."""

_ROWS_AT_ONCE = 128


@attrs.define
class Census:
    """What went into a file of tokens."""

    examples: int = 0
    tokens: int = 0
    answer_tokens: int = 0
    longest: int = 0
    repositories: set[str] = attrs.Factory(set)


class Encoder:
    """Gives a prompt the tokens that `eval` gives it, and ends a reply with a token that `eval` stops at."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        max_length: int,
        rewrite: Rewrite | None = None,
        restore: Restore | None = None,
    ) -> None:
        self._rewrite, self._restore = rewrite, restore
        transformers = library("transformers")
        with loading(checkpoint):
            self.tokenizer = load_tokenizer(checkpoint)
            while checkpoint.base:
                checkpoint = checkpoint.base
            source = {"revision": checkpoint.revision}
            config = transformers.AutoConfig.from_pretrained(checkpoint.location, **source).get_text_config()
        try:
            generation = transformers.GenerationConfig.from_pretrained(checkpoint.location, **source)
        except OSError:
            generation = transformers.GenerationConfig.from_model_config(config)
        self.max_length = min(max_length, getattr(config, "max_position_embeddings", None) or max_length)
        self._has_more_room = self.max_length == max_length
        if not (ends := end_tokens(self.tokenizer, generation)):
            raise InputError(f"{checkpoint.location} has no end token; set eos_token in its tokenizer.")
        self.end: int = next((token for token in self._after_a_reply() if token in ends), ends[0])

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        return prompt_tokens(self.tokenizer, fit_to_template(self.tokenizer, messages))

    def reply(self, text: str) -> list[int]:
        # A name or a teacher's step that spells the end token must not end the reply.
        return [*self._tokens(text, split_special_tokens=True), self.end]

    def write(self, chosen: ExampleSet, path: Path, replies: Path) -> Census:
        """An Arrow file of `input_ids` and `labels`. Examples that are too long are counted, never cut."""
        arrow = library("pyarrow")
        schema = arrow.schema([(name, arrow.list_(arrow.int32())) for name in ("input_ids", "labels")])
        too_long = f"they have more than {self.max_length:,} tokens"
        census = Census()
        rows: list[dict[str, list[int]]] = []
        with (
            path.open("wb") as stream,
            arrow.ipc.new_stream(stream, schema) as writer,
            contextlib.closing(chosen.examples(replies)) as examples,
        ):
            for example in examples:
                prompt, reply = self._encode(example, chosen)
                if (length := len(prompt) + len(reply)) > self.max_length:
                    chosen.left_out[too_long] += 1
                    continue
                rows.append({"input_ids": prompt + reply, "labels": [IGNORED] * len(prompt) + reply})
                census.examples += 1
                census.tokens += length
                census.answer_tokens += len(reply)
                census.longest = max(census.longest, length)
                census.repositories |= chosen.repositories_in(example)
                if len(rows) == _ROWS_AT_ONCE:
                    writer.write_table(arrow.Table.from_pylist(rows, schema))
                    rows.clear()
            writer.write_table(arrow.Table.from_pylist(rows, schema))
        if not census.examples:
            fix = "raise --max-length" if self._has_more_room else "use a model with a longer context"
            raise chosen.none_left(fix if chosen.left_out[too_long] else "")
        return census

    def _encode(self, example: Example, chosen: ExampleSet) -> tuple[list[int], list[int]]:
        if not self._rewrite:
            return self.prompt(example.prompt), self.reply(example.reply)
        instance, kind = example.instance, chosen.prompter.kind
        *prompt, reply = self._rewrite(instance, example.messages)
        readable = self._restore(instance, reply["content"]) if self._restore else reply["content"]
        parsed = chosen.prompter.parse_about(instance, readable)
        if parsed is None or kind.score(parsed, kind.gold_of(instance), "exact") != 1:
            raise InputError(f"The rewritten reply for {instance.key} does not score 1; correct `rewrite`.")
        return self.prompt(prompt), self.reply(reply["content"])

    def _after_a_reply(self) -> list[int]:
        if not self.tokenizer.chat_template:
            return []
        chat = [{"role": "user", "content": "a question"}, {"role": "assistant", "content": "the reply"}]
        text = self.tokenizer.apply_chat_template(chat, tokenize=False)
        return self._tokens(text.rpartition("the reply")[2])

    def _tokens(self, text: str, **options: Any) -> list[int]:
        return list(self.tokenizer(text, verbose=False, add_special_tokens=False, **options).input_ids)
