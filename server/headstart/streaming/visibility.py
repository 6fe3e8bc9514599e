"""From where the head may point to the chance that each part of the sphere is in view.

Turning the head about the vertical turns the view with it, so on the forecast grid this is a convolution along yaw,
with one kernel for each pair of pitches.
"""

from functools import lru_cache

import numpy as np

from headstart.arrays import Floats, Ints
from headstart.sphere import grid
from headstart.sphere.angles import to_angles, to_direction, to_pixel
from headstart.sphere.cube import cell_directions
from headstart.sphere.viewport import Viewport

# Views this alike share a kernel, so that zooming does not build one a frame.
_KERNEL_STEP_DEG = 2


def rounded(viewport: Viewport) -> Viewport:
    return Viewport(*(_KERNEL_STEP_DEG * max(1, round(angle / _KERNEL_STEP_DEG)) for angle in viewport))


def seen_chances(head_chances: Floats, viewport: Viewport, across: int) -> Floats:
    """[viewer, row, column] on the forecast grid, to [viewer, cell] on a cube with `across` cells to an edge."""
    spectra = np.fft.rfft(head_chances).transpose(2, 1, 0).copy()
    # The kernel is even in yaw, so its spectrum is real and acts on real and imaginary parts alike.
    spectra = (_kernel(viewport) @ spectra.view(np.float32)).view(np.complex64)
    seen = np.fft.irfft(spectra.transpose(2, 1, 0)).reshape(len(head_chances), -1)
    corners, weights = _bilinear(across)
    return np.maximum(np.einsum("vkc,kc->vc", seen.take(corners, axis=1), weights), 0)


@lru_cache(maxsize=64)
def _kernel(viewport: Viewport) -> Floats:
    """[frequency, row seen, row of the head]."""
    turns_deg = np.arange(grid.COLUMNS) * grid.STEP_DEG
    directions = to_direction(turns_deg, grid.PITCH_CENTRES_DEG[:, None]).reshape(-1, 3).astype(np.float32)
    covered = viewport.coverage(0.0, grid.PITCH_CENTRES_DEG, directions, grid.STEP_DEG)
    return np.fft.rfft(covered.reshape(grid.ROWS, grid.ROWS, grid.COLUMNS)).real.transpose(2, 1, 0).copy()


@lru_cache(maxsize=16)
def _bilinear(across: int) -> tuple[Ints, Floats]:
    """The four grid cells around each cube cell's centre, and their weights."""
    x, y = to_pixel(*to_angles(cell_directions(across)), grid.COLUMNS, grid.ROWS)
    (left, right_share), (top, bottom_share) = np.divmod(x - 0.5, 1), np.divmod(y - 0.5, 1)
    down, right = np.indices((2, 2)).reshape(2, 4, 1)
    corners = np.clip(top + down, 0, grid.ROWS - 1) * grid.COLUMNS + (left + right) % grid.COLUMNS
    weights = np.where(down, bottom_share, 1 - bottom_share) * np.where(right, right_share, 1 - right_share)
    return corners.astype(np.intp), weights.astype(np.float32)
