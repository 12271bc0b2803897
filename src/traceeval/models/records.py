"""The values that pass to and from a model."""

import enum
import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from traceeval.common.shapes import Count
from traceeval.errors import InputError

Message = dict[str, str]
"""A chat message: `role` and `content`."""

DEFAULT_MAX_TOKENS = 16_384
"""Hidden reasoning counts against the limit too."""

_CHARACTERS_PER_TOKEN = 3.5
_RESERVED_FIELDS = ("messages", "model", "stream", "n")


@attrs.frozen(kw_only=True)
class Settings:
    """How a model is asked."""

    temperature: float = attrs.field(default=0.0, converter=float)
    max_tokens: int = DEFAULT_MAX_TOKENS
    reasoning_effort: str | None = None
    extra: Mapping[str, Any] = attrs.Factory(dict)
    """More fields for each request. They win over the others, and None removes one."""
    base_url: str | None = attrs.field(default=None, repr=False)
    timeout: float = 1800.0
    """Seconds to wait for one reply."""

    def __attrs_post_init__(self) -> None:
        if not 0 <= self.temperature < math.inf:
            raise InputError(f"The temperature is {self.temperature}; give a number from 0 up.")
        if self.max_tokens < 1:
            raise InputError(f"The token limit is {self.max_tokens}; give 1 or more.")
        if not 0 < self.timeout < math.inf:
            raise InputError(f"The timeout is {self.timeout}; give a number of seconds above 0.")
        for field in _RESERVED_FIELDS:
            if field in self.extra:
                raise InputError(f"traceeval sets the request field {field!r} itself; leave it out.")
        try:
            digest(self.shaping)
        except (TypeError, ValueError) as error:
            raise InputError(f"An extra request field is not JSON ({error}); give plain values.") from None

    @property
    def shaping(self) -> dict[str, Any]:
        """Returns the settings that can change what a reply says."""
        return {
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
            "reasoning_effort": self.reasoning_effort,
            "extra": dict(self.extra),
        }


@attrs.frozen
class Request:
    """One conversation to send to a model."""

    messages: Sequence[Message]
    sample: int = 0
    """Requests that differ only in this get replies of their own."""
    label: str = ""
    """What it is about, for whoever reads the stored replies."""
    id: str = attrs.field(init=False)
    """The same for equal requests, and fit to be a batch service's `custom_id`."""

    @id.default
    def _id(self) -> str:
        return digest([self.label, self.sample, list(self.messages)])

    @property
    def estimated_tokens(self) -> int:
        return sum(estimate_tokens(message["content"]) for message in self.messages)


class Ending(enum.StrEnum):
    """How a request ended: with a whole reply, with a cut-off one, or with none."""

    DONE = "done"
    TRUNCATED = "truncated"
    """Cut off at the token limit."""
    TOO_LONG = "too_long"
    """The prompt does not fit the model."""
    ERROR = "error"
    NOT_ASKED = "not_asked"
    """The budget ran out first."""

    @property
    def answered(self) -> bool:
        """Whether the model spoke. Asking again until it says something better would flatter it."""
        return self in (Ending.DONE, Ending.TRUNCATED)


@attrs.frozen
class Reply:
    """What a model returned for one request, with what it cost. A failed request gives a reply too."""

    text: str = ""
    ending: Ending = attrs.field(default=Ending.DONE, converter=Ending)
    detail: str = ""
    """The error, where there is one."""
    input_tokens: Count = 0
    output_tokens: Count = 0
    estimated: bool = False
    """Whether the token counts are guessed from the text, as the model gave none."""
    seconds: float = 0.0
    sent: Mapping[str, Any] = attrs.Factory(dict)
    """The parameters that it was really made with."""
    reasoning: str = ""
    """Reasoning that the server returned apart from the text."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def estimate_tokens(text: str) -> int:
    """Guesses how many tokens a text has from its length, for when no real count is at hand."""
    return math.ceil(len(text) / _CHARACTERS_PER_TOKEN)


def digest(value: object) -> str:
    """Hashes JSON data to 32 hex digits, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def without_system_role(messages: Sequence[Message]) -> list[Message]:
    """The same conversation, with the system message at the top of the first user message."""
    system = [message["content"] for message in messages if message["role"] == "system"]
    first, *rest = [message for message in messages if message["role"] != "system"]
    return [first | {"content": "\n\n".join([*system, first["content"]])}, *rest]
