"""Any Python callable from chat messages to text, as a model."""

import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from traceeval.common.shapes import structured
from traceeval.errors import InputError, TraceEvalError
from traceeval.models.model import Model, TransientError
from traceeval.models.records import Ending, Reply, Request, Settings

if TYPE_CHECKING:
    import asyncio


def _requires_key(function: Callable[..., Any]) -> bool:
    """Whether it has an argument `key` after the messages. One with a default may well be an API key."""
    try:
        others = list(inspect.signature(function).parameters.values())[1:]
    except (TypeError, ValueError):  # Some built-in functions have no signature.
        return False
    return any(each.name == "key" and each.default is each.empty for each in others)


class FunctionModel(Model):
    """Calls a function with the messages, and with the instance's `key` if it requires that."""

    default_jobs = 1
    """Nothing says that a callable is thread-safe."""

    def __init__(self, function: Callable[..., Any], name: str | None, settings: Settings) -> None:
        super().__init__(
            name or f"callable:{getattr(function, '__name__', type(function).__name__)}", settings
        )
        self._function = function
        self._wants_key = _requires_key(function)
        # A function's own name says nothing of what it does today, so unnamed ones never match.
        self._identity = {} if name else {"unnamed": os.urandom(8).hex()}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    @property
    def identity(self) -> Mapping[str, Any]:
        return self._identity

    def complete(self, request: Request) -> Reply:
        try:
            about = {"key": request.label} if self._wants_key else {}
            result = self._function([dict(message) for message in request.messages], **about)
            if inspect.isawaitable(result):
                result = self._wait_for(result)
        except (TransientError, TraceEvalError):
            raise
        except Exception as error:
            return Reply(ending=Ending.ERROR, detail=f"{type(error).__name__}: {error}")
        if isinstance(result, Reply):
            try:
                fields = attrs.asdict(result, recurse=False)
                return structured(fields, Reply, "The callable's Reply", "correct that field")
            except InputError as error:
                return Reply(ending=Ending.ERROR, detail=str(error))
        if result is None or isinstance(result, str):
            return Reply(result or "")
        returned = f"The callable returned {type(result).__name__}, not text"
        return Reply(ending=Ending.ERROR, detail=f"{returned}; return a str, such as json.dumps(graph).")

    def _wait_for(self, pending: Awaitable[Any]) -> Any:
        """Awaits on a loop of our own, since the caller's may be the one that is waiting for us."""
        import asyncio

        async def result() -> Any:
            return await pending

        def serve(loop: asyncio.AbstractEventLoop) -> None:
            loop.run_forever()
            loop.close()

        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=serve, args=(self._loop,), daemon=True).start()
            future = asyncio.run_coroutine_threadsafe(result(), self._loop)
        return future.result()

    def close(self) -> None:
        with self._lock:
            if self._loop is not None:
                self._loop.call_soon_threadsafe(self._loop.stop)
                self._loop = None
