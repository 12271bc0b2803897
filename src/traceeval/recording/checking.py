"""The part of `check_backend` that holds a `Recorder` and a `Cutter` to their contracts."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from traceeval.backend import Part, Skipped, Source, Span, Suite, SuiteReport, SuiteRequest, WitnessedTest
from traceeval.backend.registry import installed
from traceeval.recording.log import SuiteLog
from traceeval.recording.running import run_alone, run_together, suites_of
from traceeval.sandbox import pool
from traceeval.source.copying import source_digest
from traceeval.tracing.settings import RunSettings


def check_recorder(language: str, source: Source, settings: RunSettings) -> Iterator[str]:
    """Records and outlines a project's suites, and yields a sentence for each fault that it finds."""
    digest, count = source_digest(source), 0
    with suites_of(source, language, settings) as suites:
        for suite in suites:
            count += 1
            if isinstance(suite, Skipped):
                yield f"a suite was not set up: {suite.reason}. {suite.detail}"
            else:
                yield from _runs(suite, source, settings)
                yield from _outline(language, suite)
    if not count:
        yield "it finds no suite."
    if source_digest(source) != digest:
        yield "it changed the source's own files."


def _runs(suite: Suite, source: Source, settings: RunSettings) -> Iterator[str]:
    if len({node.name for node in suite.nodes}) < len(suite.nodes):
        yield "two nodes have one name."
    if {node.name for node in suite.index(suite.code).nodes} != {node.name for node in suite.nodes}:
        yield "its index of the whole code has other nodes than it reports."
    if strays := {suite.source_paths.get(node.file, node.file) for node in suite.nodes}.difference(
        source.paths
    ):
        yield f"it has a node in {min(strays)}, which the source lacks."
    with tempfile.TemporaryDirectory() as scratch:
        log = SuiteLog(Path(scratch, "log"), suite.nodes)
        run_together(suite, None, settings, log)
    tests = list(log.tests)
    if len({test.id for test in tests}) < len(tests) or any(test.file not in source.paths for test in tests):
        yield "its tests' ids are not unique, or their files are not the source's."
    traced = [test for test, seen in log.tests.items() if seen.verdict == "passed" and seen.edges]
    if not log.is_complete or not traced:
        yield "its run did not end, or has no passing test with an edge."
        return
    last = traced[-1]
    pattern = re.sub(r"[^\w/-]", ".", last.id)
    request = SuiteRequest(engine=suite.engines[0], pattern=pattern, done=frozenset(traced[:-1]))
    ran: list[WitnessedTest] = []
    with pool.borrow(settings.limits, confine=settings.confine) as sandbox:
        suite.run(request, sandbox, SuiteReport(suite.nodes, ran.append))
    if last not in {one.test for one in ran} or not request.done.isdisjoint(one.test for one in ran):
        yield "it does not run just the tests that are selected and not yet done."
    siblings = [test for test in traced if test.file == last.file][-3:]
    in_a_row = run_alone(suite, siblings, settings, engine=suite.engines[0])
    for test in siblings[-2:]:
        after, alone = (
            in_a_row[test].witnessed,
            run_alone(suite, [test], settings, engine=suite.engines[0])[test].witnessed,
        )
        if alone.verdict != "passed" or (alone.edges, alone.entered) != (after.edges, after.entered):
            yield f"{test.id} is not isolated from the tests before it."
    second = run_alone(suite, [last], settings, engine=suite.engines[:2][-1])[last].witnessed
    if second.verdict != "passed" or second.edges not in (None, alone.edges):
        yield f"its second witness disagrees on {last.id}."


def _outline(language: str, suite: Suite) -> Iterator[str]:
    if (cutter := installed().cutters.get(language)) is None:
        yield "it has no Cutter, so it can record but not build."
        return
    outline = cutter.outline(suite.code)
    for path in sorted({node.file for node in suite.nodes}):
        lines = len(suite.code.files[path].splitlines())
        if not _are_nested(outline.get(path, ()), Span(1, lines)):
            yield f"the parts of {path} overlap, or lie outside their parent."


def _are_nested(parts: Sequence[Part], within: Span) -> bool:
    previous = within.first - 1
    for part in parts:
        if not previous < part.lines.first <= part.lines.last <= within.last:
            return False
        previous = part.lines.last
    return all(_are_nested(part.children, part.lines) for part in parts)
