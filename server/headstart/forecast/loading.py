"""Forecasters by name."""

from os import PathLike
from pathlib import Path

from headstart.errors import InputError
from headstart.forecast.baselines import GUESSES, Baseline
from headstart.forecast.interface import Forecaster
from headstart.forecast.model_files import SHIPPED_FORECASTER, SHIPPED_SPREADS
from headstart.forecast.onnx_forecaster import OnnxForecaster

NAMES = ("default", *GUESSES)


def load_forecaster(name_or_path: str | PathLike[str] | None = None) -> Forecaster:
    """One of `NAMES`, or the model in an ONNX file."""
    if name_or_path is None or name_or_path == "default":
        return OnnxForecaster(SHIPPED_FORECASTER, "default")
    if isinstance(name_or_path, str) and name_or_path in GUESSES:
        return Baseline(name_or_path, SHIPPED_SPREADS)
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise InputError(
            f"{name_or_path} is neither a forecaster's name nor a file. "
            f"Give {', '.join(NAMES)} or the path of an ONNX model."
        )
    return OnnxForecaster(path, path.name)
