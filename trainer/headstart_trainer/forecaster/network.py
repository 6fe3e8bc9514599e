"""The forecaster's network. Its features are part of the graph, so serving needs no copy of them."""

import math

import torch
from torch import Tensor, nn

from headstart.forecast.interface import HISTORY_S, HORIZONS_S
from headstart.forecast.lags import LAGS_S

TYPICAL_TURN_DEG = torch.tensor(30 * HORIZONS_S / (1 + HORIZONS_S / 4), dtype=torch.float32)
"""Roughly how far a head moves by each horizon. It brings outputs and errors at all horizons to one size."""

_TYPICAL_DEG_PER_S = 60.0
_PITCH_TO_YAW = 0.4
_HARMONICS = 4
_VELOCITY_SKIPS = 8
_LEAST_SCALE_DEG = 0.15


def to_scale_deg(raw: Tensor) -> Tensor:
    """Unbounded numbers [..., horizon, component, (yaw, pitch)] as the components' scales."""
    typical_deg = TYPICAL_TURN_DEG.to(raw.device)[:, None, None]
    # The floor keeps a component from collapsing onto poses that repeat exactly.
    return _LEAST_SCALE_DEG + typical_deg * raw.clamp(max=3.0).exp()


class Features(nn.Module):
    """Speeds, places relative to now, and the directions seen so far."""

    lags_s: Tensor
    harmonics: Tensor
    count = 6 * (len(LAGS_S) - 1) + 3 * len(LAGS_S) + 2 * _HARMONICS + 3

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("lags_s", torch.tensor(LAGS_S, dtype=torch.float32), persistent=False)
        self.register_buffer("harmonics", torch.arange(1.0, _HARMONICS + 1)[:, None], persistent=False)

    def forward(self, yaw_deg: Tensor, pitch_deg: Tensor, known_s: Tensor, step_s: Tensor) -> tuple[Tensor, Tensor]:
        """The features, and the velocities between lags as [viewer, (yaw, pitch), lag]."""
        known_s, step_s = known_s[:, None], step_s[:, None]
        covered_s = torch.minimum((known_s - self.lags_s[:-1]).relu(), self.lags_s[1:] - self.lags_s[:-1])
        angles_deg = torch.stack([yaw_deg, pitch_deg], dim=1)
        moved_deg = angles_deg[..., :-1] - angles_deg[..., 1:]
        velocity = (moved_deg / (_TYPICAL_DEG_PER_S * covered_s.clamp(min=0.02)[:, None])).clamp(-8.0, 8.0)
        # Root-like, so that a drift of 1°/s shows beside a turn of 200°/s.
        gentle = velocity / (velocity.abs() + 0.02).sqrt()

        yaw = yaw_deg * (math.pi / 180)
        phases = yaw[:, None, 1:] * self.harmonics
        dwell = (covered_s / (known_s + 0.5))[:, None]
        features = [
            torch.cat([velocity, gentle, gentle.abs()], dim=1).flatten(1),
            yaw.sin(),
            1 - yaw.cos(),
            pitch_deg / 30,
            (phases.sin() * dwell).sum(-1),
            (phases.cos() * dwell).sum(-1),
            known_s / HISTORY_S,
            (known_s + 0.05).log() / 2,
            # Any rate above that of the lags looks the same, so 120 Hz is nothing new to the model.
            step_s.clamp(float(LAGS_S[1]), 3.0).log() + 2.5,
        ]
        return torch.cat(features, dim=1), velocity


class Network(nn.Module):
    """A residual MLP from `Lagged` to a best guess and a mixture at each horizon."""

    reach_deg: Tensor

    def __init__(self, width: int, depth: int, components: int, dropout: float) -> None:
        super().__init__()
        self.components = components
        self.features = Features()
        self.first = nn.Linear(Features.count, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.SiLU(), nn.Linear(width, width)) for _ in range(depth - 1)
        )
        self.last = nn.Sequential(nn.LayerNorm(width), nn.SiLU(), nn.Dropout(dropout))
        self.head = nn.Linear(width, len(HORIZONS_S) * (2 + 5 * components))
        self.momentum = nn.Linear(_VELOCITY_SKIPS, len(HORIZONS_S), bias=False)
        reach_deg = TYPICAL_TURN_DEG[:, None] * torch.tensor([1.0, _PITCH_TO_YAW])
        self.register_buffer("reach_deg", reach_deg, persistent=False)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.momentum.weight.zero_()
            # Components that start alike stay alike, so they start from narrow to wide.
            bias = self.head.bias.view(len(HORIZONS_S), -1)[:, 2:].view(-1, components, 5)
            bias[..., 3:] = torch.linspace(-3.0, -0.3, components)[:, None]

    def forward(self, yaw_deg: Tensor, pitch_deg: Tensor, known_s: Tensor, step_s: Tensor) -> tuple[Tensor, Tensor]:
        """`best_deg` and `mixture`, as `MixtureForecasts` takes them."""
        features, velocity = self.features(yaw_deg, pitch_deg, known_s, step_s)
        hidden = self.first(features)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        # Under mixed precision, angles must be float32 again from here on.
        raw = self.head(self.last(hidden)).float().unflatten(1, (len(HORIZONS_S), -1))
        carried = self.momentum(velocity[..., :_VELOCITY_SKIPS]).float().transpose(1, 2)

        now_deg = torch.stack([yaw_deg[:, :1], pitch_deg[:, :1]], dim=-1)
        carried_deg = now_deg + carried * self.reach_deg
        best_deg = _within_poles(carried_deg + raw[..., :2] * self.reach_deg)
        logit, offset, scale = raw[..., 2:].unflatten(-1, (self.components, 5)).split([1, 2, 2], dim=-1)
        centre_deg = _within_poles(carried_deg[:, :, None] + offset * self.reach_deg[:, None])
        weight = logit.squeeze(-1).softmax(-1)[..., None]
        return best_deg, torch.cat([weight, centre_deg, to_scale_deg(scale)], dim=-1)


def _within_poles(angles_deg: Tensor) -> Tensor:
    return torch.cat([angles_deg[..., :1], angles_deg[..., 1:].clamp(-90.0, 90.0)], dim=-1)
