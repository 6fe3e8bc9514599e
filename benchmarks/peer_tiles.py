"""The tiles that the other viewers get: a plain cube, cut into 512 px JPEGs of quality 80.

The layout is that of Pannellum's generate.py: `<level>/<face><row>_<column>.jpg`, where level 1 is the coarsest, each
level is half the next, and tiles at the right and bottom edges may be smaller.

    python -m benchmarks.peer_tiles DATA_DIR --out FOLDER
"""

import json
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

from headstart.arrays import Pixels
from headstart.cli.options import json_option
from headstart.panoramas import codec
from headstart.panoramas.equirect import Equirect
from headstart.panoramas.ladder import plan_pyramid
from headstart.panoramas.picture import read_picture
from headstart.panoramas.quality import choose_quality
from headstart.panoramas.resample import sharpen
from headstart.panoramas.sources import find_pictures
from headstart.panoramas.yardstick import JPEG_QUALITY, plain_to_equiangular
from headstart.sphere.angles import to_angles
from headstart.sphere.cube import face_to_direction

TILE_PX = 512
# Pannellum's names for the faces, in the order of sphere/cube.py. It lays them out the same way up.
FACE_LETTERS = "frblud"


def panoramas_in(data_dir: Path) -> list[Path]:
    """The pictures in DATA_DIR/panoramas, or else those that DATA_DIR itself names."""
    return find_pictures([data_dir / "panoramas" if (data_dir / "panoramas").is_dir() else data_dir])


def matching_face_px(width: int) -> int:
    """The plain face whose centre is as dense as our headset level for a picture this wide."""
    pyramid = plan_pyramid(width)
    return round(2 * pyramid.levels[pyramid.headset_level].pixels_per_deg * 180 / math.pi)


def plain_face(sphere: Equirect, face: int, face_px: int) -> Pixels:
    along = plain_to_equiangular((np.arange(face_px, dtype=np.float32) + 0.5) / face_px)
    strips = np.array_split(along[:, None], math.ceil(face_px / 64))
    return np.vstack([sphere.sample(*to_angles(face_to_direction(face, along, rows))) for rows in strips])


def tiles_of(face: Pixels) -> Iterator[tuple[int, int, Pixels]]:
    for row, column in np.ndindex(2 * (math.ceil(len(face) / TILE_PX),)):
        yield row, column, face[row * TILE_PX :, column * TILE_PX :][:TILE_PX, :TILE_PX]


def encode_as_peers(pixels: Pixels) -> bytes:
    file = BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=JPEG_QUALITY)
    return file.getvalue()


def cut_peer_tiles(picture: Path, out: Path, face_px: int | None = None, our_codec: bool = False) -> dict[str, Any]:
    """Write the pyramid, and return what Pannellum calls its `multiRes` settings, which config.json also holds.

    With `our_codec`, the tiles are sharpened AVIF, at the quality that matches the JPEG tiles as our own tiles do.
    """
    sphere = read_picture(picture)
    face_px = face_px or matching_face_px(sphere.width)
    levels = max(0, math.ceil(math.log2(face_px / TILE_PX))) + 1
    extension = "avif" if our_codec else "jpg"
    speed = codec.speed_for(sphere.width)
    with ThreadPoolExecutor(2) as workers:
        mix = our_codec and choose_quality(sphere, face_px, speed, workers, plain=True)

        def write(folder: Path, face: int, tile: tuple[int, int, Pixels]) -> None:
            row, column, pixels = tile
            number = (face * 100 + row) * 100 + column
            file = codec.encode_avif(pixels, mix.quality_of(number), speed) if mix else encode_as_peers(pixels)
            (folder / f"{FACE_LETTERS[face]}{row}_{column}.{extension}").write_bytes(file)

        for face in range(len(FACE_LETTERS)):
            image = Image.fromarray(plain_face(sphere, face, face_px))
            for level in range(levels, 0, -1):
                (out / str(level)).mkdir(parents=True, exist_ok=True)
                pixels = sharpen(np.asarray(image)) if our_codec else np.asarray(image)
                list(workers.map(partial(write, out / str(level), face), tiles_of(pixels)))
                image = image.resize((image.width // 2, image.height // 2), Image.Resampling.LANCZOS)
    settings = {
        "path": "/%l/%s%y_%x",
        "extension": extension,
        "tileResolution": min(TILE_PX, face_px),
        "maxLevel": levels,
        "cubeResolution": face_px,
    }
    (out / "config.json").write_text(json.dumps({"type": "multires", "multiRes": settings}, indent=2))
    return settings


@click.command(help=__doc__)
@click.argument("data_dir", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Gets a folder each.")
@click.option("--face-px", type=click.IntRange(64), help="By default, as dense at its centre as our headset level.")
@click.option("--our-codec", is_flag=True, help="AVIF of equal fidelity in place of JPEG.")
@json_option
def main(data_dir: Path, out: Path, face_px: int | None, our_codec: bool, as_json: bool) -> None:
    rows = []
    for picture in panoramas_in(data_dir):
        settings = cut_peer_tiles(picture, out / picture.stem, face_px, our_codec)
        top = (out / picture.stem / str(settings["maxLevel"])).glob(f"*.{settings['extension']}")
        top_bytes = sum(file.stat().st_size for file in top)
        rows.append({"panorama": picture.stem, "top_level_bytes": top_bytes, **settings})
        if not as_json:
            click.echo(f"{picture.stem}: faces of {settings['cubeResolution']} px, {top_bytes / 1e6:.2f} MB")
    if as_json:
        click.echo(json.dumps(rows, indent=2))


if __name__ == "__main__":
    main()
