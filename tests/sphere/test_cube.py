import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headstart.sphere import angles, cube


@given(st.floats(-180, 180), st.floats(-90, 90))
def test_every_direction_lies_on_a_face_and_comes_back(yaw, pitch):
    direction = angles.to_direction(yaw, pitch)
    face, u, v = cube.direction_to_face(direction)
    assert max(abs(u - 0.5), abs(v - 0.5)) <= 0.5 + 1e-9
    assert cube.face_to_direction(face, u, v) == pytest.approx(direction, abs=1e-9)


def test_equal_steps_along_a_face_are_equal_angles():
    yaw, _ = angles.to_angles(cube.face_to_direction(1, np.linspace(0, 1, 4), 0.5))
    assert yaw == pytest.approx([45, 75, 105, 135])


def test_no_face_is_mirrored():
    assert np.linalg.det(cube.FACE_AXES) == pytest.approx([1] * 6)


def test_cell_shares_match_where_random_directions_fall():
    face, u, v = cube.direction_to_face(np.random.default_rng(0).normal(size=(600_000, 3)))
    counts = np.bincount((face * 3 + (v * 3).astype(int)) * 3 + (u * 3).astype(int))
    assert cube.cell_shares(3) == pytest.approx(counts / counts.sum(), rel=0.04)
