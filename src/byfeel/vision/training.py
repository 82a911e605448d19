"""Fit the network to pictures that are each seen once."""

import time
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from byfeel.core.devices import Beside
from byfeel.core.draws import Draws
from byfeel.learn.muon import MuonAndAdam
from byfeel.learn.team import ALONE, Team
from byfeel.pictures.shots import Staging
from byfeel.pictures.studio import Studio
from byfeel.runtime.estimator import Description, Seen
from byfeel.vision.labels import Batch, labelled
from byfeel.vision.network import Network


@dataclass(frozen=True)
class SightSettings:
    side: int = 64
    gaussians_a_pixel: float = 1.25
    """Of a splat that is made from a mesh."""
    batch: int = 96
    learning_rate: float = 3e-3
    warm_up: int = 30
    """Batches."""


class SightTraining:
    def __init__(
        self,
        network: Network,
        studio: Studio,
        staging: Staging,
        description: Description,
        settings: SightSettings,
        draws: Draws,
        team: Team = ALONE,
    ) -> None:
        self._team, self._beside = team, Beside(team.overlaps)
        self._coming: Future[Batch] | None = None
        self.network = network.to(team.device, memory_format=torch.channels_last).train()  # type: ignore
        self._studio, self._description, self._settings = studio, description, settings
        self._staging, self._key, self._batches = staging, draws.key("pictures"), 0
        self.steps_per_iteration = settings.batch
        free = [x for x in network.parameters() if x.requires_grad]
        # Muon takes matrices, so it is given each filter bank as one, in the same memory.
        self._matrices = {x: _flat(x.detach()) for x in free if x.ndim == 4 and x.shape[1] > 1}
        weights = [self._matrices.get(x, x) for x in free]
        self._optimiser = MuonAndAdam(weights, self._matrices.values(), weight_decay=0.05)
        # They have the dearest gradients, and a picture teaches as much without them.
        for weight in network.early_weights():
            weight.requires_grad_(False)

    def iterate(self, done: float) -> dict[str, float]:
        settings, start = self._settings, time.perf_counter()
        self._batches += 1
        batch = self._coming.result() if self._coming else self._pictures(self._batches)
        if self._team.overlaps:
            self._coming = self._beside.start(self._pictures, self._batches + 1)
        drawn = time.perf_counter()
        self._optimiser.pace(settings.learning_rate, done, self._batches / settings.warm_up)
        pictures, *labels = (
            torch.from_numpy(x).to(self._team.device) for x in (batch.pictures, *batch.truth)
        )
        seen, terms = self.network.losses(pictures, truth := Seen(*labels))
        self.network.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        for weight, matrix in self._matrices.items():
            matrix.grad = None if weight.grad is None else _flat(weight.grad)
        self._optimiser.step()
        misses = (seen.points.detach() - truth.points).norm(dim=2) * truth.doubt
        error = 1000 * self._description.radius * misses.sum() / truth.doubt.sum().clamp(min=1)
        return {
            **{f"loss_{name}": x.item() for name, x in terms.items()},
            "point_error_mm": error.item(),
            "picture_share": (drawn - start) / (time.perf_counter() - start),
        }

    def _pictures(self, number: int) -> Batch:
        rng = np.random.default_rng([self._key, number])
        return labelled(self._studio, self._staging, self._settings.batch, self._description, rng)

    def weights(self) -> dict[str, Any]:
        return self.network.state_dict()

    def state_dict(self) -> dict[str, Any]:
        optimiser = self._optimiser.state_dict()
        return {"network": self.weights(), "optimiser": optimiser, "batches": self._batches}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self._batches = state["batches"]


def _flat(filters: torch.Tensor) -> torch.Tensor:
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)
