"""Made-up surroundings: overlapping shapes of every size, which are much like a photograph in
their statistics (the "dead leaves" model of Matheron, 1975)."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

COUNT, SIDE = 96, 224


def backdrops(rng: np.random.Generator) -> np.ndarray:
    """(COUNT, SIDE, SIDE, 3) from 0 to 1."""
    return np.stack([_backdrop(rng) for _ in range(COUNT)])


def _backdrop(rng: np.random.Generator) -> np.ndarray:
    count, grey = int(np.exp(rng.uniform(2.5, 6.5))), rng.random()
    colours = rng.random((count + 1, 3)) + grey * (rng.uniform(-0.8, 0.8, (count + 1, 1)))
    colours += grey * (colours.mean(1, keepdims=True) - colours)
    fills = [tuple(x) for x in (255 * colours.clip(0, 1)).astype(int).tolist()]
    image = Image.new("RGB", (2 * SIDE, 2 * SIDE), fills.pop())
    pen = ImageDraw.Draw(image)
    sizes = np.sort(np.minimum(400 / count**0.5 / rng.random(count) ** 0.5 / 2, 200))[::-1]
    for size, fill in zip(sizes, fills, strict=True):
        corners = rng.choice([3, 4, 4, 4, 20])
        angles, turn = np.linspace(0, 2 * np.pi, corners, endpoint=False), rng.uniform(0, 2 * np.pi)
        ring = size * (np.cos(angles + 0.785) + 1j * np.sin(angles + 0.785) * rng.random() ** 1.5)
        ring = ring * np.exp(1j * turn) + complex(*rng.uniform(0, 2 * SIDE, 2))
        pen.polygon(np.c_[ring.real, ring.imag].ravel().tolist(), fill)
    image = image.reduce(2).filter(ImageFilter.GaussianBlur(2.5 * rng.random() ** 3))
    shade = np.ones((SIDE, SIDE, 1), np.float32)
    for cells in (4, 14, 60):
        noise = Image.fromarray(
            rng.normal(0, 0.25 * rng.random() ** 2, (cells, cells)).astype("f4")
        )
        shade += np.asarray(noise.resize((SIDE, SIDE), Image.Resampling.BICUBIC))[..., None]
    return (np.asarray(image, np.float32) / 255 * shade).clip(0, 1)
