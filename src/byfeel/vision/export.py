"""Write a trained network as an estimator."""

import copy
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from byfeel.core.files import once_whole
from byfeel.learn.graphs import graph_of
from byfeel.runtime.estimator import Description, Estimator, Seen, write_estimator
from byfeel.vision.network import Network


class _Widened(nn.Module):
    def forward(self, weight: Tensor) -> Tensor:
        return weight.float()


class _Flat(nn.Module):
    """Filters are stored in float16, which halves the file. They are widened again on loading."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).to(memory_format=torch.contiguous_format)  # type: ignore
        for layer in [x for x in self.network.modules() if isinstance(x, nn.Conv2d)]:
            if layer.bias is None:
                # The exporter would compute one from the input, and the runtime could fuse nothing.
                layer.bias = nn.Parameter(torch.zeros(layer.out_channels))
            layer.weight = nn.Parameter(layer.weight.half())
            parametrize.register_parametrization(layer, "weight", _Widened(), unsafe=True)

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        return tuple(self.network(inputs[0])[0])


@torch.no_grad()
def export(network: Network, description: Description, folder: Path) -> None:
    """`folder` appears only once the estimator in it has been loaded."""
    example = torch.zeros(2, description.side, description.side, 3)
    graph = graph_of(_Flat(network).eval(), [example], ["pictures"], list(Seen._fields))
    with once_whole(folder) as partial:
        write_estimator(partial, description, graph)
        Estimator(partial)
