"""Runs TypeScript's own compiler on single files, in a confined process that stays warm."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from traceeval.backend import Command, Sandbox, UnavailableError, user_cache
from traceeval_js.toolchain.node import NodeRuntime
from traceeval_js.toolchain.transpiling import compiler_download
from traceeval_js.toolchain.transpiling.compiler_download import COMPILER, FOLDER_NAME
from traceeval_js.tracing.diagnosis import SHIM

_LEAST_SECONDS = 120


@attrs.frozen
class Job:
    """One file to compile."""

    name: str
    """Its suffix says which syntax the text has."""
    text: str
    options: Mapping[str, object]
    """As in tsconfig.json."""
    mark: str
    """In the result, the comment `/*MARK7*/` stands before the function whose body comes eighth."""


@attrs.frozen
class Compiled:
    """The JavaScript for one file, or its first syntax error."""

    text: str = ""
    functions: int = 0
    """How many functions with a body the compiler found in the source."""
    lines: tuple[int, ...] = attrs.field(default=(), converter=tuple[int, ...])
    """For each line of `text`, the line of the source that it came from."""
    error: str = ""
    error_line: int = 0


def compile_files(jobs: Sequence[Job], node: NodeRuntime, sandbox: Sandbox) -> list[Compiled]:
    """Compiles each file to JavaScript on its own. Raises `ServiceError` if the compiler dies or hangs."""
    folder = _compiler_folder()
    helper = Command(
        (str(node.executable), str(SHIM / "transpile.cjs"), str(folder / COMPILER)),
        readable=(*node.readable, SHIM, folder),
    )
    request = json.dumps([attrs.asdict(job) for job in jobs]).encode()
    reply = sandbox.ask(helper, request, max(sandbox.limits.timeout, _LEAST_SECONDS))
    return [Compiled(**result) for result in json.loads(reply)]


def _compiler_folder() -> Path:
    """The wheel's own copy, or one that is fetched into the cache for an install from source."""
    if (packaged := compiler_download.BUILT / FOLDER_NAME).is_dir():
        return packaged
    cached = user_cache(FOLDER_NAME).resolve()
    try:
        if not cached.is_dir():
            compiler_download.download(cached)
    except compiler_download.DownloadError as error:
        raise UnavailableError(f"This install has yet to get TypeScript's compiler, and {error}.") from None
    except OSError as error:
        raise UnavailableError(
            f"TypeScript's compiler cannot be stored in {cached.parent} ({error.strerror}); "
            "set XDG_CACHE_HOME to a folder that you can write."
        ) from None
    return cached
