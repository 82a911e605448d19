"""A pretrained backbone, cut short, under a small head that answers for every cell of a window."""

import functools
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as surprise
from torch.nn.functional import cross_entropy, interpolate, pixel_shuffle

from byfeel.core.errors import ByfeelError, require
from byfeel.learn.precision import fast_precision
from byfeel.runtime.estimator import Description, Seen
from byfeel.runtime.windows import grid
from byfeel.vision.labels import CELL, MASK_CELL

STRIDES = (CELL, 2 * CELL, 4 * CELL)
WIDTHS = (64, 112, 192)
KEYPOINTS, PATCHES = 9, 64
FILTER_SIZE = 0.04
"""The root mean square that the backbone's filters are brought to."""
_MASK = (CELL // MASK_CELL) ** 2


@functools.cache
def levels_of(name: str, side: int) -> list[int]:
    """Which of a timm model's features have `STRIDES`."""
    import timm

    require(timm.is_model(name), f"timm has no model {name!r:.60}. Try resnet18 or resnet34.")
    try:
        with torch.device("meta"):
            whole: Any = timm.create_model(name, features_only=True)
            shapes = [tuple(x.shape[2:]) for x in whole.eval()(torch.zeros(1, 3, side, side))]
        return [shapes.index((side // stride,) * 2) for stride in STRIDES]
    except (AssertionError, RuntimeError, ValueError):
        raise ByfeelError(
            f"{name} does not give features at strides {STRIDES} of {side} pixels. Try resnet34."
        ) from None


def backbone_of(name: str, side: int, pretrained: bool) -> Any:
    import timm

    levels = levels_of(name, side)
    try:
        return timm.create_model(name, pretrained, features_only=True, out_indices=levels)
    except Exception as error:  # The hub's client has a dozen ways to say so.
        raise ByfeelError(
            f"The weights of {name} could not be had from the Hugging Face hub ({error!r:.120}). "
            "Connect to it once, or give --no-pretrained."
        ) from None


def _block(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    mean: Tensor
    deviation: Tensor
    places: Tensor
    patches: Tensor
    far: Tensor

    def __init__(self, backbone: Any, about: Description, pretrained: bool = False) -> None:
        """A cell first says which patch of the surface it shows, since that is learnt far sooner
        than a point's coordinates."""
        super().__init__()
        self.backbone, (fine, middle, coarse) = backbone, backbone.feature_info.channels()
        kinds, self._side = (nn.Conv2d, nn.BatchNorm2d), about.side
        self._stem = [x for x in backbone.modules() if isinstance(x, kinds)][: 2 * pretrained]
        for name, key in (("mean", "mean"), ("deviation", "std")):
            self.register_buffer(name, torch.tensor(backbone.pretrained_cfg[key]))
        self.register_buffer("places", torch.tensor(grid(about.side // STRIDES[1])))
        self.register_buffer("patches", torch.tensor(about.surface) / about.radius)
        gaps = torch.cdist(self.patches, self.patches)
        self._spacing = float(gaps.kthvalue(2).values.mean())
        self.register_buffer("far", (gaps / (2 * self._spacing)).square().clamp(max=20))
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
        self.cells = nn.Linear(WIDTHS[0], 6 + _MASK)
        self.patch = nn.Linear(WIDTHS[0], PATCHES)
        # A normalisation follows each, so only the pace at which they learn changes.
        for layer in self.train().backbone.modules():
            if isinstance(layer, nn.Conv2d) and layer.bias is None and layer.weight.requires_grad:
                layer.weight.data *= FILTER_SIZE / layer.weight.data.square().mean().sqrt()

    def train(self, mode: bool = True) -> "Network":
        """The first layers keep what they learnt from photographs, and need no gradients."""
        super().train(mode)
        for stem in self._stem:
            stem.eval().requires_grad_(False)
        return self

    def early_weights(self) -> list[Tensor]:
        """The pretrained ones that make the finest features."""
        weights = [x for x in self.backbone.parameters() if self._stem and x.requires_grad]
        if not weights:
            return []
        fine = self.eval().backbone(self.mean.new_zeros(1, 3, self._side, self._side))[0]
        self.train()
        slopes = torch.autograd.grad(fine.sum(), weights, allow_unused=True)
        return [x for x, slope in zip(weights, slopes, strict=True) if slope is not None]

    def forward(self, pictures: Tensor) -> tuple[Seen, Tensor]:
        """From (N, side, side, 3), 0 to 1. Also gives each cell's (N, C, PATCHES) logits."""
        # A dim picture is brightened, as a camera's own exposure would.
        pictures = pictures * (0.5 / (pictures.mean((1, 2, 3), keepdim=True) + 0.1))
        fine, middle, coarse = self.backbone(
            ((pictures - self.mean) / self.deviation).permute(0, 3, 1, 2)
        )
        coarse = self.coarse(coarse)
        overall = self.overall(coarse.mean((2, 3)))
        coarse = self.spread(coarse + overall[..., None, None])
        middle = self.middle((self.beside[0](middle) + _doubled(coarse)).relu())
        fine = self.fine((self.beside[1](fine) + _doubled(self.narrow(middle))).relu())
        fine = fine.permute(0, 2, 3, 1)
        patch = 3 * self.patch(fine).flatten(1, 2).float()
        # bfloat16 would round the answers to about a pixel.
        with torch.autocast(fine.device.type, enabled=False):
            cells = self.cells(fine.float())
            votes = self.votes(middle.permute(0, 2, 3, 1).flatten(1, 2).float())
            weights, offsets = votes.unflatten(2, (KEYPOINTS, 4)).split([1, 3], 3)
            said = offsets / 2 + nn.functional.pad(self.places, (0, 1))[:, None]
            mask = pixel_shuffle(cells[..., 6:].permute(0, 3, 1, 2), CELL // MASK_CELL)[:, 0]
            whole, doubt, depths, nudge = cells[..., :6].flatten(1, 2).split([1, 1, 1, 3], 2)
            # Between two places that look alike, the mean would lie inside the object.
            nearby = (patch - self.far[patch.argmax(2)]).softmax(2)
            seen = Seen(
                present=self.present(overall.float())[:, 0],
                mask=2 * mask,
                whole=2 * whole[..., 0],
                points=nearby @ self.patches + nudge / 10,
                depths=depths[..., 0] / 3,
                doubt=(doubt[..., 0] - 1.5).clamp(-5.5, 1.0),
                keypoints=(weights.softmax(1) * said).sum(1),
            )
            return seen, patch

    def losses(self, pictures: Tensor, truth: Seen) -> tuple[Seen, dict[str, Tensor]]:
        """Errors are not squared, so that a view which two poses share is given one of them."""
        with fast_precision(pictures.device):
            seen, patch = self(pictures)
        rows, present = truth.doubt > 0, truth.present
        count, points, doubt = rows.sum().clamp(min=1), truth.points[rows], seen.doubt[rows]
        misses = (seen.points[rows] - points).abs().mean(1)
        astray = (seen.keypoints - truth.keypoints).abs().mean((1, 2))
        near = (-4 * (torch.cdist(points, self.patches) / self._spacing).square()).softmax(1)
        # Sure cells count for more, but by the root of what likelihood alone would give them.
        weight = (-0.5 * doubt.detach()).exp()
        return seen, {
            "patches": 0.4 * cross_entropy(patch[rows], near, reduction="sum") / count,
            "points": (misses * weight).sum() / count,
            "depths": 2 * (seen.depths[rows] - truth.depths[rows]).abs().sum() / count,
            "doubt": 0.1 * (misses.detach() * (-doubt).exp() + doubt).sum() / count,
            "keypoints": (present * astray).sum() / present.sum().clamp(min=1),
            "mask": 0.5 * (surprise(seen.mask, truth.mask) + surprise(seen.whole, truth.whole)),
            "present": 0.1 * surprise(seen.present, present),
        }


def _doubled(features: Tensor) -> Tensor:
    return interpolate(features, scale_factor=2, mode="bilinear")
