import math

import pytest

from benchmarks.intervals import simulate, simulate_horizon
from traceeval.reporting.figures import averages, difference
from traceeval.reporting.marking import Program
from traceeval.reporting.statistics import holm
from traceeval.reporting.tally import Counts


@pytest.mark.parametrize(
    ("languages", "repositories"),
    [(1, 3), *(pytest.param(*each, marks=pytest.mark.heavy) for each in [(1, 2), (1, 10), (3, 2)])],
)
def test_intervals_cover_the_truth_and_equal_models_are_seldom_told_apart(languages, repositories):
    for found in simulate(repositories, uneven=True, trials=100, languages=languages).values():
        assert min(found["given"], found["coverage"], found["paired coverage"]) >= 0.9
        assert found["false alarms"] <= 0.09


def test_the_horizons_interval_covers_the_truth_and_three_repositories_often_bound_it():
    found = simulate_horizon(3, trials=60)
    assert found["coverage"] >= 0.9
    assert found["bounded"] >= 0.3


def test_the_interval_of_even_repositories_is_students_on_the_logit_scale():
    # F1 is 0.4, 0.5 and 0.6, so the standard error is 0.1 / sqrt(3), and the logit's slope is 4.
    reach = 4.303 * 0.1 / 3**0.5 * 4
    ends = [1 / (1 + math.exp(sign * reach)) for sign in (1, -1)]
    assert averages(counts([8, 10, 12]), "resolved").macro.intervals["f1"] == pytest.approx(ends)


def test_a_few_repositories_that_agree_exactly_give_no_interval():
    assert averages(counts([20, 20, 20]), "resolved").macro.intervals == {}


def test_holms_correction_keeps_the_order_and_stops_at_one():
    assert holm([0.04, 0.01, 0.011, 0.6, 0.7]) == pytest.approx([0.12, 0.05, 0.05, 1, 1])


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
    assert difference(counts([20, 20]), counts([0, 0]), "resolved").p_value == 0.5


def test_a_run_does_not_differ_from_itself():
    paired = difference(counts(range(20)), counts(range(20)), "resolved")
    assert (paired.difference, paired.interval, paired.p_value) == (0, (0, 0), 1)
