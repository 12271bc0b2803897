"""The call log under both engines, against logs that were derived from docs/call-graphs.md."""

# ruff: noqa: E501

import json
import re

import pytest

from tests.javascript.corners import CORNERS
from tests.javascript.helpers import edges, run
from tests.javascript.test_engines import ENGINES, SUITE
from tests.support import log_of
from traceeval import CallGraph
from traceeval.backend.call_files import CALLS_IN_A_FILE
from traceeval.sandbox import Limits, Outcome
from traceeval.source.folder import read_program

LOGS = {
    "recursion, callbacks, errors and a body that begins with a loop": (
        """
        function leaf() {}
        function fail() { throw new Error(); }
        function loop(n) { while (n--) leaf(); }
        function walk(n) { if (n) walk(n - 1); try { fail(); } catch { [1].map(leaf); } }
        function bare(n) { var twice; function twice() {} if (n) bare(n - 1); leaf(); }
        walk(1); loop(2); loop(1); bare(1);
        """,
        "main .walk:0 .walk:1 .fail:2 .leaf:2 .fail:1 .leaf:1 .loop:0 .leaf:7 .leaf:7 .loop:0 .leaf:10"
        " .bare:0 .bare:12 .leaf:13 .leaf:12",
    ),
    "a resumed generator is the call that it was": (
        """
        function work() {}
        function* steps(inner) { yield; if (inner) yield* inner; work(); }
        const advance = (generator) => generator.next();
        const [first, never] = [steps(), steps()], second = steps(first);
        second.next(); advance(second); second.next();
        """,
        "main .steps:0 .advance:0 .steps:1 .work:3 .work:1",
    ),
    "a resumed async function is the call that it was": (
        """
        function work() {}
        async function task(turns, inner) { while (turns--) await 0; if (inner) task(1); work(); }
        const items = { [Symbol.asyncIterator]() { return this; }, next() { return { done: this.n++ > 0 }; } };
        async function each(source) { for await (const item of source); }
        task(3); task(1, true);
        setTimeout(() => { each({ ...items, n: 0 }); each({ ...items, n: 0 }); });
        """,
        "main .task:0 .task:0 .task:2 .work:2 .work:3 .work:1 .<arrow1> .each:7 .items[Symbol.asyncIterator]:8"
        " .items.next:8 .each:7 .items[Symbol.asyncIterator]:11 .items.next:11 .items.next:8 .items.next:11",
    ),
    "an async generator that is told to return": (
        """
        function work() {}
        async function* steps() { try { yield; } finally { work(); } }
        const [first, second] = [steps(), steps()];
        first.next(); second.next();
        setTimeout(() => { second.return(); first.return(); });
        """,
        "main .steps:0 .steps:0 .<arrow1> .work:2 .work:1",
    ),
    "a call comes before those that its parameters and fields make": (
        """
        function leaf() {}
        function inner(a = leaf(), b = leaf()) {}
        function outer(a = inner()) { leaf(); }
        class Base { x = leaf(); constructor() { leaf(); } }
        class Part extends Base { y = leaf(); constructor() { super(); } }
        outer(); outer(1); new Part();
        """,
        "main .outer:0 .inner:1 .leaf:2 .leaf:2 .leaf:1 .outer:0 .leaf:6"
        " .Part.constructor:0 .Base.constructor:8 .leaf:9 .leaf:9 .leaf:8",
    ),
    "parameters whose body never starts, or starts under a later call, have no parent": (
        """
        function leaf() {}
        function fail() { throw new Error(); }
        function failing(a = fail()) {}
        function* lazy(a = leaf()) { leaf(); }
        function drain(items) { return [...items]; }
        for (const _ of [1, 2]) try { failing(); } catch {}
        [...lazy()]; drain(lazy());
        """,
        "main .failing .fail:1 .failing .fail:3 .lazy:0 .leaf:5 .leaf:5 .lazy .leaf:8 .drain:0 .lazy:10 .leaf:11",
    ),
    "modules come in the order in which they run": (
        {
            "main.mjs": "import { f } from './a.mjs'; import './empty.mjs'; await import('./b.cjs'); f();",
            "a.mjs": "import './only.mjs'; export function f() {}",
            "only.mjs": "export function unused() {}",
            "empty.mjs": "// Nothing.",
            "b.cjs": "#!/usr/bin/env node\n'use strict'\nfunction load() { require('./c.cjs'); } load();",
            "c.cjs": "'use strict'",
        },
        "only a empty main b b.load:4 c a.f:3",
    ),
    "calls while the process ends": (
        """
        function work() {}
        function last() { work(); process.exit(0); }
        process.on('exit', work); process.on('exit', last);
        """,
        "main .work .last .work:2",
    ),
    "calls after the exit event": (
        "function work() {}\nfunction end() { Promise.resolve().then(work); }\nprocess.on('exit', end);",
        "main .end .work",
    ),
    "TypeScript": (
        {
            "main.ts": """
                enum Kind { One = one() }
                function one(): number { return 1; }
                class Box { size: number = one(); constructor(private n: number = one()) {} }
                new Box();
                """
        },
        "main .one:0 .Box.constructor:0 .one:2 .one:2",
    ),
}


@pytest.mark.parametrize("case", LOGS)
def test_logs_follow_the_definition(case):
    files, expected = LOGS[case]
    for engine in ENGINES:
        trace = run(files, engine, logs_calls=True)
        assert trace.ok, (engine, trace.evidence)
        assert list(trace.calls) == log_of(expected, "main."), engine


@pytest.mark.heavy
@pytest.mark.parametrize("case", SUITE, ids=lambda case: case.name)
def test_the_engines_agree_on_the_conformance_suite(case):
    graph = CallGraph.load(case / "callgraph.json")
    probed, second = (run(read_program(case), engine, logs_calls=True) for engine in ENGINES)
    assert probed.graph == second.graph == graph, (probed.evidence, second.evidence)
    assert probed.calls.edges() == graph.edges
    assert probed.calls == second.calls


@pytest.mark.heavy
@pytest.mark.parametrize("name", CORNERS)
def test_logging_changes_neither_the_graph_nor_the_output(name):
    corner = CORNERS[name]
    untraced = run(corner.files, None)
    probed, second = (run(corner.files, engine, logs_calls=True) for engine in ENGINES)
    assert probed.ok, probed.evidence
    assert probed.calls.edges() == edges(corner.edges)
    assert second.calls == probed.calls, second.evidence
    assert probed.stdout == second.stdout == untraced.stdout


# Each function notes its own start, with the position that its caller gave it, and calls others by chance.
SELF_LOGGING = """
    const log = [['main', null]], depths = [0], paused = [];
    let seed = SEED, caller;
    function plain() { START; CALLS; if (DICE(5) < 1) throw 0; CALLS; }
    function bare() { START; var twice; function twice() {} CALLS; }
    function* steps() { START; CALLS; yield; try { yield* paused.splice(0, 1); } finally { CALLS; } }
    function* outer() { START; caller = me; yield* steps(); CALLS; }
    async function task() { START; CALLS; await 0; CALLS; try { await Promise.reject(); } catch { CALLS; } }
    async function each() { START; caller = me; for await (const _ of stream()) { CALLS; if (DICE(2)) break; } }
    async function* stream() { START; try { CALLS; yield; await 0; CALLS; yield; } finally { CALLS; } }
    const me = 0;
    for (let round = 0; round < 120; round++) { CALLS; }
    setTimeout(console.log, 0, '%j', log);
"""
CALLS = """
    for (let n = DICE(4); n-- && depths[me] < 4; ) try {
        caller = me;
        const choice = DICE(9), other = paused.splice(DICE(paused.length + 1), 1)[0];
        if (choice < 4) [plain, bare, task, each][choice]();
        else if (choice < 6) paused.push([steps, outer][choice - 4]());
        if (other) { caller = me; if (!other.next().done) paused.push(other); }
    } catch {}
"""


@pytest.mark.parametrize("seed", [1, 2])
def test_the_log_is_what_a_program_says_of_itself(seed):
    source = SELF_LOGGING.replace("CALLS", CALLS).replace("SEED", str(seed))
    source = re.sub(r"DICE\((.*?)\)", r"((seed = (seed * 48271) % 2147483647) % (\1))", source)
    start = r"const me = log.push(['main.\1', caller]) - 1; depths[me] = depths[caller] + 1"
    source = re.sub(r"(\w+)\(\) { START", rf"\1() {{ {start}", source)
    for engine in ENGINES:
        trace = run(source, engine, logs_calls=True)
        assert trace.ok, trace.evidence
        assert len(trace.calls) > 1000
        assert list(trace.calls) == [tuple(call) for call in json.loads(trace.stdout)], engine


def test_a_call_gets_its_parent_though_its_file_has_been_written():
    source = f"""
        function leaf() {{}}
        function many() {{ for (let n = 0; n < {CALLS_IN_A_FILE}; n++) leaf(); }}
        function late(a = many()) {{}}
        late();
        """
    log = run(source, logs_calls=True).calls
    assert (len(log), log[1], log[-1]) == (CALLS_IN_A_FILE + 3, ("main.late", 0), ("main.leaf", 2))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_program_is_stopped_at_its_first_call_past_the_limit(engine):
    def calling(times):
        source = f"function f() {{}}\nfor (let n = 0; n < {times}; n++) try {{ f(); }} catch {{}}"
        return run(source, engine, logs_calls=True, limits=Limits(calls=100))

    assert len(calling(99).calls) == 100
    assert calling(100).outcome is calling("Infinity").outcome is Outcome.TOO_MANY_CALLS
