"""An equirectangular picture in memory, which can be sampled in any direction with no seam."""

from collections.abc import Iterator

import cv2
import numpy as np

from headstart.arrays import Floats, Pixels
from headstart.sphere.angles import to_pixel

# OpenCV's remap addresses its source with 16-bit integers.
MAX_WIDTH_PX = 32_766
# Rows from beyond each pole: the reach of the widest kernel.
_POLE_ROWS = 4
# Nearer the equator, a row holds hardly more detail than a cube face can.
_CROWDED_FROM_DEG = 55.0
_BAND_ROWS = 32

# The tiler brings its own threads, which run at low priority.
cv2.setNumThreads(0)


class Equirect:
    def __init__(self, width: int, height: int) -> None:
        """Fill `pixels`, then call `join_poles`."""
        self.width, self.height = width, height
        self._padded = np.empty((height + 2 * _POLE_ROWS, width, 3), np.uint8)
        self.pixels: Pixels = self._padded[_POLE_ROWS:-_POLE_ROWS]

    def join_poles(self) -> None:
        """Beyond a pole lie the same rows again, half a turn away."""
        self._padded[:_POLE_ROWS] = np.roll(self.pixels[:_POLE_ROWS][::-1], self.width // 2, axis=1)
        self._padded[-_POLE_ROWS:] = np.roll(self.pixels[-_POLE_ROWS:][::-1], self.width // 2, axis=1)

    def sample(self, yaw_deg: Floats, pitch_deg: Floats, kernel: int = cv2.INTER_LANCZOS4) -> Pixels:
        """The colours at two-dimensional arrays of angles."""
        x, y = to_pixel(yaw_deg, pitch_deg, self.width, self.height)
        x, y = (x - 0.5).astype(np.float32, copy=False), (y + (_POLE_ROWS - 0.5)).astype(np.float32, copy=False)
        return np.asarray(cv2.remap(self._padded, x, y, kernel, borderMode=cv2.BORDER_WRAP), np.uint8)

    def reduced(self, width: int) -> "Equirect":
        smaller = Equirect(width, width // 2)
        cv2.resize(self.pixels, (smaller.width, smaller.height), smaller.pixels, interpolation=cv2.INTER_AREA)
        smaller.join_poles()
        return smaller

    def polar_bands(self) -> Iterator[slice]:
        """The rows to give to `smooth_rows`, in pieces that can be worked on at once."""
        crowded = int(self.height * (90 - _CROWDED_FROM_DEG) / 180)
        for top in range(0, crowded, _BAND_ROWS):
            bottom = min(top + _BAND_ROWS, crowded)
            yield slice(top, bottom)
            yield slice(self.height - bottom, self.height - top)

    def smooth_rows(self, rows: slice) -> None:
        """Towards a pole, columns crowd together. Drop what is finer than the equator's detail, or it would alias."""
        latitude = (np.arange(rows.start, rows.stop, dtype=np.float32) + 0.5) * (np.pi / self.height)
        finest_cycles = np.sin(latitude)[:, None, None] * (self.width / 2)
        spectrum = np.fft.rfft(np.ascontiguousarray(self.pixels[rows].swapaxes(1, 2), np.float32))
        kept = spectrum[..., : int(1.5 * finest_cycles.max()) + 1]
        # A slope rather than a step, which would ring.
        kept *= np.clip(3 - 2 * np.arange(kept.shape[-1], dtype=np.float32) / finest_cycles, 0, 1)
        smooth = np.fft.irfft(kept, self.width)
        self.pixels[rows] = np.clip(smooth + 0.5, 0, 255).astype(np.uint8).swapaxes(1, 2)
