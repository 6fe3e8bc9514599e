"""Headstart: a 360° panorama server that knows where you will look next."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from headstart.forecast.interface import Forecaster

__all__ = ["load_forecaster"]


def load_forecaster(name_or_path: str | PathLike[str] | None = None) -> "Forecaster":
    """The shipped model, a baseline by name (`no-motion`, `constant-velocity`), or the model in an ONNX file."""
    # Imported here so that `import headstart`, and with it every `--help`, does not wait for numpy.
    from headstart.forecast import loading

    return loading.load_forecaster(name_or_path)
