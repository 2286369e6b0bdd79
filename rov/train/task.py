"""What differs between training a detector and training a species model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rov.train.graph import Graph
from rov.train.recipe import Recipe
from rov.train.runner import Learner
from rov.vision.model import Model
from rov.vision.network import Runnable

Progress = Callable[[int, str], None]
Batch = tuple[np.ndarray, ...]


@dataclass
class Scores:
    """From 0 to 1 on val; `each` has a class's score and its number of fish."""

    overall: float
    each: dict[str, tuple[float, int]]


class Task(ABC):
    job: str
    tolerance: float
    """How much of the overall score int8 may lose."""
    with_soap = False
    """Whether SOAP takes the kernels from AdamW. It did not help a species model."""
    recipe: Recipe
    names: list[str]
    facts: dict[str, Any]
    """What the data was: kept in the model, and compared on resume."""

    def about(self) -> dict[str, Any]:
        shape = {"size": self.recipe.size, "colour": self.recipe.colour}
        return {"job": self.job, "names": self.names, **shape, **self.facts}

    def prepare(self, out: Path, progress: Progress) -> None:  # noqa: B027
        """Train anything that the loss needs, with its checkpoint beside `out`."""

    @abstractmethod
    def new_graph(self) -> Graph:
        """The network, with random weights."""

    @abstractmethod
    def draw(self, random: np.random.Generator) -> Batch:
        """One random batch from train. It may be drawn in another process."""

    @abstractmethod
    def loss(self, learner: Learner, batch: list[torch.Tensor]) -> torch.Tensor:
        """The loss on a batch that is on the learner's device."""

    @abstractmethod
    def score(self, model: Model, network: Runnable | None = None) -> Scores:
        """Score the model, or `network` in place of its own."""

    @abstractmethod
    def samples(self) -> list[np.ndarray]:
        """Batches from train, as the network sees them in use."""

    @abstractmethod
    def calibrate(self, model: Model) -> None:
        """Choose the int8 model's thresholds on val."""
