"""Makes one program of each JUnit test."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator

from traceeval.backend import Candidate, HarnessOptions, Program, Skipped, Source, reasons
from traceeval.backend.reasons import SkipError
from traceeval.backend.turns import in_turns
from traceeval_java.analysis import jdk_api
from traceeval_java.converting import discovery, driver, frameworks
from traceeval_java.converting.cleaning import clean
from traceeval_java.converting.discovery import Test
from traceeval_java.converting.frameworks import UnsupportedError
from traceeval_java.converting.parameters import Case
from traceeval_java.library import slices
from traceeval_java.library.declarations import File, Member, Part
from traceeval_java.library.layout import Layout, read_layout
from traceeval_java.library.pruning import OTHER_ENTRY, Pruned, prune
from traceeval_java.library.reach import Reach

TOO_INTRICATE = "has code that the slicer cannot follow"


class JUnitGenerator:
    """The harness generator `tests` for Java, which converts a source's JUnit tests into programs."""

    language = "java"
    name = "tests"
    default_max_lines = 1500

    def generate(self, source: Source, options: HarnessOptions) -> Iterator[Candidate | Skipped]:
        return in_turns(self.strands(source, options))

    def strands(self, source: Source, options: HarnessOptions) -> list[Iterator[Candidate | Skipped]]:
        layout = read_layout(source, options.environment)
        suite = _Suite(layout)
        return [_locked(suite.of_file(file)) for file in layout.tests]


class _Suite:
    def __init__(self, layout: Layout) -> None:
        self._library = layout.catalog
        self._layout = layout
        self._obstacles: dict[Part, SkipError] = {}
        self._cleaned = layout.catalog.layer()
        self._loaders = {file: functools.cache(functools.partial(self._clean, file)) for file in layout.tests}
        for file, load in self._loaders.items():
            self._cleaned.add(file, load)

    @functools.cached_property
    def _pruned(self) -> Pruned:
        return prune(self._layout)

    def _clean(self, file: File) -> File:
        cleaned = clean(file, self._cleaned)
        self._obstacles.update(cleaned.obstacles)
        return cleaned.file

    def of_file(self, file: File) -> Iterator[Candidate | Skipped]:
        if file.problem:
            yield Skipped(reason=reasons.DOES_NOT_PARSE, file=file.path, detail=file.problem)
            return
        try:
            tests = list(discovery.tests_in(file))
        except Exception as error:
            yield _skipped(error, file, "")
        else:
            names = _distinct([test.name for test in tests])
            yield from in_turns(map(self._of_test, tests, itertools.repeat(file), names))

    def _of_test(self, test: Test, file: File, test_name: str) -> Iterator[Candidate | Skipped]:
        try:
            discovery.check_supported(test)
            cases = driver.cases_of(test)
        except Exception as error:
            yield _skipped(error, file, test_name)
            return
        for number, case in enumerate(cases, 1):
            name = f"{test_name}[{number}]" if len(cases) > 1 else test_name
            try:
                outcome: Candidate | Skipped = self._candidate(test, case, file, name)
            except Exception as error:
                outcome = _skipped(error, file, name)
            yield outcome

    def _candidate(self, test: Test, case: Case, file: File, name: str) -> Candidate:
        class_name = "Main"
        while self._cleaned.declared(file.qualify(class_name)):
            class_name = "Test" + class_name
        layer = self._cleaned.layer()
        # Of several modules' classes with one name, this test means its own.
        layer.add(file, self._loaders[file])
        main = File(f"{class_name}.java", driver.write_main(test, case, class_name), layer, whole=True)
        reach = Reach(self._library).grow(slices.every_part([main]))
        self._check(reach, main)
        own, whole = slices.cut(reach, layer), self._pruned.whole
        return Candidate(
            program=Program({**whole.files, **own.files, main.program_path: main.source}),
            library_files=frozenset(whole.files.keys() - own.files.keys()),
            file=file.path,
            test=name,
            requirements=tuple(sorted({*own.requirements, *whole.requirements})),
            lacks=test.lacks,
            is_whole=True,
        )

    def _check(self, reach: Reach, main: File) -> None:
        for part in reach.kept:
            if obstacle := self._obstacles.get(part):
                raise SkipError(obstacle.reason, obstacle.detail)
        for file in reach.files:
            if file.problem:
                raise SkipError(reasons.DOES_NOT_PARSE, file.problem)
        if left := sorted(filter(frameworks.is_framework, reach.foreign)):
            raise UnsupportedError(left[0])
        if missing := slices.third_party(reach.foreign, main.universe)[1]:
            raise SkipError(reasons.THIRD_PARTY, ", ".join(missing))
        for part in reach.in_library:
            if obstacle := self._pruned.obstacles.get(part):
                raise SkipError(obstacle.reason, obstacle.detail)
        if not reach.in_library:
            raise SkipError(reasons.NO_LIBRARY_CODE)
        for part in reach.kept:
            is_rival = isinstance(part, Member) and part.is_main and part.file is not main
            if is_rival and part.parent and (main.path != "Main.java" or part.parent.name == "Main"):
                raise SkipError(OTHER_ENTRY, part.file.path)


def _locked(outcomes: Iterator[Candidate | Skipped]) -> Iterator[Candidate | Skipped]:
    """Holds the lock of the analyses while each outcome is made, and not between them."""
    while True:
        with jdk_api.LOCK:
            outcome = next(outcomes, None)
        if outcome is None:
            return
        yield outcome


def _distinct(names: list[str]) -> Iterator[str]:
    """Overloads and inherited nested classes give several tests one name."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}#{seen[name]}"


def _skipped(error: Exception, file: File, test: str) -> Skipped:
    return reasons.skipped_after(error, file.path, test, if_unforeseen=TOO_INTRICATE)
