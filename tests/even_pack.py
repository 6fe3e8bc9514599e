"""A pack with no pictures in it, in which every tile of a level is like every other. The core reads no more."""

import numpy as np

from headstart.panoramas.pyramid import Level, Pyramid


class EvenPack:
    id = scene_id = "even"

    def __init__(self, tile_bytes=5000):
        sizes = [(1, 128), (3, 270), (6, 270), (12, 270), (24, 171)]
        self.pyramid = Pyramid(tuple(Level(across, tile_px, "image/avif") for across, tile_px in sizes))
        self.sizes = np.full(self.pyramid.first_tiles[-1], tile_bytes)
        self.errors = np.repeat([[400.0], [120.0], [40.0], [0.0]], 864, axis=1)
