"""Caveats that a reader of a run's scores should know."""

from collections import Counter
from pathlib import Path
from typing import Any

import attrs

from traceeval.common.progress import note
from traceeval.common.shapes import structured
from traceeval.common.textfiles.versions import read_stored
from traceeval.corpus.corpus import Corpus
from traceeval.models import Ending, Model, Reply
from traceeval.models.checkpoints import TRAINING_FILE
from traceeval.models.local import LocalModel

TRAINING_FORMAT = 1
_MOST_SENT = 20
_MOST_NAMED = 5
_IMPLAUSIBLE_SHRINKAGE = 1.6
"""No tokenizer counts a prompt this many times shorter than our estimate. Ollama keeps half, or less."""
_SMALLEST_CONTEXT = 1000
_SHORTENED = (
    "Warning: the server counted so few tokens that it may have shortened the prompt; "
    "check its context size. Replies affected"
)


def contamination(model: Model, corpus: Corpus) -> list[str]:
    """A warning if a local model, or the one beneath its adapter, was trained on what it is tested on."""
    trained: set[str] = set()
    checkpoint = model.checkpoint if isinstance(model, LocalModel) else None
    while checkpoint:
        if (path := Path(checkpoint.location) / TRAINING_FILE).is_file():
            trained.update(_trained_repositories(path))
        checkpoint = checkpoint.base
    seen = sorted(trained.intersection(instance.repository for instance in corpus)) if trained else []
    if not seen:
        return []
    named = ", ".join(seen[:_MOST_NAMED]) + (
        f" and {len(seen) - _MOST_NAMED} more" if seen[_MOST_NAMED:] else ""
    )
    return [f"Warning: {model.name} was trained on repositories under test, which flatters it: {named}."]


@attrs.frozen
class _Trained:
    repositories: list[str]


def _trained_repositories(path: Path) -> list[str]:
    stored = structured(read_stored(path, TRAINING_FORMAT), _Trained, str(path), "restore it")
    return [name.strip() for name in stored.repositories]


class ReplyWatch:
    """Notices where replies were not made as asked."""

    def __init__(self, unanswered: str = "no edges") -> None:
        self._unanswered = unanswered
        self.sent: list[dict[str, Any]] = []
        self._counts: Counter[str] = Counter()
        self._highest_count = _SMALLEST_CONTEXT
        self._estimates_at_highest: Counter[int] = Counter()
        self._has_failed = False

    def see(self, reply: Reply, estimated_prompt_tokens: int) -> None:
        if reply.ending is Ending.ERROR and not self._has_failed:
            self._has_failed = True
            note(f"A request failed, and scores as {self._unanswered}: {reply.detail}")
        if not reply.ending.answered:
            return
        if reply.sent and reply.sent not in self.sent and len(self.sent) < _MOST_SENT:
            self.sent.append(dict(reply.sent))
        if reply.sent.get("system_role") is False:
            self.count("Replies made with the system message moved into the user's, as the model takes none")
        for setting in reply.sent.get("refused", ()):
            self.count(f"Replies made without the {setting} asked for, which the server refused")
        if reply.estimated:
            self.count("Replies whose tokens are estimated, as the model gave no count")
        elif 0 < reply.input_tokens * _IMPLAUSIBLE_SHRINKAGE < estimated_prompt_tokens:
            self.count(_SHORTENED)
        elif reply.input_tokens >= self._highest_count:
            if reply.input_tokens > self._highest_count:
                self._highest_count, self._estimates_at_highest = reply.input_tokens, Counter()
            self._estimates_at_highest[estimated_prompt_tokens] += 1

    def count(self, what: str, times: int = 1) -> None:
        self._counts[what] += times

    @property
    def notes(self) -> list[str]:
        counts = self._counts.copy()
        # A slight cut shows only in comparison: prompts of different lengths all get the same top count.
        estimates = self._estimates_at_highest
        if len(estimates) > 2 and max(estimates) > 1.05 * min(estimates):
            counts[_SHORTENED] += estimates.total()
        return [f"{what}: {count:,}." for what, count in counts.items() if count]
