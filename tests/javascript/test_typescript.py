"""What is particular to tracing TypeScript and JSX. Their graphs are in the conformance suite."""

import pytest

from tests.javascript.helpers import edges, run
from traceeval.backend import Outcome


def test_whoever_renders_an_element_is_see_through(tmp_path):
    package = tmp_path / "node_modules" / "react"
    package.mkdir(parents=True)
    (package / "jsx-runtime.js").write_text("exports.jsx = (type, props) => () => type(props);")
    source = "const Part = () => 1; const make = () => <Part />; function show(e) { e(); } show(make());"
    trace = run({"main.jsx": source}, environment=str(tmp_path))
    assert trace.graph.edges == edges("@: make show; show: Part")


@pytest.mark.parametrize("entry", ["main.jsx", "main.tsx"])
@pytest.mark.parametrize(
    "element",
    [
        '<a class="x" for="y" default>{part()}</a>',
        '<a href="?b=1&c=2">R&D && more {1 & part() && 2}</a>',
        "<this.props.default in timeout={part()}></this.props.default>",
        "<switch><var>{part()}</var></switch>",
    ],
)
def test_jsx_may_hold_reserved_words_and_ampersands(entry, element):
    source = f"""/** @jsx h */
        function h() {{}}
        function part() {{ return 1; }}
        function show() {{ return {element}; }}
        show.call({{ props: {{}} }});"""
    assert run({entry: source}).graph.edges == edges("@: show; show: h part")


def test_an_error_names_the_line_of_the_source():
    trace = run({"main.ts": "interface A {\n  a: 1\n}\n\nenum E { X }\nthrow new Error('no');\n"})
    assert trace.outcome is Outcome.CRASH
    assert "main.ts:6" in trace.stderr
    assert ".cjs:" not in trace.stderr.partition("node:internal")[0]


@pytest.mark.parametrize("entry", ["main.ts", "main.mts"])
def test_a_syntax_error_counts_once_its_file_is_loaded(entry):
    broken = {"lib.ts": "\n\nexport const a: = 1;\n"}
    assert run({entry: "", **broken}).ok
    trace = run({entry: "import './lib';", **broken})
    assert trace.outcome is Outcome.SYNTAX_ERROR
    assert trace.evidence.endswith("lib.ts:3: SyntaxError: Type expected.")


def test_await_using_is_refused():
    trace = run({"main.ts": "async function f() {\n  await using a = null;\n}"})
    assert trace.outcome is Outcome.TRACER_ERROR
    assert "main.ts:2 has `await using`" in trace.evidence


def test_plain_modules_may_leave_out_extensions():
    trace = run({"main.mjs": "import f from './lib'; f();", "lib/index.js": "export default () => {};"})
    assert trace.graph.edges == edges("@: @lib.index.default")
