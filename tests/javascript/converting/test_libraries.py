"""What a driver gets of a library, and what is left of that after the cut."""

import json
import re
import textwrap

import pytest

from tests.javascript.converting.support import CALCULATOR, generate, output, source_of
from tests.javascript.helpers import program_of, run
from traceeval.backend import Candidate, HarnessOptions, Program, count_lines, reasons
from traceeval.building.alone.edges import Calls
from traceeval.cutting.runnable import DriverRun, ProgramScissors, WholeLibrary
from traceeval_js.analysis.indexer import JavaScriptIndexer
from traceeval_js.baseline.analysis import JavaScriptBaseline
from traceeval_js.cutting.library import JavaScriptProgramCutter
from traceeval_js.library import reasons as js_reasons
from traceeval_js.library.layout import Layout
from traceeval_js.library.slicer import JavaScriptSlicer

SHAPES = """\
/*! Copyright notice */
'use strict';
var unused = require('./unused'),
    heavy = require('./unused'),
    util = require('util');

/** Rounds. */
function round(x) {
  return Math.round(x);
}

function spare() {
  return 'spare';
}

function Shape() {}
Shape.prototype.describe = function () {
  return this + ' ' + round(this.area());
};
Shape.prototype.toString = function () {
  return 'shape';
};
Shape.prototype.weigh = function () {
  return heavy();
};

class Square extends Shape {
  area() {
    return 4.2;
  }

  perimeter() {
    return spare();
  }
}

module.exports = {
  Square,
  spare: spare,
  round: round
};
"""
FILES = {"index.js": SHAPES, "unused.js": "module.exports = function () {\n  return 1;\n};\n"}
USE_SQUARE = {"main.js": b"console.log(new (require('./index.js').Square)().describe());\n"}


def library(folder, files):
    options = HarnessOptions(max_lines=1500)
    return JavaScriptSlicer().read(source_of(folder, files), options)


def printed(sliced, driver):
    program = Program({**sliced.files, **driver})
    return output(Candidate(program=program, library_files=frozenset(), file="", test="")).strip()


def cut(files, driver):
    """The program that the core cuts for a driver at its first attempt. It must give the same graph."""
    code = program_of({path: textwrap.dedent(text) for path, text in files.items()})
    whole = run(Program({**code.files, **driver}))
    assert whole.ok, whole.evidence
    cutter, nodes = JavaScriptProgramCutter(), JavaScriptIndexer().index(code).nodes
    outline, names = cutter.outline_library(code), {node.name for node in nodes}
    calls = Calls.of(whole.graph.edges, {node.name for node in nodes if node.kind == "top_level"})
    seen = DriverRun(
        name="run",
        edges=frozenset(filter(names.issuperset, calls.driven)),
        entered=frozenset(names.intersection(name for edge in calls.driven for name in edge)),
        loading=calls.loading,
        uses=outline.used_by(Program(driver)),
    )
    scissors = ProgramScissors(WholeLibrary(code, nodes, cutter, outline))
    shown = scissors.cut([seen], count_lines(scissors.least([seen])))[0].files
    fresh = Candidate(program=Program({**shown, **driver}), library_files=frozenset(shown), file="", test="")
    program = outline.finish([fresh])[0].program
    after = run(program)
    assert after.ok, after.evidence
    assert (after.stdout, calls.differences(after.graph.edges)) == (whole.stdout, [])
    return program, after


def test_a_cut_keeps_what_ran_and_stubs_for_what_must_exist():
    files = {
        **FILES,
        "index.js": SHAPES.replace("round(this.area())", "(this.far ? spare() : round(this.area()))"),
    }
    program, trace = cut(files, USE_SQUARE)
    kept = program.files["index.js"].decode()
    assert "function spare() { 'left out'; process.exit(1); }" in kept
    assert not re.search("perimeter|weigh|Rounds", re.sub("// .*", "", kept))
    nodes = {node.name for node in JavaScriptIndexer().index(program).nodes}
    assert "index.spare" not in nodes
    assert nodes == trace.graph.nodes == JavaScriptBaseline().predict(program).nodes
    assert run(program, "inspector").graph.edges == trace.graph.edges


def test_typescript_is_cut_as_written():
    files = {
        "index.ts": "export * from './cart';\nexport * from './other';\nimport './register';\n",
        "other.ts": "export const DROPPED = 1;\n",
        "register.ts": "import { rates } from './cart';\nrates.set('a', 2);\n",
        "cart.ts": """
            import { round, spare, Options } from './numbers';
            export const rates = new Map<string, number>();
            export class Cart {
              constructor(private options?: Options) {}
              total(): number {
                return this.options ? this.#slow(spare(1)) : round(rates.get('a')!);
              }
              // It is slow.
              #slow(n: number, then = () => 1): number {
                return n;
              }
            }
            """,
        "numbers.ts": """
            export interface Options {}
            export function spare(n: number): number;
            export function spare(n: any) {
              return n;
            }
            export const round = (n: number) => n;
            """,
    }
    driver = {"main.mts": b"import { Cart } from './index';\nconsole.log(new Cart().total());\n"}
    program, trace = cut(files, driver)
    assert trace.stdout == "2\n"
    assert "other.ts" not in program.files
    assert b"  #slow(n: number, then = undefined): number { 'left out';" in program.files["cart.ts"]
    assert b"export function spare(n: any) { 'left out';" in program.files["numbers.ts"]


LAYOUTS = {
    "universal module": """
        (function (root, factory) {
          module.exports = factory();
        })(this, function () {
          function DROPPED() {}
          function value() { return 7; }
          return {
            other: DROPPED,
            value: value
          };
        });
        """,
    "commas first": """
        var seven = 7
          , DROPPED = function () {}
          , last = 0
        module.exports =
          { first: function () {}
          , other: DROPPED
          , value: function () { return seven }
          }
        """,
    "no semicolons": """
        const values = []
        const DROPPED = () => 1
        ;[7].forEach((one) => values.push(one))
        const copy = values
        function separator () {}
        [0].forEach(() => copy)
        exports.value = () => values[0]
        """,
    "prototype alias": """
        function Box() {}
        var proto = Box.prototype;
        proto.get7 = function () { return 7; };
        proto.DROPPED = function () {};
        exports.value = function () { return new Box().get7(); };
        """,
    "computed dispatch": """
        const handlers = {
          onSeven() { return 7; },
        };
        function DROPPED() {}
        exports.value = () => handlers['on' + 'Seven']();
        """,
    "shadowed name": """
        function DROPPED() {}
        exports.value = function () { { let DROPPED = 7; return DROPPED; } };
        """,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_ways_of_writing_a_module(name):
    program, trace = cut(
        {"index.js": LAYOUTS[name]}, {"main.js": b"console.log(require('./index.js').value());"}
    )
    assert trace.stdout == "7\n"
    assert not any("DROPPED" in node for node in trace.graph.nodes), program.files


def test_saved_with_a_byte_order_mark_and_crlf(tmp_path):
    saved = b"\xef\xbb\xbf" + CALCULATOR.replace("not a", "né pas").replace("\n", "\r\n").encode()
    test = b"\xef\xbb\xbfconst lib = require('../caf\xc3\xa9 lib');\r\n"
    test += b"it('x', () => {\r\n  console.log(lib.add(1, 2));\r\n});\r\n"
    candidate = generate(tmp_path, {"café lib.js": saved, "test/a.js": test})["x"]
    program, _ = cut({"café lib.js": saved.decode()}, candidate.driver.files)
    assert b"function later" not in program.files["café lib.js"]
    assert output(candidate) == "3\n"


PRINT = "it('x', () => { console.log(value()); });"
VALUE = "export function value() { return 7; }\n"
PACKAGES = {
    "type: module, exports, imports and a self-reference": {
        "package.json": json.dumps(
            {
                "name": "@a/b",
                "type": "module",
                "exports": {".": {"import": "./src/index.js"}, "./*": "./src/*.js"},
                "imports": {"#seven": "./src/seven.js"},
            }
        ),
        "src/index.js": "export * from '@a/b/value';\nexport * from './other.js';\n",
        "src/value.js": "export { value } from '#seven';\n",
        "src/seven.js": VALUE,
        "src/other.js": "export const other = 1;\n",
        "test/a.js": "import { value, other } from '@a/b';" + PRINT,
    },
    "a checkout without its build, and a test that leaves out extensions": {
        "package.json": '{"main": "dist/index.js"}',
        "src/index.js": "export { value } from './parts/index.js';\n",
        "src/parts/index.js": "export * from './value.js';\n",
        "src/parts/value.js": VALUE,
        "src/__tests__/a.js": "import { value } from '../..';" + PRINT,
    },
    "main, package.json and data": {
        "package.json": '{"main": "lib/entry", "version": "3"}',
        "lib/entry.js": "exports.base = 1;\n",
        "lib/data.json": '{"__proto__": 3}',
        "lib/value.js": "exports.value = () => require('..').base + +require('../package').version"
        " + require('./data').__proto__;\n",
        "test.js": "const { value } = require(__dirname + '/lib/value');" + PRINT,
    },
    "a library with its own main.js": {
        "package.json": '{"name": "own", "main": "main.js"}',
        "main.js": "exports.value = () => 7;\n",
        "main.test.js": "const { value } = require('own');" + PRINT,
    },
    "named imports from CommonJS": {
        "index.js": "Object.assign(exports, { value: () => 7 });\n",
        "a.spec.js": "import { value } from '.';" + PRINT,
    },
    "imported data": {
        "index.mjs": "export const same = (x) => x;\n",
        "test/seven.json": "[7]",
        "test/a.js": "import { same } from '../index.mjs'; import data from './seven.json';"
        "const value = () => same(data[0]);" + PRINT,
    },
    "an optional package": {
        "index.js": "try { require('absent'); } catch {}\nexports.value = () => 7;\n",
        "test.js": "const { value } = require('./');" + PRINT,
    },
}


@pytest.mark.parametrize("name", PACKAGES)
def test_packages_run_on_plain_node_unchanged(tmp_path, name):
    candidate = generate(tmp_path, PACKAGES[name])["x"]
    assert output(candidate) == "7\n"
    for path in candidate.library_files:
        if path.endswith(".js") and path != "lib/data.js":
            assert candidate.program.files[path] == (tmp_path / path.removeprefix("library/")).read_bytes()


TRANSPILED = {
    "vitest, an alias and an import of types alone": {
        "tsconfig.json": '{"extends": "./base"}',
        "base.json": '{"compilerOptions": {"paths": {"~/*": ["./src/*"]}, "target": "esnext"}}',
        "src/index.ts": "import { Big } from 'absent';\nexport { value } from '~/value';\nexport let a: Big;",
        "src/value.ts": "class A { n = 7 }\nexport const value = (): number => new A().n;\n",
        "test/a.test.ts": "import { expect, it } from 'vitest'; import { value } from '../src';"
        "type N = number; it('x', () => { expect(value() as N).toBe(7); console.log(value!()); });",
    },
    "a typed context": {
        "index.cts": "export = () => 7;\n",
        "test.cts": "import test = require('tape'); import value = require('./index');"
        "test('x', (t: test.Test) => { t.equal(value(), 7); console.log(7); t.end(); });",
    },
    "JSX in JavaScript": {
        "view.js": "export const createElement = (type) => type;\nexport default { createElement };\n",
        "seven.js": "import React from './view';\nconst Seven = 7;\nexport const value = () => <Seven />;\n",
        "test.js": "import { value } from './seven';" + PRINT,
    },
    "modules without extensions": {
        "index.js": "export * from './value';\n",
        "value.js": VALUE,
        "test.js": "import { value } from '.';" + PRINT,
    },
}


@pytest.mark.parametrize("name", TRANSPILED)
def test_libraries_that_need_transpiling(tmp_path, name):
    candidate = generate(tmp_path, TRANSPILED[name])["x"]
    assert isinstance(candidate, Candidate), candidate
    trace = run(candidate.program)
    assert (trace.ok, trace.stdout) == (True, "7\n"), trace.evidence


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("bad.js", "function (", reasons.DOES_NOT_PARSE),
        ("bad.js", "exports.a=function(){return 1};" * 40, js_reasons.GENERATED),
        ("bad.js", "function __webpack_require__(id) {}\n", js_reasons.GENERATED),
        ("other.js", "", js_reasons.MISSING_FILE),
    ],
    ids=["syntax", "minified", "bundled", "missing"],
)
def test_an_unusable_file_costs_only_the_tests_that_need_it(tmp_path, path, content, reason):
    test = "const bad = require('./bad'), lib = require('.');"
    test += "it('a', () => bad.a()); it('b', () => lib.add(1, 2));"
    found = generate(tmp_path, {path: content, "index.js": CALCULATOR, "test.js": test})
    assert found["a"].reason == reason
    assert isinstance(found["b"], Candidate)


def test_files_take_turns_and_the_output_repeats(tmp_path):
    test = "const lib = require('..'); it('{0}1', () => lib.add(1, 2)); it('{0}2', () => lib.add(1, 2));"
    files = {"index.js": CALCULATOR, "test/a.js": test.format("a"), "test/b.js": test.format("b")}
    first = generate(tmp_path / "one", files)
    assert list(first) == ["a1", "b1", "a2", "b2"]
    assert first == generate(tmp_path / "two", files)


DEPENDENT = {
    "index.js": "const pad = require('pad/left');\nexports.value = () => pad(7);\nexports.plain = () => 1;\n"
}


def test_the_environment_supplies_packages_and_they_are_recorded(tmp_path):
    source_of(tmp_path / "node_modules", {"pad/package.json": '{"version": "1.2.3"}'})
    files = {
        **DEPENDENT,
        "test.js": "const lib = require('.'); it('a', () => lib.value()); it('b', () => lib.plain());",
    }
    found = generate(tmp_path / "source", files, environment=str(tmp_path / "node_modules"))
    assert [found[title].requirements for title in "ab"] == [("pad==1.2.3",)] * 2
    assert generate(tmp_path / "source", files)["a"].reason == reasons.THIRD_PARTY


def test_a_stand_in_makes_up_for_a_missing_package(tmp_path):
    read = library(tmp_path, DEPENDENT)
    assert read.around(read.targets()[0]).missing_imports == ("pad/left",)
    driver = {
        "main.js": b"console.log(require('./index.js').value());",
        "node_modules/pad/left.js": b"module.exports = (n) => `0${n}`;",
    }
    assert read.slice(driver).missing_imports == ()
    assert printed(read.slice(driver), driver) == "07"


def test_targets_are_what_a_driver_can_call(tmp_path):
    extra = "function hidden() {}\nfunction inner() { hidden(); }\nexports.outer = inner;\n"
    read = library(tmp_path, {**FILES, "lib/extra.js": extra, "examples/demo.js": "exports.demo = () => 1;"})
    targets = {target.node: target for target in read.targets()}
    assert list(targets) == [
        *("index.round", "index.spare", "index.Shape.describe", "index.Shape.toString", "index.Shape.weigh"),
        *("index.Square.area", "index.Square.perimeter", "lib.extra.inner", "unused.default"),
    ]
    assert read.around(targets["lib.extra.inner"]).files == {"lib/extra.js": extra.encode()}


def test_a_file_named_spec_is_test_code_only_if_it_has_tests(tmp_path):
    files = {"helpers/spec.js": "test('adds', () => {});", "spec.js": "exports.version = 3;"}
    layout = Layout(source_of(tmp_path, files))
    assert [path for path in files if layout.is_test_code(path)] == ["helpers/spec.js"]
