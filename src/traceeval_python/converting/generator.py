"""Turns each Python test of a source into a program, or into the reason why it cannot be one."""

import ast
import functools
import re
import sys
from collections.abc import Callable, Iterable, Iterator

from traceeval.backend import Candidate, HarnessOptions, Program, Skipped, Source, TraceEvalError, reasons
from traceeval.backend.reasons import SkipError
from traceeval.backend.turns import in_turns
from traceeval_python.converting import doctest_driver, doctest_finder, parameters, skipping
from traceeval_python.converting.collection import Case, collect
from traceeval_python.converting.conversion import convert
from traceeval_python.converting.doctest_finder import Session
from traceeval_python.converting.pytest_naming import Naming
from traceeval_python.converting.runner import Runner
from traceeval_python.converting.suite import Suite
from traceeval_python.converting.trimming import Trimmer
from traceeval_python.converting.writing import Writer, unparse
from traceeval_python.library.project import describe_error
from traceeval_python.library.slicer import PythonLibrary
from traceeval_python.library.units import PARSE_ERRORS, Module
from traceeval_python.parsing.modules import ENTRY
from traceeval_python.parsing.usage import Import

Generated = Candidate | Skipped

_FRAMEWORKS = frozenset(
    {"pytest", "_pytest", "unittest", "unittest2", "doctest", "nose", "hypothesis", "testtools"}
)
_FRAMEWORK_USE = re.compile(r"\b(?:pytest|unittest|doctest)(?:_\d+)?\.(?!mock)[\w.]+")
_MAY_EXIT = re.compile(rb"\b(?:exit|quit)\(|\bSystemExit\b|\bargparse\b|\boptparse\b")
_NO_EARLY_EXIT = """
try:
    BODY
except SystemExit as _exit:
    raise AssertionError('the test did not reach its end') from _exit
"""


class TestsGenerator:
    """The harness generator `tests` for Python, which converts a source's own tests and doctests."""

    language = "python"
    name = "tests"
    default_max_lines = 1500

    def generate(self, source: Source, options: HarnessOptions) -> Iterator[Generated]:
        return in_turns(self.strands(source, options))

    def strands(self, source: Source, options: HarnessOptions) -> list[Iterator[Generated]]:
        return _Generation(source, options).strands()


class _Generation:
    def __init__(self, source: Source, options: HarnessOptions, near: str = "") -> None:
        self._source, self._options = source, options
        self._converted = functools.cache(lambda path: convert(self._suite.file(path), self._project))
        self._library = PythonLibrary(source, options, self._converted, near)
        self._project = self._library.project
        self._trimmer = Trimmer(self._project)
        self._layout = self._project.layout
        self._suite = Suite(source, self._layout)
        self._naming = Naming(source)
        self._views = {self._layout.view_from(near): self}

    def _seen_from(self, path: str) -> "_Generation":
        """Returns the generation that resolves names as this file would.

        In a monorepo, each project's files have their own `tests` and `conftest`.
        """
        view = self._layout.view_from(path)
        if view not in self._views:
            self._views[view] = _Generation(self._source, self._options, path)
        return self._views[view]

    def strands(self) -> list[Iterator[Generated]]:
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

        def outputs(
            path: str, read: Callable[[_Generation, str], Iterator[Generated]]
        ) -> Iterator[Generated]:
            return _guarded(path, "", lambda: read(self._seen_from(path), path))

        return [outputs(path, read) for path, read in readers]

    def _uncollected(self, path: str, cases: Iterable[Case] = ()) -> Iterator[Generated]:
        """The tests that only the project's own naming settings reveal."""
        if self._naming.is_test_file(path):
            collected = {case.name for case in cases}
            for name in self._naming.tests_in(self._suite.file(path)):
                if name not in collected:
                    detail = "pytest finds it through its naming settings"
                    yield Skipped(reason=reasons.NEEDS_ITS_RUNNER, file=path, test=name, detail=detail)

    def _tests(self, path: str) -> Iterator[Generated]:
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

    def _case(self, main: Module, case: Case) -> Iterator[Generated]:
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

    def _docstrings(self, path: str) -> Iterator[Generated]:
        if b">>>" in self._source.read(path):
            name = self._layout.names[path]
            module = self._project.module(name)
            if module is None:
                raise SkipError(reasons.DOES_NOT_PARSE, self._project.errors[name])
            yield from self._sessions(path, doctest_finder.in_docstrings(module), module)

    def _text(self, path: str) -> Iterator[Generated]:
        return self._sessions(path, doctest_finder.in_text(self._source.read(path)), None)

    def _sessions(self, path: str, sessions: Iterator[Session], module: Module | None) -> Iterator[Generated]:
        for session in sessions:
            name = f"doctest {session.name}".strip()
            yield from _guarded(path, name, functools.partial(self._session, path, name, session, module))

    @functools.cached_property
    def _doctest_flags(self) -> int:
        return doctest_finder.configured_flags(self._source)

    def _session(self, path: str, name: str, session: Session, module: Module | None) -> Iterator[Generated]:
        if session.problem:
            raise SkipError(skipping.BAD_DOCTEST, session.problem)
        conftests = self._suite.conftests(path)
        script = doctest_driver.driver(
            self._project, session.examples, self._doctest_flags, module, conftests
        )
        yield self._candidate(path, name, script, None)

    def _candidate(self, path: str, test: str, script: list[ast.stmt], main: Module | None) -> Candidate:
        """`script` ends `main.py`, after what it needs of the test's own file, `main`."""
        main = main or Module("__main__", ENTRY, b"", is_library=False)
        trimmed = self._trimmer.trim(main, script)
        texts = dict(trimmed.texts())
        opening, text = texts.pop(main), unparse(script)
        self._check_imports(trimmed.imports, "".join((opening, text, *texts.values())))
        loadable = self._library.loadable()
        # Under a test runner, exiting with status 0 before the checks is a failure.
        if self._library_may_exit or _MAY_EXIT.search("".join((opening, text, *texts.values())).encode()):
            text = unparse(Writer({}).statements(_NO_EARLY_EXIT, BODY=script))
        files = {ENTRY: (f"{opening}\n{text}" if opening else text).encode()}
        for module, content in texts.items():
            if module.path:
                files[module.program_path] = content.encode()
            elif module.name.partition(".")[0] in sys.stdlib_module_names:
                # The standard library's `test` would win over a plain folder of that name.
                files[f"{module.name.replace('.', '/')}/__init__.py"] = b""
        loadable.check(Program(files))
        return Candidate(
            program=Program(loadable.files | files),
            library_files=frozenset(loadable.files),
            file=path,
            test=test,
            requirements=self._library.requirements({origin.module for origin, _ in trimmed.imports}),
            is_whole=True,
        )

    @functools.cached_property
    def _library_may_exit(self) -> bool:
        return any(map(_MAY_EXIT.search, self._library.loadable().files.values()))

    def _check_imports(self, imports: list[tuple[Import, bool]], driver: str) -> None:
        frameworks = [origin.dotted for origin, _ in imports if _is_framework(origin)]
        for origin, is_certain in imports:
            if is_certain and not _is_framework(origin):
                if error := self._library.obstacle(origin.module, origin.name):
                    raise error
                if origin.module.partition(".")[0] == "main":
                    raise SkipError(skipping.NAME_CLASH)
        if frameworks:
            raise SkipError(
                reasons.UNSUPPORTED, ", ".join(sorted(set(_FRAMEWORK_USE.findall(driver) or frameworks)))
            )
        tops = {self._layout.names[path].partition(".")[0] for path in self._layout.library}
        names = {origin.module.partition(".")[0] for origin, _ in imports}
        if tops.isdisjoint(names) and "importlib" not in names:
            raise SkipError(reasons.NO_LIBRARY_CODE)


def _is_framework(origin: Import) -> bool:
    is_mock = f"{origin.module}.{origin.name}.".startswith("unittest.mock.")
    return origin.module.partition(".")[0] in _FRAMEWORKS and not is_mock


def _guarded(path: str, test: str, outputs: Callable[[], Iterator[Generated]]) -> Iterator[Generated]:
    """One odd test or file costs only itself."""
    try:
        yield from outputs()
    except TraceEvalError:
        raise
    except Exception as error:
        yield reasons.skipped_after(error, path, test, if_unforeseen=skipping.INTERNAL)
