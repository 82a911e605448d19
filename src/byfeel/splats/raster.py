"""The CPU's rasteriser: a core takes an image, and lays its Gaussians on it from front to back.

The image is kept as tiles of 4 x 4 pixels, so that one vector instruction serves a whole tile.
Gaussians are fetched and projected a block at a time, which stays in the nearest cache. Arrays are
flat, with strides that are constants, so that the compiler can see that nothing overlaps.
"""

from typing import Any

import numpy as np

from byfeel.splats.compiled import F, U, aligned, inline, kernel, prefetch
from byfeel.splats.maths import NEAR, blend, exponent, falloff, harmonics, project

SIDE = 4
LANES = SIDE * SIDE
TILE = 5 * LANES
"""The light left, red, green, blue and depth."""
BLOCK = 256
_PITCH = BLOCK + 16
_FETCHED = 14
_U, _V, _DEPTH, _XX, _XY, _YY, _OPACITY, _ROWS = range(14, 22)
_FIRST, _CORNER, _SHAPE = range(3)
"""Rows of the spans: the first tile that a Gaussian reaches; that tile's pair; and a bit for each
of 2 x 2 tiles or, from `_LARGE` up, its width and height in tiles."""
_LARGE = 16
_RED = 11
_DIGIT = 12
_TILES = _ROWS * _PITCH


@kernel
def draw(
    first: int,
    stop: int,
    packed: tuple[np.ndarray, np.ndarray, np.ndarray],
    colours: np.ndarray,
    cameras: tuple[np.ndarray, np.ndarray, np.ndarray],
    antialiased: bool,
    bands: int,
    out: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Jobs are bands of images. `colours` is (N, G, 3), or empty for the splat's own."""
    (means, rows, sh), (matrices, eyes, lenses) = packed, cameras
    height, width = out[1].shape[1:]
    across, down = -(-width // SIDE), -(-height // SIDE)
    block, basis = aligned(_TILES + across * down * TILE), np.empty(16, np.float32)
    tiles, live = block[_TILES:], np.empty((across + 2) * (down + 2), np.uint8)
    pairs = np.empty(6 * BLOCK + across * down + 4, np.uint32)
    spans = np.empty(3 * _PITCH, np.uint32)
    keys, ranks = np.empty(len(rows), np.float32), np.empty((2, len(rows)), np.uint64)
    for job in range(first, stop):
        n, band = job // bands, job % bands
        top, bottom = down * band // bands, down * (band + 1) // bands
        tiles.reshape(-1, TILE)[top * across : bottom * across] = 0
        tiles.reshape(-1, TILE)[top * across : bottom * across, :LANES] = 1
        live[:] = 1
        order = _sort(means, matrices[n, 2], keys, ranks)
        for start in range(0, len(order), BLOCK):
            ids = order[start : start + BLOCK]
            _fetch(rows, ids, block)
            _project(block, spans, len(ids), matrices[n], lenses[n], antialiased, top, bottom)
            if len(colours):
                _recolour(colours[n], ids, block)
            elif sh.shape[2] > 1:
                _shade(sh, eyes[n], ids, block, basis)
            done, coming = 0, order[start + BLOCK : start + 2 * BLOCK]
            while done < len(ids):
                done, listed = _list(spans, done, len(ids), live, across, pairs)
                _lay(block, pairs[:listed], live, across, (rows, coming))
                coming = coming[listed:]
        _finish(tiles, top * SIDE, min(bottom * SIDE, height), out[0][n], out[1][n], out[2][n])


@kernel
def _sort(means: np.ndarray, ahead: np.ndarray, keys: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The Gaussians in front of the camera, nearest first, each in the low half of its entry.

    Positive floats sort as their bits do, and a radix sort need only look at those that differ.
    """
    a, b, c, d = ahead[0], ahead[1], ahead[2], ahead[3]
    xs, ys, zs = means[0], means[1], means[2]
    for g in range(len(keys)):
        keys[g] = a * xs[g] + b * ys[g] + c * zs[g] + d
    bits, near, far = keys.view(np.uint32), F(NEAR).view(np.uint32), F(1e10).view(np.uint32)
    low, high = far, near
    for g in range(len(bits)):
        seen = (bits[g] > near) & (bits[g] < far)
        low, high = min(low, bits[g] if seen else far), max(high, bits[g] if seen else near)
    length = 1
    while high > low and (high - low) >> length:
        length += 1
    passes = -(-length // _DIGIT)
    digit = U(-(-length // passes))
    mask, count = (U(1) << digit) - U(1), 0
    starts, source, target = np.zeros((3, 1 << _DIGIT), np.uint32), ranks[0], ranks[1]
    for g in range(len(bits)):
        if near < bits[g] < far:
            key = U(bits[g] - low)
            source[count], count = key << U(32) | U(g), count + 1
            starts[0, key & mask] += 1
            starts[1, key >> digit & mask] += 1
            if passes > 2:
                starts[2, key >> digit >> digit] += 1
    for turn in range(passes):
        places, total, shift = starts[turn], 0, U(32) + U(turn) * digit
        for value in range(mask + U(1)):
            places[value], total = total, total + places[value]
        for g in range(count):
            value = source[g] >> shift & mask
            target[places[value]] = source[g]
            places[value] += 1
        source, target = target, source
    return source[:count]


@inline
def _at(row: int, column: int) -> int:
    return U(row * _PITCH) + U(column)


@inline
def _own(entry: int) -> int:
    return entry & U(0xFFFFFFFF)


@kernel
def _fetch(rows: np.ndarray, ids: np.ndarray, block: np.ndarray) -> None:
    for i in range(len(ids)):
        g = _own(ids[i])
        for row in range(_FETCHED):
            block[_at(row, i)] = rows[g, row]


@inline
def _four(m: np.ndarray, row: int) -> Any:
    return m[row, 0], m[row, 1], m[row, 2], m[row, 3]


@inline
def _three(block: np.ndarray, row: int, i: int) -> Any:
    return block[_at(row, i)], block[_at(row + 1, i)], block[_at(row + 2, i)]


@inline
def _span(centre: float, reach: float, low: float, high: float) -> tuple[float, float]:
    """The first tile with a pixel's centre in reach, and the one after the last."""
    first = np.floor(np.ceil(centre - reach - F(0.5)) * F(1 / SIDE))
    stop = np.floor((centre + reach - F(0.5)) * F(1 / SIDE)) + F(1)
    first, stop = (low if first < low else first), (high if stop > high else stop)
    return (first if first < stop else F(0)), (stop if first < stop else F(0))


@kernel
def _project(
    block: np.ndarray,
    spans: np.ndarray,
    count: int,
    matrix: np.ndarray,
    numbers: np.ndarray,
    antialiased: bool,
    top: int,
    bottom: int,
) -> None:
    rows = _four(matrix, 0), _four(matrix, 1), _four(matrix, 2)
    lens = numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]
    across = np.ceil(lens[4] * F(1 / SIDE))
    for i in range(min(count, BLOCK)):
        covariance = _three(block, 3, i) + _three(block, 6, i)
        u, v, depth, form, wide, tall, fade = project(
            _three(block, 0, i), covariance, rows, lens, antialiased
        )
        reach = block[_at(10, i)]
        block[_at(_U, i)], block[_at(_V, i)], block[_at(_DEPTH, i)] = u, v, depth
        block[_at(_XX, i)], block[_at(_XY, i)], block[_at(_YY, i)] = form
        block[_at(_OPACITY, i)] = block[_at(9, i)] * fade
        left, right = _span(u, reach * wide, F(0), across)
        # Rounding can leave a long, thin Gaussian with no ellipse at all.
        tall = tall if form[0] < F(0) else F(np.nan)
        upper, lower = _span(v, reach * tall, F(top), F(bottom))
        columns, lines = np.int32(right - left), np.int32(lower - upper)
        reached = np.int32(columns > 0) + 2 * np.int32(columns > 1)
        reached *= np.int32(lines > 0) + 4 * np.int32(lines > 1)
        spans[_at(_FIRST, i)] = np.int32(upper * across + left)
        spans[_at(_CORNER, i)] = np.int32(i) | np.int32(left) << 8 | np.int32(upper) << 20
        spans[_at(_SHAPE, i)] = (
            reached if max(columns, lines) <= 2 else _LARGE | columns << 8 | lines << 20
        )


@kernel
def _recolour(colours: np.ndarray, ids: np.ndarray, block: np.ndarray) -> None:
    for i in range(len(ids)):
        for channel in range(3):
            block[_at(_RED + channel, i)] = colours[_own(ids[i]), channel]


@kernel
def _shade(
    sh: np.ndarray, eye: np.ndarray, ids: np.ndarray, block: np.ndarray, basis: np.ndarray
) -> None:
    for i in range(len(ids)):
        (x, y, z), g = _three(block, 0, i), _own(ids[i])
        harmonics(x - eye[0], y - eye[1], z - eye[2], basis)
        red = green = blue = F(0.5)
        for k in range(sh.shape[2]):
            red += basis[k] * sh[g, 0, k]
            green += basis[k] * sh[g, 1, k]
            blue += basis[k] * sh[g, 2, k]
        block[_at(_RED, i)], block[_at(_RED + 1, i)] = max(red, F(0)), max(green, F(0))
        block[_at(_RED + 2, i)] = max(blue, F(0))


@kernel
def _list(
    spans: np.ndarray, first: int, stop: int, live: np.ndarray, across: int, pairs: np.ndarray
) -> tuple[int, int]:
    """Pair Gaussians with the unfinished tiles that they reach, until `pairs` is nearly full.
    Returns the next Gaussian, and the number of pairs.

    Most reach 2 x 2 tiles at most. Those are listed without a branch, since a wrong guess at one
    costs the processor as much as blending a tile.
    """
    listed, below = U(0), U(across)
    for i in range(first, stop):
        tile, corner, shape = (
            U(spans[_at(_FIRST, i)]),
            spans[_at(_CORNER, i)],
            spans[_at(_SHAPE, i)],
        )
        if shape < _LARGE:
            for row in range(2):
                for column in range(2):
                    pairs[listed] = corner + (column << 8) + (row << 20)
                    listed += U(live[tile + U(row) * below + U(column)] & shape >> 2 * row + column)
            continue
        wide, tall = shape >> 8 & 4095, shape >> 20
        for row in range(tall):
            for column in range(wide):
                pairs[listed] = corner + (column << 8) + (row << 20)
                listed += U(live[tile + U(row) * below + U(column)])
        if listed > 2 * BLOCK:
            return i + 1, int(listed)
    return stop, int(listed)


@kernel
def _lay(
    block: np.ndarray, pairs: np.ndarray, live: np.ndarray, across: int, ahead: tuple[Any, Any]
) -> None:
    """Meanwhile, the rows and entries that are `ahead` are loaded."""
    rows, entries = ahead
    for pair in range(U(len(pairs))):
        if pair < len(entries):
            prefetch(rows, _own(entries[pair]) * U(16))
        i, column, row = pairs[pair] & 255, pairs[pair] >> 8 & 4095, pairs[pair] >> 20
        red, green, blue = _three(block, _RED, i)
        opacity, depth = block[_at(_OPACITY, i)], block[_at(_DEPTH, i)]
        tile, going = U(row * across + column), False
        x, y = F(column * SIDE) - block[_at(_U, i)], F(row * SIDE) - block[_at(_V, i)]
        form, target = _three(block, _XX, i), U(_TILES) + tile * U(TILE)
        for lane in range(U(LANES)):
            at = target + lane
            dx, dy = F(np.int32(lane & U(3))) + F(0.5), F(np.int32(lane >> U(2))) + F(0.5)
            weight, light = blend(block[at], opacity * falloff(exponent(x + dx, y + dy, form)))
            block[at] = light
            block[at + U(LANES)] += weight * red
            block[at + U(2 * LANES)] += weight * green
            block[at + U(3 * LANES)] += weight * blue
            block[at + U(4 * LANES)] += weight * depth
            going |= light > F(0)
        live[tile] = going


@kernel
def _finish(
    tiles: np.ndarray, top: int, bottom: int, rgb: np.ndarray, alpha: np.ndarray, depth: np.ndarray
) -> None:
    width = alpha.shape[1]
    for y in range(U(top), U(bottom)):
        row = y // U(SIDE) * U(-(-width // SIDE)) * U(TILE) + y % U(SIDE) * U(SIDE)
        for x in range(U(width)):
            at = row + x // U(SIDE) * U(TILE) + x % U(SIDE)
            cover = alpha[y, x] = F(1) - abs(tiles[at])
            for channel in range(3):
                rgb[y, x, channel] = tiles[at + U(LANES * (channel + 1))]
            depth[y, x] = tiles[at + U(4 * LANES)] / max(cover, F(1e-10))
