"""`anthropic:` models: Anthropic's Messages API."""

from types import MappingProxyType
from typing import Any

import attrs

from traceeval.models.records import Message, Reply, Request
from traceeval.models.remote import RemoteModel, Terms
from traceeval.models.responses import ending_of, received, text_of, token_counts

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


@attrs.frozen
class _Thought:
    thinking: str | None = None


@attrs.frozen
class _Message:
    content: Any
    stop_reason: str | None = None
    model: str | None = None
    usage: Any = None


class AnthropicModel(RemoteModel):
    """A model that is asked through Anthropic's Messages API."""

    scheme = "anthropic"
    client_class = "Anthropic"
    path = "/v1/messages"
    key_variables = MappingProxyType({"ANTHROPIC_API_KEY": "api_key", "ANTHROPIC_AUTH_TOKEN": "auth_token"})
    limit_fields = ("max_tokens",)

    def fields(self, messages: list[Message]) -> dict[str, Any]:
        effort = self.settings.reasoning_effort
        return {
            "system": "\n\n".join(each["content"] for each in messages if each["role"] == "system") or None,
            "messages": [each for each in messages if each["role"] != "system"],
            "output_config": {"effort": effort} if effort else None,
        }

    @staticmethod
    def read(response: Any) -> Reply:
        message = received(response, _Message)
        *read, written = token_counts(message.usage, *_INPUT_COUNTS, "output_tokens")
        blocks = received(message.content, list[_Thought]) if isinstance(message.content, list) else []
        return Reply(
            text_of(message.content),
            ending_of(message.stop_reason, sum(read) + written),
            detail="The model declined to answer." if message.stop_reason == "refusal" else "",
            input_tokens=sum(read),
            output_tokens=written,
            sent={"answered_by": message.model} if message.model else {},
            reasoning="".join(block.thinking or "" for block in blocks),
        )

    def batch_line(self, request: Request) -> dict[str, Any]:
        # A batch gets no second try, and from version 2026-10-21 the API refuses any temperature.
        terms = Terms(limit=self.settings.max_tokens, temperature=False)
        return {"custom_id": request.id, "params": self.body(request, terms)}

    @property
    def batch_notes(self) -> list[str]:
        if "temperature" in self.settings.extra:
            return []
        return [
            "The requests have no temperature, which Anthropic's API refuses from version 2026-10-21; "
            f"to submit them under an older version, add --extra temperature={self.settings.temperature:g}."
        ]
