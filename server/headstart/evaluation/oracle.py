"""The forecast of someone who knows where the head will point for the rest of the visit."""

import numpy as np

from headstart.arrays import Floats
from headstart.evaluation.visits import FRAME_S, ROUND_TRIP_S
from headstart.streaming.policies import GainPerByte
from headstart.streaming.session import ViewerSession

# Knowing the future, it pays to look further ahead than a forecast can. The best value on the tuning half.
PATIENCE_S = 1.0


class Oracle(GainPerByte):
    name = "oracle"


class Foresight:
    """`in_view` is [frame, cell], on the cells of the sessions that it steers."""

    def __init__(self, in_view: Floats) -> None:
        kept = np.float32(np.exp(-FRAME_S / PATIENCE_S))
        self._chances = np.zeros((len(in_view) + 1, in_view.shape[1]), np.float32)
        for frame in reversed(range(len(in_view))):
            self._chances[frame] = kept * self._chances[frame + 1] + (1 - kept) * in_view[frame]

    def steer(self, session: ViewerSession, now_s: float) -> None:
        arrival_s = now_s + session.link.lead_s - ROUND_TRIP_S / 2
        session.expect(self._chances[min(max(round(arrival_s / FRAME_S), 0), len(self._chances) - 1)])
