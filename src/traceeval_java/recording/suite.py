"""One module's tests, ready to run under either engine."""

import functools
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from traceeval.backend import (
    Node,
    Program,
    ProgramIndex,
    Sandbox,
    SuiteFacts,
    SuiteReport,
    SuiteRequest,
    SuiteTest,
    WitnessedTest,
    Workspace,
    user_cache,
)
from traceeval_java.analysis.indexer import index_program
from traceeval_java.recording.code import Code
from traceeval_java.recording.instrumenting import instrument
from traceeval_java.recording.launching import Launch
from traceeval_java.recording.libraries import Libraries
from traceeval_java.recording.modules import Module
from traceeval_java.recording.project import Project
from traceeval_java.toolchain.agent_jar import agent_jar, runner_jar
from traceeval_java.toolchain.jvm import logging_options

# One test ends before the optimizing compiler would pay, and the classes have been verified in the suite.
_FOR_ONE_TEST = ("-XX:TieredStopAtLevel=1", "-XX:-BytecodeVerificationRemote", "-XX:-PrintWarnings")


class JavaSuite:
    """The tests of one module, ready to run. It implements `Suite`. Making one instruments its classes."""

    engines = ("probe", "stackwalk")
    source_paths: Mapping[str, str] = {}

    def __init__(
        self, project: Project, module: Module, code: Code, libraries: Libraries, sandbox: Sandbox
    ) -> None:
        self.code: Program = code.program
        self.nodes: Sequence[Node] = code.nodes
        self.test_files = code.test_files
        self.facts = SuiteFacts(
            name=project.name_of(module.folder),
            runtime=f"Java {module.jdk.version}",
            runner=libraries.runner,
            packages=libraries.names,
            dependencies=libraries.names_for(code.imports),
        )
        self.launch = Launch(
            module=module,
            built=project.root,
            class_path=(*module.class_path, *libraries.missing_runners(), runner_jar()),
            agents=tuple(filter(None, [libraries.mocking_agent])),
            agent_folders=(user_cache("java-builds").resolve(),),
        )
        self._project, self._code, self._has_jupiter = project, code, libraries.has_jupiter
        self._prefix = f"{self.facts.name}:".removeprefix(":")
        self._warm_jvm_is_right: dict[str, bool] = {}
        self._instrumented = Path(tempfile.mkdtemp(dir=project.root.parent, prefix="instrumented-"))
        instrument(project, code, self._instrumented, sandbox)

    def index(self, excerpt: Program) -> ProgramIndex:
        return index_program(excerpt, hints_by_file=self._code.hints)

    def run(self, request: SuiteRequest, sandbox: Sandbox, report: SuiteReport) -> None:
        if not request.alone or request.logs_calls:
            # A JVM keeps one call log.
            self._run(attrs.evolve(request, alone=request.alone[:1]), sandbox, report, report.add)
            return

        def isolated(tests: tuple[SuiteTest, ...]) -> list[WitnessedTest]:
            seen: list[WitnessedTest] = []
            self._run(attrs.evolve(request, alone=tests), sandbox, report, seen.append)
            return seen

        for witnessed in self._isolate(request, isolated):
            report.add(witnessed)

    def _isolate(
        self, request: SuiteRequest, isolated: Callable[[tuple[SuiteTest, ...]], list[WitnessedTest]]
    ) -> Iterator[WitnessedTest]:
        """Lets tests share a warm JVM, as long as one of each file gives the same in a JVM of its own.

        The second witness never shares one, so every label is checked that way.
        """
        file = request.alone[0].file
        may_share = request.engine == self.engines[0] and self._warm_jvm_is_right.get(file, True)
        seen = isolated(request.alone if may_share else request.alone[:1])
        yield from seen[:1]
        warm = [witnessed for witnessed in seen[1:] if witnessed.verdict == "passed"]
        if seen[1:] and file not in self._warm_jvm_is_right:
            self._warm_jvm_is_right[file] = bool(warm) and isolated((warm[-1].test,)) == warm[-1:]
        if self._warm_jvm_is_right.get(file):
            yield from warm

    def _run(
        self,
        request: SuiteRequest,
        sandbox: Sandbox,
        report: SuiteReport,
        add: Callable[[WitnessedTest], None],
    ) -> None:
        launch, options = self.launch, list[str]()
        if request.alone:
            measuring = ("-javaagent:", "jacoco")
            kept = (
                each for each in launch.module.jvm_arguments if not all(part in each for part in measuring)
            )
            launch = attrs.evolve(launch, module=attrs.evolve(launch.module, jvm_arguments=tuple(kept)))
            options += _FOR_ONE_TEST
        frames = self._instrumented / "frames"
        options.append(
            f"-javaagent:{runner_jar()}={request.seed},{request.engine},{bool(request.alone)},{frames}"
        )
        with sandbox.workspace(Program({})) as workspace:
            self._project.copy_built(workspace.program, self._instrumented / request.engine)
            events, rows = workspace.root / "events", workspace.root / "request"
            rows.write_text(
                "".join("\t".join(row) + "\n" for row in (("events", str(events)), *self._rows(request)))
            )
            if request.logs_calls:
                options += logging_options(f"{workspace.root}/calls0", sandbox.limits)
            main = ["traceeval.agent.runner.Main", str(rows)]
            command = launch.command(
                workspace, sandbox.limits.memory_mib, options, main, (agent_jar(), frames)
            )
            usual = report.add
            report.add = lambda seen: add(attrs.evolve(seen, reads=self._in_source(seen.reads, workspace)))
            try:
                report.follow(command, workspace, sandbox, events)
            finally:
                report.add = usual

    def _rows(self, request: SuiteRequest) -> Iterator[tuple[str, ...]]:
        """What Request.java reads."""
        module, unloadable = self.launch.module, {test.file for test in request.done if test.id == test.file}
        yield "prefix", self._prefix
        for name, file in self._code.test_classes.items():
            if file == request.alone[0].file if request.alone else file not in unloadable:
                yield "class", name, file
        for kind, tests in (("done", request.done), ("alone", request.alone)):
            yield from ((kind, test.id.removeprefix(self._prefix)) for test in tests)
        yield from (("tag", tag) for tag in module.tags)
        yield from (("not tag", tag) for tag in module.excluded_tags)
        if request.pattern:
            yield "pattern", request.pattern.replace("\t", r"\t").replace("\n", r"\n")
        if self._has_jupiter:
            yield "platform", "jupiter"

    def _in_source(self, opened: Iterable[str], workspace: Workspace) -> tuple[str, ...]:
        """The source's files among those opened. A resource is opened where the build copied it."""
        found: set[str] = set()
        for place in opened:
            built = self._project.root / os.path.relpath(place, workspace.program)
            path = os.path.relpath(built, self._project.root)
            if path in self._data_files.get(built.name, ()):
                found.add(path)
            elif folder := next(filter(built.is_relative_to, self.launch.module.class_path), None):
                ending = f"/{built.relative_to(folder)}"
                origins = [
                    each for each in self._data_files.get(built.name, ()) if f"/{each}".endswith(ending)
                ]
                likeness = functools.partial(_likeness, self._project.name_of(folder))
                found.update(sorted(origins, key=likeness)[-1:])
        return tuple(sorted(found))

    @functools.cached_property
    def _data_files(self) -> dict[str, list[str]]:
        """The source's paths, by their last part."""
        named: dict[str, list[str]] = {}
        for path in self._project.source.paths:
            named.setdefault(path.rpartition("/")[2], []).append(path)
        return named


def _likeness(classes: str, origin: str) -> tuple[int, bool, int]:
    """Ranks how well a source file fits a folder of classes: best if it is of the same module and role."""
    shared = len(os.path.commonpath([classes, origin]))
    is_for_tests = "test" in classes[shared:].lower()
    return shared, is_for_tests == ("/src/test/" in f"/{origin}"), -len(origin)
