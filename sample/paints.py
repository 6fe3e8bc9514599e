"""What gives each point of a solid its colour."""

import numpy as np
from PIL import ImageColor

from headstart.arrays import Floats, Pixels
from sample.shapes import Box, Paint, vector
from sample.textures import CLAY, CREAM, linear, look_up, noise

GRAIN = noise(3, 1.0)


def colour(name: str) -> Floats:
    return linear(vector(ImageColor.getrgb(name)))


def flatten(point: Floats, normal: Floats) -> tuple[Floats, Floats]:
    """Metres right and down, for someone who faces the surface. A floor has yaw 0 at its top."""
    level, sideways = np.abs(normal[1]) > 0.7, np.abs(normal[0]) > np.abs(normal[2])
    right = np.where(sideways, -point[2] * np.sign(normal[0]), point[0] * np.sign(normal[2]))
    return np.where(level, point[0], right), np.where(level, point[2], -point[1])


def weathering(right: Floats, down: Floats) -> Floats:
    return 1 + 0.04 * look_up(GRAIN, right / 4, down / 4)


def plain(name: str, glow: float = 1.0) -> Paint:
    tint = colour(name) * glow
    return lambda point, normal: tint * weathering(*flatten(point, normal))


def tiled(picture: Pixels, repeat_m: float) -> Paint:
    def paint(point: Floats, normal: Floats) -> Floats:
        right, down = flatten(point, normal)
        return linear(look_up(picture, right / repeat_m, down / repeat_m)) * weathering(right, down)

    return paint


def framed(box: Box, picture: Pixels) -> Box:
    """The same box, with a picture stretched over each face."""

    def paint(point: Floats, normal: Floats) -> Floats:
        right, down = flatten((point - box.centre) / box.half, normal)
        return linear(look_up(picture, 0.5 + 0.498 * right, 0.5 + 0.498 * down))

    return Box(box.centre, box.half, paint)


def voussoirs(hub: Floats, radius: float, wall: Paint, along: int) -> Paint:
    """Red and white wedges around an arch, in a wall that runs along the axis `along`."""
    red, white = plain(CLAY), plain(CREAM)

    def paint(point: Floats, normal: Floats) -> Floats:
        offset = point - hub
        reach = np.hypot(offset[along], offset[1]) - radius
        wedge = np.floor(np.arctan2(offset[along], offset[1]) * 19 / np.pi + 0.5) % 2 == 0
        ring = np.where(wedge & (reach < 0.26), red(point, normal), white(point, normal))
        ring[:, np.abs(reach - 0.26) < 0.008] *= 0.5
        return np.where(reach < 0.3, ring, wall(point, normal))

    return paint


def paper(name: str) -> Paint:
    """A ribbed lantern, lit from within."""
    tint = colour(name)
    return lambda point, normal: tint * (1.5 + 0.16 * np.sin(44 * np.arcsin(normal[1].clip(-1, 1))) - 0.7 * normal[1])
