"""Training a detector, and choosing its threshold."""

import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from rov.errors import RovError
from rov.train import networks, precision
from rov.train.box_loss import box_loss
from rov.train.feeding import compiled
from rov.train.fit import train
from rov.train.graph import Graph
from rov.train.imitation import HINTS, imitation_loss
from rov.train.labelled import Example, in_part, split
from rov.train.mosaic import Mosaics, Scene, develop
from rov.train.recipe import Recipe
from rov.train.runner import ON_GPU, Learner, reduced_precision
from rov.train.sets import Classes, kinds_of
from rov.train.task import Batch, Progress, Scores, Task
from rov.train.teacher import Teacher
from rov.vision.detector import Detector, view_sides
from rov.vision.exposure import standardise
from rov.vision.model import Model
from rov.vision.network import Runnable
from rov.vision.pictures import resize

MOSAIC_SIDE = 320
TEACHER_RECIPE = {
    "start": "imagenet",
    "learning_rate": 2e-3,
    "backbone_share": 0.1,
    "teacher_steps": 0,
}


class DetectorTask(Task):
    job = "detector"
    tolerance = 0.01
    with_soap = True
    teacher: Learner | None = None

    def __init__(
        self, sets: list[list[Example]], classes: Classes, recipe: Recipe, scratch: Path
    ) -> None:
        for examples in sets:
            split(examples, recipe.seed)
        self.recipe, self.names, self.kinds = recipe, list(classes), kinds_of(classes)
        taught = [part for examples in sets if (part := in_part(examples, "train"))]
        self.val = [part for examples in sets if (part := in_part(examples, "val"))]
        for name, parts in (("train", taught), ("val", self.val)):
            labels = (label for examples in parts for e in examples for label in e.labels)
            if not any(label.name.casefold() in self.kinds for label in labels):
                raise RovError(f"The {name} part has no fish. Label more pictures.")
        self.facts = {"classes": classes, "pictures": sum(map(len, taught))}
        self.mosaics = Mosaics([self._scenes(part, scratch) for part in taught])
        for example in (example for part in self.val for example in part):
            example.read(1)  # A damaged picture should stop the run now, not in an hour.

    def _scenes(self, examples: list[Example], scratch: Path) -> list[Scene]:
        """A scene for each view that the detector takes; kept on disk, so any set fits."""
        places = []
        with tempfile.TemporaryFile(dir=scratch) as file:
            for example in examples:
                picture = example.read(None)
                long_side = max(picture.width, picture.height)
                for side in view_sides(long_side, self.recipe.size):
                    zoom = min(1, side / long_side)
                    size = round(picture.width * zoom), round(picture.height * zoom)
                    fish = example.rows(picture, self.kinds) * (*[zoom] * 4, 1)
                    places.append((file.tell(), size, fish, side))
                    file.write(resize(picture.pixels, *size).tobytes())
            file.flush()
            stored = np.asarray(np.memmap(file, mode="r"))
        return [
            Scene(stored[start:][: width * height * 3].reshape(height, width, 3), fish, side)
            for start, (width, height), fish, side in places
        ]

    def new_graph(self) -> Graph:
        return networks.detector(len(self.names), self.recipe.channels, self.recipe.seed)

    def prepare(self, out: Path, progress: Progress) -> None:
        if not self.recipe.teacher_steps:
            return
        recipe = replace(self.recipe, steps=self.recipe.teacher_steps, **TEACHER_RECIPE)  # type: ignore[arg-type]
        teacher = Teacher(len(self.names), recipe.seed)
        checkpoint = out.with_suffix(".teacher.checkpoint")
        train(self, teacher, recipe, checkpoint, lambda n, note: progress(n, f"teacher: {note}"))
        teacher.eval().requires_grad_(False).to(torch.bfloat16 if ON_GPU else torch.float32)
        self.teacher = compiled(teacher, self.recipe.steps)

    def draw(self, random: np.random.Generator) -> Batch:
        scenes = [self.mosaics.draw(MOSAIC_SIDE, random) for _ in range(self.recipe.batch)]
        fish = [np.insert(scene.fish, 5, n, axis=1) for n, scene in enumerate(scenes)]
        pixels = np.stack([self._input(scene.pixels) for scene in scenes])
        return pixels, np.concatenate(fish, dtype=np.float32)

    def loss(self, learner: Learner, batch: list[torch.Tensor]) -> torch.Tensor:
        pictures, truth, outputs = develop(batch[0]), batch[1], networks.DETECTOR_OUTPUTS
        with reduced_precision():
            ours = learner(pictures, outputs + list(() if self.teacher is None else HINTS))
        if self.teacher is None:
            return box_loss(ours, truth)
        imitation = imitation_loss(ours, self.teacher(pictures, outputs + list(HINTS.values())))
        return (box_loss(ours[: len(outputs)], truth) + 2 * imitation) / 3

    def _input(self, pixels: np.ndarray) -> np.ndarray:
        return pixels if self.recipe.colour else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]

    def _curves(self, model: Model, network: Runnable | None) -> list[dict[int, precision.Curve]]:
        detector = Detector(model, precision.LEAST_SCORE, network)
        return [precision.curves(*precision.trial(detector, v, self.kinds)) for v in self.val]

    def score(self, model: Model, network: Runnable | None = None) -> Scores:
        """mAP50, with every set counting alike."""
        sets = [curves for curves in self._curves(model, network) if curves]
        each = {}
        for kind, name in enumerate(self.names):
            if own := [curves[kind] for curves in sets if kind in curves]:
                mean = float(np.mean([curve.average_precision() for curve in own]))
                each[name] = mean, sum(curve.fish for curve in own)
        return Scores(float(np.mean([score for score, _ in each.values()])), each)

    def samples(self) -> list[np.ndarray]:
        scenes = self.mosaics.scenes[:: max(1, len(self.mosaics.scenes) // 64)]
        views = [self._input(standardise(resize(scene.pixels, 512, 352))) for scene in scenes]
        return [view[None].clip(-4, 4) for view in views]

    def calibrate(self, model: Model) -> None:
        """The threshold with the best mean F1."""
        curves = [curve for each in self._curves(model, None) for curve in each.values()]
        model.about["min_score"] = max(
            (step / 100 for step in range(20, 71)),
            key=lambda score: sum(curve.at(score)[2] for curve in curves),
        )
