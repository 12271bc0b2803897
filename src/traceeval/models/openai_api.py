"""`openai:` models: OpenAI's chat completions, and every server that speaks them."""

from types import MappingProxyType
from typing import Any

from traceeval.models.model import TransientError
from traceeval.models.records import Ending, Message, Reply, Request
from traceeval.models.remote import RemoteModel, Terms, text_of


class OpenAIModel(RemoteModel):
    scheme = "openai"
    client_class = "OpenAI"
    path = "/chat/completions"
    key_variables = MappingProxyType({"OPENAI_API_KEY": "api_key"})
    # The older name first: a server that lacks the newer one ignores it without a word.
    limit_fields = ("max_tokens", "max_completion_tokens", None)

    def fields(self, messages: list[Message]) -> dict[str, Any]:
        return {"messages": messages, "reasoning_effort": self.settings.reasoning_effort}

    @staticmethod
    def read(response: Any) -> Reply:
        choice = response["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        if finish in ("error", "abort"):
            raise TransientError(f"The server gave up midway (finish_reason {finish}).")
        usage = response.get("usage") or {}
        endings = {"length": Ending.TRUNCATED, "content_filter": Ending.ERROR}
        return Reply(
            text_of(message.get("content")),
            endings.get(finish, Ending.DONE),
            detail="A content filter stopped it."
            if finish == "content_filter"
            else message.get("refusal") or "",
            input_tokens=int(usage.get("prompt_tokens") or 0),
            output_tokens=int(usage.get("completion_tokens") or 0),
            sent={"answered_by": response["model"]} if response.get("model") else {},
            reasoning=str(message.get("reasoning_content") or message.get("reasoning") or ""),
        )

    def batch_line(self, request: Request) -> dict[str, Any]:
        # A batch gets no second try, and OpenAI's reasoning models take only this name.
        terms = Terms(limit=self.settings.max_tokens, limit_field="max_completion_tokens")
        body = self.body(request, terms)
        return {"custom_id": request.id, "method": "POST", "url": f"/v1{self.path}", "body": body}
