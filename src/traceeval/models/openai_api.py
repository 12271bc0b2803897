"""`openai:` models: OpenAI's chat completions, and every server that speaks them."""

from types import MappingProxyType
from typing import Any

import attrs

from traceeval.errors import InputError
from traceeval.models.records import Ending, Message, Reply, Request
from traceeval.models.refusals import error_message
from traceeval.models.remote import RemoteModel, Terms
from traceeval.models.responses import ending_of, received, text_of, token_counts


@attrs.frozen
class _Message:
    content: Any = None
    refusal: Any = None
    reasoning: Any = None
    reasoning_content: Any = None


@attrs.frozen
class _Choice:
    message: _Message
    finish_reason: str | None = None


@attrs.frozen
class _Completion:
    choices: list[_Choice]
    model: str | None = None
    usage: Any = None


class OpenAIModel(RemoteModel):
    """A model that is asked through OpenAI's chat completions, at OpenAI or on a compatible server."""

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
        completion = received(response, _Completion)
        if not completion.choices:
            raise InputError("The response holds no reply.")
        choice = completion.choices[0]
        message = choice.message
        read, written, total = token_counts(
            completion.usage, "prompt_tokens", "completion_tokens", "total_tokens"
        )
        # Some servers count hidden reasoning in the total alone.
        written = max(written, total - read)
        ending = ending_of(choice.finish_reason, read + written)
        return Reply(
            text_of(message.content),
            ending,
            detail="A content filter stopped it."
            if ending is Ending.ERROR
            else error_message(message.refusal),
            input_tokens=read,
            output_tokens=written,
            sent={"answered_by": completion.model} if completion.model else {},
            reasoning=str(message.reasoning_content or message.reasoning or ""),
        )

    def batch_line(self, request: Request) -> dict[str, Any]:
        # A batch gets no second try, and OpenAI's reasoning models take only this name.
        terms = Terms(limit=self.settings.max_tokens, limit_field="max_completion_tokens")
        body = self.body(request, terms)
        return {"custom_id": request.id, "method": "POST", "url": f"/v1{self.path}", "body": body}
