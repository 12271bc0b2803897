"""Limits on what one command may spend."""

import math
import threading

from traceeval.errors import InputError


class Budget:
    """Counts the requests made and the tokens used. Stored replies are free, and a retry is no new request.

    Room is held for every request in flight, so the tokens run over by at most one request or batch.
    """

    def __init__(self, *, tokens: int | None = None, requests: int | None = None) -> None:
        if min(tokens or 0, requests or 0) < 0:
            raise InputError("The budget is below 0; give 0 or more.")
        self._token_limit = math.inf if tokens is None else tokens
        self._request_limit = requests
        self.tokens_used = 0
        self.requests_made = 0
        self._held = 0
        self._changed = threading.Condition()

    @property
    def spent(self) -> bool:
        return self.tokens_used >= self._token_limit or self.requests_made == self._request_limit

    def hold(self, most_tokens: list[int]) -> int:
        """Waits for room, and says how many of some requests, given the most each can use, may be made."""
        with self._changed:
            self._changed.wait_for(lambda: self.spent or self.tokens_used + self._held < self._token_limit)
            if self.spent:
                return 0
            if self._request_limit is not None:
                most_tokens = most_tokens[: self._request_limit - self.requests_made]
            self.requests_made += len(most_tokens)
            self._held += sum(most_tokens)
            return len(most_tokens)

    def settle(self, held: int, used: int) -> None:
        with self._changed:
            self._held -= held
            self.tokens_used += used
            self._changed.notify_all()
