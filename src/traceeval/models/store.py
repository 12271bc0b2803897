"""Keeps every reply, one a line, from the moment that it arrives."""

import contextlib
import json
import tempfile
import threading
from pathlib import Path
from typing import IO, Any, Self

import attrs
import filelock

from traceeval.common.shapes import structured
from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.versions import check_format
from traceeval.errors import InputError, TraceEvalError
from traceeval.models.records import Reply, Request

FORMAT = 1
_ENOUGH_TO_TELL = 1 << 22


@attrs.frozen
class _Key:
    model: str
    request: str


class ReplyStore:
    """An append-only file that a kill at any moment leaves usable. Only positions stay in memory.

    Several models can share one: a reply is found only under the key of the model that gave it.
    With no path, the replies last until the store is closed.
    """

    def __init__(self, path: StrPath | None = None, *, read_only: bool = False) -> None:
        self._path = None if path is None else Path(path)
        self._positions: dict[str, int] = {}
        self._lock = threading.Lock()
        with contextlib.ExitStack() as stack:
            try:
                self._stream = self._open(stack, read_only)
            except filelock.Timeout:
                raise InputError(f"Another command is writing {path}; wait, or use another folder.") from None
            except OSError as error:
                raise InputError(f"{path} cannot be opened ({error.strerror}); use another folder.") from None
            self._scan()
            self._resources = stack.pop_all()

    def _open(self, stack: contextlib.ExitStack, read_only: bool) -> IO[bytes]:
        if self._path is None or (read_only and not self._path.exists()):
            return stack.enter_context(tempfile.TemporaryFile())
        if read_only:
            return stack.enter_context(self._path.open("rb"))
        self._path.parent.mkdir(parents=True, exist_ok=True)
        lock_file = self._path.with_name(f".{self._path.name}.lock")
        stack.enter_context(filelock.FileLock(lock_file, timeout=0, thread_local=False))
        return stack.enter_context(self._path.open("a+b"))

    def _scan(self) -> None:
        self._stream.seek(0)
        start = self._stream.readline(_ENOUGH_TO_TELL)
        # A kill may leave zeros at the start, which are no sign of UTF-16.
        if start[:2].strip(b"\0") and json.detect_encoding(start[:2]) != "utf-8":
            raise InputError(f"{self._path} is in UTF-16, so no reply can be added; save it as UTF-8.")
        if b"}\r{" in start:
            raise InputError(f"{self._path} has lines that end in CR alone; save it with LF or CRLF.")
        self._stream.seek(0)
        position, line = 0, b"\n"
        for number, line in enumerate(self._stream, 1):
            try:
                stored = json.loads(line)
            except (ValueError, RecursionError):
                pass  # A line that a kill cut short is passed over, and its request is made again.
            else:
                check_format(
                    stored.get("format") if isinstance(stored, dict) else None, FORMAT, str(self._path)
                )
                key = structured(stored, _Key, f"{self._path}, line {number},", "delete that line")
                self._positions[key.model + key.request] = position
            position += len(line)
        self._unfinished_line = not line.endswith(b"\n")

    def get(self, model_key: str, request_id: str) -> Reply | None:
        """The latest reply to a request, which may be a failure."""
        with self._lock:
            position = self._positions.get(model_key + request_id)
            if position is None:
                return None
            self._stream.seek(position)
            line = self._stream.readline()
        place = f"The reply to {request_id} in {self._path}"
        return structured(json.loads(line).get("reply"), Reply, place, "delete that line to ask again")

    def add(self, model_key: str, request: Request | str, reply: Reply) -> None:
        """Appends the reply to a request, or to the request with that id."""
        about: dict[str, Any] = (
            {"request": request}
            if isinstance(request, str)
            else {"request": request.id, "label": request.label, "sample": request.sample}
        )
        stored = {"format": FORMAT, "model": model_key, **about, "reply": attrs.asdict(reply, recurse=False)}
        line = json_bytes(stored, indent=None)
        with self._lock:
            try:
                position = self._stream.seek(0, 2)
                if self._unfinished_line:
                    position += self._stream.write(b"\n")
                self._unfinished_line = True
                self._stream.write(line)
                self._stream.flush()
            except OSError as error:
                raise TraceEvalError(
                    f"{self._path} cannot be written ({error.strerror}); fix that and run the command again."
                ) from None
            self._unfinished_line = False
            self._positions[model_key + about["request"]] = position

    def close(self) -> None:
        # Each reply is flushed as it is added, so a failure here repeats one that `add` has explained.
        with self._lock, contextlib.suppress(OSError):
            self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
