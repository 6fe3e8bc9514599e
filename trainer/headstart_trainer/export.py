"""A torch network as one ONNX file, which is kept only if onnxruntime gives the same answers."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

_TOLERANCE = 1e-3


def export_checked(
    network: torch.nn.Module, inputs: Mapping[str, torch.Tensor], output_names: Sequence[str], out: Path
) -> float:
    """Write the network with a free batch axis, and give the greatest difference from torch on `inputs`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It warns of optional packages that we do not use.
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            tuple(tensor[:2] for tensor in inputs.values()),
            input_names=list(inputs),
            output_names=output_names,
            dynamic_shapes=[{0: "batch"} for _ in inputs],
            verbose=False,
        )
    assert program is not None
    # The exporter notes a stack trace on each node, with paths of the machine that trained.
    ClearMetadataAndDocStringPass()(program.model)
    content = program.model_proto.SerializeToString()

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    greatest = 0.0
    for rows in (slice(1), slice(None)):
        with torch.no_grad():
            expected = network(*(tensor[rows] for tensor in inputs.values()))
        found = session.run(output_names, {name: tensor[rows].numpy() for name, tensor in inputs.items()})
        for name, ours, theirs in zip(output_names, expected, found, strict=True):
            np.testing.assert_allclose(
                theirs, ours.numpy(), _TOLERANCE, _TOLERANCE, equal_nan=False, err_msg=f"The exported {name} is wrong."
            )
            greatest = max(greatest, float(np.abs(theirs - ours.numpy()).max()))

    partial = out.with_name(f"{out.name}.partial")
    partial.write_bytes(content)
    partial.replace(out)
    return greatest
