"""Takes candidates through the gate's steps, side by side, remembering each verdict."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from traceeval.backend import Candidate
from traceeval.backend.registry import installed
from traceeval.building.gate import gate
from traceeval.building.gate.gate import Confirmed, Least, Passed, Rejection, Scouted, Screened, Task
from traceeval.building.gate.journal import Journal
from traceeval.building.gate.slow import TOO_SLOW, SlowPrograms
from traceeval.building.workers.readiness import Needs
from traceeval.building.workers.workers import Workers
from traceeval.common.shapes import plain, structured
from traceeval.corpus.record import hash_files
from traceeval.corpus.writer import short_hash
from traceeval.tracing.settings import RunSettings


class Checker:
    """Runs the gate's steps on the workers, and takes from the journal any verdict that is already there."""

    def __init__(
        self,
        language: str,
        runtime: str,
        settings: RunSettings,
        workers: Workers,
        journal: Journal,
        least: Least,
        slow: SlowPrograms | None = None,
    ) -> None:
        self._slow = slow
        self.least = least
        self._needs = Needs(language, runtime, settings)
        self._conditions = short_hash(language, runtime, settings, least, installed().releases)
        self._workers = workers
        self._journal = journal

    def scout(self, candidates: Iterable[Candidate]) -> Iterator[tuple[Candidate, Scouted | Rejection]]:
        return self._map(gate.scout, Scouted, ((one, self._task(one)) for one in candidates))

    def screen(self, candidates: Iterable[Candidate]) -> Iterator[tuple[Candidate, Screened | Rejection]]:
        return self._map(gate.screen, Screened, ((one, self._task(one)) for one in candidates))

    def confirm(
        self, screened: Iterable[tuple[Candidate, Screened]]
    ) -> Iterator[tuple[Candidate, Confirmed | Rejection]]:
        return self._map(gate.confirm, Confirmed, ((one, (self._task(one), seen)) for one, seen in screened))

    def _task(self, candidate: Candidate) -> Task:
        return Task(self._needs.language, candidate, self._needs.settings, self._needs, self.least)

    def _map(
        self,
        step: Callable[[Any], Passed | Rejection],
        passed: type[Passed],
        work: Iterable[tuple[Candidate, object]],
    ) -> Iterator[tuple[Candidate, Passed | Rejection]]:
        """Yields each candidate with its verdict, in the order given, whether that is recalled or new."""
        for candidate, verdict in self._verdicts(step, passed, work):
            if self._slow and isinstance(verdict, Rejection) and verdict.timed_out:
                yield candidate, self._slow.noted(_slow_key(passed, candidate))
            else:
                yield candidate, verdict

    def _verdicts(
        self,
        step: Callable[[Any], Passed | Rejection],
        passed: type[Passed],
        work: Iterable[tuple[Candidate, object]],
    ) -> Iterator[tuple[Candidate, Passed | Rejection]]:
        waiting: deque[tuple[Candidate, str, Any]] = deque()

        def unknown() -> Iterator[object]:
            for candidate, argument in work:
                roles = sorted(candidate.library_files), candidate.requirements
                key = short_hash(
                    passed.__name__, self._conditions, hash_files(candidate.program.files), roles
                )
                is_listed = self._slow and _slow_key(passed, candidate) in self._slow.listed
                stored = plain(TOO_SLOW) if is_listed else self._journal.recall(key)
                waiting.append((candidate, key, stored))
                if stored is None:
                    yield argument

        def recalled() -> Iterator[tuple[Candidate, Passed | Rejection]]:
            while waiting and (stored := waiting[0][2]) is not None:
                is_rejection = "reason" in stored
                verdict = Rejection(**stored) if is_rejection else structured(stored, passed, "The journal")
                yield waiting.popleft()[0], verdict

        for verdict in self._workers.map(step, unknown()):
            yield from recalled()
            candidate, key, _ = waiting.popleft()
            if not (isinstance(verdict, Rejection) and verdict.doubt):
                self._journal.note(key, plain(verdict))
            yield candidate, verdict
        yield from recalled()


def _slow_key(passed: type, candidate: Candidate) -> str:
    return short_hash(passed.__name__, hash_files(candidate.program.files))
