"""gsplat 1.5.3's maths, one Gaussian at a time, in float64. It shares no code with byfeel's."""

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import sph_harm_y


def harmonics(direction, terms):
    """From SciPy's complex ones, whose Condon-Shortley signs are gsplat's."""
    x, y, z = direction / np.linalg.norm(direction)
    values = []
    for degree in range(4):
        for order in range(-degree, degree + 1):
            value = sph_harm_y(degree, abs(order), np.arccos(z), np.arctan2(y, x))
            values.append((value.imag if order < 0 else value.real) * (2**0.5 if order else 1))
    return np.array(values[:terms])


def render(splat, camera, intrinsics, size, antialiased=False):
    (width, height), (fx, fy, cx, cy) = size, np.asarray(intrinsics)[[0, 1, 0, 1], [0, 1, 2, 2]]
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1) + 0.5
    light, going = np.ones((height, width)), np.ones((height, width), bool)
    total, eye = np.zeros((height, width, 4)), np.linalg.inv(camera)[:3, 3]
    seen = splat.means @ camera[:3, :3].T + camera[:3, 3]
    for g in np.argsort(seen[:, 2], kind="stable"):
        x, y, z = seen[g]
        if z <= 0.01:
            continue
        turn = Rotation.from_quat(splat.quats[g], scalar_first=True).as_matrix()
        across = np.clip(x / z, -(cx + 0.15 * width) / fx, (1.15 * width - cx) / fx)
        down = np.clip(y / z, -(cy + 0.15 * height) / fy, (1.15 * height - cy) / fy)
        jacobian = np.array([[fx, 0, -fx * across], [0, fy, -fy * down]]) / z
        span = jacobian @ camera[:3, :3] @ turn * splat.scales[g]
        sharp = span @ span.T
        blurred, opacity = sharp + 0.3 * np.eye(2), splat.opacities[g]
        if antialiased:
            opacity = opacity * np.sqrt(max(0, np.linalg.det(sharp) / np.linalg.det(blurred)))
        offset = pixels - (fx * x / z + cx, fy * y / z + cy)
        distance = (offset @ np.linalg.inv(blurred) * offset).sum(-1)
        alpha = np.minimum(0.999, opacity * np.exp(-distance / 2))
        alpha[alpha < 1 / 255] = 0
        going &= light * (1 - alpha) > 1e-4
        colour = np.maximum(
            0, harmonics(splat.means[g] - eye, len(splat.sh[g])) @ splat.sh[g] + 0.5
        )
        weight = alpha * light * going
        total += weight[..., None] * np.r_[colour, z]
        light -= weight
    return total[..., :3], 1 - light, total[..., 3] / np.maximum(1 - light, 1e-10)
