"""SOAP (Vyas et al. 2024): Adam, along the principal axes of each kernel's gradients.

It reaches a loss in fewer steps than Adam. A kernel is taken as one matrix, of outputs by the rest,
which costs a third of what pytorch-optimizer's four axes do.
"""

from typing import Any

import torch

MOMENTUM, MEMORY = 0.95, 0.99
NEW_AXES_EVERY = 20
LONGEST_SIDE = 600
"""Finding the axes of a larger matrix would take longer than it saves."""


def suits(tensor: torch.Tensor) -> bool:
    """Whether this is the kernel of a hidden layer that mixes channels."""
    mixes = tensor.ndim > 1 and tensor.shape[1] > 1 and len(tensor) > 4
    return mixes and max(tensor.flatten(1).shape) <= LONGEST_SIDE


class Soap(torch.optim.Optimizer):
    """Each group has its own `lr` and `weight_decay`."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for kernel in (each for each in group["params"] if each.grad is not None):
                gradient, state = kernel.grad.flatten(1), self.state[kernel]
                if state:
                    kernel.mul_(1 - group["lr"] * group["weight_decay"])
                    kernel.sub_(_direction(gradient, state).view(kernel.shape), alpha=group["lr"])
                else:
                    _begin(gradient, state)


def _begin(gradient: torch.Tensor, state: dict[str, Any]) -> None:
    spreads = [gradient @ gradient.T, gradient.T @ gradient]
    axes = [torch.linalg.eigh(each.double())[1].flip(1).float() for each in spreads]
    mean, square = torch.zeros_like(gradient), torch.zeros_like(gradient)
    state.update(count=0, spreads=spreads, axes=axes, mean=mean, square=square)


def _direction(gradient: torch.Tensor, state: dict[str, Any]) -> torch.Tensor:
    count = state["count"] = state["count"] + 1
    left, right = state["axes"]
    turned = left.T @ gradient @ right
    mean = state["mean"].lerp_(turned, 1 - MOMENTUM)
    square = state["square"].lerp_(turned.square(), 1 - MEMORY)
    direction = left @ (mean / (square.sqrt() + 1e-8)) @ right.T
    for spread, rows in zip(state["spreads"], (gradient, gradient.T), strict=True):
        spread.addmm_(rows, rows.T, beta=MEMORY)
    if count % NEW_AXES_EVERY == 0 or count < 10:
        _find_axes(state)
    return direction * ((1 - MEMORY**count) ** 0.5 / (1 - MOMENTUM**count))


def _find_axes(state: dict[str, Any]) -> None:
    """One round of power iteration from the present axes, which the moments then follow."""
    axes = state["axes"]
    mean = axes[0] @ state["mean"] @ axes[1].T
    for side, spread in enumerate(state["spreads"]):
        stretched = spread @ axes[side]
        order = (stretched * axes[side]).sum(0).argsort(descending=True)
        state["square"] = state["square"].index_select(side, order)
        axes[side] = torch.linalg.qr(stretched[:, order])[0]
    state["mean"] = axes[0].T @ mean @ axes[1]
