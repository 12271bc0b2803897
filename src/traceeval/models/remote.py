"""A model behind a vendor's SDK: its key, its errors, and giving way on what a server refuses."""

import abc
import os
import threading
from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import urlsplit

import attrs

from traceeval.errors import InputError, TraceEvalError
from traceeval.models import bounds
from traceeval.models.model import Model, TransientError, import_extra
from traceeval.models.records import (
    DEFAULT_MAX_TOKENS,
    Ending,
    Message,
    Reply,
    Request,
    Settings,
    without_system_role,
)
from traceeval.models.refusals import Refusal, error_message, seconds_to_wait

_LONGEST_MESSAGE = 500
_SHORTEST_SECRET = 8
"""Local servers take stand-in keys such as `x`, which must not be blanked out of every word."""


@attrs.frozen(kw_only=True)
class Terms:
    """The parts of a request that give way when a server refuses them."""

    limit: int
    limit_field: str | None = "max_tokens"
    temperature: bool = True
    system_role: bool = True


class RemoteModel(Model):
    """The base of the models behind an HTTP API. A subclass says how its API words requests and replies."""

    scheme: ClassVar[str]
    """Also the name of the SDK and of the extra."""
    client_class: ClassVar[str]
    path: ClassVar[str]
    key_variables: ClassVar[Mapping[str, str]]
    """Each environment variable that may hold the key, to the client's argument for it."""
    limit_fields: ClassVar[tuple[str | None, ...]]
    """The ways to state the token limit, in the order that they are tried. None leaves it to the server."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(f"{self.scheme}:{name}", settings)
        self.model_id = name
        base_url = settings.base_url or os.environ.get(f"{self.scheme.upper()}_BASE_URL") or ""
        self._base_url = base_url.strip() or None
        self._endpoint = self._base_url and _without_secrets(self._base_url)
        self._terms = Terms(limit=settings.max_tokens)
        self._has_answered = False
        self._connection: tuple[Any, Any] | None = None
        self._lock = threading.Lock()

    @abc.abstractmethod
    def fields(self, messages: list[Message]) -> dict[str, Any]:
        """The messages and the reasoning effort, as this API takes them."""

    @staticmethod
    @abc.abstractmethod
    def read(response: Any) -> Reply:
        """The reply in a response. Raises `InputError` if it has another shape."""

    @property
    def identity(self) -> Mapping[str, Any]:
        return {"endpoint": self._endpoint or self.scheme}

    def body(self, request: Request, terms: Terms) -> dict[str, Any]:
        messages = list(request.messages) if terms.system_role else without_system_role(request.messages)
        body = {"model": self.model_id, **self.fields(messages)}
        if terms.temperature:
            body["temperature"] = self.settings.temperature
        if terms.limit_field:
            body[terms.limit_field] = terms.limit
        for field, value in self.settings.extra.items():
            both = isinstance(value, dict) and isinstance(body.get(field), dict)
            body[field] = body[field] | value if both else value
        return {field: value for field, value in body.items() if value is not None}

    def complete(self, request: Request) -> Reply:
        try:
            return self._negotiate(request)
        except bounds.TooLargeError:
            return Reply(ending=Ending.ERROR, detail=f"The response is larger than {bounds.MOST_MIB} MiB.")
        except TimeoutError:
            raise TransientError(
                f"No whole reply came within the timeout of {self.settings.timeout:g} s."
            ) from None
        except RecursionError:
            raise TransientError("The response is nested too deeply to be a reply.") from None

    def _negotiate(self, request: Request) -> Reply:
        terms = lasting = self._terms
        while isinstance(response := self._post(body := self.body(request, terms)), Refusal):
            if response.ran_out:
                break
            milder = self._give_way(terms, response)
            if milder is None or self.body(request, milder) == body:
                return self._failure(response)
            # A token limit that was lowered to fit one long prompt is not kept for the next.
            if not response.too_long and lasting is terms:
                lasting = milder
            terms = milder
        reply = _ran_out(request, body, response) if isinstance(response, Refusal) else self._read(response)
        self._terms, self._has_answered = lasting, True
        sent = {field: value for field, value in body.items() if field not in ("messages", "system")}
        refused = [] if terms.temperature else ["temperature"]
        if not terms.limit_field or terms.limit != self.settings.max_tokens:
            refused.append("token limit")
        sent |= {"system_role": terms.system_role, **({"refused": refused} if refused else {}), **reply.sent}
        return attrs.evolve(reply, sent=sent)

    def _read(self, response: Any) -> Reply:
        try:
            reply = self.read(response)
        except InputError as error:
            raise TransientError(self._shown(f"{error} It was: {response}")) from None
        return attrs.evolve(reply, detail=self._shown(reply.detail))

    def _post(self, body: dict[str, Any]) -> Any:
        """The parsed response, or a `Refusal`."""
        sdk, client = self._connect()
        try:
            # The SDK's typed methods lag behind, or drop, fields that compatible servers take.
            response = bounds.within(
                self.settings.timeout, lambda: client.post(self.path, body=body, cast_to=object)
            )
        except sdk.APIStatusError as error:
            wait = seconds_to_wait(error.response.headers)
            return Refusal(error.status_code, self._shown(error_message(error.body)), wait)
        except sdk.APIConnectionError as error:
            cause = error.__cause__ or error
            if isinstance(cause, bounds.TooLargeError | TimeoutError):
                raise cause from None
            if type(cause).__name__ == "ReadTimeout":
                raise TimeoutError from None
            unreachable = type(cause).__name__.startswith("Connect")
            raise TransientError(
                self._shown(f"{type(cause).__name__}: {cause}"), unreachable=unreachable
            ) from None
        except ValueError as error:
            raise TransientError(self._shown(f"The response is not JSON: {error}")) from None
        if isinstance(response, dict) and (problem := response.get("error")):
            # Gateways report an upstream failure under status 200.
            status = problem.get("code") if isinstance(problem, dict) else None
            return Refusal(status if isinstance(status, int) else 500, self._shown(error_message(problem)))
        return response

    def _give_way(self, terms: Terms, refusal: Refusal) -> Terms | None:
        if terms.temperature and refusal.names("temperature"):
            return attrs.evolve(terms, temperature=False)
        if terms.system_role and refusal.no_system_role:
            return attrs.evolve(terms, system_role=False)
        if terms.limit_field and refusal.objects_to_limit:
            if 0 < (room := refusal.room_for_output or 0) < terms.limit:
                return attrs.evolve(terms, limit=room)
            if others := self.limit_fields[self.limit_fields.index(terms.limit_field) + 1 :]:
                return attrs.evolve(terms, limit_field=others[-1 if refusal.too_long else 0])
        return None

    def _failure(self, refusal: Refusal) -> Reply:
        said = f"HTTP {refusal.status}: {refusal.message}"
        # Once requests have gone through, a 403 is about that one prompt: moderation.
        if refusal.wrong_key or (refusal.status == 403 and not self._has_answered):
            raise InputError(f"{self.name} refused the key ({said}); check {next(iter(self.key_variables))}.")
        if refusal.no_credit:
            raise TraceEvalError(
                f"{self.name} has no credit left ({said}); add some and run the command again."
            )
        if refusal.too_long:
            return Reply(ending=Ending.TOO_LONG, detail=said)
        if refusal.no_such_model or (refusal.quotes(self.model_id) and not self._has_answered):
            raise InputError(
                f"The server does not know {self.name} ({said}); check the name and the base URL."
            )
        if refusal.transient:
            raise TransientError(said, retry_after=refusal.retry_after)
        effort = ("reasoning_effort", "effort") if self.settings.reasoning_effort else ()
        for field in (*self.settings.extra, *effort):
            if refusal.names(field) and not self._has_answered:
                raise InputError(f"{self.name} refused {field} ({said}); change it or leave it out.")
        return Reply(ending=Ending.ERROR, detail=said)

    def _connect(self) -> tuple[Any, Any]:
        with self._lock:
            if self._connection is None:
                sdk = import_extra(self.scheme, self.scheme)
                # Retries are the asker's: the SDK's own would not wait out a long Retry-After, nor stop.
                client = getattr(sdk, self.client_class)(
                    **self._credentials(),
                    base_url=self._base_url,
                    max_retries=0,
                    timeout=sdk.Timeout(self.settings.timeout, connect=min(self.settings.timeout / 2, 10)),
                    http_client=sdk.DefaultHttpxClient(event_hooks={"response": [bounds.limit_body]}),
                )
                self._connection = sdk, client
            return self._connection

    def _credentials(self) -> dict[str, str]:
        for variable, argument in self.key_variables.items():
            if key := os.environ.get(variable, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise InputError(f"{variable} holds a character that no key has; copy the key again.")
                return {argument: key}
        if self._base_url:
            return {"api_key": "none"}
        variable = next(iter(self.key_variables))
        raise InputError(f"{self.name} needs a key; set {variable}, or give the base URL of your server.")

    def _shown(self, message: str) -> str:
        """A server's words, fit to store: some repeat the key that they were sent."""
        secrets = [os.environ.get(variable, "").strip() for variable in self.key_variables]
        for secret in (*secrets, urlsplit(self._base_url or "").password or ""):
            if len(secret) >= _SHORTEST_SECRET:
                message = message.replace(secret, "[key]")
        return message[:_LONGEST_MESSAGE]

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection[1].close()
                self._connection = None


def _without_secrets(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("The base URL is not an HTTP address; write it like http://localhost:8000/v1.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def _ran_out(request: Request, body: dict[str, Any], refusal: Refusal) -> Reply:
    """The server gives neither text nor counts, but the model has used the whole limit."""
    limit = body.get("max_completion_tokens") or body.get("max_tokens")
    return Reply(
        ending=Ending.TRUNCATED,
        detail=refusal.message,
        input_tokens=request.estimated_tokens,
        output_tokens=limit if isinstance(limit, int) else DEFAULT_MAX_TOKENS,
        estimated=True,
    )
