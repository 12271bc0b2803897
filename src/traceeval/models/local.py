"""`hf:` models: run in this process with transformers, in batches, on a GPU where there is one."""

import functools
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from traceeval.errors import InputError
from traceeval.models import cpu, pretrained
from traceeval.models.checkpoints import Checkpoint, find_checkpoint, first_line
from traceeval.models.model import Model, import_extra
from traceeval.models.records import Ending, Message, Reply, Request, Settings

_THINKING_MARKS = ("<think>", "</think>", "[THINK]", "[/THINK]")
"""Kept in a reply even where they are special tokens, since they tell drafts from the answer."""
_SAMPLING = ("top_k", "top_p", "min_p", "top_h", "typical_p", "epsilon_cutoff", "eta_cutoff")
_NOT_INHERITED = re.compile(
    r"_.*|(bos|eos|pad)_token_id|output_.*|max_(length|new_tokens)|transformers_version|use_cache"
)
"""Entries of a checkpoint's generation config that we set ourselves, or that shape no reply."""


class LocalModel(Model):
    """A Hugging Face model that runs in this process. Its weights are loaded on the first request."""

    batches = True
    is_finished: Callable[[str], bool] | None = None
    """For a subclass whose replies may be over before their end token. It is given the text so far."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(f"hf:{name}", settings)
        self.location = name
        self._generator: _Generator | None = None
        self._lock = threading.Lock()

    @functools.cached_property
    def checkpoint(self) -> Checkpoint:
        return find_checkpoint(self.location)

    @property
    def identity(self) -> Mapping[str, Any]:
        return {"weights": self.checkpoint.fingerprint}

    def complete(self, request: Request) -> Reply:
        return self.complete_batch([request])[0]

    def complete_batch(self, requests: Sequence[Request]) -> list[Reply]:
        with self._lock:
            self._generator = self._generator or _Generator(self.checkpoint, self.settings, self.is_finished)
            return self._generator.replies(requests)

    def close(self) -> None:
        self._generator = None


class _Generator:
    def __init__(
        self, checkpoint: Checkpoint, settings: Settings, is_finished: Callable[[str], bool] | None
    ) -> None:
        self._is_finished = is_finished
        self._torch = import_extra("torch", "hf")
        self._settings = settings
        try:
            self._network = _load(self._torch, checkpoint).eval()
            self._tokenizer = pretrained.load_tokenizer(checkpoint)
        except pretrained.LOADING_ERRORS as error:
            raise InputError(
                f"{checkpoint.location} cannot be loaded ({first_line(error)}); {pretrained.WHAT_LOADS}."
            ) from None
        extra = dict(settings.extra)
        self._template_options = extra.pop("chat_template_kwargs", None) or {}
        if settings.reasoning_effort:
            self._template_options = {"reasoning_effort": settings.reasoning_effort} | self._template_options
        defaults = self._network.generation_config
        sampling = settings.temperature > 0
        options = {"do_sample": sampling, "temperature": settings.temperature if sampling else None} | extra
        # transformers fills each gap from the checkpoint, so what is not to apply must go from there.
        removed = [name for name, value in options.items() if value is None]
        for name in (*removed, *(() if options["do_sample"] else _SAMPLING)):
            if hasattr(defaults, name):
                setattr(defaults, name, None)
        self._inherited = {
            name: value
            for name, value in defaults.to_diff_dict().items()
            if value is not None and not _NOT_INHERITED.fullmatch(name)
        }
        self._options = {name: value for name, value in options.items() if value is not None}
        if options["do_sample"] and "top_k" not in self._inherited:
            self._options.setdefault("top_k", 0)  # No limit. Left unset, it would be 50.
        self._ends = sorted(pretrained.end_tokens(self._tokenizer, defaults))
        self._padding = next(
            token for token in (self._tokenizer.pad_token_id, *self._ends, 0) if token is not None
        )
        self._hidden = {
            token
            for token, added in self._tokenizer.added_tokens_decoder.items()
            if added.special and added.content not in _THINKING_MARKS
        }
        self._context = getattr(self._network.config.get_text_config(), "max_position_embeddings", None)

    def replies(self, requests: Sequence[Request]) -> list[Reply]:
        fitted = [pretrained.fit_to_template(self._tokenizer, request.messages) for request in requests]
        prompts = dict(enumerate(map(self._encode, fitted)))
        replies = {
            number: Reply(
                ending=Ending.TOO_LONG,
                detail=f"The prompt has {len(prompt)} tokens, and the model's context holds {self._context}.",
            )
            for number, prompt in prompts.items()
            if self._room(prompt) < 1
        }
        sent = self._inherited | self._options | self._template_options | {
            "max_new_tokens": self._settings.max_tokens,
            "system_role": fitted[0] == list(requests[0].messages),
            "device": self._network.device.type,
            "dtype": str(self._network.dtype).removeprefix("torch."),
        }  # fmt: skip
        left = [number for number in prompts if number not in replies]
        size = len(left)
        while left:
            batch = left[:size]
            room = min(self._room(prompts[number]) for number in batch)
            try:
                rows = self._generate([prompts[number] for number in batch], room, requests[batch[0]].id)
            except self._torch.cuda.OutOfMemoryError as error:
                if len(batch) == 1:
                    replies[left.pop(0)] = Reply(ending=Ending.ERROR, detail=first_line(error))
                size = max(len(batch) // 2, 1)
                continue
            for number, row in zip(batch, rows, strict=True):
                end = next((place for place, token in enumerate(row) if token in self._ends), None)
                cut_off = end is None and len(row) >= room
                # One that was cut off only because a longer neighbour filled the context goes again.
                if not cut_off or self._room(prompts[number]) == room:
                    left.remove(number)
                    replies[number] = Reply(
                        self._tokenizer.decode([token for token in row[:end] if token not in self._hidden]),
                        Ending.TRUNCATED if cut_off else Ending.DONE,
                        input_tokens=len(prompts[number]),
                        output_tokens=len(row) if end is None else end + 1,
                        sent=sent,
                    )
        return [replies[number] for number in prompts]

    def _encode(self, messages: list[Message]) -> list[int]:
        return pretrained.prompt_tokens(self._tokenizer, messages, **self._template_options)

    def _room(self, prompt: list[int]) -> int:
        limit = self._settings.max_tokens
        return min(limit, self._context - len(prompt)) if self._context else limit

    def _generate(self, prompts: list[list[int]], room: int, seed: str) -> list[list[int]]:
        torch, device = self._torch, self._network.device
        width = max(map(len, prompts))
        tokens = [[self._padding] * (width - len(prompt)) + prompt for prompt in prompts]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
        options = {"eos_token_id": self._ends or None, "pad_token_id": self._padding} | self._options
        if is_finished := self._is_finished:

            def finished_rows(rows: Any, *_: Any, **__: Any) -> Any:
                texts = self._tokenizer.batch_decode(rows[:, width:])
                return torch.tensor(list(map(is_finished, texts)), device=device)

            options["stopping_criteria"] = [finished_rows]
        with torch.inference_mode(), torch.random.fork_rng():
            torch.manual_seed(int(seed[:15], 16))
            try:
                output = self._network.generate(
                    input_ids=torch.tensor(tokens, device=device),
                    attention_mask=torch.tensor(mask, device=device),
                    **options | {"max_new_tokens": room},
                )
            except ValueError as error:
                raise InputError(
                    f"transformers refused a setting ({first_line(error)}); change it."
                ) from None
        rows: list[list[int]] = output[:, width:].tolist()
        return rows


def _load(torch: Any, checkpoint: Checkpoint) -> Any:
    if torch.cuda.is_available() or torch.backends.mps.is_available():
        return pretrained.load_network(checkpoint, device_map="auto", dtype="auto")
    if not cpu.uses_bf16():
        return pretrained.load_network(checkpoint, dtype=torch.float32)
    network = pretrained.load_network(checkpoint, dtype=torch.bfloat16)
    cpu.speed_up_attention(network)
    return network
