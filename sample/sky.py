"""Everything too far away to have a shape: sky, clouds, sun, hills and the lake."""

import numpy as np

from headstart.arrays import Floats
from headstart.sphere.angles import to_angles, to_direction
from sample.shapes import dot, vector
from sample.textures import look_up, noise

SUN = vector(to_direction(-112, 22))
CLOUDS, RIDGES = noise(5, 1.65), noise(6, 1.95)
# Far to near: mean height and roughness in degrees, and how much of the hill shows through the haze.
HILLS = [(4.6, 1.3, 0.3), (2.7, 1.0, 0.5), (1.1, 0.8, 0.68), (-0.5, 0.8, 0.84)]
SHORE_DEG = -0.7


def blend(a: Floats, b: Floats, share: Floats | float) -> Floats:
    return a + (b - a) * np.clip(share, 0, 1).astype(np.float32)


def sky(ray: Floats) -> Floats:
    yaw_deg, pitch_deg = to_angles(ray.T)
    turn, lake = yaw_deg / 360, pitch_deg < SHORE_DEG
    ripple = look_up(CLOUDS, turn * 9, 4 / np.minimum(pitch_deg, SHORE_DEG))[0]
    pitch_deg = np.where(lake, 2 * SHORE_DEG - pitch_deg + 0.3 * ripple, pitch_deg)
    height, sunward = np.abs(ray[1]), np.maximum(dot(ray, SUN), 0)
    haze = blend(vector((1.4, 1.0, 0.56)), vector((1.8, 1.1, 0.36)), sunward**3)
    light = blend(vector((0.07, 0.23, 0.6)), vector((0.26, 0.64, 0.98)), (1 - height) ** 2)
    light = blend(light, haze, np.exp(-6.5 * height))

    u, v = ray[::2] / (height + 0.16) * 0.085
    cloud, nearer_sun = (look_up(CLOUDS, u + step * SUN[0], v + step * SUN[2])[0] for step in (0, 0.006))
    cover = np.clip((cloud - 0.35) / 1.2, 0, 1)
    lit = blend(vector((0.8, 0.72, 0.8)), vector((1.9, 1.5, 1.15)), 0.55 + 0.8 * (cloud - nearer_sun))
    light = blend(light, lit, cover * cover * (3 - 2 * cover) * np.minimum(6 * height, 0.92))
    light += vector((1.0, 0.68, 0.14)) * (0.55 * sunward**9 + 1.1 * sunward**160 + 12 * sunward**7000)

    if pitch_deg.min() < 10:
        woods = 1 + 0.06 * look_up(CLOUDS, turn * 7, pitch_deg / 22)
        for index, (mean_deg, rough_deg, clear) in enumerate(HILLS):
            below_deg = mean_deg + rough_deg * look_up(RIDGES, turn, np.full_like(turn, index / 4.3))[0] - pitch_deg
            land = blend(vector((0.2, 0.33, 0.58)), vector((0.1, 0.17, 0.1)), index / 3.4) * woods
            hill = blend(haze * vector((0.48, 0.62, 1.0)), land, clear + 0.14 - 0.045 * below_deg)
            light = np.where(below_deg > 0, hill, light)
    return np.where(lake, blend(light, vector((0.16, 0.42, 0.58)), 0.4 + 3 * height), light)
