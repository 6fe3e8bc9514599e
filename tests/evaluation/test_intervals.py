import numpy as np
import pytest

from headstart.evaluation.intervals import mean_interval, ratio_interval


def test_a_means_interval_is_about_two_standard_errors_each_way():
    values = np.random.default_rng(0).normal(5, 2, 400)
    reach = 1.96 * values.std() / 20
    expected = values.mean() + np.array([0, -reach, reach])
    assert mean_interval(values, np.arange(400)) == pytest.approx(expected, abs=0.02)


def test_more_rows_of_the_same_viewers_do_not_narrow_it():
    values, viewers = [1.0, 4, 2, 8, 5], list("abcde")
    assert mean_interval(values * 50, viewers * 50) == pytest.approx(mean_interval(values, viewers))


def test_a_ratio_is_of_sums():
    assert ratio_interval([1, 1], [1, 9], ["a", "b"]).value == pytest.approx(0.2)


def test_pairing_cancels_what_viewers_share():
    assert ratio_interval([1, 10, 100], [2, 20, 200], list("abc")) == pytest.approx((0.5, 0.5, 0.5))


def test_what_the_data_cannot_give_is_none():
    assert mean_interval([1, 3], ["a", "a"]) == (2, None, None)
    assert ratio_interval([1, 3], [0, 0], ["a", "b"]) == (None, None, None)
    assert ratio_interval([1, 3], [0, 2], ["a", "b"]) == (2, 1.5, None)


def test_strata_give_a_geometric_mean_but_never_a_zero_that_hides_the_others():
    assert ratio_interval([1, 3, 32, 32], [1] * 4, list("abab"), strata=list("xxyy")).value == 8
    assert ratio_interval([0, 0, 32, 32], [1] * 4, list("abab"), strata=list("xxyy")).value is None
