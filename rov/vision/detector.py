"""Finding fish: one view of a picture, or several views merged."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from rov.errors import RovError
from rov.vision.boxes import FAINT_SCORE, areas, intersections, merge, overlaps
from rov.vision.exposure import look_up, standardising_table
from rov.vision.grid import STRIDES, cell_boxes, view_size
from rov.vision.model import SHIPPED, Model
from rov.vision.network import Runnable, open_network
from rov.vision.pictures import resize

SAME_FISH_OVERLAP = 0.45
MOST_CELLS = 6000
"""Only this many of a view's best cells are merged: about a thousand fish."""
TILE_SIDE = 1600
TILE_OVERLAP = 96
FISH_LENGTHS, DISTANT_SHARES = (40, 90, 224, 384), (0, 0.5, 0.5, 1)
"""For a fish so many pixels long in the whole view, the distant view's share of its score."""
HUGE_FISH = 0.45
"""A fish over this share of the picture may be in pieces in the whole view."""
SMALL_FISH = 36
"""A fish shorter than this many pixels in one view is left to the next finer view, if any."""


class Detector:
    """Results are rows of x0, y0, x1, y1, class and score, best first."""

    def __init__(
        self,
        model: Model | Path | None = None,
        min_score: float | None = None,
        network: Runnable | None = None,
    ) -> None:
        if not isinstance(model, Model):
            model = Model.load(model or SHIPPED / "detector.tflite", "detector")
        self.model = model
        self.names: list[str] = model.about["names"]
        self.size: int = model.about["size"]
        self.min_score: float = model.about["min_score"] if min_score is None else min_score
        if not 0 <= self.min_score <= 1:
            raise RovError(f"A score is from 0 to 1, not {min_score}. Try 0.3.")
        # Cells under the threshold are decoded too: they help to place a neighbour's box.
        self._least_score = min(max(self.min_score, 1e-3), FAINT_SCORE)
        self._least_logit = math.log(self._least_score / (1 - self._least_score))
        self.network = network or open_network(model)

    def in_view(
        self, pixels: np.ndarray, width: int, height: int, long_side: int | None = None
    ) -> np.ndarray:
        """Fish in one whole view. `pixels` shows a picture whose full size is `width`×`height`."""
        size = view_size(width, height, long_side or self.size)
        found = self._look(resize(pixels, *size), self.min_score)
        return self._finish(_scaled(found, width / size[0], height / size[1]), width, height)

    def in_tiles(self, pixels: np.ndarray, width: int, height: int) -> np.ndarray:
        """Fish of every size: in the whole view and a distant one, and in tiles for small ones."""
        long_side = max(width, height)
        sides = view_sides(long_side, self.size)
        size = view_size(width, height, self.size)
        found = self._look_twice(resize(pixels, *size))
        if len(sides) > 1:
            found = found[_lengths(found) > SMALL_FISH / 2]
        found = _scaled(found, width / size[0], height / size[1])
        for coarser, side in pairwise(sides):
            size = round(width * side / long_side), max(1, round(height * side / long_side))
            more = self._look_in_tiles(resize(pixels, *size))
            more = more[_lengths(more) < SMALL_FISH * side / coarser]
            if side != sides[-1]:
                more = more[_lengths(more) > SMALL_FISH / 2]
            more = _scaled(more, width / size[0], height / size[1])
            found = np.concatenate([found, more[~_parts_of(more, found)]])
        return self._finish(_merged(found) if len(sides) > 1 else found, width, height)

    def _look_twice(self, view: np.ndarray) -> np.ndarray:
        """Fish in a view, with a second opinion from half its size: a rock seldom fools both."""
        rows, columns = view.shape[:2]
        size = view_size(columns, rows, self.size // 2)
        near = self._look(view, self._least_score)
        far = self._look(resize(view, *size), self._least_score)
        far = _scaled(far, columns / size[0], rows / size[1])
        far = far[_lengths(far) > sum(FISH_LENGTHS[:2]) / 2]
        same = overlaps(near[:, :4], far[:, :4]) > SAME_FISH_OVERLAP
        same &= np.minimum(near[:, 5:], far[:, 5]) > FAINT_SCORE
        near_says = (same * near[:, 5:]).max(axis=0, initial=0)
        far_says = (same * far[:, 5]).max(axis=1, initial=0)
        near[:, 5] = _agreed(near, near[:, 5], far_says)
        far[:, 5] = _agreed(far, near_says, far[:, 5])
        huge = far[_lengths(far) > HUGE_FISH * max(rows, columns)]
        huge = huge[huge[:, 5] > max(self.min_score, 0.5)]  # A doubtful box must hide no fish.
        return _merged(np.concatenate([far, near[~_parts_of(near, huge)]]), self.min_score)

    def _look_in_tiles(self, pixels: np.ndarray) -> np.ndarray:
        found = []
        for top, rows, (low_y, high_y) in tile_spans(pixels.shape[0]):
            for left, columns, (low_x, high_x) in tile_spans(pixels.shape[1]):
                tile = pixels[top : top + rows, left : left + columns]
                short = rows - tile.shape[0], columns - tile.shape[1]
                if any(short):
                    tile = cv2.copyMakeBorder(tile, 0, short[0], 0, short[1], cv2.BORDER_REPLICATE)
                boxes = self._look(tile, self.min_score)
                boxes += np.array([left, top, left, top, 0, 0], np.float32)
                x, y = (boxes[:, :2] + boxes[:, 2:4]).T / 2
                found.append(boxes[(low_x <= x) & (x < high_x) & (low_y <= y) & (y < high_y)])
        return np.concatenate(found)

    def _look(self, view: np.ndarray, min_score: float) -> np.ndarray:
        if not self.model.about["colour"]:
            view = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
        levels = look_up(view, self.network.quantise(standardising_table(view)))
        outputs = self.network.run(levels.reshape(1, *view.shape[:2], -1))
        cells = []
        for stride in STRIDES:
            scores = outputs[f"scores{stride}"]
            least = math.floor(self._least_logit / scores.scale + scores.zero)
            where = np.unravel_index(np.flatnonzero(scores.levels > least), scores.levels.shape)
            _, row, column, kind = where
            centres = (np.column_stack([column, row]) + 0.5) * stride
            boxes = cell_boxes(outputs[f"boxes{stride}"].real(where[:3]), centres, stride)
            cells.append(np.column_stack([boxes, kind, 1 / (1 + np.exp(-scores.real(where)))]))
        found = np.concatenate(cells, dtype=np.float32)
        return _merged(found[np.argsort(-found[:, 5], kind="stable")[:MOST_CELLS]], min_score)

    def _finish(self, found: np.ndarray, width: int, height: int) -> np.ndarray:
        found[:, :4] = found[:, :4].clip(0, (width, height, width, height))
        return found[areas(found) > 0]


def view_sides(long_side: int, size: int) -> list[float]:
    """The long side of each view of a picture, from the whole one up to half of its full size."""
    sides = [float(size)]
    while (side := long_side / 2 / 4 ** (len(sides) - 1)) > 1.2 * size:
        sides.insert(1, side)
    return sides


def tile_spans(length: int) -> Iterator[tuple[int, int, tuple[float, float]]]:
    """Along one axis: each tile's start and length, and the centres of the fish that it owns."""
    count = max(1, math.ceil((length - TILE_OVERLAP) / (TILE_SIDE - TILE_OVERLAP)))
    cells = math.ceil((length + (count - 1) * TILE_OVERLAP) / count / STRIDES[-1])
    side = cells * STRIDES[-1]
    starts = np.linspace(0, max(0, length - side), count).round().astype(int)
    seams = [-math.inf, *((starts[:-1] + side + starts[1:]) / 2), math.inf]
    for index, start in enumerate(starts):
        yield int(start), side, (seams[index], seams[index + 1])


def _agreed(found: np.ndarray, near: np.ndarray, far: np.ndarray) -> np.ndarray:
    """Two views' scores as one. A root mean square lets one sure view carry a fish."""
    share = np.interp(_lengths(found), FISH_LENGTHS, DISTANT_SHARES)
    return np.sqrt((1 - share) * near**2 + share * far**2)


def _parts_of(small: np.ndarray, large: np.ndarray) -> np.ndarray:
    """Which small boxes are a fin or an eye of a fish that a coarser view is about as sure of."""
    inside = intersections(small[:, :4], large[:, :4]) > 0.5 * areas(small)[:, None]
    inside &= small[:, 4:5] == large[:, 4]  # A fish before a diver is no part of the diver.
    return (inside & (large[:, 5] > 0.7 * small[:, 5:])).any(axis=1)


def _merged(found: np.ndarray, min_score: float = 0) -> np.ndarray:
    leaders, boxes = merge(found[:, :4], found[:, 5], SAME_FISH_OVERLAP, min_score)
    return np.hstack([boxes, found[leaders, 4:]])


def _scaled(found: np.ndarray, across: float, down: float) -> np.ndarray:
    return found * np.array([across, down, across, down, 1, 1], np.float32)


def _lengths(found: np.ndarray) -> np.ndarray:
    return (found[:, 2:4] - found[:, :2]).max(axis=1)
