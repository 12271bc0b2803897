"""The `HarnessGenerator` that asks a model, in waves, and sends rejected drivers back for repair."""

from collections import deque
from collections.abc import Callable, Container, Iterator, Mapping

import attrs

from traceeval.backend import (
    Candidate,
    HarnessOptions,
    Library,
    Program,
    Skipped,
    Slicer,
    Source,
    Target,
    Tracer,
    count_lines,
)
from traceeval.backend.reasons import TOO_LONG, SkipError
from traceeval.harness.prompts import first_request, repair_request
from traceeval.harness.replies import files_in
from traceeval.models import Asker, Ending, Message, Reply, Request
from traceeval.models.reasoning import after_reasoning

WAVE = 32
"""Targets asked about at once. Those that one wave's programs reach are not asked about in the next."""
CutAround = Callable[[Mapping[str, bytes], str], Mapping[str, bytes]]
"""Cuts a whole library down to what one of its functions could reach. Raises `SkipError`."""


@attrs.define
class _Attempt:
    target: Target
    messages: list[Message]
    round: int = 0
    reply: str = ""


class ModelHarnessGenerator:
    """Each call of `generate` is one wave. Tell it every verdict through `hear`, then call it again."""

    name = "model"

    def __init__(
        self, tracer: Tracer, slicer: Slicer, asker: Asker, repairs: int, max_lines: int, cut: CutAround
    ) -> None:
        self._cut = cut
        self.language = tracer.language
        self.default_max_lines = max_lines
        self.reached: Container[str] = ()
        """Functions that need no driver."""
        self.wave = WAVE
        self.asked = [0] * (repairs + 1)
        self.accepted = [0] * (repairs + 1)
        self.tokens = 0
        self.errors: list[str] = []
        self.stopped_by_budget = False
        self._tracer, self._slicer, self._asker, self._repairs = tracer, slicer, asker, repairs
        self._library: Library | None = None
        self._targets: deque[Target] = deque()
        self._to_repair: deque[_Attempt] = deque()
        self._awaiting: dict[tuple[str, str], _Attempt] = {}

    def has_work(self, source: Source, options: HarnessOptions) -> bool:
        self._read(source, options)
        return bool(self._targets or self._to_repair) and not self.stopped_by_budget

    def generate(self, source: Source, options: HarnessOptions) -> Iterator[Candidate | Skipped]:
        library = self._read(source, options)
        attempts = [self._to_repair.popleft() for _ in range(min(self.wave, len(self._to_repair)))]
        while self._targets and len(attempts) < self.wave:
            target = self._targets.popleft()
            if target.node in self.reached:
                continue
            shown = library.around(target)
            try:
                if shown.is_whole:
                    shown = attrs.evolve(shown, files=self._cut(shown.files, target.node), is_whole=False)
                elif (lines := count_lines(shown.files)) >= options.max_lines:
                    raise SkipError(TOO_LONG, f"it needs {lines:,} lines")
            except SkipError as error:
                yield error.skipped(target.file, target.node)
                continue
            messages = first_request(target, shown, self._tracer.default_entry, self._slicer.driver_rules)
            attempts.append(_Attempt(target, messages))
        requests = ((attempt, Request(attempt.messages, label=attempt.target.node)) for attempt in attempts)
        for attempt, reply in self._asker.ask_all(requests):
            if reply.ending is Ending.NOT_ASKED:
                self.stopped_by_budget = True
            else:
                yield self._offer(attempt, reply, source, library)

    def hear(self, offered: Candidate | Skipped, reason: str | None, evidence: str) -> None:
        """`reason` is None if it was accepted."""
        attempt = self._awaiting.pop((offered.file, offered.test), None)
        if attempt is None:
            return
        if reason is None:
            self.accepted[attempt.round] += 1
        elif attempt.round < self._repairs:
            messages = repair_request(attempt.messages, attempt.reply, reason, evidence)
            self._to_repair.append(_Attempt(attempt.target, messages, attempt.round + 1))

    def _read(self, source: Source, options: HarnessOptions) -> Library:
        if self._library is None:
            self._library = self._slicer.read(source, options)
            self._targets.extend(dict.fromkeys(self._library.targets()))
        return self._library

    def _offer(
        self, attempt: _Attempt, reply: Reply, source: Source, library: Library
    ) -> Candidate | Skipped:
        file, test = attempt.target.file, attempt.target.node
        self.asked[attempt.round] += 1
        self.tokens += reply.tokens
        if reply.ending is Ending.TOO_LONG:
            return Skipped(
                reason="the prompt is too long for the model (lower --max-lines)", file=file, test=test
            )
        if reply.ending is Ending.ERROR:
            self.errors.append(reply.detail)
            return Skipped(
                reason="the request failed (run it again)", file=file, test=test, detail=reply.detail
            )
        attempt.reply = after_reasoning(reply.text)
        self._awaiting[file, test] = attempt
        try:
            if reply.ending is Ending.TRUNCATED:
                raise SkipError("the reply was cut off at the token limit (raise --max-tokens)")
            return self._candidate(attempt, source, library)
        except SkipError as error:
            return error.skipped(file, test)

    def _candidate(self, attempt: _Attempt, source: Source, library: Library) -> Candidate:
        entry = self._tracer.default_entry
        written = files_in(attempt.reply, entry, self._tracer.suffixes)
        # Models like to repeat the library. Its own bytes are used, whatever they wrote.
        shown = library.around(attempt.target).files
        driver = {
            path: content
            for path, content in written.items()
            if path == entry or not (path in shown or path in source.paths)
        }
        if not driver:
            raise SkipError("the reply has only library files, and no driver")
        sliced = library.slice(driver)
        if clashes := sorted(driver.keys() & sliced.files.keys()):
            raise SkipError("the reply would replace a library file", clashes[0])
        return Candidate(
            program=Program({**sliced.files, **driver}),
            library_files=frozenset(sliced.files),
            file=attempt.target.file,
            test=attempt.target.node,
            requirements=sliced.requirements,
            is_whole=sliced.is_whole,
        )
