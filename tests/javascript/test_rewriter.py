"""Renamed copies and twins."""

import re
from pathlib import Path

import pytest

from tests.javascript.helpers import edges, program_of, run
from traceeval import CallGraph
from traceeval.backend.edits import edited
from traceeval.source.folder import read_program
from traceeval_js.parsing.outline import outline
from traceeval_js.rewriting.rewriter import JavaScriptRewriter

LIBRARY = {
    "package.json": '{"name": "shapes", "type": "module", "description": "Secret"}',
    "main.js": """
        import assert from 'node:assert';
        import { basename } from 'node:path';
        import * as shapes from './geometry/shapes.js'; // Secret
        import { Square, map as each } from './geometry/shapes.js';
        import helpers from './geometry/helpers.cjs';
        const { double } = helpers;
        /* Secret
         */ assert.strictEqual(new Square(2).area, double(2));
        console.log(each([1], shapes.unit), basename('a/b'), shapes.map([], double));""",
    "geometry/shapes.js": """
        /** Secret */
        export class Square { #side; constructor(side) { this.#side = side; }
          get area() { return this.#side * 2; } }
        export function map(items, visit) { search: for (;;) break search; return items.map(visit); }
        export const unit = (length) => ({ length }).length;""",
    "geometry/helpers.cjs": "function double(value) { return value * 2; }\nmodule.exports = { double };",
}


def renamed_edges(program, renamed, graph):
    names, after = {}, {module.path: module for module in outline(renamed.program).modules}
    for old in outline(program).modules:
        new = after[renamed.paths[old.path]]
        names |= {a.name: b.name for a, b in zip((old, *old.functions), (new, *new.functions), strict=True)}
    return {(names[caller], names[callee]) for caller, callee in graph.edges}


def test_a_renamed_copy_keeps_graph_and_output_and_none_of_the_words():
    program = program_of(LIBRARY)
    renamed = next(JavaScriptRewriter().rename(program))
    before, after = run(program), run(renamed.program)
    assert after.ok, after.evidence
    assert (after.stdout, after.graph.edges) == (before.stdout, renamed_edges(program, renamed, before.graph))
    everything = " ".join(f"{path} {code.decode()}" for path, code in renamed.program.files.items())
    assert not re.findall(
        "Secret|shapes|geometry|helpers|Square|area|side|double|unit|visit|search", everything
    )


def test_later_copies_spare_what_is_looked_up_by_name():
    program = program_of(
        "const o = { visitText() {} }; function go(kind) { o['visit' + kind](); } go('Text');"
    )
    outcomes = [run(renamed.program).ok for renamed in JavaScriptRewriter().rename(program)]
    assert outcomes == [False, True]


def test_a_twin_checks_nothing_keeps_the_library_and_takes_another_path():
    files = {
        "main.js": """'use strict';
            const assert = require('node:assert'), { strictEqual: same } = require('assert');
            const { sign } = require('./lib');
            same(sign(true), 'yes');
            assert.throws(() => sign(null), TypeError);
            assert(sign(true) === 'yes');""",
        "lib.js": """const yes = () => 'yes', no = () => 'no';
            exports.sign = (flag) => (flag.valueOf() ? yes() : no());""",
    }
    program = program_of(files)
    twins = list(JavaScriptRewriter().vary_inputs(program, frozenset({"main.js"})))
    traces = [run(twin) for twin in twins[:3]]
    assert all(twin.files["lib.js"] == program.files["lib.js"] for twin in twins)
    assert all(
        trace.ok and trace.graph.edges >= edges("@: <arrow1>; <arrow1>: @lib.sign") for trace in traces
    )
    assert any(("lib.sign", "lib.no") in trace.graph.edges for trace in traces)


@pytest.mark.parametrize(
    "case",
    [
        "ts_namespaces",
        "ts_overloads",
        "ts_parameter_properties",
        "ts_imports_without_extensions",
        "tsx_elements",
    ],
)
def test_the_most_thorough_copy_of_typescript_keeps_its_graph(case):
    folder = Path(__file__).parents[1] / "conformance" / "javascript" / case
    program, gold = read_program(folder), CallGraph.load(folder / "callgraph.json")
    if "tsconfig.json" in program.files:
        settings = b'{"compilerOptions": {"paths": {"@old/legacy": ["./vendor/legacy.js"]}}}'
        program = program_of({**program.files, "tsconfig.json": settings})
    renamed = next(JavaScriptRewriter().rename(program))
    after = run(renamed.program)
    assert after.ok, after.evidence
    assert after.graph.edges == renamed_edges(program, renamed, gold)
    assert not after.graph.edges & gold.edges


def test_a_renamed_copy_loses_its_messages_and_keeps_its_stubs():
    stub = "{ 'left out'; process.exit(1); }"
    program = program_of(f"const o = {{ exit() {stub} }}; throw new TypeError(`no such ${{o}} option`);")
    code = next(JavaScriptRewriter().rename(program)).program.files["main.js"].decode()
    assert stub in code
    assert not re.search("such|option", code)


def test_a_driver_with_other_inputs_may_raise():
    driver = """'use strict';
        const assert = require('node:assert');
        assert.strictEqual(String(1n + 2n), '3', 'the sum');
        'it\\'s'.repeat(2).concat([0.5, true]);"""
    inputs = JavaScriptRewriter().inputs(program_of(driver))
    source = inputs.driver.files["main.js"]
    assert [one.value for one in inputs.literals] == [1, 2, "it's", 2, ("0.5", "true"), 0.5, True]
    assert b"the sum" not in source
    changes = [
        (one.start, one.end, inputs.spell(value, source[one.start : one.end].decode()))
        for one, value in zip(inputs.literals, (-4, 0, "'\"\n", -1), strict=False)
    ]
    assert run({"main.js": edited(source, changes)}).ok
