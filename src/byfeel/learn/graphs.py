"""A torch module as an ONNX graph."""

import logging
import warnings
from typing import Any

import onnx_ir.passes.common
import torch
from torch import Tensor, nn


def graph_of(
    module: nn.Module, example: list[Tensor], inputs: list[str], outputs: list[str]
) -> bytes:
    """The module takes one list of tensors, whose first axis may have any length."""
    for chatty in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    batch: Any = torch.export.Dim("batch")
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            (example,),
            input_names=inputs,
            output_names=outputs,
            dynamic_shapes=([{0: batch}] * len(example),),
            # ONNX Runtime optimises on loading, and the exporter's own pass breaks on two clamps
            # of one tensor.
            optimize=False,
            verbose=False,
        )
    assert program is not None
    # The exporter notes each node's stack trace, which would hand on the user's paths.
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(program.model)
    return program.model_proto.SerializeToString()
