"""The parts of a response that every API has in some form: its text, why it ended, and what it cost."""

import contextlib
import re
from typing import Any

import attrs

from traceeval.common.shapes import Count, Part, structured
from traceeval.errors import InputError
from traceeval.models.model import TransientError
from traceeval.models.records import Ending

_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_GAVE_UP = re.compile(r"error|abort|cancel|insufficient|interrupt|overload|timeout")


@attrs.frozen
class _Block:
    type: str = ""
    text: str | None = None


def received(response: object, kind: type[Part]) -> Part:
    """A response as a `kind`. One of another shape is an `InputError`."""
    return structured(response, kind, "The response", "check that the server speaks this API")


def text_of(content: Any) -> str:
    """A message's content, which is text, null, or a list of blocks of which only some are text."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(block.text or "" for block in received(content, list[_Block]) if block.type == "text")


def ending_of(reason: str | None, tokens: int = 0) -> Ending:
    """What a finish reason means. If the server gave up midway, after so many tokens, that is transient."""
    reason = (reason or "").strip().lower()
    if _GAVE_UP.search(reason):
        raise TransientError(f"The server gave up midway (finish reason {reason:.60}).", tokens=tokens)
    if reason == "content_filter":
        return Ending.ERROR
    return Ending.TRUNCATED if reason in _CUT_OFF else Ending.DONE


def token_counts(usage: object, *names: str) -> list[int]:
    """Reads the named counts from a response's `usage`.

    Nonsense gives zeros, which are then estimated, so that the reply is not lost.
    """
    with contextlib.suppress(InputError):
        fields = received(usage, dict[str, Any])
        return received([fields.get(name) or 0 for name in names], list[Count])
    return [0] * len(names)
