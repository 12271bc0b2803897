"""Names, spans and call sites."""

from pathlib import Path

import esprima
import pytest

from tests.javascript.corners import CORNERS
from tests.javascript.helpers import program_of
from traceeval import CallGraph
from traceeval.backend import Class, Span
from traceeval.source.folder import read_program
from traceeval_js.analysis.indexer import JavaScriptIndexer
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import outline

SUITE = sorted((Path(__file__).parents[1] / "conformance" / "javascript").iterdir())


def index_of(files):
    return JavaScriptIndexer().index(program_of(files))


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("function f() {} const g = () => {}; h = function () {}; const i = (function j() {});", "f g h j"),
        (
            "class C { constructor() {} static s() {} get p() {} set p(v) {} #q() {} h = () => {} }",
            "C.constructor C.s C.p C.#q C.h",
        ),
        ("const o = { m() {}, n: { k: () => {}, l: function own() {} } };", "o.m o.n.k o.n.own"),
        ("function f() { return { m() {}, n: { k() {} }, list: [() => {}] }; }", "f f.m f.n.k f.<arrow1>"),
        ("a.b.c = function () {}; A.prototype.m = () => {}; B.prototype = { n() {} };", "a.b.c A.m B.n"),
        ("exports.a = () => {}; module.exports.b = () => {}; module.exports = { m() {} };", "a b m"),
        ("function F() { this.x = () => {}; this[k] = () => {}; }", "F F.x F[k]"),
        (
            "module.exports = function () {}; exports = module.exports = class { m() {} };",
            "default default.m",
        ),
        ("export default { m() {} }; export const f = () => {};", "default.m f"),
        (
            "o[k] = () => {}; o['key'] = () => {}; o = { 'a-b'() {}, [x + 1]() {} };",
            "o[k] o.key o.a-b o[x~+~1]",
        ),
        (
            "function f(a = () => {}) { const b = () => {}; c ??= () => {};"
            "g(function () {}, class { m() {} }); }",
            "f f.<arrow1> f.b f.<arrow3> f.<function1> f.<class1>.m",
        ),
        ("function f() { g(() => {}); } function f() { g(() => {}); }", "f f.<arrow1> f.<arrow2>"),
        (
            "class C { static { g(() => {}); } [(() => 'k')()]() {} }",
            "C.<arrow1> C[(()~=>~'k')()] C.<arrow2>",
        ),
        ("const { a = () => {} } = { b() {} }; g().c = () => {};", "<arrow1> b <arrow2>"),
        ("import a from './a.json' assert { type: 'json' }; export const f = () => {};", "f"),
        ("function f() {\n  const g = () => {}\n  [...[1]].map(g)\n}", "f f.g"),
        ("class C {\n  a\n  *b() {}\n}", "C.b"),
    ],
)
def test_names(source, names):
    expected = ["main", *(f"main.{name}".replace("~", " ") for name in names.split())]
    assert [node.name for node in index_of(source).nodes] == expected


def test_a_bound_function_keeps_its_number_as_an_alias():
    index = index_of("g(() => {}); const f = () => {}, K = class { m() {} };")
    assert index.aliases == {"main.<arrow2>": "main.f", "main.<class1>.m": "main.K.m"}


def test_kinds_spans_classes_and_call_sites():
    index = index_of(
        """class A { get p() {}
             set p(v) {} }
           class B extends A { x = first(); static y = second();
             constructor() { super(); if (c()) return d();
               e.f(); } }
           g() && new B();"""
    )
    nodes = {node.name: node for node in index.nodes}
    assert nodes["main.A.p"].spans == (Span(1, 1), Span(2, 2))
    made = nodes["main.B.constructor"]
    assert (made.kind, made.called_as, made.owner) == ("constructor", "B", "main.B")
    assert index.classes == (Class("main.A"), Class("main.B", ("main.A",)))
    assert [(site.caller == made.name, site.called_as, site.conditional) for site in index.call_sites] == [
        *((True, "first", False), (False, "second", False), (True, "super", False), (True, "c", False)),
        *((True, "d", True), (True, "f", True), (False, "g", False), (False, "B", True)),
    ]


def test_the_index_lists_the_nodes_of_the_conformance_suite():
    for case in SUITE:
        nodes = {node.name for node in JavaScriptIndexer().index(read_program(case)).nodes}
        assert nodes == CallGraph.load(case / "callgraph.json").nodes, case.name


def test_the_functions_found_are_those_that_esprima_finds():
    programs = [*map(read_program, SUITE), *(program_of(corner.files) for corner in CORNERS.values())]
    compared = 0
    for module in (module for program in programs for module in outline(program).modules):
        if (expected := _last_lines_by_esprima(module.source.decode())) is not None:
            assert sorted(syntax.last_line(function.node) for function in module.functions) == expected
            compared += 1
    assert compared > 30


def _last_lines_by_esprima(source):
    if "\u2028" in source:
        return None
    for parse in (esprima.parseScript, esprima.parseModule):
        found = set()

        def collect(node, _, found=found):
            if "Function" in (node.type or ""):
                found.add((*node.range, node.loc.end.line))

        try:
            parse(source, {"loc": True, "range": True}, collect)
        except esprima.Error:
            continue
        return sorted(line for *_, line in found)
    return None


def test_a_modifier_at_the_end_of_a_line_belongs_to_the_next_member():
    source = "class A {\n  get // The size.\n  size() {}\n  static\n\n  make() {}\n}\nfunction last() {}"
    lines = {node.name: node.spans[0].first for node in JavaScriptIndexer().index(program_of(source)).nodes}
    assert lines == {"main": 1, "main.A.size": 2, "main.A.make": 4, "main.last": 8}
