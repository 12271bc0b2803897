import json

import pytest

from tests.javascript.harness.support import CALCULATOR, generate, output, source_of
from traceeval.backend import Candidate, HarnessOptions, Program, count_lines, reasons
from traceeval_js.slicing import reasons as js_reasons
from traceeval_js.slicing.library import JavaScriptSlicer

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


def library(folder, files, max_lines=400, environment=None):
    options = HarnessOptions(max_lines=max_lines, environment=environment)
    return JavaScriptSlicer().read(source_of(folder, files), options)


def printed(sliced, driver):
    program = Program({**sliced.files, **driver})
    return output(Candidate(program=program, library_files=frozenset(), file="", test="")).strip()


def is_subsequence(part: bytes, whole: bytes) -> bool:
    lines = iter(whole.splitlines(keepends=True))
    return all(line in lines for line in part.splitlines(keepends=True))


def test_a_tight_budget_keeps_only_what_is_reachable(tmp_path):
    sliced = library(tmp_path, FILES, max_lines=0).slice(USE_SQUARE)
    kept = sliced.files["index.js"].decode()
    assert [word for word in ("spare", "perimeter", "weigh", "heavy", "Rounds") if word in kept] == []
    assert "Copyright" in kept
    assert printed(sliced, USE_SQUARE) == "shape 4"


def test_uncalled_code_stays_while_there_is_room(tmp_path):
    least = count_lines(library(tmp_path, FILES, max_lines=0).slice(USE_SQUARE).files) + 1
    sizes = []
    for budget in range(least, least + 30, 3):
        sliced = library(tmp_path, FILES, max_lines=budget).slice(USE_SQUARE)
        sizes.append(count_lines({**sliced.files, **USE_SQUARE}))
        assert budget - 6 < sizes[-1] <= budget or sliced.files["index.js"] == SHAPES.encode()
        assert is_subsequence(sliced.files["index.js"], SHAPES.encode())
        assert printed(sliced, USE_SQUARE) == "shape 4"
    assert sizes[-1] == count_lines({path: text.encode() for path, text in FILES.items()}) + 1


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
def test_ways_of_writing_a_module(tmp_path, name):
    driver = {"main.js": b"console.log(require('./index.js').value());"}
    sliced = library(tmp_path, {"index.js": LAYOUTS[name]}, max_lines=0).slice(driver)
    assert not any(b"DROPPED" in line for line in sliced.files["index.js"].splitlines() if b"let" not in line)
    assert printed(sliced, driver) == "7"


def test_saved_with_a_byte_order_mark_and_crlf(tmp_path):
    saved = b"\xef\xbb\xbf" + CALCULATOR.replace("not a", "né pas").replace("\n", "\r\n").encode()
    test = b"\xef\xbb\xbfconst lib = require('../caf\xc3\xa9 lib');\r\n"
    test += b"it('x', () => {\r\n  console.log(lib.add(1, 2));\r\n});\r\n"
    candidate = generate(tmp_path, {"café lib.js": saved, "test/a.js": test}, max_lines=16)["x"]
    assert is_subsequence(candidate.program.files["café lib.js"], saved)
    assert candidate.program.files["café lib.js"] != saved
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
        "src/other.js": "import 'absent';\nexport const other = 1;\n",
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
        assert is_subsequence(
            candidate.program.files[path], (tmp_path / path.removeprefix("library/")).read_bytes()
        )


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("bad.js", "function (", reasons.DOES_NOT_PARSE),
        ("bad.js", "exports.a=function(){return 1};" * 40, js_reasons.GENERATED),
        ("bad.js", "function __webpack_require__(id) {}\n", js_reasons.GENERATED),
        ("bad.js", "exports.a = () => <b>x</b>;\n", js_reasons.TYPESCRIPT),
        ("bad.ts", "export const a: number = 1;\n", js_reasons.TYPESCRIPT),
        ("bad.js", "exports.a = () => [\n" + "1,\n" * 400 + "];\n", reasons.TOO_LONG),
        ("bad.js", "export { add as a } from './index';", js_reasons.NEEDS_BUNDLER),
        ("other.js", "", js_reasons.MISSING_FILE),
    ],
    ids=["syntax", "minified", "bundled", "jsx", "typescript", "long", "extensionless", "missing"],
)
def test_an_unusable_file_costs_only_the_tests_that_need_it(tmp_path, path, content, reason):
    test = "const bad = require('./bad'), lib = require('.');"
    test += "it('a', () => bad.a()); it('b', () => lib.add(1, 2));"
    found = generate(tmp_path, {path: content, "index.js": CALCULATOR, "test.js": test, "x.test.ts": ""})
    assert found["a"].reason == reason
    assert found["x.test.ts"].reason == js_reasons.TYPESCRIPT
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
    assert [found[title].requirements for title in "ab"] == [("pad==1.2.3",), ()]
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
    shown = read.around(targets["index.Square.perimeter"]).files["index.js"]
    assert b"  Square,\n" in shown
    assert b"function spare" in shown
    assert b"weigh" not in shown
