import cv2
import numpy as np
import pytest

from rov.train.decoys import scatter
from rov.train.mosaic import MIDDLE, SIDE, Mosaics, Scene


@pytest.fixture
def mosaics():
    pixels = np.full((360, 640, 3), 100, np.uint8)
    cv2.ellipse(pixels, (200, 120), (30, 16), 0, 0, 360, (130, 130, 130), -1)
    return Mosaics([[Scene(pixels, np.array([[170, 104, 230, 136, 0.0]]), 640)]])


@pytest.mark.parametrize("seed", range(20))
def test_a_mosaics_boxes_stay_on_its_fish(mosaics, seed):
    random, seen = np.random.default_rng(seed), []
    while len(seen) < 10:
        for mosaic in mosaics.batch(1, random):
            for x0, y0, x1, y1, _ in mosaic.fish.astype(int):
                seen.append(mosaic.pixels[(y0 + y1) // 2, (x0 + x1) // 2].mean())
    assert min(seen) > MIDDLE + 8


def test_some_batches_are_as_small_as_the_distant_view(mosaics):
    random = np.random.default_rng(0)
    batches = [np.stack([each.pixels for each in mosaics.batch(2, random)]) for _ in range(80)]
    assert {batch.shape for batch in batches} == {(2, SIDE, SIDE, 3), (8, SIDE // 2, SIDE // 2, 3)}


@pytest.mark.parametrize("seed", range(10))
def test_decoys_show_but_never_on_a_fish(seed):
    random = np.random.default_rng(seed)
    water = np.full((*random.integers(96, 320, 2), 3), MIDDLE, np.uint8)
    skin = random.integers(0, 256, water.shape, np.uint8)
    for _ in range(20):
        scatter(water, np.array([[30, 40, 60, 55, 0.0]]), skin, random)
    assert (water[40:55, 30:60] == MIDDLE).all()
    assert (water != MIDDLE).mean() > 0.02
