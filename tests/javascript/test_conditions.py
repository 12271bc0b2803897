"""What the gate's seeds vary in a JavaScript run."""

import pytest

from tests.javascript.helpers import program_of, run
from traceeval.backend import Conditions, RunOptions
from traceeval.sandbox import Limits, pool
from traceeval_js.tracing.tracer import JavaScriptTracer


def observe(source, **options):
    with pool.borrow(Limits(), confine=True) as sandbox:
        return JavaScriptTracer().run(program_of(source), RunOptions(engine="probe", **options), sandbox)


def test_a_seed_sets_the_clock_the_locale_and_the_time_zone():
    source = """class Day extends Date {}
        const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
        const fixed = new Date(5);
        console.log(Date.now(), +new Day(), locale, timeZone, fixed.constructor === Date, +fixed);"""
    now, made, locale, zone, *rest = run(source, seed=2).stdout.split()
    expected = Conditions.of(2)
    assert 0 <= int(now) - expected.clock * 1000 <= int(made) - expected.clock * 1000 < 600_000
    assert (locale.replace("-", "_"), zone, rest) == (expected.locale, expected.time_zone, ["true", "5"])


def test_under_a_seed_the_clock_shows_that_a_timeout_came_late():
    source = """const start = Date.now();
        for (let i = 0; i < 399; i++) setTimeout(() => {}, 1);
        setTimeout((word) => console.log(word, Date.now() - start >= 100_000), 1, 'late');
        clearTimeout(setTimeout(() => {}, 1e9));
        require('util').promisify(setTimeout)(1);"""
    assert [run(source, seed=seed).stdout.strip() for seed in (0, 1)] == ["late false", "late true"]


@pytest.mark.parametrize(
    ("source", "seeds"),
    [
        ("new globalThis.Date()", 13),
        ("Math.random()", 8),
        ("'a'.localeCompare('b')", 5),
        ("() => Date.now()", 3),
    ],
)
def test_what_a_run_consults_decides_how_many_seeds_it_needs(source, seeds):
    assert observe(source, seed=0).seeds == seeds


def test_calls_are_counted_to_the_end():
    source = "function f(n) { n && f(n - 1); } f(2); process.on('exit', () => f(0));"
    assert observe(source, counts_calls=True).calls == 6
