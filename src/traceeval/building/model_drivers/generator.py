"""The `HarnessGenerator` that asks a model, in waves, and sends rejected drivers back for repair."""

from collections import deque
from collections.abc import Callable, Container, Iterator, Mapping, Sequence

import attrs

from traceeval.backend import (
    Candidate,
    HarnessOptions,
    Library,
    Program,
    Skipped,
    Slice,
    Slicer,
    Source,
    Target,
    Tracer,
    count_lines,
)
from traceeval.backend.reasons import TOO_LONG, SkipError
from traceeval.backend.registry import installed
from traceeval.building.model_drivers.agenda import Agenda
from traceeval.building.model_drivers.prompts import Complaint, first_request, repair_request
from traceeval.building.model_drivers.replies import DECLINED, drivers_in, require_whole
from traceeval.models import Asker, Ending, Message, Reply, Request
from traceeval.models.reasoning import after_reasoning

WAVE = 32
"""Requests made at once. Targets that one wave's programs reach are not asked about in the next."""
SAME_SLICE = "its slice was shown for another function"
CutAround = Callable[[Mapping[str, bytes], Sequence[str]], Mapping[str, bytes]]
"""Cuts a whole library down to some functions and what they could reach. Raises `SkipError`."""


@attrs.define
class Attempt:
    """One request for a driver, and what came of it."""

    targets: Sequence[Target]
    messages: list[Message]
    library_paths: Container[str]
    round: int = 0
    reply: str = ""
    ignored: Sequence[str] = ()
    """The files of the reply that the library has too."""
    outputs: Mapping[int, Candidate | Skipped] = attrs.Factory(dict)
    """By the number of their input. A reply without inputs has one, under 0."""
    is_final: bool = False
    """Whether asking again would not help, as when the model declined."""


class ModelHarnessGenerator:
    """Writes drivers for one source. Ask for a wave, `repair` the attempts that need it, and ask again."""

    name = "model"

    def __init__(
        self, tracer: Tracer, slicer: Slicer, asker: Asker, repairs: int, max_lines: int, cut: CutAround
    ) -> None:
        self.language = tracer.language
        self.default_max_lines = max_lines
        self.reached: Container[str] = ()
        """Functions that need no driver."""
        self.wave = WAVE
        self.least = ""
        """What the user asks of a program besides the gate, as a clause of the prompt."""
        self.passed_over: list[Skipped] = []
        """The functions that got no request, each with its reason."""
        self.asked = [0] * (repairs + 1)
        self.tokens = 0
        self.errors: list[str] = []
        self.stopped_by_budget = False
        self._tracer, self._slicer, self._asker, self._repairs, self._cut = (
            tracer,
            slicer,
            asker,
            repairs,
            cut,
        )
        self._indexer = installed().indexers.get(self.language)
        self._library: Library | None = None
        self._agenda: Agenda | None = None
        self._slices: set[int] = set()
        self._to_repair: deque[Attempt] = deque()

    def has_work(self, source: Source, options: HarnessOptions) -> bool:
        waiting = self._read(source, options).targets() if self._agenda is None else self._agenda
        return bool(waiting or self._to_repair) and not self.stopped_by_budget

    def generate(self, source: Source, options: HarnessOptions) -> Iterator[Candidate | Skipped]:
        """Yields the candidates of the next wave, for a caller that repairs nothing."""
        for attempt in self.ask(source, options):
            yield from attempt.outputs.values()

    def ask(self, source: Source, options: HarnessOptions) -> list[Attempt]:
        """Makes the next wave of requests, repairs first, and reads the replies."""
        attempts = [self._to_repair.popleft() for _ in range(min(self.wave, len(self._to_repair)))]
        fresh = self._first_attempts(source, options)
        while len(attempts) < self.wave and (first := next(fresh, None)):
            attempts.append(first)
        requests = ((one, Request(one.messages, label=one.targets[0].node)) for one in attempts)
        answered = []
        for attempt, reply in self._asker.ask_all(requests):
            if reply.ending is Ending.NOT_ASKED:
                self.stopped_by_budget = True
                continue
            self.asked[attempt.round] += 1
            self.tokens += reply.tokens
            try:
                self._read_reply(attempt, reply, source, self._read(source, options))
            except SkipError as error:
                attempt.outputs = {0: error.skipped(attempt.targets[0].file, attempt.targets[0].node)}
                attempt.is_final |= error.reason == DECLINED
            answered.append(attempt)
        return answered

    def repair(self, attempt: Attempt, complaints: Mapping[int, Complaint]) -> None:
        """Sends an attempt back in the next wave, if it has a round left."""
        if attempt.round < self._repairs and not attempt.is_final:
            messages = repair_request(attempt.messages, attempt.reply, complaints, attempt.ignored)
            self._to_repair.append(
                Attempt(attempt.targets, messages, attempt.library_paths, attempt.round + 1)
            )

    def _read(self, source: Source, options: HarnessOptions) -> Library:
        if self._library is None:
            self._library = self._slicer.read(source, options)
        return self._library

    def _first_attempts(self, source: Source, options: HarnessOptions) -> Iterator[Attempt]:
        library = self._read(source, options)
        if self._agenda is None:
            targets = list(dict.fromkeys(library.targets()))
            self._agenda = Agenda(source, targets, self._indexer, options.max_lines)
            self.passed_over += self._agenda.passed_over
        for group in self._agenda.wave(self.reached):
            lead = group[0]
            try:
                around = library.around(lead)
                if self._agenda.postpone(lead, around.missing_imports):
                    continue
                shown = self._to_show(around, group, options.max_lines)
            except SkipError as error:
                self._agenda.remove([lead])
                self.passed_over.append(error.skipped(lead.file, lead.node))
                continue
            nodes = self._indexer.index(Program(shown.files)).nodes if self._indexer and group[1:] else ()
            companions = [target for target in group[1:] if any(node.name == target.node for node in nodes)]
            self._agenda.asked([lead, *companions])
            entry, rules = self._tracer.default_entry, self._slicer.driver_rules
            messages = first_request([lead, *companions], shown, entry, rules, self.least)
            yield Attempt([lead, *companions], messages, frozenset(around.files))

    def _to_show(self, around: Slice, group: Sequence[Target], max_lines: int) -> Slice:
        if around.is_whole:
            around = attrs.evolve(around, files=self._cut(around.files, [target.node for target in group]))
        elif (lines := count_lines(around.files)) >= max_lines:
            raise SkipError(TOO_LONG, f"it needs {lines:,} lines")
        if (digest := hash(frozenset(around.files.items()))) in self._slices:
            raise SkipError(SAME_SLICE)
        self._slices.add(digest)
        return around

    def _read_reply(self, attempt: Attempt, reply: Reply, source: Source, library: Library) -> None:
        attempt.is_final = reply.ending in (Ending.TOO_LONG, Ending.ERROR)
        if reply.ending is Ending.ERROR:
            self.errors.append(reply.detail)
        attempt.reply = after_reasoning(reply.text)
        require_whole(reply)
        entry, lead = self._tracer.default_entry, attempt.targets[0]
        outputs = {}
        for number, written in drivers_in(attempt.reply, entry, self._tracer.suffixes).items():
            # Models like to repeat the library. Its own bytes are used, whatever they wrote.
            attempt.ignored = [
                path
                for path in written
                if path != entry and (path in attempt.library_paths or path in source.paths)
            ]
            driver = {path: content for path, content in written.items() if path not in attempt.ignored}
            test = f"{lead.node} (input {number})" if number else lead.node
            outputs[number] = _candidate(driver, library, lead.file, test)
        attempt.outputs = outputs


def _candidate(driver: Mapping[str, bytes], library: Library, file: str, test: str) -> Candidate:
    if not driver:
        raise SkipError("the reply has only library files, and no driver")
    sliced = library.slice(driver)
    if clashes := sorted(driver.keys() & sliced.files.keys()):
        raise SkipError("the reply would replace a library file", clashes[0])
    return Candidate(
        program=Program({**sliced.files, **driver}),
        library_files=frozenset(sliced.files),
        file=file,
        test=test,
        requirements=sliced.requirements,
        is_whole=sliced.is_whole,
    )
