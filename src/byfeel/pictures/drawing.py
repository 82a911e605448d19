"""A frame with true and estimated keypoints drawn on it."""

import numpy as np
from PIL import Image, ImageDraw

TRUE, ESTIMATED = (255, 255, 255), (255, 30, 160)
SIDE = 240


def with_keypoints(
    frame: np.ndarray, true: np.ndarray | None, estimated: np.ndarray | None
) -> Image.Image:
    """Rings for the truth and dots for the estimate, both (K, 2) pixels of the square frame."""
    image, zoom = Image.fromarray(frame).resize((SIDE, SIDE)), SIDE / len(frame)
    pen = ImageDraw.Draw(image)
    for point in () if true is None else (true + 0.5) * zoom:
        pen.circle(point.tolist(), 5, outline=TRUE)
    for point in () if estimated is None else (estimated + 0.5) * zoom:
        pen.circle(point.tolist(), 2.5, ESTIMATED)
    if estimated is None:
        pen.text((6, 4), "not seen", TRUE, font_size=16, stroke_width=1, stroke_fill="black")
    return image
