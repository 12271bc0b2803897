"""Finds a source's JavaScript and TypeScript projects, and sets up a suite for each."""

import re
from collections.abc import Iterator

from traceeval.backend import (
    Sandbox,
    Skipped,
    Source,
    Suite,
    SuiteFacts,
    SuiteOptions,
    TraceEvalError,
    UnavailableError,
)
from traceeval_js.parsing import syntax
from traceeval_js.prompt import RULES_IN_PLACE
from traceeval_js.recording.copies import Copies
from traceeval_js.recording.environment import given_environment, set_up
from traceeval_js.recording.installing import DEPENDENCIES, Tools
from traceeval_js.recording.projects import Project, Repository
from traceeval_js.recording.scripts import Invocation
from traceeval_js.recording.suite import JavaScriptSuite
from traceeval_js.toolchain.node import NodeRuntime, find_node

NO_ENVIRONMENT = "its environment could not be set up"
UNKNOWN_RUNNER = "its test runner is not known (give --test-command)"

_COMPILERS = ("typescript",)


class JavaScriptRecorder:
    """Sets up a suite for each project that uses jest, vitest, mocha, tape, node:test or a given command."""

    language = "javascript"
    prompt_rules = RULES_IN_PLACE

    def suites(self, source: Source, options: SuiteOptions, sandbox: Sandbox) -> Iterator[Suite | Skipped]:
        if not any(map(syntax.is_code, source.paths)):
            return
        repository, again = Repository(source), options.again
        command = options.command or _command_of(again)
        projects = [one for one in repository.projects(command) if again is None or one.folder == again.name]
        if not projects:
            return
        tools = Tools.make(find_node(), options.scratch / "bin")
        shared: dict[str, Copies] = {}
        for project in projects:
            advice = _newer_node(repository, project, tools.node)
            if project.invocation is None:
                script = repository.setting(project.folder, "scripts").get("test")
                detail = f"Its test script is `{script}`." if script else "It has no test script."
                yield Skipped(reason=UNKNOWN_RUNNER, file=project.folder, detail=detail)
                continue
            if (root := project.root) not in shared:
                if options.environment:
                    environment = given_environment(repository, root, options.environment)
                else:
                    try:
                        environment = set_up(
                            repository, root, again.packages if again else (), tools, sandbox
                        )
                    except UnavailableError:
                        raise
                    except TraceEvalError as error:
                        yield Skipped(reason=NO_ENVIRONMENT, file=project.folder, detail=f"{error} {advice}")
                        continue
                shared[root] = Copies(
                    repository, root, environment, tools, options.scratch / str(len(shared))
                )
            facts = _facts(shared[root], project.folder, project.invocation, advice)
            yield JavaScriptSuite(shared[root], project.invocation, facts, advice)


def _facts(copies: Copies, folder: str, invocation: Invocation, advice: str) -> SuiteFacts:
    repository, environment = copies.repository, copies.environment
    within = folder.removeprefix(copies.root).lstrip("/")
    runner: str = invocation.runner
    if runner == "command":
        runner = f"`{invocation.words[0]}`"
    elif not runner.startswith("node"):
        runner = f"{runner} {environment.version(runner, within) or ''}".strip()
    declared = {
        name for one in (copies.root, folder) for key in DEPENDENCIES for name in repository.setting(one, key)
    }
    named = sorted(declared & {*copies.imports.packages(), *_COMPILERS})
    return SuiteFacts(
        name=folder,
        runtime=str(copies.tools.node),
        runner=runner,
        packages=environment.pins,
        dependencies=tuple(
            f"{name}@{found}" for name in named if (found := environment.version(name, within))
        ),
        missing=(*environment.missing, *filter(None, [advice])),
    )


def _command_of(facts: SuiteFacts | None) -> str | None:
    """The user's command, which is stored as the runner."""
    return facts.runner[1:-1] if facts and facts.runner.startswith("`") else None


def _newer_node(repository: Repository, project: Project, node: NodeRuntime) -> str:
    """What to do if the project asks for a later Node than this. Its tests are tried all the same."""
    for folder in (project.folder, project.root):
        wanted = str(repository.setting(folder, "engines").get("node", ""))
        starts = [re.match(r"[\s>=^~v]*(\d+)(?:\.(\d+))?", option) for option in wanted.split("||")]
        if all(start and node.version[:2] < (int(start[1]), int(start[2] or 0)) for start in starts):
            return f"Node.js {wanted}, which the project asks for; set TRACEEVAL_NODE to such a `node`."
    return ""
