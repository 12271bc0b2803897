"""Each assertion is written twice, as `before«right|wrong»after`, and must pass once and fail once."""

import json
import re

import pytest

from tests.javascript.converting.support import CALCULATOR, driver, generate, node

CASES = {
    "const test = require('tape');": r"""
        t.«ok|notOk»(1)
        t.equal(1, «1|'1'», 'message')
        t.notEqual(0, «1|-0»)
        t.looseEqual(1, «'1'|2»)
        t.deepEqual([1], [«1|'1'»])
        t.notDeepEqual([1], [«2|1»])
        t.match('ab', /«a|c»/)
        t.error(«null|new Error()»)
        t.throws(«bad|good», 'message')
        t.throws(bad, /«TypeError|RangeError»/)
        t.doesNotThrow(«good|bad»)
        """,
    "const { test } = require('tap');": r"""
        t.same([1], [«'1'|2»])
        t.type(good(), «'number'|Date»)
        t.match({ a: { b: 1, c: 2 } }, { a: { b: «1|2» } })
        t.match('abc', «'b'|/d/»)
        t.throws(bad, new TypeError(«'not a number'|'other'»))
        t.throws(bad, { name: «'TypeError'|'Error'» })
        """,
    "const test = require('ava');": r"""
        t.true(«true|1»)
        t.falsy(«0|1»)
        t.not(1, «2|1»)
        t.like({ a: 1, b: 2 }, { a: «1|2» })
        t.regex('a', /«a|b»/)
        t.throws(bad, { message: «'not a number'|'number'» })
        t.notThrows(«good|bad»)
        """,
    "const { expect } = require('@jest/globals');": r"""
        expect(0).toBe(«0|-0»)
        expect({ a: [1] }).toEqual({ a: [«1|'1'»] })
        expect(new (class { a = 1; })()).not.toEqual({ a: «2|1» })
        expect([new (class { a = 1; })()]).toEqual([{ a: «1|2» }])
        expect(new (class { a = 1; })()).«toEqual|toStrictEqual»({ a: 1 })
        expect(«0|undefined»).toBeDefined()
        expect(1 + 1).toBeGreaterThan(«1|2»)
        expect(0.1 + 0.2).toBeCloseTo(«0.3|0.31»)
        expect(0.31).toBeCloseTo(0.3, «1|2»)
        expect([1]).toHaveLength(«1|2»)
        expect(new Set([1])).toContain(«1|2»)
        expect([{ a: 1 }]).toContainEqual({ a: «1|2» })
        expect('a.c').toMatch(«'.c'|'..c'»)
        expect({ a: { b: 1 } }).toHaveProperty('a.b', «1|2»)
        expect({ a: {} }).«not.|»toHaveProperty('a.b')
        expect({ a: 1, b: 2 }).toMatchObject({ b: «2|1» })
        expect(bad).toThrow(«'a number'|'a.number'»)
        expect(bad).toThrow(«TypeError|RangeError»)
        expect(bad).toThrow(Messages.«Right|Wrong»)
        expect(bad).toThrow([«'number'|/word/»][0])
        expect(«good|bad»).not.toThrow()
        expect(count()).toContain(«1|2»)
        """,
    "const { expect, assert } = require('chai'); require('chai').use(plugIn).should();": r"""
        expect([1]).to.«deep.|»equal([1])
        expect(«-0|false»).to.equal(0)
        expect(«true|1»).to.be.true
        expect(«null|0»).to.not.exist
        expect(«[]|[1]»).to.be.an('array').that.is.empty
        expect(«{}|[]»).to.be.an('object')
        expect(good()).to.be.within(«2|4», 5)
        expect('abc').to.have.length.above(«2|3»)
        expect({ a: 1 }).to.have.property('a', «1|2»)
        expect({ a: 1 }).to.not.have.property(«'b'|'a'»)
        expect({ a: [1] }).to.have.property('a').with.lengthOf(«1|2»)
        expect({ a: [1] }).to.have.nested.property('a[0]', «1|2»)
        expect({ a: 1, b: 2 }).to.«include|have».keys('a')
        expect([1, 2]).to.have.members([2, «1|2»])
        expect({ a: 1, b: 2 }).to.include({ a: «1|2» })
        expect(bad).to.throw(TypeError, «'number'|'word'»)
        expect(bad).to.throw().with.property('name', «'TypeError'|'Error'»)
        good().should.«not.|»equal(4)
        assert(«1|0», 'message')
        assert.isAbove(2, «1|2»)
        assert.typeOf([], «'array'|'object'»)
        assert.throws(bad, /«number|word»/)
        """,
    "const should = require('should');": r"""
        good().should.be.a.«Number|String»()
        good().should.be.exactly(3).and.be.above(«2|3»)
        should([[1]]).containEql([«1|2»])
        should.not.exist(«null|0»)
        bad.should.throw(«'not a number'|'number'»)
        """,
    "const expect = require('expect.js');": r"""
        expect(1).to.be(«1|'1'»)
        expect([1]).to.eql([«'1'|2»])
        expect({ a: 1, b: 2 }).to.«|only.»have.key('a')
        expect(bad).to.throwError((error) => { expect(error).to.be.a(«TypeError|RangeError»); })
        """,
}
HELPERS = """
const lib = require('..');
const good = () => lib.add(1, 2), bad = () => lib.add('');
const Messages = { Right: 'number', Wrong: 'word' };
let calls = 0;
const count = () => [++calls];
"""
# One process for all: these programs are synchronous, so a failure is an error thrown by `require`.
RUN_ALL = """
const failure = (path) => { try { require(path); return null; } catch (error) { return error.name; } };
console.log(JSON.stringify(process.argv.slice(1).map(failure)));
"""


@pytest.mark.parametrize("opening", CASES)
def test_right_passes_and_wrong_fails(tmp_path, opening):
    lines = [line.strip() for line in CASES[opening].strip().splitlines()]
    variants = [re.sub(r"«(.*?)\|(.*?)»", side, line) for line in lines for side in (r"\1", r"\2")]
    parameter = "t" if lines[0].startswith("t.") else ""
    ending = "t.end();" if "'tap" in opening else ""
    tests = [
        f"test('{n}', ({parameter}) => {{ good(); {code}; {ending} }});" for n, code in enumerate(variants)
    ]
    found = generate(tmp_path, {"index.js": CALCULATOR, "test/all.js": "\n".join([opening, HELPERS, *tests])})
    assert [one for one in found.values() if not hasattr(one, "program")] == []
    for title, candidate in found.items():
        (tmp_path / title).mkdir()
        candidate.program.write_to(tmp_path / title)
    done = node("-e", RUN_ALL, *(str(tmp_path / title / "main.js") for title in found), cwd=tmp_path)
    outcomes = zip(variants, found.values(), json.loads(done.stdout), strict=True)
    for position, (code, candidate, failure) in enumerate(outcomes):
        # Where a test expects one error and gets another, that error itself comes out.
        expected = ("AssertionError", "TypeError" if "bad" in code else "") if position % 2 else (None,)
        assert failure in expected, f"{code}\n{driver(candidate)}"
