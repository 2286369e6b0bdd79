"""Things that stand out from the water and are no fish: rocks, twigs, ropes and weed.

A detector soon knows every rock of its few sites by sight, and then boxes whatever else stands out.
These are drawn anew each time, so only their shape and skin can tell them from a fish.
"""

import cv2
import numpy as np

from rov.vision.boxes import intersections

SHORTEST, LONGEST = 28, 260
"""In pixels. Any smaller, and a blurred lump is the very picture of a distant fish."""


def scatter(
    pixels: np.ndarray, fish: np.ndarray, skin: np.ndarray, random: np.random.Generator
) -> None:
    """Draw a few decoys on `pixels`, clear of the `fish`. `skin` is scenery of the same size."""
    extent = np.array(pixels.shape[1::-1])
    for _ in range(random.integers(1, 6)):
        length = SHORTEST * (LONGEST / SHORTEST) ** random.random()
        sides = (length * np.array([1, random.uniform(0.4, 1.2)])).astype(int)
        corner = (random.random(2) * extent - sides / 2).astype(int)
        place = np.concatenate([corner, corner + sides]).clip(0, (*extent, *extent))
        if intersections(place[None], fish[:, :4]).any():
            continue
        shape = (_lump, _lump, _patches, _branches)[random.integers(4)](random)
        shape = cv2.resize(shape, sides.tolist(), interpolation=cv2.INTER_LINEAR)
        x0, y0, x1, y1 = place - (*corner, *corner)
        mask = cv2.GaussianBlur(shape, (0, 0), 0.5 + random.exponential(0.8))[y0:y1, x0:x1]
        mask = mask * np.float32(random.uniform(0.35, 1.3))
        ground, own = (each[place[1] : place[3], place[0] : place[2]] for each in (pixels, skin))
        tone = ground.mean((0, 1)) + random.normal(-10, 28) + random.normal(0, 6, 3)
        grain = (own - own.mean((0, 1))) * random.uniform(0.3, 2)
        relief = (mask - cv2.blur(mask, (1, 1 + int(length / 3)), anchor=(0, 0)))[..., None]
        surface = tone + grain + relief * random.normal(-20, 30)
        ground[:] = (ground + mask.clip(0, 1)[..., None] * (surface - ground)).clip(0, 255)


_SIDE = 96
_RADII = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, _SIDE, dtype=np.float32)] * 2))


def _noise(roughness: float, random: np.random.Generator) -> np.ndarray:
    """Fractal noise, of about unit spread."""
    total = np.zeros((_SIDE, _SIDE), np.float32)
    for octave, cells in enumerate((4, 8, 16, 32)):
        coarse = random.standard_normal((cells, cells), np.float32) * roughness**octave
        total += cv2.resize(coarse, total.shape, interpolation=cv2.INTER_CUBIC)
    return total


def _lump(random: np.random.Generator) -> np.ndarray:
    """A rock or a frond. Some fade away below, as those do that stand on the bottom."""
    outline = _RADII + random.uniform(0.08, 0.2) * _noise(random.uniform(0.4, 0.9), random)
    fading = np.linspace(3, random.choice((3, -0.5)), _SIDE, dtype=np.float32).clip(0, 1)
    return ((outline < 0.65) & (_RADII < 0.97)) * fading[:, None]


def _patches(random: np.random.Generator) -> np.ndarray:
    return (_noise(random.uniform(0.6, 1), random) > 4 * _RADII**2 - 1.2).astype(np.float32)


def _branches(random: np.random.Generator) -> np.ndarray:
    shape = np.zeros((_SIDE, _SIDE), np.uint8)
    root, heading = random.uniform(0.3, 0.7, 2) * _SIDE, random.uniform(0, 2 * np.pi)
    thickness, bend = int(random.integers(2, 10)), random.uniform(0.02, 0.35)
    for turn in (0, np.pi, *random.normal(0, 1, random.integers(4))):
        angles = heading + turn + random.normal(0, bend, 10).cumsum()
        steps = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(2.5, 4.5)
        points = np.vstack([root, root + steps.cumsum(axis=0)]).astype(np.int32)
        cv2.polylines(shape, [points], False, (255,), thickness, cv2.LINE_AA)
    return shape / np.float32(255)
