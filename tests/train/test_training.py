import json
import shutil

import numpy as np
import pytest
import torch

from rov.errors import RovError
from rov.train import networks
from rov.train.build import check_loss, starting_graph
from rov.train.detector import DetectorTask
from rov.train.fit import fit
from rov.train.graph import Graph
from rov.train.pruning import activations, prune
from rov.train.recipe import Recipe
from rov.train.runner import Runner, _StridedDepthwise
from rov.train.sets import read_boxes, read_species
from rov.train.species import SpeciesTask
from rov.train.task import Scores
from rov.vision.model import SHIPPED, Model


@pytest.fixture
def species(data, tmp_path):
    for name in ("bream", "perch"):
        shutil.copytree(
            data / "species/river/train" / name,
            tmp_path / "river" / name,
            copy_function=shutil.copyfile,
        )
    return tmp_path / "river"


def test_a_detector_of_two_classes_trains_exports_and_is_scored(rov, data, tmp_path):
    source, folder = data / "boxes/aquarium", tmp_path / "set"
    folder.mkdir()
    (folder / "classes.txt").write_text("fish\njelly\npenguin\npuffin\nshark\nstar\nray")
    for path in sorted((source / "images/train").iterdir())[::12]:
        shutil.copy(path, folder)
        shutil.copy(source / "labels/train" / f"{path.stem}.txt", folder)
    model = tmp_path / "two.tflite"
    options = ["--class", "fish", "--class", "shark", "--grey", "--size", 320, "--steps", 30]
    rov("train", "detector", folder, "--out", model, *options)
    assert Model.load(model, "detector").about["names"] == ["fish", "shark"]
    assert model.with_suffix(".png").stat().st_size > 5000
    done = rov("eval", "detector", folder, "--detector-model", model, "--json", "--out", tmp_path)
    assert json.loads(done.stdout)["each"]["fish"]["mAP50"] > 0.1
    assert (tmp_path / "mistakes.png").exists() and (tmp_path / "precision-recall.png").exists()


def test_a_species_model_is_inspected_pruned_searched_and_trained(rov, species, tmp_path):
    table = rov("inspect", species, "--species", "--variance", 0.95, "--out", tmp_path / "look")
    assert "blocks.2.0.dw_mid" in table.stdout and (tmp_path / "look/01-stem.png").exists()
    model = tmp_path / "river.tflite"
    options = ["--steps", 40, "--search", 2, "--widths", tmp_path / "look/widths.json"]
    rov("train", "species", species, "--out", model, *options)
    assert model.stat().st_size < 0.8 * (SHIPPED / "species.tflite").stat().st_size
    done = rov("eval", "species", species, "--species-model", model, "--json")
    assert json.loads(done.stdout)["guessed rightly"] > 0.8


def test_a_resumed_run_equals_an_unbroken_one(species, tmp_path, monkeypatch):
    monkeypatch.setattr("rov.train.fit.CHECKPOINT_EVERY_S", 0)
    recipe = Recipe(4, 64, False, 16, "scratch")
    task = SpeciesTask(read_species(species), [], recipe)

    def run(name, recipe=recipe, stop_at=None):
        def progress(step, _):
            if step == stop_at:
                raise InterruptedError

        return fit(task, starting_graph(task, recipe), recipe, tmp_path / name, progress).weights

    with pytest.raises(InterruptedError):
        run("broken", stop_at=2)
    resumed, unbroken = run("broken"), run("whole")
    assert all(np.allclose(resumed[name], unbroken[name], atol=1e-6) for name in unbroken)
    with pytest.raises(RovError, match="other data or settings"):
        run("broken", Recipe(4, 64, False, 16, "scratch", seed=1))


def test_a_checkpoint_of_another_optimiser_keeps_its_weights_and_step(species, tmp_path):
    recipe, checkpoint, steps = Recipe(2, 64, False, 16, "scratch"), tmp_path / "checkpoint", []
    task = SpeciesTask(read_species(species), [], recipe)
    before = fit(task, starting_graph(task, recipe), recipe, checkpoint, lambda *_: None)
    state = torch.load(checkpoint)
    state["optimiser"], state["best"] = state.pop("AdamW"), None
    torch.save(state, checkpoint)
    recipe = Recipe(3, 64, False, 16, "scratch")
    after = fit(
        task, networks.classifier(2, 64, 1, 9), recipe, checkpoint, lambda n, _: steps.append(n)
    )
    assert steps == [3]
    assert np.allclose(after.weights["stem.kernel"], before.weights["stem.kernel"], atol=0.01)


def test_a_detectors_run_resumes_whichever_weights_are_frozen(data, tmp_path, monkeypatch):
    monkeypatch.setattr("rov.train.detector.MOSAIC_SIDE", 128)
    examples, stems = read_boxes(data / "boxes/kelp")[::100], []
    for steps, freezes in ((3, True), (6, False), (9, True)):
        monkeypatch.setattr("rov.train.fit.ON_GPU", not freezes)
        recipe = Recipe(steps, 128, True, 2)
        task = DetectorTask([examples], {"fish": ["fish"]}, recipe, tmp_path)
        fit(task, starting_graph(task, recipe), recipe, tmp_path / "checkpoint", lambda *_: None)
        stems.append(torch.load(tmp_path / "checkpoint")["learner"]["parts.0.weight"])
    assert not torch.equal(stems[0], stems[1]) and torch.equal(stems[1], stems[2])


def test_export_refuses_a_loss_overall_or_in_one_class():
    exact = Scores(0.95, {"common": (0.95, 5000), "rare": (0.9, 100)})
    check_loss(exact, Scores(0.948, {"common": (0.948, 5000), "rare": (0.89, 100)}), 0.005)
    with pytest.raises(RovError, match="overall"):
        check_loss(exact, Scores(0.94, exact.each), 0.005)
    with pytest.raises(RovError, match="for rare"):
        check_loss(exact, Scores(0.948, {"common": (0.955, 5000), "rare": (0.6, 100)}), 0.005)


@pytest.mark.parametrize("side", [3, 5])
def test_the_fast_strided_gradient_is_the_true_one(side):
    value = torch.randn(1, 2, 6, 7, dtype=torch.double, requires_grad=True)
    kernel = torch.randn(2, 1, side, side, dtype=torch.double, requires_grad=True)
    assert torch.autograd.gradcheck(_StridedDepthwise.apply, (value, kernel))


def test_pruning_repeated_channels_changes_no_output():
    graph = Graph(3)
    graph.outputs = [graph.conv("out", graph.conv("wide", "input", 8), 4, relu=False)]
    graph.initialise(0)
    graph.weights["wide.kernel"][4:] = 2 * graph.weights["wide.kernel"][:4]
    batch = np.random.default_rng(0).standard_normal((2, 16, 16, 3), np.float32)
    pruned = prune(graph, {"wide": 4}, [batch])
    before, after = (activations(Runner(g), ["out"], batch)["out"] for g in (graph, pruned))
    assert pruned.weights["wide.kernel"].shape[0] == 4
    assert np.allclose(before, after, atol=0.05)


def test_pruning_more_channels_than_are_alive_keeps_the_weights_small():
    graph = Graph(3)
    graph.outputs = [graph.conv("out", graph.conv("wide", "input", 64, relu=False), 4)]
    graph.initialise(0)
    batch = np.random.default_rng(0).standard_normal((2, 16, 16, 3), np.float32)
    before, after = (g.weights["out.kernel"] for g in (graph, prune(graph, {"wide": 48}, [batch])))
    assert abs(after).max() < 2 * abs(before).max()
