"""Seeded randomness with one stream per purpose, so adding a sensor never changes the scene."""

import hashlib
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

Range = tuple[float, float]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _mix(bits: np.ndarray) -> np.ndarray:
    """The SplitMix64 finaliser (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@dataclass(frozen=True)
class Stream:
    """Values that depend on the episode's number and the tick alone, never on the batch."""

    key: int

    def unit(self, episodes: Tensor, size: int = 1, tick: Tensor | int = 0) -> Tensor:
        """(N,) episode numbers to (N, size) values strictly between 0 and 1."""
        ticks = np.asarray(tick).astype(np.uint64)
        counter = (episodes.numpy().astype(np.uint64) << np.uint64(24)) + ticks
        row = _mix(counter * _GOLDEN + np.uint64(self.key))
        bits = _mix(row[:, None] + np.arange(1, size + 1, dtype=np.uint64) * _GOLDEN)
        return (torch.from_numpy((bits >> np.uint64(41)).astype(np.float32)) + 0.5) / 2**23

    def uniform(
        self, span: Range, episodes: Tensor, size: int = 1, tick: Tensor | int = 0
    ) -> Tensor:
        return span[0] + (span[1] - span[0]) * self.unit(episodes, size, tick)

    def normal(
        self, sigma: float, episodes: Tensor, size: int = 1, tick: Tensor | int = 0
    ) -> Tensor:
        return sigma * 2**0.5 * torch.erfinv(2 * self.unit(episodes, size, tick) - 1)


@dataclass(frozen=True)
class Draws:
    """All the randomness of one job. Jobs with different scopes share no scenes."""

    seed: int
    scope: str = ""

    def key(self, purpose: str) -> int:
        """A 63-bit seed, for libraries that bring their own generator."""
        name = f"{self.seed}/{self.scope}/{purpose}".encode()
        return int.from_bytes(hashlib.blake2b(name, digest_size=8).digest()) >> 1

    def stream(self, purpose: str) -> Stream:
        return Stream(self.key(purpose))

    def within(self, scope: str) -> "Draws":
        return Draws(self.seed, f"{self.scope}/{scope}")
