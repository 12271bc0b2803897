"""`anthropic:` models: Anthropic's Messages API."""

from types import MappingProxyType
from typing import Any

from traceeval.models.records import Ending, Message, Reply, Request
from traceeval.models.remote import RemoteModel, Terms, text_of

_CUT_OFF = ("max_tokens", "model_context_window_exceeded")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicModel(RemoteModel):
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
        content, stop = response["content"], response.get("stop_reason")
        blocks = content if isinstance(content, list) else []
        usage = response.get("usage") or {}
        return Reply(
            text_of(content),
            Ending.TRUNCATED if stop in _CUT_OFF else Ending.DONE,
            detail="The model declined to answer." if stop == "refusal" else "",
            input_tokens=sum(int(usage.get(count) or 0) for count in _INPUT_COUNTS),
            output_tokens=int(usage.get("output_tokens") or 0),
            sent={"answered_by": response["model"]} if response.get("model") else {},
            reasoning="".join(block.get("thinking") or "" for block in blocks),
        )

    def batch_line(self, request: Request) -> dict[str, Any]:
        return {"custom_id": request.id, "params": self.body(request, Terms(limit=self.settings.max_tokens))}
