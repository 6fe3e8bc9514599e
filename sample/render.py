"""Casts a ray through every part of an equirectangular picture, and saves what they see."""

from pathlib import Path

import click
import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from headstart.arrays import Floats, Pixels
from headstart.sphere.angles import to_direction
from sample import courtyard
from sample.light import Light
from sample.shapes import BLOCK, Scene, dot, unit, vector
from sample.sky import RIDGES, blend, sky
from sample.textures import look_up

EYE = vector((0, 1.6, 0))
FULL_WIDTH = 8192


def radiance(scene: Scene, light: Light, start: Floats, ray: Floats) -> Floats:
    distance, which = scene.trace(start, ray)
    seen = sky(ray) if which.min() < 0 else np.empty_like(ray)
    if which.max() < 0:
        return seen
    point, normal, colour = start + ray * distance, np.zeros_like(ray), np.zeros_like(ray)
    for index in np.flatnonzero(np.bincount(which + 1)[1:]):
        on = np.flatnonzero(which == index)
        normal[:, on], colour[:, on] = scene.solids[index].surface(point.take(on, 1), ray.take(on, 1))
    seen = np.where(which < 0, seen, colour * light.falling_on(point, normal))
    wet = np.flatnonzero((which == scene.solids.index(scene.water)) & (normal[1] > 0))
    if len(wet):
        point, ray = point.take(wet, 1), ray.take(wet, 1)
        slope_x, slope_z = (0.004 * look_up(RIDGES, point[0] / 3 + shift, point[2] / 1.1)[0] for shift in (0, 0.5))
        normal = unit(np.stack([slope_x, np.ones_like(slope_x), slope_z]))
        facing = -dot(ray, normal)
        mirrored = radiance(scene, light, point + 1e-3 * normal, ray + 2 * facing * normal)
        seen[:, wet] = blend(seen[:, wet], mirrored, 0.1 + 0.9 * (1 - facing) ** 2)
    return seen


def render(scene: Scene, light: Light, width: int) -> Pixels:
    """Four rays to a pixel, on a turned grid, which smooths level and upright edges best."""
    picture = np.empty((width // 2, width, 3), np.uint8)
    side = BLOCK // 2
    row, column = np.indices((BLOCK, BLOCK), np.float32).reshape(2, -1)
    x, y = (column + 0.25 + row % 2 / 2) / 2, (row + 0.75 - column % 2 / 2) / 2
    for top in tqdm(range(0, width // 2, side), unit="strip"):
        for left in range(0, width, side):
            ray = to_direction((left + x) / width * 360 - 180, 90 - (top + y) / width * 360).T.copy()
            seen = np.maximum(radiance(scene, light, EYE, ray), 0)
            shown = 255 * np.tanh(1.05 * seen) ** (1 / 2.2)  # highlights roll off instead of clipping
            block = cv2.resize(shown.T.reshape(BLOCK, BLOCK, 3), (side, side), interpolation=cv2.INTER_AREA)
            picture[top : top + side, left : left + side] = np.rint(block)
    return picture


@click.command()
@click.option("--width", type=click.IntRange(min=BLOCK), default=FULL_WIDTH, help=f"In pixels, a multiple of {BLOCK}.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="A JPEG or PNG file.")
def main(width: int, out: Path) -> None:
    """Render the sample panorama."""
    if width % BLOCK:
        raise click.BadParameter(f"{width} is not a multiple of {BLOCK}.", param_hint="--width")
    scene = courtyard.build()
    picture = render(scene, Light(scene, min(1, width / FULL_WIDTH)), width)
    Image.fromarray(picture).save(out, quality=80, subsampling="4:4:4", optimize=True)


if __name__ == "__main__":
    main()
