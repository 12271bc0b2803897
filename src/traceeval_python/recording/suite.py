"""Runs one project's tests under its own pytest, with the tracer attached."""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from traceeval.backend import (
    Access,
    Command,
    Execution,
    Program,
    ProgramIndex,
    Sandbox,
    Skipped,
    Source,
    SuiteFacts,
    SuiteReport,
    SuiteRequest,
    copy_source,
)
from traceeval_python.analysis.indexer import PythonIndexer, nodes_of
from traceeval_python.parsing.modules import parse_shared
from traceeval_python.recording.environments import Environment, Project
from traceeval_python.recording.layout import Layout
from traceeval_python.tracing.shim import report as shim_report

_SHIM = Path(shim_report.__file__).resolve().parent
_SEEDS = 6
"""A graph that hangs on the order of a set of two passes them all once in 32 times."""
_REFUSAL = re.compile(
    r"(?:unrecognized arguments|Missing required plugins|Error importing plugin|Unknown config option"
    r"|while parsing the following warning configuration).*"
)
_SETTINGS_FOR_PLUG_INS = ("addopts", "required_plugins", "filterwarnings")
_MOST_NAMED = 40
_OPTIONS_REFUSED = "pytest refused the project's settings, so its options and warning filters were left out"


class PytestSuite:
    """One project's tests, ready to run under pytest. It implements `Suite`.

    Each run is in a fresh copy of the source, whose modules come first on the import path.
    """

    engines = ("probe", "settrace")

    def __init__(
        self, source: Source, project: Project, environment: Environment, others: Collection[str]
    ) -> None:
        """`others` are the folders of the source's other projects, which have suites of their own."""
        self._source, self._project, self._environment = source, project, environment
        self._folder = _as_prefix(project.folder)
        self._others = [
            other for other in others if other != project.folder and other.startswith(self._folder)
        ]
        roots = [_as_prefix(root) for root in environment.import_roots]
        own = [path for path in source.paths if path.startswith((self._folder, *roots))]
        code = {path: source.read(path) for path in own if path.endswith(".py")}
        layout = Layout(code, self._folder, roots, project)
        shown = layout.shown_paths(path for path in source.paths if path not in code)
        self.code = Program({shown[path]: content for path, content in code.items()})
        self.test_files = frozenset(shown[path] for path in layout.tests)
        self.source_paths = {name: path for path, name in shown.items() if name != path}
        modules = parse_shared(self.code, environment.interpreter.executable)
        self.nodes = nodes_of(modules)
        numbers = {node.name: number for number, node in enumerate(self.nodes)}
        self._files = {
            self.source_paths.get(module.path, module.path): (
                module.path,
                [numbers[name] for name in (module.name, *module.function_names)],
            )
            for module in modules
        }
        versions = dict(package.partition("==")[::2] for package in environment.packages)
        self._drops_options = False
        self.facts = SuiteFacts(
            name=project.folder,
            runtime=environment.interpreter.runtime,
            runner=f"pytest {versions.get('pytest', '')}".strip(),
            packages=environment.packages,
            dependencies=_worth_naming(environment.packages, code.values()),
            missing=environment.missing,
            seeds=_SEEDS,
        )

    def index(self, excerpt: Program) -> ProgramIndex:
        parse_shared(excerpt, self._environment.interpreter.executable)
        return PythonIndexer().index(excerpt)

    def run(self, request: SuiteRequest, sandbox: Sandbox, report: SuiteReport) -> None:
        execution = self._run(request, sandbox, report)
        refusal = _REFUSAL.search(execution.stderr) if report.expected is None else None
        if refusal and not self._drops_options:
            # They are usually those of a plug-in that could not be installed.
            self._drops_options, report.cut_short, detail = True, None, refusal[0]
            report.problems.append(Skipped(reason=_OPTIONS_REFUSED, file=self._project.folder, detail=detail))
            self._run(request, sandbox, report)

    def _run(self, request: SuiteRequest, sandbox: Sandbox, report: SuiteReport) -> Execution:
        interpreter = self._environment.interpreter
        with sandbox.workspace(Program({})) as workspace:
            root, home, events = workspace.program, workspace.root / "home", workspace.root / "events"
            home.mkdir()
            copy_source(self._source, root)
            if self._environment.generated:
                shutil.copytree(self._environment.generated, root, dirs_exist_ok=True)
            plan = self._plan(request, root) | {"home": str(home), "events": str(events)}
            plan["most_calls"] = sandbox.limits.calls if request.logs_calls else None
            plan["calls"] = str(workspace.root / "calls")
            (workspace.root / "plan.json").write_text(json.dumps(plan))
            env = {
                **self._project.variables,
                "HOME": str(home),
                "PATH": f"{os.path.dirname(interpreter.executable)}:/usr/bin:/bin",
                "PYTHONPATH": ":".join(str(root / folder) for folder in self._environment.import_roots),
                "PYTHONHASHSEED": str(request.seed),
                "PYTHONDONTWRITEBYTECODE": "1",
                **{name: os.environ[name] for name in ("TRACEEVAL_PURE_PROBE",) if name in os.environ},
            }
            argv = (
                interpreter.executable,
                str(_SHIM / "suite" / "start.py"),
                str(workspace.root / "plan.json"),
            )
            readable = (*interpreter.readable, _SHIM)
            command = Command(argv, env, readable, access=Access.SUITE, cwd=root / self._folder)
            return report.follow(command, workspace, sandbox, events)

    def _plan(self, request: SuiteRequest, root: Path) -> dict[str, Any]:
        return {
            "root": str(root),
            "prefix": self._folder,
            "engine": request.engine,
            "files": {str(root / path): known for path, known in self._files.items()},
            "arguments": self._arguments(request, root),
            "pattern": request.pattern,
            "done": [test.id for test in request.done],
            "file": str(root / request.alone[0].file) if request.alone else None,
            "alone": [test.id for test in request.alone],
        }

    def _arguments(self, request: SuiteRequest, root: Path) -> list[str]:
        arguments = [f"--rootdir={root / self._folder}", *self._project.pytest_arguments]
        arguments += ["-q", "--tb=line", "--maxfail=0", "--continue-on-collection-errors"]
        arguments += ["-p", "no:randomly"]
        arguments += [f"--ignore={root / other}" for other in self._others]
        if request.seed:
            # These runs only confirm a graph, and rewriting every plug-in's assertions is slow.
            arguments.append("--assert=plain")
        if self._drops_options:
            arguments += [f"--override-ini={name}=" for name in _SETTINGS_FOR_PLUG_INS]
            arguments += ["--import-mode=importlib"] * self._project.imports_by_path
        return [*arguments, str(root / request.alone[0].file)] if request.alone else arguments


def _as_prefix(folder: str) -> str:
    return f"{folder}/" if folder not in ("", ".") else ""


def _worth_naming(packages: tuple[str, ...], sources: Iterable[bytes]) -> tuple[str, ...]:
    """Picks the packages that a prompt names. Of many, it is those whose name is a word in the code."""
    if len(packages) <= _MOST_NAMED:
        return packages
    words = {word.decode() for source in sources for word in re.findall(rb"[a-z0-9]+", source.lower())}

    def is_mentioned(name: str) -> bool:
        return all(
            word in words or word.removeprefix("py") in words for word in re.findall(r"[a-z0-9]+", name)
        )

    return tuple(package for package in packages if is_mentioned(package.partition("==")[0].lower()))
