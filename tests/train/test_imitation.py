import cv2
import numpy as np
import pytest
import torch

from rov.train import networks
from rov.train.build import starting_graph
from rov.train.detector import DetectorTask
from rov.train.fit import fit
from rov.train.imitation import HINTS, imitation_loss, unexplained
from rov.train.mosaic import MIDDLE, Mosaics, Scene
from rov.train.recipe import Recipe
from rov.train.runner import Runner
from rov.train.sets import read_boxes


def test_a_layer_explains_its_own_mixtures_and_not_noise():
    torch.manual_seed(0)
    layer, weights = torch.randn(4, 20, 20, 8), torch.rand(4, 20, 20) + 1
    assert unexplained(layer, layer @ torch.randn(8, 16) + 3, weights) < 0.01
    assert unexplained(layer, torch.randn(4, 20, 20, 16), weights) > 0.95


def test_imitation_is_least_for_the_teachers_own_answers():
    torch.manual_seed(0)
    runner = Runner(networks.detector(1, 3, 0))
    theirs = runner(torch.randn(2, 128, 128, 3), [*runner.outputs, *HINTS])
    theirs[0][0, 4, 4] = 2
    least = imitation_loss(theirs, theirs)
    for index in (0, 3, 6):  # Scores, boxes and a hidden layer.
        ours = list(theirs)
        ours[index] = ours[index] + torch.randn_like(ours[index])
        assert imitation_loss(ours, theirs) > least + 0.01


def test_a_teacher_is_trained_once_and_changes_what_is_learned(data, tmp_path, monkeypatch):
    monkeypatch.setattr("rov.train.teacher.published_weights", lambda *_: {})
    monkeypatch.setattr("rov.train.detector.MOSAIC_SIDE", 128)
    recipe = Recipe(2, 128, True, 2, teacher_steps=2)
    examples = read_boxes(data / "boxes/kelp")[::100]
    task, notes = DetectorTask([examples], {"fish": ["fish"]}, recipe, tmp_path), []

    def learned(name):
        graph = fit(task, starting_graph(task, recipe), recipe, tmp_path / name, lambda *_: None)
        return graph.weights["scores8.kernel"]

    alone = learned("alone")
    for _ in range(2):
        task.prepare(tmp_path / "out.tflite", lambda step, note: notes.append(step))
    assert notes == [1, 2]
    taught = learned("taught")
    assert np.isfinite(taught).all() and not np.allclose(taught, alone)


@pytest.mark.parametrize("seed", range(20))
def test_a_mosaics_boxes_stay_on_its_fish(seed):
    pixels = np.full((360, 640, 3), 100, np.uint8)
    cv2.ellipse(pixels, (200, 120), (30, 16), 0, 0, 360, (130, 130, 130), -1)
    mosaics = Mosaics([[Scene(pixels, np.array([[170, 104, 230, 136, 0.0]]), 640)]])
    random, seen = np.random.default_rng(seed), []
    while len(seen) < 10:
        mosaic = mosaics.draw(320, random)
        for x0, y0, x1, y1, _ in mosaic.fish.astype(int):
            seen.append(mosaic.pixels[(y0 + y1) // 2, (x0 + x1) // 2].mean())
    assert min(seen) > MIDDLE + 20
