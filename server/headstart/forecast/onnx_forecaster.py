"""A forecaster in an ONNX file, run by onnxruntime. docs/forecasting.md gives the contract."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as onnx_errors

from headstart.errors import InputError
from headstart.forecast.interface import HORIZONS_S, Forecaster, Forecasts, History
from headstart.forecast.lags import LAGS_S, resample
from headstart.forecast.mixture import FIELDS, MixtureForecasts
from headstart.forecast.model_files import version_of

Shapes = dict[str, tuple[int | str, ...]]
INPUTS: Shapes = {
    "yaw_deg": ("batch", len(LAGS_S)),
    "pitch_deg": ("batch", len(LAGS_S)),
    "known_s": ("batch",),
    "step_s": ("batch",),
}
OUTPUTS: Shapes = {
    "best_deg": ("batch", len(HORIZONS_S), 2),
    "mixture": ("batch", len(HORIZONS_S), "components", len(FIELDS)),
}

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_UNREADABLE = (
    onnx_errors.Fail,
    onnx_errors.InvalidArgument,
    onnx_errors.InvalidGraph,
    onnx_errors.InvalidProtobuf,
    onnx_errors.NotImplemented,
)


class OnnxForecaster(Forecaster):
    """Runs on CUDA where onnxruntime can load it, and otherwise on one CPU thread."""

    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        self.version = version_of(path.read_bytes())
        self._session = _open(path)
        # CUDA is listed as available even where its libraries do not load; only the session knows.
        self.device = self._session.get_providers()[0].removesuffix("ExecutionProvider")
        _check(path, "input", self._session.get_inputs(), INPUTS)
        _check(path, "output", self._session.get_outputs(), OUTPUTS)

    def forecast(self, histories: Sequence[History]) -> Forecasts:
        past, last_yaw_deg = resample(histories)
        return MixtureForecasts(last_yaw_deg, *self._session.run(list(OUTPUTS), past._asdict()))


def _open(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One thread means no pool, whose idle threads would spin on a whole core between calls.
    options.intra_op_num_threads = 1
    providers = [_CPU]
    if _CUDA in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()  # Finds the CUDA and cuDNN that pip installed, which are not on the library path.
        providers.insert(0, _CUDA)
    try:
        return onnxruntime.InferenceSession(path, options, providers=providers)
    except _UNREADABLE as error:
        raise InputError(
            f"{path} is not an ONNX model that onnxruntime can load ({' '.join(str(error).split())}). "
            "Make one with `headstart train forecaster`."
        ) from error


def _check(path: Path, kind: str, tensors: Sequence[Any], expected: Shapes) -> None:
    way_out = "See the model contract in docs/forecasting.md."
    names = [tensor.name for tensor in tensors]
    if set(names) != set(expected):
        raise InputError(f"{path} has the {kind}s {names}, but a forecaster has {list(expected)}. {way_out}")
    for tensor in tensors:
        shape = expected[tensor.name]
        fits = len(tensor.shape) == len(shape) and all(map(_axis_fits, tensor.shape, shape))
        if tensor.type != "tensor(float)" or not fits:
            raise InputError(
                f"{path} has the {kind} {tensor.name} as {tensor.type} {tensor.shape}, "
                f"but a forecaster has tensor(float) {list(shape)}. {way_out}"
            )


def _axis_fits(found: int | str | None, expected: int | str) -> bool:
    if expected == "batch":
        return not isinstance(found, int)
    return isinstance(expected, str) or found == expected
