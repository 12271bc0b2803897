"""Replies that were made elsewhere, by a batch service or offline, as a model."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from traceeval.errors import InputError
from traceeval.models.anthropic_api import AnthropicModel
from traceeval.models.model import Model, TransientError
from traceeval.models.openai_api import OpenAIModel
from traceeval.models.records import Ending, Reply, Request, Settings
from traceeval.models.refusals import Refusal, error_message
from traceeval.models.store import ReplyStore
from traceeval.textfiles import StrPath, encoding_of, parse_json


class ImportedReplies(Model):
    """Finds each reply by its `custom_id`, which is a hash of the prompt, so none can answer another."""

    default_jobs = 1

    def __init__(self, path: StrPath, name: str | None, settings: Settings) -> None:
        self.path = Path(path)
        super().__init__(name or self.path.stem, settings)
        self._store = ReplyStore()
        self._places: dict[str, int] = {}
        content = hashlib.sha256()
        for number, line in _lines(self.path):
            content.update(line.encode())
            place = f"{path}, line {number},"
            request_id, reply = _read(parse_json(line, place), place)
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


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open("rb") as stream, io.TextIOWrapper(stream, encoding_of(stream.peek(4))) as text:
            for number, line in enumerate(text, 1):
                if line := line.lstrip("\ufeff").strip():
                    yield number, line
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check the path.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not valid {error.encoding}; save it as UTF-8.") from None


def _read(line: Any, place: str) -> tuple[str, Reply]:
    try:
        return line["custom_id"].strip(), _reply(line)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise InputError(
            f'{place} holds no reply; write {{"custom_id": "...", "reply": "..."}} with the exported id, '
            "or give a batch service's output as it is."
        ) from None


def _reply(line: dict[str, Any]) -> Reply:
    match line:
        case {"reply": str() | None as text}:
            cut_off = line.get("finish_reason") in ("length", "max_tokens")
            return Reply(
                text or "",
                Ending.TRUNCATED if cut_off else Ending.DONE,
                input_tokens=int(line.get("input_tokens") or 0),
                output_tokens=int(line.get("output_tokens") or 0),
            )
        case {"response": {"body": {"choices": _} as body}}:
            try:
                return OpenAIModel.read(body)
            except TransientError as error:
                return _failure(str(error))
        case {"result": {"type": "succeeded", "message": message}}:
            return AnthropicModel.read(message)
        case (
            {"result": {"type": _} as problem}
            | {"response": {"body": {"error": problem}}}
            | {"error": problem}
        ):
            return _failure(problem)
    raise LookupError


def _failure(problem: object) -> Reply:
    refusal = Refusal(400, error_message(problem))
    return Reply(ending=Ending.TOO_LONG if refusal.too_long else Ending.ERROR, detail=refusal.message)
