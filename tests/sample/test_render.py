from importlib.resources import files

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from sample import render
from sample.light import Light
from sample.paints import framed, plain
from sample.shapes import Ball, Box, Scene


def red_in(*solids):
    """Which pixels are red, in a 256 x 128 picture of these solids."""
    water = Box((0, -1, 0), (0.1, 0.1, 0.1), plain("blue"))
    scene = Scene([*solids, water], water)
    picture = render.render(scene, Light(scene, 0), 256).astype(int)
    return picture[..., 0] > picture[..., 1] + 100


@pytest.fixture(scope="module", params=["rendered", "shipped"])
def courtyard(request, tmp_path_factory):
    path = files("headstart") / "sample" / "courtyard.jpg"
    if request.param == "rendered":
        path = tmp_path_factory.mktemp("sample") / "small.png"
        assert CliRunner().invoke(render.main, ["--width", "512", "--out", str(path)]).exit_code == 0
    with Image.open(path) as image:
        assert image.size == ((512, 256) if request.param == "rendered" else (8192, 4096))
        return np.asarray(image.reduce(image.width // 512)).astype(int)


@pytest.mark.parametrize(
    ("centre", "column", "row"), [((0, 1.6, -4), 128, 64), ((4, 1.6, 0), 192, 64), ((-3, 4.6, 0), 64, 32)]
)
def test_a_ball_appears_where_the_angle_convention_puts_it(centre, column, row):
    rows, columns = np.nonzero(red_in(Ball(centre, (0.4, 0.4, 0.4), plain("red"))))
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((column, row), abs=0.3)


@pytest.mark.parametrize(("x", "z", "column"), [(0, -4, 128), (4, 0, 192), (0, 4, 256), (-4, 0, 64)])
def test_a_signs_top_left_corner_is_seen_at_its_top_left(x, z, column):
    picture = np.zeros((64, 64, 3), np.uint8)
    picture[4:28, 4:28, 0] = 255
    rows, columns = np.nonzero(red_in(framed(Box((x, 1.6, z), (1, 1, 1), plain("black")), picture)))
    assert rows.max() < 64
    assert column - 16 < columns.min() < columns.max() < column


def test_the_wrap_is_as_smooth_as_the_columns_beside_it(courtyard):
    steps = np.abs(courtyard - np.roll(courtyard, 1, axis=1)).mean(axis=(0, 2))
    assert steps[0] < 1.5 * steps[[-2, -1, 1, 2]].mean()


def test_a_navy_sign_hangs_above_the_arches_in_all_four_directions(courtyard):
    for column, pitch_deg in (256, 21), (384, 23), (0, 23), (128, 23):
        row = round((90 - pitch_deg) / 180 * 256)
        patch = np.roll(courtyard, 12 - column, axis=1)[row - 3 : row + 3, :24]
        red, _, blue = np.percentile(patch, 25, axis=(0, 1))
        assert red < 70 and blue > red + 25


def test_a_width_that_blocks_do_not_fill_is_refused(tmp_path):
    result = CliRunner().invoke(render.main, ["--width", "1000", "--out", str(tmp_path / "out.jpg")])
    assert result.exit_code == 2
    assert "multiple of 128" in result.output
