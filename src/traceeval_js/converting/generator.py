"""Makes one candidate of each test in a source."""

import functools
import re
from collections import Counter
from collections.abc import Iterator

from traceeval.backend import Candidate, HarnessOptions, Program, Skipped, Source, reasons
from traceeval.backend.reasons import SkipError
from traceeval.backend.turns import in_turns
from traceeval_js.analysis.packages import MANIFEST
from traceeval_js.converting.destructuring import with_whole_contexts
from traceeval_js.converting.drivers import Drivers
from traceeval_js.converting.pieces import needed, piece, written
from traceeval_js.converting.prelude import prelude
from traceeval_js.converting.rewriting import Rewriter
from traceeval_js.converting.suites import Case, Suites
from traceeval_js.converting.testfile import ParsedFile
from traceeval_js.library.modules import parse_as_written
from traceeval_js.library.slicer import SUPPORT_FILES, JavaScriptLibrary
from traceeval_js.parsing.syntax import SUFFIXES, first_error

READS_FILES = "reads files that lie beside its tests"
NOT_REWRITTEN = "could not be rewritten (please report it)"

_LOOKS_LIKE_TESTS = re.compile(rb"""\bexports\[?['".]test|\b(vows|nodeunit|QUnit|uvu|lab)\b|\btest\.done\(""")
_REGISTERS = re.compile(rb"""\b(describe|it|test)\(\s*['"`]""")
_SET_UP_FOR_ALL = re.compile(rb"\b(?:mochaHooks|mochaGlobalSetup|setupFiles(?:AfterEnv)?|globalSetup)\b")
_HOOK_OUTSIDE_SUITES = re.compile(rb"^(?:before|beforeEach|setup|suiteSetup)\(", re.MULTILINE)
_GLOBAL = re.compile(rb"\bglobal(?:This)?\.([A-Za-z_$][\w$]*)\s*=(?!=)")


class TestsGenerator:
    """The harness generator `tests` for JavaScript, which converts a source's own tests into programs."""

    __test__ = False
    language = "javascript"
    name = "tests"
    default_max_lines = 1500
    support_files = SUPPORT_FILES

    def generate(self, source: Source, options: HarnessOptions) -> Iterator[Candidate | Skipped]:
        return in_turns(self.strands(source, options))

    def strands(self, source: Source, options: HarnessOptions) -> list[Iterator[Candidate | Skipped]]:
        return _Source(source, options).strands()


class _Source:
    def __init__(self, source: Source, options: HarnessOptions) -> None:
        self._library = JavaScriptLibrary(source, options, self._rewrite_helper)
        self._layout = self._library.layout
        self._global_providers: dict[str, str] = {}

    def strands(self) -> list[Iterator[Candidate | Skipped]]:
        paths = [path for path in self._layout.paths if self._layout.may_hold_tests(path)]
        for path in paths:
            if path.endswith(SUFFIXES) and not _REGISTERS.search(content := self._layout.peek(path)):
                for name in _GLOBAL.findall(content):
                    self._global_providers.setdefault(name.decode(), path)
        for name in ("assert", "expect", "should", "chai"):
            self._global_providers.pop(name, None)
        return list(map(self._from_file, paths))

    @functools.cached_property
    def _set_ups(self) -> list[str]:
        """The files whose hooks a runner applies to every other file's tests."""
        layout = self._layout
        is_mocha = any("mocha" in str(manifest.get("scripts")) for manifest in layout.manifests.values())
        is_mocha |= any(".mocharc" in path for path in layout.paths)
        return [
            path
            for path in layout.paths
            if path.endswith((*SUFFIXES, MANIFEST))
            and (
                _SET_UP_FOR_ALL.search(content := layout.peek(path))
                or (is_mocha and _HOOK_OUTSIDE_SUITES.search(content))
            )
        ]

    def _from_file(self, path: str) -> Iterator[Candidate | Skipped]:
        shown = self._layout.source_path(path)
        try:
            file = with_whole_contexts(ParsedFile(path, self._library.modules))
            rewriter = Rewriter(file)
            cases = list(Suites(file, rewriter).cases())
            drivers = Drivers(file, rewriter, self._global_providers) if cases else None
        except Exception as error:
            yield _skipped(error, shown, "")
            return
        if drivers is None:
            if (
                file.registrations
                or _LOOKS_LIKE_TESTS.search(file.content)
                or _REGISTERS.search(file.content)
            ):
                yield Skipped(reason=reasons.NO_KNOWN_TESTS, file=shown)
            return
        seen: Counter[str] = Counter()
        for case in cases:
            seen[case.title] += 1
            title = case.title + (f" #{seen[case.title]}" if seen[case.title] > 1 else "")
            try:
                yield self._candidate(file, drivers, case, title)
            except Exception as error:
                yield _skipped(error, shown, title)

    def _candidate(self, file: ParsedFile, drivers: Drivers, case: Case, title: str) -> Candidate:
        driver = drivers.write(case).encode()
        if place := first_error(parse_as_written(driver, file.entry)):
            raise SkipError(NOT_REWRITTEN, driver.splitlines()[place.start_point[0]].decode()[:200])
        if re.search(rb"\b(__dirname|import\.meta)\b", driver) and re.search(
            rb"\breadFile|\breaddir|ReadStream", driver
        ):
            raise SkipError(READS_FILES)
        files = self._library.files_for({file.entry: driver}, file.module)
        if files.problems:
            raise SkipError(files.problems[0].reason, files.problems[0].detail)
        if not files.library:
            raise SkipError(reasons.NO_LIBRARY_CODE)
        return Candidate(
            program=Program({**files.library, **files.helpers, file.entry: driver}),
            library_files=frozenset(files.library),
            is_whole=True,
            file=self._layout.source_path(file.path),
            test=title,
            requirements=files.requirements,
            lacks=next((f"the set-up in {path}" for path in self._set_ups if path != file.path), ""),
        )

    def _rewrite_helper(self, path: str) -> bytes:
        file = ParsedFile(path, self._library.modules, is_helper=True)
        code = Rewriter(file).code(file.root)
        declarations = prelude(file)
        kept = needed([*declarations, piece(code)])
        added = "".join(f"{line}\n" for line in written([one for one in declarations if one in kept]))
        opening = re.match(r"""(#!.*\n)?(\s*(['"])use strict\3;?[ \t]*\n)?""", code)
        start = opening.end() if opening else 0
        return (code[:start] + added + code[start:]).encode()


def _skipped(error: Exception, file: str, test: str) -> Skipped:
    return reasons.skipped_after(error, file, test, if_unforeseen=NOT_REWRITTEN)
