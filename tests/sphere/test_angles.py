import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headstart.sphere import angles

HALF = np.sqrt(0.5)


@pytest.mark.parametrize(
    ("quaternion", "expected"),
    [
        ((0, -HALF, 0, HALF), (90, 0, 0)),  # clockwise seen from above
        ((np.sin(np.pi / 12), 0, 0, np.cos(np.pi / 12)), (0, 30, 0)),
        ((0, 0, -HALF, HALF), (0, 0, 90)),  # clockwise as the viewer sees it
    ],
)
def test_webxr_rotations_read_as_right_up_and_clockwise(quaternion, expected):
    assert angles.from_quaternion(np.array(quaternion)) == pytest.approx(expected)


@given(st.floats(-179, 179), st.floats(-89, 89), st.floats(-179, 179))
def test_angles_survive_a_quaternion(yaw, pitch, roll):
    back = angles.from_quaternion(3 * angles.to_quaternion(yaw, pitch, roll))
    assert back == pytest.approx((yaw, pitch, roll), abs=1e-6)


def test_right_of_centre_and_up_is_the_pictures_top_right():
    assert angles.to_pixel(90, 45, 400, 200) == (300, 50)


def test_the_angle_across_the_wrap_is_the_short_one():
    assert angles.angle_between_deg(angles.to_direction(179, 0), angles.to_direction(-179, 0)) == pytest.approx(2)


@pytest.mark.parametrize("pitch_deg", [90, -90])
@pytest.mark.parametrize("yaw_deg", [0, 40, -135])
def test_a_stored_pose_keeps_its_yaw_at_a_pole(yaw_deg, pitch_deg):
    stored = angles.to_quaternion(yaw_deg, pitch_deg).astype(np.float32).astype(float)
    assert angles.from_quaternion(stored) == pytest.approx((yaw_deg, pitch_deg, 0), abs=1e-3)
