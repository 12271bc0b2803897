"""Asks a model many things at once, with retries, within a budget, and never twice for one reply."""

import queue
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import TypeVar

import attrs

from traceeval.common.parallel import job_count
from traceeval.common.progress import note
from traceeval.errors import InputError, TraceEvalError
from traceeval.models.budget import Budget
from traceeval.models.model import Model, TransientError
from traceeval.models.records import Ending, Reply, Request, digest, estimate_tokens
from traceeval.models.store import ReplyStore

Tag = TypeVar("Tag")

DEFAULT_RETRIES = 5
_FIRST_DELAY = 0.5
_LONGEST_DELAY = 30.0
_LONGEST_RETRY_AFTER = 900.0
_NOTICEABLE_WAIT = 2.0
_READ_AHEAD = 2048
"""How many replies may wait behind a slow one before new requests wait too."""

_NOT_ASKED = Reply(ending=Ending.NOT_ASKED, detail="The budget ran out before it was asked.")


@attrs.define
class _Slot:
    request: Request | None
    """Dropped when the reply is in, since a prompt is large."""
    reply: Reply | None


class Asker:
    """Sends requests to one model, reusing stored replies, retrying failures and keeping to a budget.

    It is safe to share between threads. An error such as a wrong key stops all its requests.
    """

    def __init__(
        self,
        model: Model,
        store: ReplyStore | None = None,
        *,
        jobs: int | None = None,
        budget: Budget | None = None,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        if retries < 0:
            raise InputError(f"retries is {retries}; give 0 or more.")
        self.model = model
        self.jobs = job_count(model.default_jobs if jobs is None else jobs)
        self.budget = budget or Budget()
        self._store = store
        self._retries = retries
        self._model_key = digest([model.name, dict(model.identity), model.settings.shaping])
        self._stopped = threading.Event()
        self._stopped_by: BaseException | None = None
        self._paused_until = 0.0
        self._reached = False

    def stored(self, request: Request) -> Reply | None:
        """The reply that asking would reuse."""
        reply = self._latest(request)
        return reply if reply and reply.ending.answered else None

    def ask(self, request: Request) -> Reply:
        """One reply. A request that fails for good is a reply too: see its `ending`."""
        return self.stored(request) or self._ask_afresh([request])[0]

    def ask_all(
        self, requests: Iterable[tuple[Tag, Request]], on_reply: Callable[[], object] = lambda: None
    ) -> Generator[tuple[Tag, Reply], None, None]:
        """The replies in order, each with its request's tag. Requests are read only as they are needed.

        `on_reply` is called in the caller's thread as each reply arrives, in order or not.
        """
        waiting: deque[tuple[Tag, _Slot]] = deque()
        crew = _Crew(self._ask_afresh, self.jobs, self.model.batches, on_reply)

        def ready() -> Iterator[tuple[Tag, Reply]]:
            while waiting and (reply := waiting[0][1].reply):
                yield waiting.popleft()[0], reply

        try:
            for tag, request in requests:
                if reply := self.stored(request):
                    waiting.append((tag, _Slot(None, reply)))
                    on_reply()
                else:
                    waiting.append((tag, slot := _Slot(request, None)))
                    crew.submit(slot)
                yield from ready()
                while len(waiting) > _READ_AHEAD + self.jobs:
                    crew.collect()
                    yield from ready()
            while waiting:
                crew.collect()
                yield from ready()
        except KeyboardInterrupt:
            self._stop(TraceEvalError("Asking was interrupted."))
            raise
        finally:
            crew.dismiss()

    def _latest(self, request: Request) -> Reply | None:
        return self._store.get(self._model_key, request.id) if self._store else None

    def _stop(self, error: BaseException) -> None:
        self._stopped_by = self._stopped_by or error
        self._stopped.set()

    def _ask_afresh(self, requests: Sequence[Request]) -> list[Reply]:
        most_tokens = [request.estimated_tokens + self.model.settings.max_tokens for request in requests]
        allowed = self.budget.hold(most_tokens)
        replies: list[Reply] = []
        try:
            if allowed:
                replies = self._with_retries(requests[:allowed])
            for request, reply in zip(requests, replies, strict=False):
                if self._store and reply.ending is not Ending.NOT_ASKED:
                    self._store.add(self._model_key, request, reply)
        except Exception as error:
            self._stop(error)
            raise
        finally:
            self.budget.settle(sum(most_tokens[:allowed]), sum(reply.tokens for reply in replies))
        return replies + [self._latest(request) or _NOT_ASKED for request in requests[allowed:]]

    def _with_retries(self, requests: Sequence[Request]) -> list[Reply]:
        not_before = 0.0
        for attempt in range(self._retries + 1):
            self._wait_until(not_before)
            started = time.monotonic()
            try:
                replies = self.model.complete_batch(requests)
            except TransientError as error:
                failure = error
                self.budget.settle(0, error.tokens)
                self._reached |= not error.unreachable
                delay = min(_FIRST_DELAY * 2 ** min(attempt, 16), _LONGEST_DELAY) * random.uniform(0.75, 1)
                not_before = time.monotonic() + delay if error.retry_after is None else self._pause(error)
            else:
                self._reached = True
                seconds = (time.monotonic() - started) / len(requests)
                return [_measured(*pair, seconds) for pair in zip(requests, replies, strict=True)]
        if not self._reached:
            raise TraceEvalError(
                f"{self.model.name} cannot be reached ({failure}); check the server and the base URL."
            )
        return [Reply(ending=Ending.ERROR, detail=str(failure))] * len(requests)

    def _pause(self, error: TransientError) -> float:
        """Holds back every job, since a rate limit is not about one request."""
        seconds = error.retry_after or 0.0
        if seconds > _LONGEST_RETRY_AFTER:
            raise TraceEvalError(
                f"{self.model.name} asks for a wait of {seconds / 60:.0f} minutes ({error}); "
                "run the command again then, and it goes on from here."
            )
        until, earlier = time.monotonic() + seconds, self._paused_until
        self._paused_until = max(earlier, until)
        if min(seconds, until - earlier) >= _NOTICEABLE_WAIT:
            note(f"{self.model.name} asks for a wait of {seconds:.0f} seconds ({error}).")
        return self._paused_until

    def _wait_until(self, moment: float) -> None:
        while (left := max(moment, self._paused_until) - time.monotonic()) > 0:
            if self._stopped.wait(left):
                break
        if self._stopped_by:
            raise self._stopped_by


def _measured(request: Request, reply: Reply, seconds: float) -> Reply:
    if reply.ending.answered and not reply.tokens:
        written = estimate_tokens(reply.reasoning + reply.text)
        reply = attrs.evolve(
            reply, input_tokens=request.estimated_tokens, output_tokens=written, estimated=True
        )
    return attrs.evolve(reply, seconds=reply.seconds or round(seconds, 4))


class _Crew:
    """Fills slots: in the caller's thread for one job or a batching model, else in threads of its own.

    They are daemons, which a `ThreadPoolExecutor`'s are not, so that Ctrl-C does not wait for slow replies.
    """

    def __init__(
        self,
        ask: Callable[[Sequence[Request]], list[Reply]],
        jobs: int,
        batches: bool,
        on_reply: Callable[[], object],
    ) -> None:
        self._ask = ask
        self._jobs = jobs
        self._inline = batches or jobs == 1
        self._on_reply = on_reply
        self._batch: list[_Slot] = []
        self._to_do: queue.SimpleQueue[_Slot | None] = queue.SimpleQueue()
        self._done: queue.SimpleQueue[tuple[_Slot, Reply] | BaseException] = queue.SimpleQueue()
        self._threads = 0
        self._out = 0
        self._dismissed = False

    def submit(self, slot: _Slot) -> None:
        if self._inline:
            self._batch.append(slot)
            if len(self._batch) == self._jobs:
                self.collect()
            return
        self._to_do.put(slot)
        self._out += 1
        if self._threads < min(self._jobs, self._out):
            self._threads += 1
            threading.Thread(target=self._work, daemon=True).start()
        while self._out >= 2 * self._jobs or not self._done.empty():
            self.collect()

    def collect(self) -> None:
        """Waits until at least one more slot is filled."""
        if self._inline:
            batch, self._batch = self._batch, []
            filled = list(
                zip(batch, self._ask([slot.request for slot in batch if slot.request]), strict=True)
            )
        else:
            outcome = self._done.get()
            if isinstance(outcome, BaseException):
                raise outcome
            self._out -= 1
            filled = [outcome]
        for slot, reply in filled:
            slot.request, slot.reply = None, reply
            self._on_reply()

    def dismiss(self) -> None:
        """Drops the requests that have not started."""
        self._dismissed = True
        for _ in range(self._threads):
            self._to_do.put(None)

    def _work(self) -> None:
        while (slot := self._to_do.get()) and slot.request and not self._dismissed:
            try:
                self._done.put((slot, self._ask([slot.request])[0]))
            except BaseException as error:
                self._done.put(error)
                return
