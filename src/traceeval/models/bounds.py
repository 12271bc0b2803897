"""Bounds the time and the size of a whole response. An HTTP client's own timeout bounds only each read."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

MOST_MIB = 32

_this_request = threading.local()


class TooLargeError(Exception):
    """A response went past `MOST_MIB`."""


def within(seconds: float, send: Callable[[], Any]) -> Any:
    """What `send` returns, or `TimeoutError`. Its client needs `limit_body` as a hook to stop reading."""
    outcome: Future[Any] = Future()

    def work() -> None:
        _this_request.deadline = time.monotonic() + seconds
        try:
            outcome.set_result(send())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome.result(min(seconds, threading.TIMEOUT_MAX))


def limit_body(response: Any) -> None:
    """An httpx response hook. It counts what has been decompressed, for errors and redirects as well."""
    read = response.iter_bytes

    def limited(*arguments: Any, **options: Any) -> Iterator[bytes]:
        size = 0
        for chunk in read(*arguments, **options):
            if (size := size + len(chunk)) > MOST_MIB << 20:
                raise TooLargeError
            if time.monotonic() > _this_request.deadline:
                raise TimeoutError
            yield chunk

    response.iter_bytes = limited
