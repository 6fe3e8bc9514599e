"""The angle conventions, and every conversion between them.

Yaw 0 is the centre column of the equirectangular picture and grows to the right. Pitch grows upward. Roll grows as
the head tilts to the right shoulder. Directions use WebXR's axes: x right, y up, and -z ahead at yaw 0.
Quaternions are (x, y, z, w), and turn the head's axes into the picture's.
"""

import numpy as np
from numpy.typing import ArrayLike

from headstart.arrays import Floats

# Nearer a pole than this, the rounding of a stored quaternion decides its yaw.
_POLE_DEG = 89.999


def wrap_deg(angle_deg: ArrayLike) -> Floats:
    """The same angle in [-180, 180)."""
    return (np.asarray(angle_deg) + 180.0) % 360.0 - 180.0


def to_direction(yaw_deg: ArrayLike, pitch_deg: ArrayLike) -> Floats:
    """Unit vectors, on a new last axis."""
    yaw, pitch = np.broadcast_arrays(np.radians(yaw_deg), np.radians(pitch_deg))
    level = np.cos(pitch)
    return np.stack([level * np.sin(yaw), np.sin(pitch), -level * np.cos(yaw)], axis=-1)


def to_angles(direction: Floats) -> tuple[Floats, Floats]:
    """Yaw and pitch in degrees, of vectors of any length."""
    x, y, z = direction[..., 0], direction[..., 1], direction[..., 2]
    return np.degrees(np.arctan2(x, -z)), np.degrees(np.arctan2(y, np.sqrt(x * x + z * z)))


def to_pixel(yaw_deg: ArrayLike, pitch_deg: ArrayLike, width: int, height: int) -> tuple[Floats, Floats]:
    """Position in an equirectangular picture. The first pixel's centre is (0.5, 0.5)."""
    return (np.asarray(yaw_deg) + 180.0) / 360.0 * width, (90.0 - np.asarray(pitch_deg)) / 180.0 * height


def angle_between_deg(a: Floats, b: Floats) -> Floats:
    """The great-circle angle between directions."""
    angle: Floats = np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), np.sum(a * b, axis=-1)))
    return angle


def head_axes(yaw_deg: ArrayLike, pitch_deg: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The right, up and ahead directions of a head with no roll."""
    ahead = to_direction(yaw_deg, pitch_deg)
    up = to_direction(yaw_deg, np.asarray(pitch_deg) + 90.0)
    return np.cross(ahead, up), up, ahead


def compose(outer: Floats, inner: Floats) -> Floats:
    """The quaternion that turns by `inner`, then by `outer`."""
    a, aw, b, bw = outer[..., :3], outer[..., 3:], inner[..., :3], inner[..., 3:]
    return np.concatenate([aw * b + bw * a + np.cross(a, b), aw * bw - np.sum(a * b, -1, keepdims=True)], axis=-1)


def to_quaternion(yaw_deg: ArrayLike, pitch_deg: ArrayLike, roll_deg: ArrayLike = 0.0) -> Floats:
    """Unit quaternions, on a new last axis."""

    def about(axis: tuple[int, int, int], angle_deg: ArrayLike) -> Floats:
        half = np.radians(angle_deg)[..., None] / 2
        return np.concatenate([np.sin(half) * axis, np.cos(half)], axis=-1)

    return compose(compose(about((0, -1, 0), yaw_deg), about((1, 0, 0), pitch_deg)), about((0, 0, -1), roll_deg))


def from_quaternion(quaternion: Floats) -> tuple[Floats, Floats, Floats]:
    """Yaw, pitch and roll in degrees, of quaternions of any length."""
    x, y, z, w = (quaternion[..., axis] for axis in range(4))
    ahead = np.stack([-2 * (x * z + w * y), 2 * (w * x - y * z), x * x + y * y - z * z - w * w], axis=-1)
    roll_deg = np.degrees(np.arctan2(-2 * (x * y + w * z), w * w - x * x + y * y - z * z))
    yaw_deg, pitch_deg = to_angles(ahead)
    # At a pole, yaw and roll turn about the same axis. It is all taken for yaw, which the head's right axis gives.
    at_pole = np.abs(pitch_deg) > _POLE_DEG
    by_right_deg = np.degrees(np.arctan2(2 * (x * z - w * y), w * w + x * x - y * y - z * z))
    return np.where(at_pole, by_right_deg, yaw_deg), pitch_deg, np.where(at_pole, 0.0, roll_deg)
