"""How much sun and sky reach a point, from depth maps of the scene."""

import cv2
import numpy as np

from headstart.arrays import Floats
from headstart.sphere.angles import head_axes, to_angles, to_direction
from sample.shapes import BLOCK, Scene, dot, vector
from sample.sky import SUN
from sample.textures import look_up

SPAN_M = 32.0
GOLDEN_DEG = 137.508
SUNLIGHT, SKYLIGHT, BOUNCE = vector((2.45, 1.66, 0.95)), vector((0.4, 0.52, 0.76)), vector((0.58, 0.44, 0.32))
GRID_LOW, GRID_SIZE = vector((-8, 0, -12)), vector((18, 6, 22))


class DepthMap:
    """The scene as a distant light sees it."""

    def __init__(self, scene: Scene, towards: Floats, blocks: int) -> None:
        self.axes = np.array(head_axes(*to_angles(-towards[:, 0])), np.float32)
        steps = ((np.arange(blocks * BLOCK, dtype=np.float32) + 0.5) / (blocks * BLOCK) - 0.5) * SPAN_M
        right, up, ahead = self.axes[..., None]

        def block(across: Floats, down: Floats) -> Floats:
            start = right * np.tile(across, BLOCK) + up * np.repeat(down, BLOCK) - ahead * SPAN_M
            return np.minimum(scene.trace(start, ahead)[0] - SPAN_M, SPAN_M).reshape(BLOCK, BLOCK)

        runs = steps.reshape(blocks, BLOCK)
        self.depth = np.block([[block(across, down) for across in runs] for down in runs])

    def lit(self, projected: Floats) -> Floats:
        """1 or 0, for points given in this map's axes."""
        size = len(self.depth)
        x, y = ((projected[:2] / SPAN_M + 0.5) * size).astype(np.int32).clip(0, size - 1)
        return (projected[2] < self.depth.take(y * size + x) + SPAN_M / size).astype(np.float32)


class Light:
    def __init__(self, scene: Scene, detail: float) -> None:
        """`detail` is 1 for the finished picture, and less for a quick one."""
        self.sun = DepthMap(scene, SUN, max(2, round(32 * detail)))
        self.random = np.random.default_rng(7)
        nx, ny, nz = self.cells = (GRID_SIZE[:, 0] * (3 + 6 * detail)).astype(int).tolist()
        y, z, x = (np.indices((ny, nz, nx), np.float32) + 0.5).reshape(3, -1)
        points = GRID_LOW + np.stack([x, y, z]) / vector(self.cells) * GRID_SIZE
        count = max(3, round(40 * detail))
        openness = np.zeros(len(x), np.float32)
        for index in range(count):
            towards = to_direction(index * GOLDEN_DEG, np.degrees(np.arcsin(0.1 + 0.9 * (index + 0.5) / count)))
            view = DepthMap(scene, vector(towards), max(1, round(3 * detail)))
            openness += view.lit(view.axes @ points) / count
        # The share of the sky that each cell sees, as level slices laid one below the other.
        self.openness = cv2.GaussianBlur(openness.reshape(ny * nz, nx), (0, 0), 1.1).astype(np.float32)

    def open_sky(self, point: Floats) -> Floats:
        margin, levels = 0.51 / vector(self.cells), self.cells[1]
        x, y, z = ((point - GRID_LOW) / GRID_SIZE).clip(margin, 1 - margin)
        level = np.floor(y * levels - 0.5)
        below, above = (look_up(self.openness, x, (level + step + z) / levels)[0] for step in (0, 1))
        return below + (above - below) * (y * levels - 0.5 - level)

    def falling_on(self, point: Floats, normal: Floats) -> Floats:
        projected = self.sun.axes @ (point + 0.035 * normal)
        # Taps on a spiral, turned at random for each point, soften a shadow's edge without banding it.
        turn = self.random.random(point.shape[1], np.float32) * (2 * np.pi)
        sun = np.zeros_like(turn)
        for tap in range(6):
            angle, radius = turn + 2.4 * tap, 0.011 * (tap + 0.5) ** 0.5
            sun += self.sun.lit(projected + radius * np.stack([np.cos(angle), np.sin(angle), 0 * angle])) / 6
        openness = self.open_sky(point + 0.16 * normal)
        bounce = BOUNCE * (0.55 + 0.6 * openness) * (0.9 - 0.45 * normal[1] + 0.1 * normal[0])
        return (
            SUNLIGHT * (sun * np.maximum(dot(normal, SUN), 0)) + SKYLIGHT * openness * (0.8 + 0.2 * normal[1]) + bounce
        )
