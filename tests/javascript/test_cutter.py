"""What an excerpt of JavaScript or TypeScript shows, given the functions that ran."""

import random
import re
from pathlib import Path

import pytest

from tests.javascript.helpers import edges, program_of
from traceeval.cutting.codebase import Codebase
from traceeval.cutting.cut import Scissors
from traceeval.cutting.excerpt import write_excerpt
from traceeval.cutting.runs import Run
from traceeval.source.folder import read_program
from traceeval_js.analysis.indexer import JavaScriptIndexer
from traceeval_js.cutting.cutter import JavaScriptCutter
from traceeval_js.parsing.outline import outline

SUITE = sorted((Path(__file__).parents[1] / "conformance" / "javascript").iterdir())


def codebase_of(code):
    tests = [path for path in code.files if path.startswith("test")]
    return Codebase(code, JavaScriptIndexer().index(code).nodes, tests, JavaScriptCutter())


def shown(files, *ran, spelling=""):
    """The excerpt of a run, without decoys, as one text."""
    codebase = codebase_of(program_of(files))
    run = Run(name="run", edges=frozenset(edges(spelling)), entered=frozenset(ran))
    excerpt = write_excerpt(codebase, Scissors(codebase, ()).needs(run), with_prose=False)
    assert not any(module.error for module in outline(excerpt.program).modules)
    return b"".join(excerpt.files.values()).decode()


def test_one_test_is_shown_with_its_hooks_and_data():
    source = """\
import { describe, it, vi } from 'vitest';
vi.mock('fs');
const ROWS = [1];
const OTHER = [2];
describe('outer', () => {
  let cart;
  let unused;
  beforeEach(reset);
  it('first', () => OTHER);
  describe('inner', () => {
    for (const row of ROWS) {
      it('second', () => cart + row);
      it('third', () => {});
    }
  });
  describe('beside', () => {
    afterEach(() => {});
    it('fourth', () => {});
  });
});
"""
    assert (
        shown({"test.ts": source}, "test.<arrow1>.<arrow2>.<arrow1>")
        == """\
import { describe, it, vi } from 'vitest';
vi.mock('fs');
const ROWS = [1];
// ... left out: OTHER
describe('outer', () => {
  let cart;
  // ... left out: unused
  beforeEach(reset);
  // ... left out
  describe('inner', () => {
    for (const row of ROWS) {
      it('second', () => cart + row);
      // ... left out
    }
  });
  // ... left out
});
"""
    )


def test_the_calls_that_make_a_test_are_shown_with_it():
    source = "function check(a) {\n  it('x', () => a);\n}\ncheck(41);\nit('other', () => {});\n"
    text = shown({"test.js": source}, "test.check.<arrow1>")
    assert "check(41)" in text
    assert "other" not in text


@pytest.mark.parametrize(
    ("source", "ran"),
    [
        (
            "(function () {\n  var KEPT = 1;\n  var GONE = 2;\n  function f() { KEPT }\n"
            "  function g() {}\n})();",
            "<function1>.f",
        ),
        (
            "(function (root, make) {\n  root.x = make();\n})(this, function () {\n"
            "  var a = 0,\n    GONE = 2,\n"
            "    KEPT = 1;\n  return {\n    f: function () { KEPT },\n    g: function () { GONE }\n  };\n});",
            "<function2>.f",
        ),
        ("class C {\n  KEPT = 1;\n  f() {}\n  @GONE()\n  g() {}\n}", "C.f"),
        ("const o = {\n  KEPT: 1,\n  inner: {\n    f() {},\n    g() { GONE },\n  },\n};", "o.inner.f"),
        (
            "namespace N {\n  const KEPT = 1;\n  export function f() { KEPT }\n  function g() { GONE }\n}",
            "N.f",
        ),
        ("function f(KEPT: 1): void;\nfunction f() {}\nfunction g(GONE: 1): void;\nfunction g() {}", "f"),
        (
            "function C() {}\nC.size = 'KEPT';\nC.prototype.f = function () {};\nC.prototype.g = () => GONE;",
            "C.f",
        ),
        ("const t = {};\nObject.assign(t, 'KEPT');\nconst u = {};\nu.a = GONE;\nconst f = () => t;", "f"),
        ("const t = new Map();\nclass KEPT {\n  static { t.set(1, this); }\n}\nconst f = () => t;", "f"),
        ("let a = KEPT\nlet b = GONE\n;[a].map(f)\nfunction f() { a }", "f"),
    ],
)
def test_parts_reach_inside(source, ran):
    text = re.sub("// .*", "", shown({"main.ts": source}, f"main.{ran}"))
    assert "KEPT" in text
    assert "GONE" not in text
    assert " g(" not in text


@pytest.mark.parametrize(
    ("test", "index"),
    [
        ("import { A, B } from './lib';", "export * from './values';"),
        ("import { A, B } from '@/index';", "export { A, B } from './values.js';"),
        ("const { A, B } = require('./lib');", "module.exports = require('./values');"),
        (
            "const A = require('./lib').A;",
            "const v = require('./values');\nexports.A = v.A;\nexports.B = v.B;",
        ),
        ("import A from './lib';", "import { A, B } from './values';\nexport { A as default, B };"),
    ],
)
def test_a_name_is_followed_through_imports(test, index):
    text = shown(
        {
            "test.ts": f"{test}\nit('x', () => A);",
            "lib/index.ts": index,
            "lib/values.ts": "export const A = 'KEPT';\nexport const B = 'GONE';",
            "tsconfig.json": '{ // a comment\n "compilerOptions": {"paths": {"@/*": ["./lib/*"],}}}',
        },
        "test.<arrow1>",
    )
    assert "KEPT" in text
    assert "GONE" not in text
    assert index.splitlines()[0] in text


def test_a_file_that_does_not_parse_is_one_part():
    (part,) = JavaScriptCutter().outline(program_of("function (\n{\n"))["main.js"]
    assert (part.lines.first, part.lines.last, part.children) == (1, 2, ())


def test_any_choice_of_parts_parses_and_keeps_its_names():
    chance = random.Random(1)

    def some(parts):
        for part in parts:
            if part.is_always_shown or chance.random() < 0.6:
                yield part
                yield from some(part.children)

    def unnumbered(names):
        return {re.sub(r"\d+>", ">", name) for name in names}

    for folder in SUITE:
        codebase = codebase_of(read_program(folder))
        parts = {part for listed in codebase.outline.values() for part in some(listed)}
        cut = outline(write_excerpt(codebase, parts, with_prose=False).program)
        assert not any(module.error for module in cut.modules), folder
        assert unnumbered(cut.nodes) <= unnumbered(codebase.nodes), folder


def test_comments_go_with_their_part_and_are_prose():
    source = (
        "/** @jsx h */\n/**\n * About f.\n */\nfunction f() {\n  // One.\n  // Two.\n} // Beside.\n"
        "// About g.\nfunction g() {} /* Beside g,\n at length. */\n"
    )
    assert shown({"main.js": source}, "main.f") == (
        "/** @jsx h */\n// ... text left out\nfunction f() {\n  // ... text left out\n} // Beside.\n"
        "// ... left out: g\n"
    )
