from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headstart.forecast.interface import HORIZONS_S, History
from headstart_trainer.forecaster.augment import upsample, vary
from headstart_trainer.forecaster.examples import draw_examples
from tests.heads import steady_turn, wandering


@given(st.integers(0, 10_000), st.integers(30, 550))
def test_augmenting_never_lets_the_future_into_the_past(seed, changed_from):
    trace = wandering(0)
    other_future_deg = trace.yaw_deg + 50 * (np.arange(len(trace.t_s)) >= changed_from)
    (one, starts), (other, _) = (
        vary(History(trace.t_s, yaw_deg, trace.pitch_deg), np.random.default_rng(seed))
        for yaw_deg in (trace.yaw_deg, other_future_deg)
    )
    assert (np.diff(one.t_s) > 0).all()
    assert np.abs(one.t_s[starts, None] - trace.t_s).min(axis=1).max() < 1e-9
    before = one.t_s < trace.t_s[changed_from - 1] + 1e-9
    assert np.array_equal(one.yaw_deg[before], other.yaw_deg[before])


def test_upsampling_follows_an_accelerating_head_exactly():
    t_s = np.arange(30) / 30
    dense, _ = upsample(History(t_s, 100 * t_s**2, 0 * t_s), 4, 0.0, np.random.default_rng(0))
    assert len(dense.t_s) == 117
    assert dense.yaw_deg[4:] == pytest.approx(100 * dense.t_s[4:] ** 2)


def test_mirroring_flips_the_past_and_the_truth_together():
    examples = draw_examples([steady_turn(50, 30, 30)], 500, np.random.default_rng(0), augment=True)
    whole = examples.truth_known.all(axis=1) & (examples.known_s > 0.1)
    direction = -np.sign(examples.yaw_deg[whole, -1:])
    assert abs(direction.mean()) < 0.2
    assert examples.truth_deg[whole, :, 0] == pytest.approx(direction * 50 * HORIZONS_S, abs=0.5)


def test_an_unreliable_pitch_is_neither_shown_nor_learned():
    bad = steady_turn(20, set_name="nasrabadi19")
    traces = [replace(bad, pitch_deg=bad.pitch_deg + 70), steady_turn(20)]
    examples = draw_examples(traces, 200, np.random.default_rng(0), augment=False)
    assert not examples.pitch_deg.any()
    assert np.array_equal(examples.has_pitch, examples.truth_deg[:, 0, 1] == 0)
