import io

import pytest
import torch

from rov.train.soap import Soap


def descend(make, steps, kernel=None, state=None):
    """Fit a kernel to inputs whose channels nearly repeat each other, as a network's do."""
    random = torch.Generator().manual_seed(0)
    mixing = torch.logspace(0, -2, 12)[:, None] * torch.randn(12, 12, generator=random)
    inputs = torch.randn(200, 12, generator=random) @ mixing
    aims = inputs @ torch.randn(12, 8, generator=random)
    kernel = torch.zeros(8, 3, 2, 2) if kernel is None else kernel
    kernel = kernel.detach().clone(memory_format=torch.channels_last).requires_grad_()
    optimiser = make([{"params": [kernel], "lr": 0.05, "weight_decay": 0}])
    if state:
        optimiser.load_state_dict(state)
    for _ in range(steps):
        optimiser.zero_grad()
        loss = (inputs @ kernel.flatten(1).T - aims).square().mean()
        loss.backward()
        optimiser.step()
    return loss.item(), kernel, optimiser


def test_soap_fits_correlated_channels_sooner_than_adam():
    assert descend(Soap, 200)[0] < descend(torch.optim.AdamW, 200)[0] / 3


@pytest.mark.parametrize("stop_at", [1, 5, 30])
def test_soap_resumes_exactly(stop_at):
    _, kernel, optimiser = descend(Soap, stop_at)
    torch.save(optimiser.state_dict(), file := io.BytesIO())
    state = torch.load(io.BytesIO(file.getvalue()))
    assert torch.equal(descend(Soap, 45 - stop_at, kernel, state)[1], descend(Soap, 45)[1])
