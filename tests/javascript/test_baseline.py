"""`baseline:static` on programs whose graph can be told without running them."""

from pathlib import Path

import pytest

from tests.javascript.corners import CORNERS
from tests.javascript.helpers import edges, program_of
from traceeval import CallGraph, score
from traceeval.source.folder import read_program
from traceeval_js.baseline.analysis import JavaScriptBaseline
from traceeval_js.parsing.outline import outline

SUITE = sorted((Path(__file__).parents[1] / "conformance" / "javascript").iterdir())


def predict(files):
    return JavaScriptBaseline().predict(program_of(files))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("function a() { b(); } function b() {} function unused() { a(); } const c = a; c();", "@: a; a: b"),
        (
            "class A { m() { this.n(); } n() {} } class B extends A { n() {} } new B().m();",
            "@: A.m; A.m: B.n",
        ),
        (
            """function A() {} A.prototype.m = function () {}; function B() { A.call(this); }
            require('util').inherits(B, A); B.prototype.m = function () {}; new B().m();""",
            "@: B B.m; B: A",
        ),
        ("const t = { a() {}, b() {} }; function go(k) { t[k](); } go('a');", "@: go; go: t.a"),
        (
            "function f(o) { if (o.cb) g(); o.x && h(); } function g() {} function h() {} f({ x: 1 });",
            "@: f; f: h",
        ),
        ("function f(x) { if (typeof x === 'function') g(); } function g() {} f('s');", "@: f"),
        ("const keys = Object.keys || function old() {}; keys({}); [].forEach(() => {});", ""),
        ("function a() { b(); } function b() {} setTimeout(a); Promise.resolve().then(a);", "a: b"),
        ("function* g() {} function make() { return g(); } for (const x of make());", "@: make g"),
        ("function f(a = d()) {} function d() {} f(1);", "@: f"),
        ("require('assert').throws(() => {}, E); function E() {}", "@: <arrow1>"),
        (
            {
                "main.mjs": "import x, { b as c } from './all.mjs'; c(); x.m();",
                "all.mjs": "export * from './b.mjs'; export { default } from './dir/index.cjs';",
                "b.mjs": "export function b() {} export function other() {}",
                "dir/index.cjs": "module.exports = { m() {} };",
            },
            "@: @b.b @dir.index.m",
        ),
    ],
)
def test_flows(files, expected):
    assert predict(files).edges == edges(expected)


@pytest.mark.parametrize(("is_transpiled", "least"), [(False, 0.94), (True, 0.85)])
def test_it_gets_most_of_the_conformance_suite(is_transpiled, least):
    cases = [case for case in SUITE if case.name.startswith(("ts", "jsx")) == is_transpiled]
    golds = [CallGraph.load(case / "callgraph.json") for case in cases]
    first, *rest = (
        score(JavaScriptBaseline().predict(read_program(case)), gold, profile="exact")
        for case, gold in zip(cases, golds, strict=True)
    )
    assert sum(rest, first).f1 > least


@pytest.mark.parametrize(
    "files",
    [
        *(corner.files for corner in CORNERS.values()),
        "function (",
        {"other.js": "f();"},
        "x = " + "[" * 2000 + "]" * 2000,
        "let f = () => {}; for (;;) { f = f.bind(null, f); f(f); }",
        "function F() { return new F(); } let a = []; for (;;) a = a.concat([a]).map(F);",
    ],
    ids=lambda _: "",
)
def test_odd_code_gets_the_same_answer_twice_and_only_its_own_nodes(files):
    graph = predict(files)
    assert graph == predict(files)
    assert graph.nodes == set(outline(program_of(files)).nodes)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "class A { constructor(private f: F, n = g()) {} m() { this.f!(); } } const h = () => {};"
            " function g() {} (new A(h) as A).m();",
            "@: A.constructor A.m; A.constructor: g; A.m: h",
        ),
        (
            "namespace A.B { export function f() {} } import C = A.B; C.f();"
            " enum E { X = g() } function g() {}",
            "@: A.B.f g",
        ),
        (
            "function d(m) { return function w() { m(); }; } class C { @d m() {} } new C().m();",
            "@: d d.w C.m; d.w: C.m",
        ),
        ("const Part = () => 1; function f() {} <a b={f()}><Part /></a>;", "@: f"),
    ],
)
def test_typescript_and_jsx(source, expected):
    assert set(predict({"main.tsx": source}).edges) == edges(expected)


def test_an_excerpt_starts_at_its_tests_and_hooks():
    graph = predict(
        {
            "src/index.ts": "function load() { deep(); } function deep() {} load();"
            " export function open() {} export function use() { help(); } function help() {}",
            "t.ts": "import { describe, it } from 'vitest'; import { open, use } from './src';"
            " describe('d', () => { open(); beforeEach(() => open()); it.each([1])('t', () => use()); });",
        }
    )
    assert set(graph.edges) == {
        ("t.<arrow1>.<arrow1>", "src.index.open"),
        ("t.<arrow1>.<arrow2>", "src.index.use"),
        ("src.index.use", "src.index.help"),
    }
