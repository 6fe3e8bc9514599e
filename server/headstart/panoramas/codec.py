"""Pixels to image files that browsers decode, and back."""

from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from headstart.arrays import Pixels

AVIF = "image/avif"
JPEG = "image/jpeg"


def encode_avif(pixels: Pixels, quality: int, speed: int = 8) -> bytes:
    file = BytesIO()
    Image.fromarray(pixels).save(
        file, "AVIF", quality=quality, speed=speed, subsampling="4:4:4", max_threads=1, advanced={"tune": "ssim"}
    )
    return file.getvalue()


def encode_jpeg(pixels: Pixels, quality: int) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def decode(file: bytes) -> Pixels:
    return np.asarray(Image.open(BytesIO(file), formats=["AVIF", "JPEG"]))
