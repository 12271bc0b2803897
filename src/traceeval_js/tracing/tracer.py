"""Runs a JavaScript or TypeScript program in the sandbox, and reads what the shim witnessed."""

from collections.abc import Collection

import attrs

from traceeval.backend import (
    Command,
    EnvironmentOption,
    Execution,
    Failure,
    Observation,
    Outcome,
    Program,
    RunOptions,
    Sandbox,
    Workspace,
    read_call_log,
    read_report,
)
from traceeval.backend.probe_report import REPORT_FILE, REPORT_HEADER, Note
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Outline, find_entry, shared_outline
from traceeval_js.toolchain.node import NodeRuntime, find_node, find_packages
from traceeval_js.toolchain.transpiling.runnable import Runnable, make_runnable
from traceeval_js.tracing import conditions, diagnosis
from traceeval_js.tracing.diagnosis import SHIM
from traceeval_js.tracing.insertions import restore_excerpts
from traceeval_js.tracing.plan import Plan, make_plan


class JavaScriptTracer:
    """Runs a program under Node, and reports the calls that it made. It implements `Tracer`."""

    language = "javascript"
    suffixes: tuple[str, ...] = syntax.SUFFIXES
    default_entry = "main.js"
    engines: tuple[str, ...] = ("probe", "inspector")
    environment_option: EnvironmentOption | None = EnvironmentOption(
        "node-modules", "A node_modules folder whose packages JavaScript programs may import."
    )

    def runtime(self, environment: str | None) -> str:
        node = find_node()
        if environment is not None:
            find_packages(environment)
        return str(node)

    def entry(self, program: Program) -> str:
        return find_entry(program)

    def run(self, program: Program, options: RunOptions, sandbox: Sandbox) -> Observation:
        node = find_node()
        known = _remembered(program, node, sandbox)
        if isinstance(runnable := known.runnable, Failure):
            return Observation(execution=None, failure=runnable)
        entry = runnable.renamed.get(entry := self.entry(program), entry)
        program = runnable.program
        most_calls = sandbox.limits.calls if options.logs_calls else None
        plan = None
        if options.engine is not None:
            plan = known.plan(runnable, options.engine, options.counts_calls, most_calls)
        if plan is not None and (failure := _unreadable(program, plan, node, sandbox)):
            return Observation(execution=None, failure=failure)
        command = _command(entry, options, node, runnable)
        # Seeds differ from run to run, and Node reads a package.json before the shim can make it wait.
        can_wait = plan is not None and options.seed is None and "package.json" not in program.files
        with sandbox.workspace(program, ahead=command if can_wait else None) as workspace:
            _furnish(workspace, options, plan)
            execution = sandbox.run(command, workspace)
            stderr = restore_excerpts(execution.stderr, plan.handle) if plan else execution.stderr
            execution = attrs.evolve(execution, stderr=runnable.as_written(workspace.scrub(stderr)))
            report = read_report(workspace, (None, *plan.nodes) if plan else ())
            log = read_call_log(workspace, (None, *plan.nodes), most_calls) if plan and most_calls else None
        failure = diagnosis.out_of_memory(execution, sandbox) or diagnosis.syntax_error(execution)
        if plan is None:
            return Observation(execution=execution, failure=failure)
        has_insertions = options.engine == "probe" or options.logs_calls
        if failure is not None and failure.outcome is Outcome.SYNTAX_ERROR and has_insertions:
            failure = _broken_by_probe(program, plan, failure, node, sandbox) or failure
        seen, loaded = report.observation(execution), report.notes.get(Note.LOADED, ())
        return attrs.evolve(
            seen,
            failure=failure or seen.failure or _entry_unseen(entry, loaded, execution),
            aliases=plan.aliases,
            node_files=plan.node_files,
            seeds=max(seen.seeds, conditions.fewest_seeds(known.outline)),
            # The probe counts the calls of functions only.
            calls=None if seen.calls is None else seen.calls + len(loaded),
            call_log=log,
        )


@attrs.frozen
class _Remembered:
    program: Program
    outline: Outline
    runnable: Runnable | Failure
    plans: dict[tuple[str, bool, int | None], Plan] = attrs.Factory(dict)

    def plan(self, runnable: Runnable, engine: str, counts_calls: bool, most_calls: int | None) -> Plan:
        if (key := (engine, counts_calls, most_calls)) not in self.plans:
            self.plans[key] = make_plan(
                runnable.program,
                runnable.outline,
                engine,
                self.outline,
                counts_calls=counts_calls,
                most_calls=most_calls,
            )
        return self.plans[key]


def _remembered(program: Program, node: NodeRuntime, sandbox: Sandbox) -> _Remembered:
    """The gate runs one program several times in a row."""
    last: _Remembered | None = sandbox.cache.get("javascript")
    if last is None or last.program != program or isinstance(last.runnable, Failure):
        written = shared_outline(program)
        last = _Remembered(program, written, make_runnable(program, written, node, sandbox))
        sandbox.cache["javascript"] = last
    return last


def _furnish(workspace: Workspace, options: RunOptions, plan: Plan | None) -> None:
    if options.environment is not None:
        (workspace.root / "node_modules").symlink_to(find_packages(options.environment))
    if plan is not None:
        (workspace.root / "plan.json").write_bytes(plan.encoded)
        (workspace.root / REPORT_FILE).write_bytes(REPORT_HEADER)


def _command(entry: str, options: RunOptions, node: NodeRuntime, runnable: Runnable) -> Command:
    """It names no workspace by its full path, so that it is the same for the next program."""
    flags, env, readable = list(node.flags), dict[str, str](), list(node.readable)
    if options.seed is not None:
        # V8 takes zero for "any seed".
        flags.append(f"--random-seed={options.seed + 1}")
    if options.environment is not None:
        readable.append(find_packages(options.environment))
    if runnable.renamed:
        flags += ("--require", str(SHIM / "endings.cjs"))
        readable.append(SHIM)
    if options.engine is not None:
        flags += ("--require", str(SHIM / f"{options.engine}.cjs"))
        env |= conditions.variables_for(options.seed)
        env["TRACEEVAL_WORKSPACE"] = ".."
        if options.environment is not None:
            env["TRACEEVAL_PACKAGES"] = "1"
        readable.append(SHIM)
    return Command((str(node.executable), *flags, entry), env, tuple(readable))


def _original(program: Program, path: str) -> str:
    return program.files[path].decode("utf-8-sig", "replace")


def _unreadable(program: Program, plan: Plan, node: NodeRuntime, sandbox: Sandbox) -> Failure | None:
    """A file that Node rejects too has no functions. One that it accepts has some that we cannot name."""
    if not plan.unparsed:
        return None
    valid = diagnosis.compiling({path: _original(program, path) for path in plan.unparsed}, node, sandbox)
    if valid is not None and not valid:
        return None
    path = min(valid or plan.unparsed)
    return Failure(
        Outcome.TRACER_ERROR,
        f"{path}:{plan.unparsed[path]} has syntax that cannot be instrumented; write it another way.",
    )


def _broken_by_probe(
    program: Program, plan: Plan, failure: Failure, node: NodeRuntime, sandbox: Sandbox
) -> Failure | None:
    place = failure.evidence.partition(": SyntaxError")[0]
    path = place.rpartition(":")[0]
    if path in plan.texts:
        texts = {"original": _original(program, path), "probed": plan.texts[path]}
        if diagnosis.compiling(texts, node, sandbox) == {"original"}:
            evidence = f"{place} has syntax that cannot be instrumented; write it another way."
            return Failure(Outcome.TRACER_ERROR, evidence)
    return None


def _entry_unseen(entry: str, loaded: Collection[str], execution: Execution) -> Failure | None:
    if entry not in loaded and execution.outcome is Outcome.OK:
        return Failure(Outcome.TRACER_ERROR, "the tracer did not see the entry being loaded.")
    return None
