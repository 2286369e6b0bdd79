"""Geometry of boxes, each a row of x0, y0, x1, y1."""

import cv2
import numpy as np

FAINT_SCORE = 0.1
"""Only a box above this sways another, so that a lower threshold adds fish and changes none."""


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The shared area of every pair: a row for each of `first`, a column for each of `second`."""
    across = np.minimum(first[:, 2:3], second[:, 2]) - np.maximum(first[:, :1], second[:, 0])
    down = np.minimum(first[:, 3:4], second[:, 3]) - np.maximum(first[:, 1:2], second[:, 1])
    return np.maximum(across, 0) * np.maximum(down, 0)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of every pair."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)


def merge(
    boxes: np.ndarray, scores: np.ndarray, limit: float, min_score: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """One box a fish: the indices of the leaders that reach `min_score`, best first, and boxes.

    A leader absorbs the boxes that overlap it by more than `limit`, and moves to their weighted
    mean, which also averages out the coarse steps of an int8 output.
    """
    corners = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    chosen = cv2.dnn.NMSBoxes(corners.tolist(), scores.tolist(), min_score, limit)
    leaders = np.array(chosen, np.intp)
    if not len(leaders):
        return leaders, boxes[:0]
    overlap = overlaps(boxes[leaders], boxes)
    near = overlap > limit
    near[near.cumsum(axis=0) > 1] = False  # A box follows only the best leader that it overlaps.
    weights = near * overlap**2 * scores * (scores > FAINT_SCORE)
    weights[np.arange(len(leaders)), leaders] = scores[leaders]
    return leaders, weights @ boxes / weights.sum(axis=1, keepdims=True)
