"""The detector's training pictures: mosaics of real ones, under the faults of other waters.

They stay in bytes, which are several times faster to warp and to send to a GPU. `develop` turns a
batch into standardised values there.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch.nn import functional

from rov.vision.boxes import areas, intersections
from rov.vision.exposure import exposure

AROUND_FISH = 0.7
TRANSPLANTED = 0.4
OPEN_WATER = 0.04
VEILED = 0.2
LEAST_VISIBLE = 0.35
MIDDLE = 128
LEVELS_A_SPREAD = 32


@dataclass
class Scene:
    """A picture, and a row for each fish: x0, y0, x1, y1, class. `side` is its long side in use."""

    pixels: np.ndarray
    fish: np.ndarray
    side: float = 0


class Mosaics:
    """Draws from several sets, favouring none much for its size."""

    def __init__(self, sets: list[list[Scene]]) -> None:
        self.scenes = [scene for scenes in sets for scene in scenes]
        self.exposures = [exposure(scene.pixels) for scene in self.scenes]
        weights = []
        for scenes in sets:
            crowd = np.array([1 + len(scene.fish) for scene in scenes]) ** 0.25
            weights.append(crowd / crowd.sum() * len(scenes) ** 0.27)
        self.odds = np.cumsum(np.concatenate(weights))

    def draw(self, side: int, random: np.random.Generator) -> Scene:
        """One square of four pieces or, to show large fish whole, of one."""
        if random.random() < 0.35:
            return self._piece(side, side, random)
        x, y = random.integers(int(side * 0.3), int(side * 0.7), 2)
        pixels, fish = np.empty((side, side, 3), np.uint8), []
        for x0, y0, x1, y1 in ((0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)):
            piece = self._piece(x1 - x0, y1 - y0, random)
            pixels[y0:y1, x0:x1] = piece.pixels
            fish.append(piece.fish + np.array([x0, y0, x0, y0, 0]))
        return Scene(pixels, np.concatenate(fish))

    def _piece(self, width: int, height: int, random: np.random.Generator) -> Scene:
        if open_water := random.random() < OPEN_WATER:
            piece = Scene(np.full((height, width, 3), MIDDLE, np.uint8), np.empty((0, 5)))
        else:
            piece = self._cut(width, height, random, random.random() < AROUND_FISH)
        if open_water or random.random() < TRANSPLANTED:
            self._transplant(piece, random)
        if random.random() < VEILED:  # Another site's scenery shows through: new ground, and murk.
            veil, share = self._cut(width, height, random, False), random.uniform(0.15, 0.45)
            if not len(veil.fish):
                piece.pixels = cv2.addWeighted(
                    piece.pixels, 1 - share / 2, veil.pixels, share, -MIDDLE * share / 2
                )
        if random.random() < 0.15:
            piece.pixels = cv2.GaussianBlur(piece.pixels, (5, 5), random.uniform(0.6, 1.6))
        return piece

    def _cut(self, width: int, height: int, random: np.random.Generator, at_fish: bool) -> Scene:
        index = int(np.searchsorted(self.odds, random.random() * self.odds[-1]))
        scene = self.scenes[index]
        extent, window = np.array(scene.pixels.shape[1::-1]), np.array([width, height])
        # Sites are few, so their rocks and roots are shown at any size and angle, or in negative.
        wild = not (at_fish and len(scene.fish)) and random.random() < 0.5
        stretch = random.normal(0.25, 0.5) + random.normal(0, 0.2, 2) if wild else 0
        stretch += random.normal(0, 0.3) + random.normal(0, 0.08, 2)
        zoom = scene.side / extent.max() * np.exp(stretch)
        centre = random.random(2) * extent
        if at_fish and len(scene.fish):
            box = scene.fish[random.integers(len(scene.fish))]
            zoom *= random.uniform(1.5, 3) if random.random() < 0.1 else 1
            zoom *= min(1, *(1.2 * window / ((box[2:4] - box[:2]) * zoom)))
            slack = np.maximum(window / zoom - (box[2:4] - box[:2]), 0.2 * window / zoom)
            centre = (box[:2] + box[2:4]) / 2 + random.uniform(-0.5, 0.5, 2) * slack
        reach = np.minimum(window / zoom, extent) / 2
        centre = centre.clip(reach, extent - reach)
        zoom *= np.where(random.random(2) < (0.5, 0.08), -1, 1)
        turn = random.normal(0, 0.12) if random.random() < 0.3 else 0
        turn = random.uniform(0, 2 * np.pi) if wild and not len(scene.fish) else turn
        linear = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * zoom
        shift = window / 2 - linear @ centre
        warp = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
        mean, spread = self.exposures[index]
        border = cv2.BORDER_CONSTANT if len(scene.fish) else cv2.BORDER_REPLICATE
        size = int(width), int(height)
        pixels = cv2.warpAffine(scene.pixels, warp, size, None, cv2.INTER_LINEAR, border, [*mean])
        middles = (scene.fish[:, :2] + scene.fish[:, 2:4]) / 2 @ linear.T + shift
        # A fish is nearer an ellipse than a rectangle, so turning it hardly grows its box.
        halves = np.sqrt(((scene.fish[:, 2:4] - scene.fish[:, :2]) / 2) ** 2 @ (linear**2).T)
        whole = np.hstack([middles - halves, middles + halves])
        boxes = whole.clip(0, (*size, *size))
        seen = areas(boxes) > np.minimum(LEAST_VISIBLE * areas(whole), 110**2)
        spread *= -1 if wild and not seen.any() and random.random() < 0.25 else 1
        pixels = cv2.transform(pixels, _colour_shift(mean, spread, random))
        return Scene(pixels, np.column_stack([boxes, scene.fish[:, 4]])[seen])

    def _transplant(self, piece: Scene, random: np.random.Generator) -> None:
        """Blend another picture's fish into open water, so that no fish is tied to its site.

        A bit of its scenery comes too: the seam alone must tell the network nothing.
        """
        height, width = piece.pixels.shape[:2]
        size = (random.uniform(0.4, 0.9, 2) * (width, height)).astype(int)
        corner = random.integers(0, (width, height) - size)
        place = np.concatenate([corner, corner + size])
        if intersections(place[None], piece.fish[:, :4]).any():
            return
        patch = self._cut(size[0], size[1], random, random.random() < 0.8)
        middle, half = random.uniform(0.2, 0.8, 2) * size, random.uniform(0.06, 0.22, 2) * size
        boxes = np.vstack([patch.fish[:, :4], [*middle - half, *middle + half]])
        mask: np.ndarray = np.zeros(patch.pixels.shape[:2], np.float32)
        for box in boxes:
            outline = ((box[:2] + box[2:]) / 2).tolist(), ((box[2:] - box[:2]) * 1.2 + 5).tolist()
            cv2.ellipse(mask, (*outline, 0), (1.0,), -1)
        mask = cv2.blur(mask, (7, 7))
        ground = piece.pixels[place[1] : place[3], place[0] : place[2]]
        gain, rim = random.uniform(0.7, 1.3), cv2.inRange(mask, 0.1, 0.9)
        ours, theirs = (np.array(cv2.mean(each, rim)[:3]) for each in (ground, patch.pixels))
        matching = np.column_stack([np.eye(3) * gain, ours - gain * theirs])
        ground[:] = cv2.blendLinear(cv2.transform(patch.pixels, matching), ground, mask, 1 - mask)
        moved = patch.fish + np.array([*corner, *corner, 0])
        piece.fish = np.concatenate([piece.fish, moved])


def develop(mosaics: torch.Tensor) -> torch.Tensor:
    """Standardised values, under another tone curve, uneven light and, for some, grain."""

    def normal(*shape: int) -> torch.Tensor:
        return torch.randn(shape, device=mosaics.device)

    count, side = mosaics.shape[:2]
    values = (mosaics.float() - MIDDLE) / LEVELS_A_SPREAD
    values.addcmul_(values.square().clamp_(max=6), 0.06 * normal(count, 1, 1, 1))
    light = functional.interpolate(normal(count, 2, 4, 4), side, mode="bilinear")[..., None]
    grain = normal(side, side, 1) * 0.06 * (normal(count, 1, 1, 1) - 0.5).relu()
    return torch.addcmul(0.2 * light[:, 0] + grain, values, (0.15 * light[:, 1]).exp())


def _colour_shift(mean: np.ndarray, spread: float, random: np.random.Generator) -> np.ndarray:
    """A 3×4 matrix that standardises, to another saturation, cast, contrast and brightness."""
    saturation = 0.0 if random.random() < 0.08 else random.uniform(0.5, 1.4)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if random.random() < 0.15:
        mixing = mixing[random.permutation(3)]
    if saturation:
        mixing *= np.exp(random.normal(0, 0.15, (3, 1)))
    mixing *= np.exp(random.normal(0, 0.25)) * LEVELS_A_SPREAD / spread
    offset = random.normal(0, 0.2) + random.normal(0, 0.12, 3) * saturation
    return np.column_stack([mixing, MIDDLE + offset * LEVELS_A_SPREAD - mixing @ mean])
