"""A pretrained backbone, cut short, under a small head that answers for every cell of a window."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as surprise
from torch.nn.functional import interpolate, pixel_shuffle

from byfeel.core.errors import ByfeelError, require
from byfeel.runtime.estimator import Seen
from byfeel.runtime.windows import grid
from byfeel.vision.pictures import CELL, MASK_CELL

STRIDES = (CELL, 2 * CELL, 4 * CELL)
WIDTHS = (48, 96, 160)
KEYPOINTS = 9
_MASK = (CELL // MASK_CELL) ** 2


def backbone_of(name: str, pretrained: bool) -> Any:
    import timm

    require(timm.is_model(name), f"timm has no model {name!r:.60}. Try resnet18 or resnet34.")
    try:
        whole: Any = timm.create_model(name, features_only=True)
        levels = [whole.feature_info.reduction().index(stride) for stride in STRIDES]
    except (RuntimeError, ValueError):
        raise ByfeelError(f"{name} does not give features at strides {STRIDES}.") from None
    try:
        return timm.create_model(name, pretrained, features_only=True, out_indices=levels)
    except Exception as error:  # The hub's client has a dozen ways to say so.
        raise ByfeelError(
            f"The weights of {name} could not be had from the Hugging Face hub ({error!r:.120}). "
            "Connect to it once."
        ) from None


def _block(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    mean: Tensor
    deviation: Tensor
    places: Tensor

    def __init__(self, backbone: Any, side: int) -> None:
        super().__init__()
        self.backbone, (fine, middle, coarse) = backbone, backbone.feature_info.channels()
        for name, key in (("mean", "mean"), ("deviation", "std")):
            self.register_buffer(name, torch.tensor(backbone.pretrained_cfg[key]))
        self.register_buffer("places", torch.tensor(grid(side // STRIDES[1])))
        self.coarse = _block(coarse, WIDTHS[2], 1)
        self.overall = nn.Sequential(nn.Linear(WIDTHS[2], WIDTHS[2]), nn.ReLU())
        self.spread = nn.Sequential(
            _block(WIDTHS[2], WIDTHS[2]), nn.Conv2d(WIDTHS[2], WIDTHS[1], 1)
        )
        self.beside = nn.ModuleList(
            [nn.Conv2d(middle, WIDTHS[1], 1), nn.Conv2d(fine, WIDTHS[0], 1)]
        )
        self.middle, self.narrow = _block(WIDTHS[1], WIDTHS[1]), nn.Conv2d(WIDTHS[1], WIDTHS[0], 1)
        self.fine = _block(WIDTHS[0], WIDTHS[0])
        self.present = nn.Linear(WIDTHS[2], 1)
        self.votes = nn.Linear(WIDTHS[1], 4 * KEYPOINTS)
        self.cells = nn.Linear(WIDTHS[0], 5 + _MASK)

    def train(self, mode: bool = True) -> "Network":
        """The first layers keep what they learnt from photographs, and need no gradients."""
        super().train(mode)
        for stem in list(self.backbone.children())[:2]:
            stem.eval().requires_grad_(False)
        return self

    def forward(self, pictures: Tensor) -> Seen:
        """(N, side, side, 3) from 0 to 1."""
        fine, middle, coarse = self.backbone(
            ((pictures - self.mean) / self.deviation).permute(0, 3, 1, 2)
        )
        coarse = self.coarse(coarse)
        overall = self.overall(coarse.mean((2, 3)))
        coarse = self.spread(coarse + overall[..., None, None])
        middle = self.middle((self.beside[0](middle) + _doubled(coarse)).relu())
        fine = self.fine((self.beside[1](fine) + _doubled(self.narrow(middle))).relu())
        # bfloat16 would round the answers to about a pixel.
        with torch.autocast("cpu", enabled=False):
            cells = self.cells(fine.permute(0, 2, 3, 1).float())
            votes = self.votes(middle.permute(0, 2, 3, 1).flatten(1, 2).float())
            weights, offsets = votes.unflatten(2, (KEYPOINTS, 4)).split([1, 3], 3)
            said = offsets / 2 + nn.functional.pad(self.places, (0, 1))[:, None]
            mask = pixel_shuffle(cells[..., 5:].permute(0, 3, 1, 2), CELL // MASK_CELL)[:, 0]
            whole, doubt, points = cells[..., :5].flatten(1, 2).split([1, 1, 3], 2)
            return Seen(
                present=self.present(overall.float())[:, 0],
                mask=2 * mask,
                whole=2 * whole[..., 0],
                points=points / 2,
                doubt=(doubt[..., 0] - 1.5).clamp(-5.5, 1.0),
                keypoints=(weights.softmax(1) * said).sum(1),
            )


def _doubled(features: Tensor) -> Tensor:
    return interpolate(features, scale_factor=2, mode="bilinear")


def losses(seen: Seen, truth: Seen) -> dict[str, Tensor]:
    """Errors are not squared, so that a view which two poses share is given one of them."""
    known, present = truth.doubt / truth.doubt.sum().clamp(min=1), truth.present
    misses = (seen.points - truth.points).abs().mean(2)
    astray = (seen.keypoints - truth.keypoints).abs().mean((1, 2))
    # Sure cells count for more, but by the root of what likelihood alone would give them.
    weight = (-0.5 * seen.doubt.detach()).exp()
    return {
        "points": (known * misses * weight).sum(),
        "doubt": 0.1 * (known * (misses.detach() * (-seen.doubt).exp() + seen.doubt)).sum(),
        "keypoints": (present * astray).sum() / present.sum().clamp(min=1),
        "mask": 0.5 * (surprise(seen.mask, truth.mask) + surprise(seen.whole, truth.whole)),
        "present": 0.1 * surprise(seen.present, present),
    }
