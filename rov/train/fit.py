"""The training loop that both models share: schedule, weight averaging, checkpoints and resume."""

import copy
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from rov.errors import RovError
from rov.train.feeding import batches, compiled
from rov.train.graph import Graph
from rov.train.recipe import Recipe
from rov.train.runner import ON_GPU, FloatNetwork, Learner, Runner
from rov.train.soap import Soap, suits
from rov.train.task import Progress, Task
from rov.vision.model import Model

CHECKPOINT_EVERY_S = 60
SCORINGS = 6
WARM_UP_STEPS = 200
DECAY_SHARE = 0.5
"""The rate is flat until this last share of the steps, so a run can be lengthened on resume."""


def fit(task: Task, graph: Graph, recipe: Recipe, checkpoint: Path, progress: Progress) -> Graph:
    """The graph, trained."""
    runner = Runner(graph)
    if recipe.start != "scratch" and not ON_GPU:
        runner.freeze_slow_weights()
    history = train(task, runner, recipe, checkpoint, progress)
    graph = runner.snapshot()
    graph.about["history"] = history
    return graph


def train(
    task: Task, learner: Learner, recipe: Recipe, checkpoint: Path, progress: Progress
) -> list[dict[str, float]]:
    """Train, or go on from `checkpoint`, and return the history.

    The learner is left with the averaged weights that scored best on val.
    """
    average = copy.deepcopy(learner).eval()
    optimisers = _optimisers(learner, recipe, task.with_soap)
    rates = [group["lr"] for group in _groups(optimisers)]
    parts: dict[str, Any] = {"learner": learner, "average": average}
    parts |= {type(optimiser).__name__: optimiser for optimiser in optimisers}
    fingerprint = repr((task.about(), replace(recipe, steps=0)))
    state: dict[str, Any] = {"step": 0, "history": [], "best": None, "job": fingerprint}
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu")
        if state["job"] != fingerprint:
            raise RovError(
                f"{checkpoint} is from a run with other data or settings. "
                "Choose another --out, or delete it to start again."
            )
        for name in parts.keys() & state.keys():
            parts[name].load_state_dict(state[name])
    live, averaged = list(learner.tensors().values()), list(average.tensors().values())
    history, losses, saved_at = state["history"], [], time.monotonic()
    score_every = max(50, recipe.steps // SCORINGS)
    steps = range(state["step"] + 1, recipe.steps + 1)
    forward = compiled(learner, len(steps))
    for step, batch in zip(steps, batches(task, steps), strict=True):
        warm = step / min(WARM_UP_STEPS, recipe.steps / 10)
        share = min(1, warm, 0.01 + (1 - step / recipe.steps) / DECAY_SHARE)
        for group, rate in zip(_groups(optimisers), rates, strict=True):
            group["lr"] = rate * share
        torch.manual_seed(hash((recipe.seed, step)))
        loss = task.loss(forward, batch)
        learner.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learner.parameters(), 10, foreach=True)
        for optimiser in optimisers:
            optimiser.step()
        with torch.no_grad():
            torch._foreach_lerp_(averaged, live, max(1e-3, min(1, 12 / step)))
        losses.append(loss.detach())
        scoring = step % score_every == 0 or step == recipe.steps
        if scoring:
            score = task.score(Model(b"", task.about()), FloatNetwork(average)).overall
            if all(score >= earlier["val"] for earlier in history):
                state["best"] = copy.deepcopy(average.state_dict())
            history.append({"step": step, "loss": torch.stack(losses).mean().item(), "val": score})
            losses = []
        if scoring or time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
            state |= {name: part.state_dict() for name, part in parts.items()} | {"step": step}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            saved_at = time.monotonic()
        progress(step, "loss {loss:.3f}, val {val:.4f}".format(**history[-1]) if history else "")
    learner.load_state_dict(state["best"] or state["average"])
    return history


def _groups(optimisers: list[torch.optim.Optimizer]) -> list[dict[str, Any]]:
    return [group for optimiser in optimisers for group in optimiser.param_groups]


def _optimisers(learner: Learner, recipe: Recipe, with_soap: bool) -> list[torch.optim.Optimizer]:
    adam: list[dict[str, Any]] = []
    soap: list[dict[str, Any]] = []
    groups: dict[tuple[bool, float, float], list[torch.Tensor]] = {}
    for name, tensor in learner.tensors().items():
        # Frozen ones too, so that a checkpoint fits with a GPU or without.
        if isinstance(tensor, torch.nn.Parameter):
            pretrained = recipe.start != "scratch" and name.startswith("blocks.")
            rate = recipe.learning_rate * (recipe.backbone_share if pretrained else 1)
            decay = recipe.weight_decay if tensor.ndim > 1 else 0.0
            groups.setdefault((with_soap and suits(tensor), rate, decay), []).append(tensor)
    for (suited, rate, decay), tensors in groups.items():
        (soap if suited else adam).append({"params": tensors, "lr": rate, "weight_decay": decay})
    return [torch.optim.AdamW(adam, betas=(0.9, 0.99), fused=True), *([Soap(soap)] if soap else [])]
