import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headstart.forecast.mixture import MixtureForecasts


def one(last_yaw_deg, *components):
    return MixtureForecasts(np.array([last_yaw_deg]), np.zeros((1, 1, 2)), np.float32([[components]]))


def test_a_narrow_component_lands_in_the_cell_of_its_direction():
    grid = one(80.0, (1, 12.5, 42.5, 0.1, 0.1)).probabilities()[0, 0]
    # 92.5° right is 54.5 cells from the left edge, and 42.5° up is 9.5 from the top.
    assert grid[9, 54] == pytest.approx(1, abs=1e-6)


def test_mass_at_the_wrap_falls_on_both_edges_as_a_logistic_does():
    columns = one(180.0, (1, 0, 0, 5, 5)).probabilities()[0, 0].sum(axis=0)
    assert columns[[0, -1]] == pytest.approx(1 / (1 + np.exp(-1)) - 0.5, abs=1e-5)


@given(st.floats(-1e6, 1e6), st.floats(-900, 900), st.floats(-90, 90), st.floats(0.15, 1500), st.floats(0.15, 1500))
def test_any_component_is_a_distribution(last_yaw_deg, turn_deg, pitch_deg, yaw_scale_deg, pitch_scale_deg):
    grid = one(last_yaw_deg, (1, turn_deg, pitch_deg, yaw_scale_deg, pitch_scale_deg)).probabilities()
    assert grid.min() >= 0
    assert grid.sum() == pytest.approx(1, abs=1e-4)


def test_samples_follow_the_grid_at_the_wrap_and_the_pole():
    forecasts = one(170.0, (0.7, 5, 80, 8, 12), (0.3, -60, -10, 120, 30))
    yaw_deg, pitch_deg = forecasts.sample(0, 0, 200_000, np.random.default_rng(0))
    counts = np.histogram2d(-pitch_deg, yaw_deg, (36, 72), [(-90, 90), (-180, 180)])[0]
    assert counts.sum() == 200_000
    assert np.abs(counts / 200_000 - forecasts.probabilities()[0, 0]).max() < 0.001


@pytest.mark.parametrize("viewers", [0, 1, 40])
def test_blend_is_the_weighted_sum_over_horizons(viewers):
    rng = np.random.default_rng(0)
    mixture = rng.uniform([0, -200, -90, 1, 1], [1, 200, 90, 90, 40], (viewers, 9, 3, 5)).astype(np.float32)
    forecasts = MixtureForecasts(rng.uniform(-999, 999, viewers), np.zeros((viewers, 9, 2)), mixture)
    weights = rng.random((viewers, 9))
    blended = forecasts.blend(weights)
    assert blended.dtype == np.float32
    np.testing.assert_allclose(blended, np.einsum("vh,vhrc->vrc", weights, forecasts.probabilities()), atol=1e-6)
