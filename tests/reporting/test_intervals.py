import pytest

from benchmarks.intervals import simulate
from traceeval.reporting.figures import difference
from traceeval.reporting.marking import Program
from traceeval.reporting.tally import Counts


def test_intervals_cover_the_truth_and_equal_models_are_seldom_told_apart():
    coverage, false_alarms = simulate(10, uneven=True, trials=200)
    assert 0.92 <= coverage <= 0.99
    assert 0.01 <= false_alarms <= 0.09


def counts(rights):
    made = Counts()
    for number, right in enumerate(rights):
        program = Program(str(number), "python", str(number), 0, None, 0)
        made.add(program, [(right, 20 - right, 20 - right, 0, 0, 0, 0, 1)])
    return made


def test_pairing_finds_a_small_steady_gain_among_uneven_programs():
    paired = difference(counts(range(1, 21)), counts(range(20)), "resolved")
    assert paired.interval == pytest.approx((0.05, 0.05))
    assert paired.p_value < 0.01


def test_two_programs_prove_nothing():
    assert difference(counts([20, 20]), counts([0, 0]), "resolved").p_value == pytest.approx(0.5, abs=0.05)


def test_a_run_does_not_differ_from_itself():
    paired = difference(counts(range(20)), counts(range(20)), "resolved")
    assert (paired.difference, paired.interval, paired.p_value) == (0, (0, 0), 1)
