"""Finds a source's Python projects, and sets up a suite for each."""

from collections.abc import Iterator

from traceeval.backend import InputError, Sandbox, Skipped, Source, Suite, SuiteOptions, TraceEvalError
from traceeval_python.prompt import RULES_IN_PLACE
from traceeval_python.recording.environments import find_projects, set_up
from traceeval_python.recording.suite import PytestSuite

NO_ENVIRONMENT = "its environment could not be set up"


class PythonRecorder:
    """Sets up a suite for each Python project of a source. It uses pytest, which also runs unittest."""

    language = "python"
    prompt_rules = RULES_IN_PLACE
    logs_calls = True

    def suites(self, source: Source, options: SuiteOptions, sandbox: Sandbox) -> Iterator[Suite | Skipped]:
        projects, again = find_projects(source), options.again
        for project in projects:
            if again and project.folder != again.name:
                continue
            try:
                environment = set_up(
                    source,
                    project,
                    sandbox,
                    given=options.environment,
                    pins=again.packages if again else None,
                    runtime=again.runtime if again else None,
                )
            except TraceEvalError as error:
                if isinstance(error, InputError) and options.environment:
                    raise
                yield Skipped(reason=NO_ENVIRONMENT, file=project.folder, detail=str(error))
            else:
                yield PytestSuite(source, project, environment, [other.folder for other in projects])
