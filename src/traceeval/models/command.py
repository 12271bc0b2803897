"""An outside program, such as a static analyser, that is run on a copy of each program."""

import contextlib
import hashlib
import json
import os
import queue
import re
import shlex
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from traceeval.common.textfiles import StrPath
from traceeval.errors import InputError
from traceeval.models.installations import installation_of
from traceeval.models.records import Ending, Reply
from traceeval.program import Program
from traceeval.sandbox import Access, Command, Execution, Limits, Outcome, Sandbox, Workspace

_SCHEME = re.compile(r"\s*command\s*:", re.IGNORECASE)
_SHELL_WORDS = frozenset({"|", "||", "&&", ">", ">>", "2>", "2>&1", "<"})
_LIMITS = Limits(memory_mib=8192, processes=512, file_mib=1024, output_mib=256)
_OUTPUT_FILE = "graph.json"
_LOOKS_CONFINED = re.compile(r"Permission denied|No such file|not found|No module named|Cannot find module")
_LONGEST_CAUSE = 300


def command_in(model: object) -> str | None:
    """What follows `command:` in a model's name, or None if it is another kind of model."""
    found = _SCHEME.match(model) if isinstance(model, str) else None
    return found.string[found.end() :].strip() if found else None


class OutsideCommand:
    """A command line, with what it may read. Safe to share between threads.

    It starts in a private copy of the program. Its answer is what it prints, or the file at `{output}`.
    """

    def __init__(
        self, line: str, *, timeout: float, readable: Iterable[StrPath], hidden: Path, confine: bool
    ) -> None:
        """`readable` adds to the command's own installation. Nothing in the folder `hidden` may be read."""
        self._words = _words(line)
        self._limits = attrs.evolve(_LIMITS, timeout=timeout)
        self._confine = confine
        self._idle: queue.SimpleQueue[Sandbox] = queue.SimpleQueue()
        found = shutil.which(os.path.expanduser(self._words[0]))
        if found is None:
            raise InputError(f"There is no command {self._words[0]!r}; install it, or give its whole path.")
        self._executable = Path(os.path.abspath(found))
        self._named = {word: path for word in self._words[1:] if (path := _existing_path(word))}
        given = [Path(os.path.abspath(os.path.expanduser(path))) for path in readable]
        for path in (*given, *self._named.values()):
            if not path.exists():
                raise InputError(f"{path} does not exist, so it cannot be made readable; check the path.")
            if confine and _overlap(path, hidden):
                raise InputError(
                    f"With {path} the command could read the gold graphs in {hidden}; name a folder that "
                    "has only the tool. The program is in the command's working directory."
                )
        installed = (path for path in installation_of(self._executable) if not _overlap(path, hidden))
        self._readable = (*installed, *self._named.values(), *given)

    @property
    def identity(self) -> dict[str, Any]:
        """What decides its answers: the command line, and the content of the files that it names."""
        digest = hashlib.sha256()
        for path in filter(Path.is_file, (self._executable, *self._named.values())):
            with path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        return {"command": shlex.join(self._words), "files": digest.hexdigest()[:32]}

    def run(self, program: Program, sources: Sequence[str], language: str) -> Reply:
        """Runs it once. A crash or a timeout is a reply too: see its `ending`."""
        started = time.monotonic()
        with self._sandbox() as sandbox, sandbox.workspace(program) as workspace:
            argv = (str(self._executable), *self._arguments(workspace, sources, language))
            env = {"PATH": os.environ.get("PATH", os.defpath)}
            execution = sandbox.run(Command(argv, env, self._readable, access=Access.SUITE), workspace)
            seconds = round(time.monotonic() - started, 4)
            if execution.outcome is not Outcome.OK:
                cause = workspace.scrub(self._cause(execution))
                return Reply(ending=Ending.ERROR, detail=cause, seconds=seconds)
            if not any("{output}" in word for word in self._words):
                return Reply(execution.stdout.removeprefix("\ufeff"), seconds=seconds)
            written = workspace.read(_OUTPUT_FILE) or b""
        return Reply(
            written.decode(json.detect_encoding(written), "replace").removeprefix("\ufeff"), seconds=seconds
        )

    def close(self) -> None:
        """Ends the sandboxes' supervisors."""
        while not self._idle.empty():
            self._idle.get().close()

    @contextlib.contextmanager
    def _sandbox(self) -> Iterator[Sandbox]:
        try:
            sandbox = self._idle.get_nowait()
        except queue.Empty:
            sandbox = Sandbox(self._limits, confine=self._confine)
        try:
            yield sandbox
        finally:
            self._idle.put(sandbox)

    def _arguments(self, workspace: Workspace, sources: Sequence[str], language: str) -> Iterator[str]:
        values = {"program": workspace.program, "output": workspace.root / _OUTPUT_FILE, "language": language}
        for word in self._words[1:]:
            if word == "{files}":
                # A file's name must not pass for an option.
                yield from (f"./{path}" if path.startswith("-") else path for path in sources)
            elif word in self._named and (word.startswith("/") or not (workspace.program / word).exists()):
                yield str(self._named[word])
            else:
                yield re.sub(r"\{(program|output|language)\}", lambda found: str(values[found[1]]), word)

    def _cause(self, execution: Execution) -> str:
        if execution.outcome is Outcome.TIMEOUT:
            return f"It took more than {self._limits.timeout:g} seconds; --timeout gives it longer."
        lines = (execution.stderr.strip() or execution.stdout.strip()).splitlines()
        # Python ends with its error. Node and Java follow theirs with a stack, which is indented.
        errors = [line for line in lines if re.match(r"\S.*(?:Error|Exception)\b|Error\b", line)]
        said = (errors or lines or ["It printed nothing."])[-1][:_LONGEST_CAUSE]
        how = f"status {execution.exit_code}" if execution.outcome is Outcome.CRASH else execution.outcome
        confined = self._confine and _LOOKS_CONFINED.search(said)
        return f"It ended with {how}: {said}{'; if it needs a file, add --readable' if confined else ''}"


def _words(line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise InputError(f"The command {line!r} cannot be read ({error}); quote it as for a shell.") from None
    if not words:
        raise InputError("command: names no command; write one, such as 'command:pycg {files}'.")
    if operator := next(filter(_SHELL_WORDS.__contains__, words), None):
        raise InputError(f"The command has {operator}, but no shell runs it; write command:sh -c '...'.")
    return words


def _existing_path(word: str) -> Path | None:
    """The file or folder of the user's that an argument names. `.` is the program's copy."""
    path = os.path.expanduser(word)
    is_meant = os.path.isfile(path) or ("/" in word and os.path.isdir(path) and word.strip("./"))
    return Path(os.path.abspath(path)) if is_meant else None


def _overlap(one: Path, other: Path) -> bool:
    one, other = one.resolve(), other.resolve()
    return one.is_relative_to(other) or other.is_relative_to(one)
