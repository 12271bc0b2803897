"""The harness generator: each test of a source becomes a program, or a reason why it did not."""

import ast
import functools
import re
from collections.abc import Callable, Iterable, Iterator

from traceeval.backend import Candidate, HarnessOptions, Program, Skipped, Source, reasons
from traceeval.backend.reasons import SkipError
from traceeval.backend.turns import in_turns
from traceeval.errors import TraceEvalError
from traceeval_python.harness import doctest_driver, doctest_finder, parameters, skipping
from traceeval_python.harness.collection import Case, collect
from traceeval_python.harness.conversion import convert
from traceeval_python.harness.doctest_finder import Session
from traceeval_python.harness.pytest_naming import Naming
from traceeval_python.harness.runner import Runner
from traceeval_python.harness.suite import Suite
from traceeval_python.harness.writing import Writer, unparse
from traceeval_python.parsing import ENTRY
from traceeval_python.slicing.implicit import is_standard
from traceeval_python.slicing.library import Imports, PythonLibrary
from traceeval_python.slicing.project import describe_error
from traceeval_python.slicing.reach import Reach
from traceeval_python.slicing.scanner import usage_of_script
from traceeval_python.slicing.units import PARSE_ERRORS, Module, parse

Offer = Candidate | Skipped

_FRAMEWORK_USE = re.compile(rb"\b(?:pytest|unittest|doctest)(?:_\d+)?\.(?!mock)[\w.]+")
_MAY_EXIT = re.compile(rb"\b(?:exit|quit)\(|\bSystemExit\b|\bargparse\b|\boptparse\b")
_NO_EARLY_EXIT = """
try:
    BODY
except SystemExit as _exit:
    raise AssertionError('the test did not reach its end') from _exit
"""


class TestsGenerator:
    language = "python"
    name = "tests"
    default_max_lines = 400

    def generate(self, source: Source, options: HarnessOptions) -> Iterator[Offer]:
        return in_turns(self.strands(source, options))

    def strands(self, source: Source, options: HarnessOptions) -> list[Iterator[Offer]]:
        return _Generation(source, options).strands()


class _Generation:
    def __init__(self, source: Source, options: HarnessOptions, near: str = "") -> None:
        self._source, self._options = source, options
        self._max_lines = options.max_lines
        self._converted = functools.cache(lambda path: convert(self._suite.file(path), self._project))
        self._library = PythonLibrary(source, options, self._converted, near)
        self._project = self._library.project
        self._layout = self._project.layout
        self._suite = Suite(source, self._layout)
        self._naming = Naming(source)
        self._views = {self._layout.view_from(near): self}

    def _seen_from(self, path: str) -> "_Generation":
        """In a monorepo, each project's files have their own `tests` and `conftest`."""
        view = self._layout.view_from(path)
        if view not in self._views:
            self._views[view] = _Generation(self._source, self._options, path)
        return self._views[view]

    def strands(self) -> list[Iterator[Offer]]:
        if not self._layout.library:
            return []
        texts = [path for path in self._source.paths if path.endswith(doctest_finder.TEXT_SUFFIXES)]
        readers = [
            *((path, _Generation._tests) for path in self._layout.test_files()),
            *((path, _Generation._docstrings) for path in self._layout.library),
            *((path, _Generation._text) for path in texts if ".egg-info/" not in path),
        ]
        others = (path for path in self._layout.names if path not in self._layout.test_side)
        readers += [(path, _Generation._uncollected) for path in others if self._naming.is_test_file(path)]

        def offers(path: str, read: Callable[[_Generation, str], Iterator[Offer]]) -> Iterator[Offer]:
            return _guarded(path, "", lambda: read(self._seen_from(path), path))

        return [offers(path, read) for path, read in readers]

    def _uncollected(self, path: str, cases: Iterable[Case] = ()) -> Iterator[Offer]:
        """The tests that only the project's own naming settings reveal."""
        if self._naming.is_test_file(path):
            collected = {case.name for case in cases}
            for name in self._naming.tests_in(self._suite.file(path)):
                if name not in collected:
                    detail = "pytest finds it through its naming settings"
                    yield Skipped(reason=reasons.NEEDS_ITS_RUNNER, file=path, test=name, detail=detail)

    def _tests(self, path: str) -> Iterator[Offer]:
        try:
            file = self._suite.file(path)
        except PARSE_ERRORS as error:
            raise SkipError(reasons.DOES_NOT_PARSE, describe_error(path, error)) from None
        if cases := list(collect(file)):
            main = Module("__main__", ENTRY, self._converted(path), is_library=False)
            yield from in_turns(
                _guarded(path, case.name, functools.partial(self._case, main, case)) for case in cases
            )
        yield from self._uncollected(path, cases)

    def _case(self, main: Module, case: Case) -> Iterator[Offer]:
        path = case.file.path
        combinations, left_over = parameters.spread(case)
        for rows in combinations:
            name = f"{case.name}[{'-'.join(row.id for row in rows)}]" if rows else case.name
            try:
                yield self._candidate(path, name, Runner(self._project, main, case, rows).statements(), main)
            except SkipError as skip:
                yield skip.skipped(path, name)
        if left_over:
            yield Skipped(
                reason=skipping.TOO_MANY_CASES, file=path, test=case.name, detail=f"{left_over} more"
            )

    def _docstrings(self, path: str) -> Iterator[Offer]:
        if b">>>" in self._source.read(path):
            name = self._layout.names[path]
            module = self._project.module(name)
            if module is None:
                raise SkipError(reasons.DOES_NOT_PARSE, self._project.errors[name])
            yield from self._sessions(path, doctest_finder.in_docstrings(module), module)

    def _text(self, path: str) -> Iterator[Offer]:
        return self._sessions(path, doctest_finder.in_text(self._source.read(path)), None)

    def _sessions(self, path: str, sessions: Iterator[Session], module: Module | None) -> Iterator[Offer]:
        for session in sessions:
            name = f"doctest {session.name}".strip()
            yield from _guarded(path, name, functools.partial(self._session, path, name, session, module))

    @functools.cached_property
    def _doctest_flags(self) -> int:
        return doctest_finder.configured_flags(self._source)

    def _session(self, path: str, name: str, session: Session, module: Module | None) -> Iterator[Offer]:
        if session.problem:
            raise SkipError(skipping.BAD_DOCTEST, session.problem)
        conftests = self._suite.conftests(path)
        script = doctest_driver.driver(
            self._project, session.examples, self._doctest_flags, module, conftests
        )
        yield self._candidate(path, name, script, None)

    def _candidate(self, path: str, test: str, script: list[ast.stmt], main: Module | None) -> Candidate:
        """`script` ends `main.py`, after what it needs of the test's own file, `main`."""
        text = unparse(script)
        usage = usage_of_script(parse(text).body)
        reach, fits = self._library.reach([usage], main, self._max_lines - _length(text))
        imports = self._library.imports(reach)
        _check_imports(imports, reach, text)
        # Under a test runner, exiting with status 0 before the checks is a failure.
        if fits and any(
            _MAY_EXIT.search(content) for content in [text.encode(), *(part for _, part in reach.files())]
        ):
            text = unparse(Writer({}).statements(_NO_EARLY_EXIT, BODY=script))
        if not fits or reach.lines + _length(text) > self._max_lines:
            raise SkipError(reasons.TOO_LONG, f"more than {self._max_lines} lines")
        if not any(unit.module.is_library for unit in reach.kept):
            raise SkipError(reasons.NO_LIBRARY_CODE)
        reach = self._library.fill(reach, self._max_lines - _length(text))
        files = {module.program_path: content for module, content in reach.files()}
        opening = files.pop(main.program_path, b"") if main else b""
        if ENTRY in files or "main/__init__.py" in files:
            raise SkipError(skipping.NAME_CLASH)
        for module in reach.modules:
            # The standard library's `test` would win over a plain folder of that name.
            if not module.path and is_standard(module.name):
                files[f"{module.name.replace('.', '/')}/__init__.py"] = b""
        files[ENTRY] = (opening + b"\n" if opening else b"") + text.encode()
        return Candidate(
            program=Program(files),
            library_files=frozenset(module.program_path for module in reach.modules if module.is_library),
            file=path,
            test=test,
            requirements=tuple(sorted(imports.requirements)),
        )


def _length(script: str) -> int:
    """With the blank line that sets it apart."""
    return len(script.encode().splitlines()) + 1


def _check_imports(imports: Imports, reach: Reach, script: str) -> None:
    if imports.unreadable:
        raise SkipError(reasons.DOES_NOT_PARSE, imports.unreadable[0])
    if imports.missing:
        raise SkipError(reasons.THIRD_PARTY, ", ".join(imports.missing))
    if imports.not_source:
        raise SkipError(skipping.NOT_SOURCE, ", ".join(imports.not_source))
    if imports.frameworks:
        texts = [script.encode(), *(content for _, content in reach.files())]
        uses = sorted({use.decode() for text in texts for use in _FRAMEWORK_USE.findall(text)})
        raise SkipError(reasons.UNSUPPORTED, ", ".join(uses or imports.frameworks))


def _guarded(path: str, test: str, offers: Callable[[], Iterator[Offer]]) -> Iterator[Offer]:
    """One odd test or file costs only itself."""
    try:
        yield from offers()
    except TraceEvalError:
        raise
    except Exception as error:
        yield reasons.skipped_after(error, path, test, if_unforeseen=skipping.INTERNAL)
