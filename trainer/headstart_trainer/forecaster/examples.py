"""Random moments of traces, as a model's inputs and the truth that followed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headstart.arrays import Bools, Floats
from headstart.errors import InputError
from headstart.evaluation.truth import LONGEST_STEP_S, future
from headstart.forecast.interface import HISTORY_S, HORIZONS_S, History
from headstart.forecast.lags import Lagged, resample
from headstart.recordings.splits import Selection
from headstart.recordings.traces import Trace
from headstart_trainer.forecaster.augment import vary
from headstart_trainer.forecaster.sweeps import sweep

_SHORTEST_TRACE_S = float(HORIZONS_S[-1]) + 1.0
_FRESH_START_SHARE = 0.1
_SWEEP_SHARE, _EXAMPLES_PER_SWEEP = 0.005, 10
# A set's share grows only with the fourth root of its length, so that long, calm videos do not drown the rest.
_SET_SIZE_POWER = 0.25


class Examples(NamedTuple):
    """`Lagged`'s fields, then the truth. Every array's first axis is the example."""

    yaw_deg: Floats
    pitch_deg: Floats
    known_s: Floats
    step_s: Floats
    truth_deg: Floats
    """[example, horizon, (turn, pitch)]"""
    truth_known: Bools
    """[example, horizon]"""
    has_pitch: Bools
    """[example]"""

    @property
    def past(self) -> Lagged:
        return Lagged(self.yaw_deg, self.pitch_deg, self.known_s, self.step_s)


def usable(selections: Sequence[Selection], purpose: str, least_s: float) -> list[Trace]:
    """The traces that reach every horizon. Fewer than `least_s` of them in all is an error."""
    traces = [
        trace
        for selection in selections
        for trace in selection.traces
        if trace.duration_s >= _SHORTEST_TRACE_S and np.median(np.diff(trace.t_s)) <= LONGEST_STEP_S
    ]
    total_s = sum(trace.duration_s for trace in traces)
    if total_s < least_s:
        raise InputError(
            f"{', '.join(selection.set_name for selection in selections)}: too little data, with {total_s:.0f} s for "
            f"{purpose} where {least_s:.0f} s is the least. Only traces of {_SHORTEST_TRACE_S:.0f} s or more count. "
            "Record more viewers, or add a public set."
        )
    return traces


def draw_examples(traces: Sequence[Trace], count: int, rng: np.random.Generator, *, augment: bool) -> Examples:
    """`count` examples in random order."""
    sweeps = int(count * _SWEEP_SHARE / _EXAMPLES_PER_SWEEP) if augment else 0
    counts = rng.multinomial(count - sweeps * _EXAMPLES_PER_SWEEP, _shares(traces))
    parts = [_from_trace(trace, n, rng, augment) for trace, n in zip(traces, counts, strict=True) if n]
    parts += [_from_trace(sweep(rng), _EXAMPLES_PER_SWEEP, rng, augment) for _ in range(sweeps)]
    order = rng.permutation(count)
    examples = Examples(*(np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True)))
    if augment:
        mirror = rng.choice(np.array([-1, 1], dtype=np.float32), (count, 1))
        examples.yaw_deg[:] *= mirror
        examples.truth_deg[..., 0] *= mirror
    # An unreliable pitch is swapped for another example's. Were it zeroed, a level head would mean "pitch is not
    # scored", and the model would learn nothing about the pitch of level heads.
    lacking, donors = ~examples.has_pitch, np.flatnonzero(examples.has_pitch)
    examples.pitch_deg[lacking] = examples.pitch_deg[rng.choice(donors, lacking.sum())] if len(donors) else 0.0
    return examples


def _shares(traces: Sequence[Trace]) -> Floats:
    _, sets = np.unique([trace.set_name for trace in traces], return_inverse=True)
    durations_s = np.array([trace.duration_s for trace in traces])
    weights = np.sqrt(durations_s)
    weights *= (np.bincount(sets, durations_s) ** _SET_SIZE_POWER / np.bincount(sets, weights))[sets]
    return weights / weights.sum()


def _from_trace(trace: Trace, count: int, rng: np.random.Generator, augment: bool) -> Examples:
    whole = History(trace.t_s, trace.yaw_deg, trace.pitch_deg)
    (t_s, yaw_deg, pitch_deg, _), starts = vary(whole, rng) if augment else (whole, np.arange(len(trace.t_s)))
    lasts = rng.choice(starts, count)
    firsts = np.zeros_like(lasts)
    if augment:  # After a recentre, a history starts afresh in the middle of a movement.
        fresh = rng.random(count) < _FRESH_START_SHARE
        kept_s = np.exp(rng.uniform(np.log(0.01), np.log(HISTORY_S), fresh.sum()))
        firsts[fresh] = t_s.searchsorted(t_s[lasts[fresh]] - kept_s)
    spans = map(slice, firsts.tolist(), (lasts + 1).tolist())
    past, last_yaw_deg = resample([History(t_s[span], yaw_deg[span], pitch_deg[span]) for span in spans])
    true_yaw_deg, true_pitch_deg, known = future(trace, t_s[lasts])
    truth_deg = np.stack([true_yaw_deg - last_yaw_deg[:, None], true_pitch_deg], axis=-1, dtype=np.float32)
    return Examples(*past, truth_deg, known, np.full(count, trace.has_pitch))
