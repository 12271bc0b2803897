"""In every style a right test passes, and a wrong or unfinished one fails."""

import re

import pytest

from tests.javascript.converting.support import CALCULATOR, driver, generate, output, run
from traceeval.backend import reasons
from traceeval.backend.reasons import MOCKS

STYLES = {
    "tape": """
        const test = require('tape');
        test('right', (t) => { t.equal(lib.add(1, 2), 3); t.end(); });
        test('right later', (t) => { t.plan(2); lib.later(1, (e, v) => { t.error(e); t.equal(v, 1); }); });
        test('right promise', async (t) => { t.equal(await lib.promised(1), 1); });
        test('right helper', (t) => { sums(t, 3); t.end(); });
        test('right destructured', ({ equal, end }) => { equal(lib.add(1, 2), 3); end(); });
        test('right value', (t) => { t.plan(2); if (t.ok(lib.add(1, 2))) t.pass(); });
        test('wrong', (t) => { t.equal(lib.add(1, 2), 4); t.end(); });
        test('wrong helper', (t) => { sums(t, 4); t.end(); });
        test('wrong and swallowed', (t) => { lib.quietly(() => t.equal(1, 2)); t.end(); });
        test('wrong and caught', (t) => { try { lib.add(1, 2); t.fail(); } catch (e) { t.ok(e); } t.end(); });
        test('wrong plan', (t) => { t.plan(2); t.equal(lib.add(1, 2), 3); });
        test('wrong end', (t) => { lib.later(1, () => t.end(new Error('no'))); });
        test('never ends', (t) => { lib.later(1, () => t.pass()); });
        test('never settles', async (t) => { lib.add(1, 2); await new Promise(() => {}); });
        test('never, as it exits', (t) => { t.plan(1); lib.add(1, 2); process.exit(0); });
        function sums(check, total) { check.equal(lib.add(1, 2), total); }
        """,
    "tap": """
        const tap = require('tap');
        tap.test('right', (t) => { t.same([lib.add(1, 2)], ['3']); t.end(); });
        tap.test('right rejection', async (t) => { t.rejects(lib.promised('x'), /not a number/); });
        tap.test('wrong', (t) => { t.strictSame([lib.add(1, 2)], ['3']); t.end(); });
        tap.test('wrong rejection', async (t) => { t.rejects(lib.promised(1)).catch(() => {}); });
        tap.test('never ends', (t) => { t.equal(lib.add(1, 2), 3); });
        """,
    "mocha": """
        const assert = require('assert');
        it('right', function () { this.timeout(50); assert.equal(lib.add(1, 2), 3); });
        it('right later', (done) => lib.later(1, done)).timeout(50);
        it('right promise', () => lib.promised(1).then((v) => assert.equal(v, 1)));
        it('wrong', () => { assert.equal(lib.add(1, 2), 4); });
        it('wrong after done', (done) => { done(); assert.equal(lib.add(1, 2), 4); });
        it('wrong error', (done) => { lib.later(1, () => done(new Error('no'))); });
        it('wrong, done twice', (done) => { lib.later(1, () => { done(); done(); }); });
        it('never done', (done) => { lib.later(1, () => {}); });
        it('never settles', () => new Promise(() => lib.add(1, 2)));
        """,
    "jest": """
        test('right', () => { expect(lib.add(1, 2)).toBe(3); });
        test('right promise', () => expect(lib.promised(1)).resolves.toEqual(1));
        test('right rejection', async () => { await expect(lib.promised('')).rejects.toThrow('a number'); });
        test('right reason', () => expect(lib.promised('')).rejects.toBeInstanceOf(TypeError));
        test('right count', () => { expect.assertions(1); lib.later(1, (e) => expect(e).toBeNull()); });
        test('wrong', () => { expect(lib.add(1, 2)).toBe(4); });
        test('wrong promise', () => expect(lib.promised(1)).resolves.toEqual(2));
        test('wrong rejection', () => expect(lib.promised(1)).rejects.toBeDefined());
        test('wrong count', () => {
          expect.assertions(1);
          try { lib.add(1, 2); } catch (e) { expect(e).toBeTruthy(); }
        });
        test('wrong, no assertion', () => { expect.hasAssertions(); lib.add(1, 2); });
        test('never done', (done) => { lib.add(1, 2); });
        """,
    "vitest": """
        import { expect, it, assert } from 'vitest';
        it('right', () => { expect(lib.add(1, 2)).toBe(3); expect(1).to.equal(1); assert.isTrue(true); });
        it.concurrent('right context', async ({ expect }) => { expect(await lib.promised(1)).toBe(1); });
        it('wrong', () => { expect(lib.add(1, 2)).not.toBe(3); });
        it('never settles', async () => { lib.add(1, 2); await new Promise(() => {}); });
        """,
    "ava": """
        import test from 'ava';
        test.beforeEach((t) => { t.context = { one: 1 }; });
        const macro = (t, total) => { t.is(lib.add(1, 2), total); };
        test('right', (t) => { t.is(lib.add(t.context.one, 2), 3); });
        test('right macro', macro, 3);
        test.serial('right error', async (t) => {
          const error = await t.throwsAsync(lib.promised(''), { instanceOf: TypeError });
          t.is(error.message, t.throws(() => lib.add(''), { message: /number/ }).message);
        });
        test('wrong', (t) => { t.is(lib.add(1, 2), 4); });
        test('wrong macro', macro, 4);
        test('wrong error', (t) => t.throwsAsync(lib.promised(''), { instanceOf: RangeError }));
        test('never settles', async (t) => { t.is(lib.add(1, 2), 3); await new Promise(() => {}); });
        test.cb('never ends', (t) => { t.is(lib.add(1, 2), 3); });
        """,
    "node:test": """
        const { test } = require('node:test');
        const assert = require('node:assert/strict');
        test('right', (t) => { t.assert.equal(lib.add(1, 2), '3'); });
        test('right later', (t, done) => { t.plan(1); lib.later(1, (e) => done(t.assert.ifError(e))); });
        test('wrong', () => { assert.equal(lib.add(1, 2), '3'); });
        test('wrong plan', (t) => { t.plan(2); t.assert.ok(lib.add(1, 2)); });
        test('never done', (t, done) => { lib.add(1, 2); });
        test('never settles', async () => { lib.add(1, 2); await new Promise(() => {}); });
        """,
}
LEFTOVER = re.compile(r"'(tape?|ava|vitest|chai|node:test)'|\b(expect|describe|it|test)[.(]|\bt\.\w+\(")


def tests_in(folder, code, **more):
    loading = "import lib from '../index.js';" if "import " in code else "const lib = require('..');"
    return generate(folder, {"index.js": CALCULATOR, "test/all.js": loading + code, **more})


tests_in.__test__ = False


@pytest.mark.parametrize("style", STYLES)
def test_only_right_tests_pass(tmp_path, style):
    candidates = tests_in(tmp_path, STYLES[style])
    assert len(candidates) == len(re.findall(r"\('(right|wrong|never)", STYLES[style]))
    for title, candidate in candidates.items():
        done = run(candidate)
        assert (done.returncode == 0) == title.startswith("right"), driver(candidate) + done.stderr
        assert not re.search("ReferenceError|SyntaxError|is not a function", done.stderr), done.stderr
        assert not LEFTOVER.search(driver(candidate))


def test_a_simple_test_keeps_nothing_of_its_framework(tmp_path):
    assert driver(tests_in(tmp_path, STYLES["tape"])["right"]).splitlines() == [
        "const assert = require('node:assert');",
        "const lib = require('./index.js');",
        "const runTest = () => { assert.strictEqual(lib.add(1, 2), 3);  };",
        "runTest();",
    ]


def test_hooks_run_in_order_and_share_state(tmp_path):
    code = """
        const log = (word) => console.log(word), name = 'outer';
        describe('a', function () {
          after(() => log('after all'));
          afterEach(() => log('after ' + name));
          beforeEach(function (done) { this.seen = 2; lib.later(1, () => { log(name); done(); }); });
          before(async () => log('before all'));
          describe('b', () => {
            var name = 'inner';
            beforeEach(() => log(name));
            afterEach(() => log('after ' + name));
            it('c', function () { log(this.seen + last); });
          });
          describe('other', () => { beforeEach(() => log('not mine')); it('d', () => {}); });
        });
        const last = 40;
        """
    assert output(tests_in(tmp_path, code)["a > b > c"]).splitlines() == [
        *("before all", "outer", "inner", "42", "after inner", "after outer", "after all"),
    ]


def test_generated_tests_keep_the_code_that_generates_them(tmp_path):
    code = """
        function behaves(n) { it('shared', () => console.log(lib.add(n, n))); }
        [1, 2].forEach((n) => describe('each', () => {
          let m;
          beforeEach(() => { m = n * 10; });
          it('loop', () => console.log(lib.add(m, n)));
        }));
        behaves(4);
        for (const n of []) it('empty', () => lib.add(n, n));
        test.each([[1, 2], [3, 4]])('row', (a, b) => console.log(lib.add(a, b)));
        const table = [5, 6];
        test.each(table)('table', (a) => console.log(lib.add(a, 0)));
        describe.each(table)('suite', (a) => { it('inside', () => console.log(lib.add(a, 1))); });
        """
    found = tests_in(tmp_path, code.replace("[1, 2].forEach", ";[1, 2].forEach"))
    assert "never finished" in run(found.pop("empty")).stderr
    assert {title: output(candidate).split() for title, candidate in found.items()} == {
        "each > loop": ["11", "22"],
        "behaves(4); > shared": ["8"],
        "row [0]": ["3"],
        "row [1]": ["7"],
        "table": ["5", "6"],
        "suite > inside": ["6", "7"],
    }


def test_subtests_become_programs_and_their_parent_still_counts(tmp_path):
    code = """
        const test = require('tape');
        test('good', (t) => {
          t.plan(3);
          const one = lib.add(1, 0);
          t.equal(one, 1);
          t.test('a', (st) => { st.teardown(() => console.log('down')); st.equal(one, 1); st.end(); });
          t.test('b', (st) => { st.equal(lib.add(one, 1), 3); st.end(); });
        });
        test('short', (t) => { t.plan(3); t.ok(lib); t.test('c', (st) => st.end()); });
        """
    found = tests_in(tmp_path, code)
    assert output(found["good > a"]) == "down\n"
    assert {title for title, one in found.items() if run(one).returncode} == {
        "good > b",
        "short",
        "short > c",
    }


@pytest.mark.parametrize(("total", "status"), [(3, 0), (4, 1)])
@pytest.mark.parametrize(
    "opening", ["const t = require('tap'); t", "const assert = require('assert'); assert"]
)
def test_a_file_of_bare_assertions_is_one_test(tmp_path, opening, total, status):
    found = tests_in(tmp_path, f"{opening}.equal(lib.add(1, 2), {total});")
    assert run(found["(top level)"]).returncode == status


def test_a_script_keeps_a_check_whose_result_it_ignores(tmp_path):
    code = """
        const assert = require('assert'), four = (n) => assert.equal(n, 4);
        assert.ok(lib);
        const ignored = four(lib.add(1, 2));
        """
    assert "AssertionError" in run(tests_in(tmp_path, code)["(top level)"]).stderr


def test_helpers_are_rewritten_and_belong_to_the_driver(tmp_path):
    files = {
        "package.json": '{"devDependencies": {"tape": "5"}}',
        "test/util.js": "exports.sums = (t, n) => { t.equal(require('..').add(1, 2), n); };",
        "test/setup.js": "global.three = require('./data.json').three;",
        "test/data.json": '{"three": 3}',
    }
    code = """
        const test = require('tape'), { sums } = require('./util');
        test('right', (t) => { sums(t, three); t.end(); });
        test('wrong', (t) => { sums(t, 4); t.end(); });
        """
    found = tests_in(tmp_path, code, **files)
    assert output(found["right"]) == ""
    assert "AssertionError" in run(found["wrong"]).stderr
    assert found["right"].library_files == {"index.js"}


def test_a_universal_wrapper_hands_over_the_assertion_library(tmp_path):
    code = """
        (function (factory) { factory(require('..'), require('expect.js')); })(function (lib, expect) {
          it('right', function () { expect(lib.add(1, 2)).to.be(3); });
          it('wrong', function () { expect(lib.add(1, 2)).to.be(4); });
        });
        """
    assert [run(one).returncode for one in tests_in(tmp_path, code).values()] == [0, 1]


def test_what_cannot_be_rewritten_costs_only_its_own_test(tmp_path):
    code = """
        const sinon = require('sinon'), spy = jest.fn();
        it.skip('skipped', () => lib.add(1, 2));
        it('pending');
        it('mock', () => { spy(lib.add(1, 2)); });
        it('snapshot', () => { expect(lib.add(1, 2)).toMatchSnapshot(); });
        it('custom', () => { expect(lib.add(1, 2)).toBeOdd(); });
        it('asymmetric', () => { expect(lib.add(1, 2)).toEqual(expect.any(Number)); });
        it('plug-in', () => { expect(lib.promised(1)).to.eventually.equal(1); });
        it('package', () => { sinon.spy(lib); });
        it('idle', () => { expect(1).toBe(1); });
        expect.extend({ toBeOdd() {} });
        afterEach(() => jest.restoreAllMocks());
        (lib.add ? it : it.skip)('fine', () => { lib.add(1, 2); });
        """
    assert {title: getattr(one, "reason", None) for title, one in tests_in(tmp_path, code).items()} == {
        **dict.fromkeys(["skipped", "pending"], reasons.MARKED_SKIP),
        **dict.fromkeys(["mock", "snapshot"], MOCKS),
        **dict.fromkeys(["custom", "asymmetric", "plug-in"], reasons.UNSUPPORTED),
        "package": reasons.THIRD_PARTY,
        "idle": reasons.NO_LIBRARY_CODE,
        "fine": None,
    }


def test_local_names_are_not_taken_for_the_framework(tmp_path):
    code = """
        const test = require('tape')
        const util = 'mine', actual = 1
        test('names', function (assert) {
          const t = { equal: (a) => console.log(a) }
          t.equal(util)
          assert.comment('gone')
          ;[1].forEach((assert) => console.log(assert))
          assert.equal(lib.add(actual, 1), 2)
          assert.end()
        })
        """
    assert output(tests_in(tmp_path, code)["names"]).split() == ["mine", "1"]
