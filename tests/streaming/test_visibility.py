import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headstart.sphere.cube import cell_directions, cell_shares
from headstart.sphere.viewport import Viewport
from headstart.streaming.visibility import seen_chances


@given(st.integers(0, 35), st.integers(0, 71))
def test_a_certain_head_direction_sees_its_frustum_and_nothing_else(row, column):
    head = np.zeros((1, 36, 72), np.float32)
    head[0, row, column] = 1
    (seen,) = seen_chances(head, Viewport(50, 30, 50), 12)

    turn = Rotation.from_euler("YX", [177.5 - 5 * column, 87.5 - 5 * row], degrees=True)
    x, y, z = turn.inv().apply(cell_directions(12)).T
    margin = np.min(
        [np.sin(a) * -z - np.cos(a) * part for a, part in zip(np.radians([50, 30, 50]), [abs(x), y, -y], strict=True)],
        axis=0,
    )
    assert (seen[margin > 0.15] > 0.97).all()
    assert (seen[margin < -0.15] < 0.03).all()
    solid_angle = sum(2 * np.arcsin(np.sin(np.radians(50)) * np.sin(np.radians(half))) for half in (30, 50))
    assert seen @ cell_shares(12) == pytest.approx(solid_angle / (4 * np.pi), rel=0.05)
