"""TypeScript and JSX are named and probed from the source as written."""

import pytest

from tests.javascript.helpers import program_of
from traceeval_js.analysis.indexer import JavaScriptIndexer
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import outline


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        ("main.ts", "function f(a: 1): 1; function f(a: any) {} declare function g(): void;", "f"),
        ("main.ts", "interface I { m(): void } type F = () => void; declare class D { m(): void }", ""),
        (
            "main.mts",
            "abstract class C<T> extends B<T> implements I { constructor(); constructor(private a?: T) {}"
            " abstract n(): void; private readonly h: F = () => {}; get p(): T {} }",
            "C.constructor C.h C.p",
        ),
        (
            "main.ts",
            "namespace A.B { export function f() {} namespace C { run(() => {}) } } run(() => {})",
            "A.B.f A.B.C.<arrow1> <arrow1>",
        ),
        ("main.ts", "const f = (() => {}) as F, o = <O>{ m() {} }, p = { k() {} } satisfies O;", "f o.m p.k"),
        ("main.cts", "export = function () {}", "default"),
        ("main.cts", "export = { m() {} }", "m"),
        ("main.ts", "enum E { A = [1].map(() => 2)[0] }", "<arrow1>"),
        ("main.ts", "@d(() => 1) class C { @d(() => 2) m() {} }", "<arrow1> C.<arrow1> C.m"),
        ("main.tsx", "const App = <T,>(p: T) => <a onClick={() => 1}>it's</a>;", "App App.<arrow1>"),
        ("main.jsx", "function App() { return <>{xs.map(x => <Row />)}</>; }", "App App.<arrow1>"),
        ("main.js", "function App() { return <a b={() => 1} />; }", "App App.<arrow1>"),
        ("main.ts", 'export type * from "a"; let a: import("x").Y<T>[]; function f() {}', "f"),
        ("main.ts", "interface A<in out T> {\n  <T>(a): b\n  <U>(c): d\n}\nfunction f() {}", "f"),
        (
            "main.ts",
            "interface A {\n  // a\n  <T>(a): T\n  // b\n  <U>(c): U\n\n  (d): E<F>\n}\nf = () => 1",
            "f",
        ),
        ("main.ts", "export default abstract class { static accessor x = () => {} }", "default.x"),
    ],
)
def test_names(path, source, names):
    found = outline(program_of({path: source}))
    assert found.modules[0].error is None
    assert set(found.nodes) == {"main", *(f"main.{name}" for name in names.split())}


def test_a_file_of_declarations_is_no_module():
    assert outline(program_of({"main.ts": "", "types.d.ts": "export type A = 1"})).nodes == ("main",)


@pytest.mark.parametrize(
    "operand",
    ["o.f<T>(1)", "o.f<T>(1).g<U>()", "a!.b()", "a.b!.c!.d<T>()", "f<typeof import('x')>()", "sql<Row>`a`"],
)
def test_await_takes_its_whole_operand(operand):
    source = f"x = await {operand};"
    (found,) = outline(program_of({"main.ts": source})).modules[0].flow
    assert source[slice(*syntax.parts(found)[0].byte_range)] == operand


def test_the_index_sees_through_types():
    index = JavaScriptIndexer().index(
        program_of(
            {
                "main.tsx": "class A {} class B extends A<T> implements I {"
                " x: T = make<T>(); constructor() { (this.m as F)(); g?.(); <Part />; } }"
            }
        )
    )
    assert {(site.caller, site.called_as) for site in index.call_sites} == {
        ("main.B.constructor", name) for name in ("make", "m", "g")
    }
    assert {each.name: each.bases for each in index.classes} == {"main.A": (), "main.B": ("main.A",)}
