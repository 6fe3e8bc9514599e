"""Pixels to image files that browsers decode, and back."""

from io import BytesIO
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from headstart.arrays import Pixels

AVIF = "image/avif"
JPEG = "image/jpeg"

_FASTEST = 9
# One step slower takes three times as long, for up to a tenth fewer bytes. From this width on, a picture has no more
# tiles to encode but more to read and resample, so the encoder is the lesser part of the work.
_SLOWER_FROM_PX = 15_000

Tuning = Literal["texture", "error"]
_AOM_OPTIONS: dict[Tuning, dict[str, str]] = {
    # Keeps faint texture, which SSIM counts. Its bias for sharp edges costs more bytes than it earns, so that is off.
    "texture": {"tune": "iq", "sharpness": "0", "enable-adaptive-sharpness": "0", "deltaq-strength": "75"},
    "error": {"tune": "psnr"},
}
# At these qualities, smaller blocks and deringing cost much time and save almost nothing.
_THRIFT = {"min-partition-size": "16", "enable-cdef": "0"}


def speed_for(picture_width: int) -> int:
    return _FASTEST - (picture_width >= _SLOWER_FROM_PX)


def encode_avif(
    pixels: Pixels, quality: int, speed: int = _FASTEST, tuning: Tuning = "error", subsampling: str = "4:4:4"
) -> bytes:
    file, options = BytesIO(), _AOM_OPTIONS[tuning] | _THRIFT
    Image.fromarray(pixels).save(
        file, "AVIF", quality=quality, speed=speed, subsampling=subsampling, max_threads=1, advanced=options
    )
    return file.getvalue()


def encode_jpeg(pixels: Pixels, quality: int) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def decode(file: bytes) -> Pixels:
    return np.asarray(Image.open(BytesIO(file), formats=["AVIF", "JPEG"]))
