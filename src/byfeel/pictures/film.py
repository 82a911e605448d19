"""Put a picture's layers together, and spoil it as a cheap camera would."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from byfeel.pictures.backdrops import backdrops
from byfeel.splats import Image
from byfeel.splats.compiled import F, U, kernel, share

TAPS, REACH = 9, 4
_LUMA = np.array([0.299, 0.587, 0.114])
_SQUARE = np.stack(np.meshgrid([-1, 0, 1], [-1, 0, 1]), -1).reshape(-1, 2)


class Effects(NamedTuple):
    taps: np.ndarray
    """(N, TAPS, 3) each one's offset across and down, and its weight."""
    colour: np.ndarray
    """(N, 3, 4) an affine map."""
    tone: np.ndarray
    """(N, 3) a bend, as gamma makes; and the noise in the dark, and its growth with light."""

    @staticmethod
    def none(count: int) -> "Effects":
        taps = np.zeros((count, TAPS, 3))
        taps[:, 0, 2] = 1
        return Effects(taps, np.tile(np.eye(3, 4), (count, 1, 1)), np.zeros((count, 3)))

    @staticmethod
    def draw(count: int, rng: np.random.Generator) -> "Effects":
        """Those of Bhardwaj et al. (see NOTICE): motion and box blur, colour jitter, hue,
        brightness, contrast, saturation, gamma and sensor noise. A colour cast is byfeel's."""

        def sometimes(
            chance: float, low: float, high: float, usual: float, *more: int
        ) -> np.ndarray:
            tossed = rng.random((count, *[1] * len(more))) < chance
            return np.where(tossed, rng.uniform(low, high, (count, *more)), usual)

        soft = np.exp(-np.square(_SQUARE).sum(1) / sometimes(0.6, 0.3, 3, 1e-3, 1))
        taps = np.dstack([np.tile(_SQUARE, (count, 1, 1)), soft / soft.sum(1, keepdims=True)])
        moving = rng.random(count) < 0.3
        length = 1 + (REACH - 1) * rng.random((count, 1)) ** 3
        line = np.linspace(-1, 1, TAPS) * length * np.exp(1j * rng.uniform(0, np.pi, (count, 1)))
        streak = np.dstack([line.real.round(), line.imag.round(), np.full(line.shape, 1 / TAPS)])
        taps[moving] = streak[moving]

        hue = Rotation.from_rotvec(
            sometimes(0.3, -0.4, 0.4, 0, 1) * np.ones(3) / 3**0.5
        ).as_matrix()
        vivid, contrast, bright = (sometimes(0.5, 0.5, 1.5, 1, 1, 1) for _ in range(3))
        mix = hue @ (_LUMA + vivid * (np.eye(3) - _LUMA)) * sometimes(0.5, 0.8, 1.2, 1, 3, 1)
        cast = 1 - sometimes(0.3, 0, 1.3, 0, 1, 1) * rng.random((count, 3, 1))
        cast = (cast + 1 - cast.max(1, keepdims=True)).clip(0.08)
        colour = bright * cast * np.dstack([contrast * mix, 0.3 * (1 - contrast).repeat(3, 1)])
        noisy = sometimes(0.5, 0, 1, 0.1, 1) ** 2 * rng.random((count, 2)) * [0.06, 0.08]
        return Effects(taps, colour, np.c_[sometimes(0.5, -0.6, 0.9, 0), noisy])


class Film:
    def __init__(self, size: tuple[int, int], rng: np.random.Generator) -> None:
        self._backdrops = backdrops(rng)
        self._grain = rng.normal(size=6 * size[0] * size[1]).astype(np.float32)

    def develop(
        self,
        held: Image,
        solids: Image,
        front: np.ndarray,
        effects: Effects,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """(N, h, w, 3) from 0 to 1. `front` is true where the solids hide the object."""
        count, out = len(front), np.empty(held.rgb.shape, np.float32)
        # For the surroundings, and for a pattern on the solids: a backdrop, a corner, a zoom.
        room, side = self._backdrops.shape[1], max(front.shape[1:])
        zoom = rng.uniform(0.25, 1, (count, 2, 1)) * (room - 1) / side
        corner = rng.random((count, 2, 2)) * (room - 1 - zoom * side)
        crops = np.dstack([rng.integers(len(self._backdrops), size=(count, 2, 1)), corner, zoom])
        tint = np.eye(3)[rng.random((count, 3)).argsort(1)] * rng.uniform(0.2, 1.2, (count, 1, 1))
        pattern = rng.uniform(-1, 1, count).clip(0)
        grain = rng.integers(len(self._grain) // 2, size=count)
        draws = tuple(np.ascontiguousarray(x, np.float32) for x in (crops, tint, pattern, *effects))
        layers = (held.rgb, held.alpha, solids.rgb, solids.alpha, front)
        share(_develop, count, layers, self._backdrops, draws, self._grain, grain, out)
        return out


@kernel
def _develop(
    first: int,
    stop: int,
    layers: tuple[np.ndarray, ...],
    surroundings: np.ndarray,
    draws: tuple[np.ndarray, ...],
    noise: np.ndarray,
    grain: np.ndarray,
    out: np.ndarray,
) -> None:
    (rgb, alpha, solid_rgb, solid_alpha, front), (_, height, width, _) = layers, out.shape
    crops, tints, patterns, taps, colours, tones = draws
    sharp = np.empty((height + 2 * REACH, width + 2 * REACH, 3), np.float32)
    pixel, flat, pitch = np.empty(3, np.float32), sharp.ravel(), 3 * (width + 2 * REACH)
    for n in range(first, stop):
        crop, tint, colour, pattern = crops[n], tints[n], colours[n], patterns[n]
        for y in range(U(height)):
            for x in range(U(width)):
                on = U(solid_alpha[n, y, x] > 0)
                which, top = U(crop[on, 0]), U(crop[on, 2] + crop[on, 3] * F(y))
                left = U(crop[on, 1] + crop[on, 3] * F(x))
                red, green = surroundings[which, top, left, 0], surroundings[which, top, left, 1]
                blue, shown = surroundings[which, top, left, 2], F(not front[n, y, x])
                for c in range(3):
                    behind = tint[c, 0] * red + tint[c, 1] * green + tint[c, 2] * blue
                    if on:
                        behind = solid_rgb[n, y, x, c] * (F(1) + pattern * (F(2) * behind - F(1)))
                    pixel[c] = behind + shown * (rgb[n, y, x, c] - alpha[n, y, x] * behind)
                for c in range(3):
                    value = colour[c, 0] * pixel[0] + colour[c, 1] * pixel[1] + colour[c, 3]
                    sharp[y + U(REACH), x + U(REACH), c] = value + colour[c, 2] * pixel[2]
        for edge in range(REACH):
            for y in range(REACH, height + REACH):
                for c in range(3):
                    sharp[y, edge, c] = sharp[y, REACH, c]
                    sharp[y, -1 - edge, c] = sharp[y, -1 - REACH, c]
        for edge in range(REACH):
            for k in range(pitch):
                flat[edge * pitch + k] = flat[REACH * pitch + k]
                flat[-1 - edge * pitch - k] = flat[-1 - REACH * pitch - k]
        picture, bend, dark, growth = out[n].ravel(), tones[n, 0], tones[n, 1], tones[n, 2]
        picture[:] = 0
        for tap in range(TAPS):
            start = (REACH + int(taps[n, tap, 1])) * pitch + 3 * (REACH + int(taps[n, tap, 0]))
            weight = taps[n, tap, 2]
            for y in range(height if weight > 1e-4 else 0):
                source, target = U(start + y * pitch), U(3 * y * width)
                for k in range(U(3 * width)):
                    picture[target + k] += weight * flat[source + k]
        start = U(grain[n])
        for k in range(U(len(picture))):
            value = min(max(picture[k], F(0)), F(1))
            value += bend * value * (F(1) - value) + (dark + growth * value) * noise[start + k]
            picture[k] = min(max(value, F(0)), F(1))
