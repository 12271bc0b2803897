"""Work on a file is reused by the next program that has it, and only where it would come out the same."""

import pytest

from tests.javascript.helpers import edges, program_of, run
from traceeval_js.parsing.outline import outline, shared_outline
from traceeval_js.tracing.plan import make_plan

LIBRARY = "exports.box = { get size() { return 1; }, next() {} }; [1].map(() => 0); exports.f = () => 2;"
NEIGHBOURS = {
    "none": {"main.js": "function a() {}"},
    "another literal": {"main.js": "function a() { return 2; }"},
    "more nodes": {"main.js": "function a() {} function b() {}"},
    "as many nodes, but before it": {"main.js": "", "a.js": ""},
    "a pattern that reads its getter": {"main.js": "function a({ size }) {}"},
    "a pattern that iterates": {"main.js": "function a([first]) {}"},
    "the handle's name": {"main.js": "function a() { '$te0$'; }"},
    "a module of its name": {"main.js": "", "lib.cjs": "[1].map(() => 0);"},
}
WAYS = [
    {"engine": engine, **options}
    for engine in ("probe", "inspector")
    for options in ({}, {"counts_calls": True}, {"most_calls": 5}, {"most_calls": 9})
]


def test_a_plan_is_the_same_whatever_was_planned_before():
    for name, files in NEIGHBOURS.items():
        program = program_of(dict(sorted({**files, "lib.js": LIBRARY}.items())))
        for way in WAYS:
            reused = make_plan(program, shared_outline(program), **way)
            assert reused == make_plan(program, outline(program), **way), (name, way)


def test_a_shared_file_is_read_and_instrumented_once():
    first, second = (
        program_of({"lib.js": LIBRARY, **NEIGHBOURS[name]}) for name in ("none", "another literal")
    )
    plans = [make_plan(program, shared_outline(program), "probe") for program in (first, second)]
    assert plans[0].texts["lib.js"] is plans[1].texts["lib.js"]
    assert plans[0].texts["main.js"] != plans[1].texts["main.js"]


@pytest.mark.parametrize("suffix", ["mjs", "ts"])
def test_a_shared_file_is_linked_anew_for_each_program(suffix):
    shared = {f"main.{suffix}": "import { f } from './lib'; function g() { f(); } g();"}
    for path, name in (("lib.js", "lib"), ("lib/index.js", "lib.index")):
        trace = run({**shared, path: "exports.f = f; function f() {}"})
        assert trace.graph.edges == edges(f"@: g; g: @{name}.f"), trace.evidence
