"""Random chains of calls, each made in a different way, whose edges are known by construction."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.javascript.helpers import run

# How function F is defined around its BODY, how it is called, and the node that holds the body.
FORMS = [
    ("function F() { BODY }", "F()", "F"),
    ("function F() { 'use strict'\nBODY }", "[1].forEach(F)", "F"),
    ("const F = () => { BODY };", "F.call(null)", "F"),
    ("const F = function F_own() { BODY };", "Reflect.apply(F, null, [])", "F_own"),
    ("const F = { get p() { BODY } };", "F.p", "F.p"),
    ("const F = { set p(v) { BODY } };", "F.p = 1", "F.p"),
    ("const F = { toString() { BODY; return ''; } };", "`${F}`", "F.toString"),
    ("function F(a = (() => 0).length, { b } = {}) { BODY }", "F``", "F"),
    ("function F() { var F_dup; BODY; function F_dup() {} }", "eval('F()')", "F"),
    ("class F { constructor() { BODY } }", "new F()", "F.constructor"),
    ("class F extends Map { constructor() { super(); () => this; BODY } }", "new F()", "F.constructor"),
    ("class F { static #é() { BODY } static go = this.#é; }", "F.go()", "F.#é"),
    ("function* F() { yield 1; BODY }", "[...F()]", "F"),
    ("function* F() { try { yield* [1, 2]; } finally { BODY } }", "{ const [_] = F(); }", "F"),
    ("function* F() { do { yield; BODY } while (false); }", "{ const g = F(); g.next(); g.next(); }", "F"),
    ("async function F() { BODY; await 0; }", "F()", "F"),
    ("async function F() { await {}; BODY }", "F()", "F"),
    ("async function F() { try { await Promise.reject(); } catch { BODY } }", "F()", "F"),
    ("async function F() { for await (const x of [1]) { BODY } }", "F()", "F"),
    ("async function* F() { BODY; return 1; }", "F().next()", "F"),
    ("function F() { BODY; throw 1; }", "try { F(); } catch {}", "F"),
]
SIZE = 24


@st.composite
def programs(draw):
    forms = [[part.replace("F", f"f{i}") for part in draw(st.sampled_from(FORMS))] for i in range(SIZE)]
    gap = draw(st.sampled_from([" ", "\n", "\r\n", " /* 😀 */ "]))
    # Each function has an earlier caller, so all run; a few have two.
    callers = [{draw(st.integers(-1, i - 1)), *draw(st.sets(st.just(-1)))} for i in range(SIZE)]

    def body(caller):
        return f";{gap}".join(
            [f"console.log({caller})", *(forms[i][1] for i in range(SIZE) if caller in callers[i])]
        )

    source = gap.join([*(form[0].replace("BODY", body(i)) for i, form in enumerate(forms)), body(-1)])
    names = {-1: "main"} | {i: f"main.{form[2]}" for i, form in enumerate(forms)}
    return source, {(names[caller], names[i]) for i in range(SIZE) for caller in callers[i]}


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(programs())
def test_both_engines_see_the_calls_and_change_no_output(case):
    source, expected = case
    untraced = run(source, None)
    assert untraced.ok, untraced.evidence
    for engine in ("probe", "inspector"):
        trace = run(source, engine)
        assert trace.ok, trace.evidence
        assert trace.graph.edges == expected
        assert trace.stdout == untraced.stdout
