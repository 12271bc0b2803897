"""Reads the files and the inputs out of a model's reply."""

import re
from collections.abc import Iterator

from traceeval.backend.reasons import SkipError
from traceeval.models import Ending, Reply
from traceeval.program import is_inside

PLACEHOLDER = "__INPUT__"
"""Where a driver takes its input. It is an identifier in any language."""
DECLINED = "the model declined"

_UNFINISHED = {
    Ending.TOO_LONG: "the prompt is too long for the model (lower --max-lines)",
    Ending.ERROR: "the request failed (run it again)",
    Ending.TRUNCATED: "the reply was cut off at the token limit (raise --max-tokens)",
    Ending.NOT_ASKED: "the budget was spent before the model was asked",
}
_MOST_INPUTS = 8
_INPUT_HEADING = re.compile(r"[\W_]*input(\s*#?\d+\b|\W*$)", re.IGNORECASE)
_DECLINE = re.compile(r"^[\W_]*declined?[*_`]*(?:[:.]|$)[*_`]*(.*)", re.IGNORECASE | re.MULTILINE)
_FENCE = re.compile(r"( *)(`{3,}|~{3,})([^`]*)")
_LONGEST_PART = 200
_NOT_CODE = frozenset({"bash", "sh", "shell", "console", "text", "output", "plaintext"})


def require_whole(reply: Reply) -> None:
    """Raises `SkipError` unless the model got to the end of its answer."""
    if reply.ending in _UNFINISHED:
        raise SkipError(_UNFINISHED[reply.ending], reply.detail)


def drivers_in(reply: str, entry: str, suffixes: tuple[str, ...]) -> dict[int, dict[str, bytes]]:
    """A reply's files once for each of its inputs, by the input's number, or under 0 if it has none."""
    blocks = list(_blocks(reply))
    inputs = [code.strip() for heading, _, code in blocks if _INPUT_HEADING.match(heading)]
    if refusal := _DECLINE.search(re.split("```|~~~", reply)[0]):
        raise SkipError(DECLINED, refusal[1].strip())
    files = files_in(reply, entry, suffixes)
    driver, placeholder = files.get(entry, b""), PLACEHOLDER.encode()
    if inputs and placeholder not in driver:
        raise SkipError(f"the reply has inputs, and no {PLACEHOLDER} in its driver")
    if placeholder in driver and not inputs:
        raise SkipError(f"the reply has {PLACEHOLDER} in its driver, and no inputs")
    return {
        number: files | {entry: driver.replace(placeholder, text.encode(errors="replace"))}
        for number, text in enumerate(inputs[:_MOST_INPUTS], 1)
    } or {0: files}


def files_in(reply: str, entry: str, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    """Reads the files in a reply's code blocks, by path.

    A block is named on the line before it, on its fence, or in its first comment. Of those without a name,
    the longest is the entry.
    """
    blocks = list(_blocks(reply)) or [("", "", reply)]
    named: dict[str, str] = {}
    unnamed = []
    for heading, info, code in blocks:
        first_line = code.partition("\n")[0]
        comment = first_line if first_line.startswith(("#", "//")) else ""
        labels = (_path_in(line, suffixes) for line in (info, heading, comment))
        if info.lower() in _NOT_CODE or _INPUT_HEADING.match(heading):
            continue
        if path := next(filter(None, labels), None):
            named[path] = code
        elif code.strip():
            unnamed.append(code)
    if unnamed and entry not in named:
        named[entry] = max(unnamed, key=len)
    if not any(code.strip() for code in named.values()):
        raise SkipError("the reply has no code")
    for path in named:
        parts = path.split("/")
        is_usable = all(len(part.encode(errors="replace")) < _LONGEST_PART for part in parts) and not any(
            part.endswith(suffixes) or part.startswith((".", "~", "__pycache__")) for part in parts[:-1]
        )
        if not is_inside(path) or ":" in path or not is_usable:
            raise SkipError("the reply has a path outside the program's folder", path)
    return {path: (code.rstrip() + "\n").encode(errors="replace") for path, code in named.items()}


def _blocks(reply: str) -> Iterator[tuple[str, str, str]]:
    """Each fenced block's preceding line, info string and code."""
    lines = iter(reply.replace("\r\n", "\n").split("\n"))
    heading = ""
    for line in lines:
        if not (opening := _FENCE.fullmatch(line)):
            heading = line.strip() or heading
            continue
        indent, fence, info = opening.groups()
        code = []
        for inner in lines:
            if inner.strip().startswith(fence) and not inner.strip().strip(fence[0]):
                break
            code.append(inner.removeprefix(indent))
        yield heading, info.strip(), "\n".join(code)
        heading = ""


def _path_in(line: str, suffixes: tuple[str, ...]) -> str | None:
    """Reads a file's path from a short label. A sentence that mentions a file does not name the block."""
    words = [
        word.strip(":")
        for word in re.split(r"""[\s*`"'=()]+""", line.lstrip("#/ ") if line[:2] == "//" else line)
    ]
    words = [word for word in words if word.strip("#")]
    paths = [word.removeprefix("./") for word in words if word.endswith(suffixes)]
    return paths[0] if len(paths) == 1 and len(words) <= 3 else None
