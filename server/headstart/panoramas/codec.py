"""Pixels to image files that browsers decode, and back."""

from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from headstart.arrays import Pixels

AVIF = "image/avif"
JPEG = "image/jpeg"

_FASTEST = 9
# The encoder's speed from each picture width up. The largest pictures have the most bytes to save, and no more tiles.
_SPEEDS = ((15_000, 6), (10_000, 8), (0, _FASTEST))

_AOM_OPTIONS = {
    # Keeps faint texture, which tuning for PSNR wipes out. Its bias for sharp edges and for flat areas costs more
    # bytes than it earns in either measure, so the one is off and the other halved.
    "tune": "iq",
    "sharpness": "0",
    "enable-adaptive-sharpness": "0",
    "deltaq-strength": "50",
    # At these qualities, smaller blocks and deringing cost much time and save almost nothing.
    "min-partition-size": "16",
    "enable-cdef": "0",
}


def speed_for(picture_width: int) -> int:
    return next(speed for least_width, speed in _SPEEDS if picture_width >= least_width)


def encode_avif(pixels: Pixels, quality: int, speed: int = _FASTEST, subsampling: str = "4:4:4") -> bytes:
    file = BytesIO()
    Image.fromarray(pixels).save(
        file, "AVIF", quality=quality, speed=speed, subsampling=subsampling, max_threads=1, advanced=_AOM_OPTIONS
    )
    return file.getvalue()


def encode_jpeg(pixels: Pixels, quality: int) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def decode(file: bytes) -> Pixels:
    return np.asarray(Image.open(BytesIO(file), formats=["AVIF", "JPEG"]))
