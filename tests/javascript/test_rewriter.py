"""Renamed copies and twins."""

import re

from tests.javascript.helpers import edges, program_of, run
from traceeval_js.outline import outline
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
