"""Replies that were made elsewhere, by a batch service or offline, as a model."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from traceeval.common.shapes import Count, structured
from traceeval.common.textfiles import StrPath, read_lines
from traceeval.common.textfiles.json_text import parse_json
from traceeval.errors import InputError
from traceeval.models.anthropic_api import AnthropicModel
from traceeval.models.model import Model, TransientError
from traceeval.models.openai_api import OpenAIModel
from traceeval.models.records import Ending, Reply, Request, Settings
from traceeval.models.refusals import Refusal, error_message
from traceeval.models.responses import ending_of
from traceeval.models.store import ReplyStore

_FIX = (
    'write {"custom_id": "...", "reply": "..."} with the exported id, '
    "or give a batch service's output as it is"
)


class ImportedReplies(Model):
    """Finds each reply by its `custom_id`, which is a hash of the prompt, so none can answer another."""

    default_jobs = 1

    def __init__(self, path: StrPath, name: str | None, settings: Settings) -> None:
        self.path = Path(path)
        super().__init__(name or self.path.stem, settings)
        self._store = ReplyStore()
        self._places: dict[str, int] = {}
        content = hashlib.sha256()
        for number, line in read_lines(self.path):
            content.update(line.encode())
            place = f"{path}, line {number},"
            if line.startswith("["):
                raise InputError(f"{place} starts a JSON array; write one reply a line, with no brackets.")
            request_id, reply = _read(parse_json(line, str(path), first_line=number), place)
            # The output of a second batch, for the requests that failed, may be appended.
            if (earlier := self._store.get("", request_id)) and earlier.ending.answered:
                first = self._places[request_id]
                raise InputError(f"{place} answers the same prompt as line {first}; keep one of the two.")
            self._places[request_id] = number
            self._store.add("", request_id, reply)
        if not self._places:
            raise InputError(f"{path} is empty; it should hold one reply a line.")
        self._identity = {"imported": content.hexdigest()[:32]}

    def __len__(self) -> int:
        return len(self._places)

    @property
    def identity(self) -> Mapping[str, Any]:
        return self._identity

    def complete(self, request: Request) -> Reply:
        absent = Reply(ending=Ending.NOT_ASKED, detail=f"{self.path.name} has no reply to it.")
        return self._store.get("", request.id) or absent

    def close(self) -> None:
        self._store.close()


@attrs.frozen
class _Line:
    """The fields that we name. A batch service's line has the first, and a response of its own form."""

    custom_id: str
    finish_reason: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None


def _read(line: Any, place: str) -> tuple[str, Reply]:
    # A table's empty cell, or its NaN, is no value.
    given = (
        {name: value for name, value in line.items() if value == value != ""}
        if isinstance(line, dict)
        else line
    )
    ours = structured(given, _Line, place, _FIX)
    try:
        reply = _reply(line, ours)
    except TransientError as error:
        reply = _failure(str(error))
    except (InputError, RecursionError):
        reply = None
    if reply is None:
        raise InputError(f"{place} holds no reply; {_FIX}.")
    return ours.custom_id.strip(), reply


def _reply(line: dict[str, Any], ours: _Line) -> Reply | None:
    match line:
        case {"reply": str() | None as text}:
            return Reply(
                text or "",
                ending_of(ours.finish_reason),
                input_tokens=ours.input_tokens or 0,
                output_tokens=ours.output_tokens or 0,
            )
        case {"response": {"body": {"choices": _} as body}}:
            return OpenAIModel.read(body)
        case {"result": {"type": "succeeded", "message": message}}:
            return AnthropicModel.read(message)
        case (
            {"result": {"type": _} as problem}
            | {"response": {"body": {"error": problem}}}
            | {"error": problem}
        ):
            return _failure(problem)
    return None


def _failure(problem: object) -> Reply:
    refusal = Refusal(400, error_message(problem))
    if refusal.ran_out:
        return Reply(ending=Ending.TRUNCATED, detail=refusal.message)
    return Reply(ending=Ending.TOO_LONG if refusal.too_long else Ending.ERROR, detail=refusal.message)
