"""Runs a graph on PyTorch's kernels, which train faster than TensorFlow's on a CPU."""

import copy
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.grad import conv2d_weight

from rov.train.graph import NORM_EPSILON, NORM_PARTS, Graph
from rov.vision.network import Output

ON_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if ON_GPU else "cpu")


def reduced_precision() -> torch.autocast:
    """bfloat16 where the hardware has it; emulating it would be slower than float32."""
    if ON_GPU:
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=native)


class Learner(nn.Module):
    """Takes and returns (batch, height, width, channels), as the exported model does.

    It is called with the pictures and, if not `outputs`, the names of the layers wanted.
    """

    outputs: list[str]

    def tensors(self) -> dict[str, torch.Tensor]:
        """Every weight. The names of the backbone's start with `blocks.`."""
        return {n: t for n, t in self.state_dict(keep_vars=True).items() if t.is_floating_point()}


class Runner(Learner):
    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.graph, self.outputs = graph, graph.outputs
        self.convs: dict[str, nn.Conv2d] = {}
        self.norms: dict[str, nn.BatchNorm2d] = {}
        for layer in graph.weighted():
            self.convs[layer.name] = nn.Conv2d(
                graph.channels(layer.inputs[0]),
                layer.channels,
                layer.kernel,
                layer.stride,
                padding=layer.kernel // 2,
                groups=layer.channels if layer.kind == "depthwise" else 1,
                bias=not layer.norm,
            )
            if layer.norm:
                self.norms[layer.name] = nn.BatchNorm2d(layer.channels, NORM_EPSILON, 0.03)
        self.parts = nn.ModuleList([*self.convs.values(), *self.norms.values()])
        for name, tensor in self.tensors().items():
            tensor.data.copy_(torch.from_numpy(graph.weights[name]))
        self.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def tensors(self) -> dict[str, torch.Tensor]:
        """Every weight, under its name in the graph."""
        found: dict[str, torch.Tensor | None] = {}
        for name, conv in self.convs.items():
            found[f"{name}.kernel"], found[f"{name}.bias"] = conv.weight, conv.bias
        for name, norm in self.norms.items():
            values = (norm.weight, norm.bias, norm.running_mean, norm.running_var)
            found |= {f"{name}.{part}": v for part, v in zip(NORM_PARTS, values, strict=True)}
        return {name: tensor for name, tensor in found.items() if tensor is not None}

    def freeze_slow_weights(self) -> None:
        """Keep the pretrained weights whose gradients would take two thirds of a CPU's time.

        They are the stem, which works at the highest resolution, and the 5×5 or strided
        depthwise kernels, for which oneDNN has no fast channels-last gradient.
        """
        for layer in self.graph.weighted():
            if layer.kind == "depthwise" and (layer.kernel > 3 or layer.stride > 1):
                self.convs[layer.name].requires_grad_(False)
        self.convs["stem"].requires_grad_(False)
        self.norms["stem"].requires_grad_(False)

    def snapshot(self) -> Graph:
        graph = copy.deepcopy(self.graph)
        graph.weights = {n: t.detach().cpu().numpy().copy() for n, t in self.tensors().items()}
        return graph

    def forward(
        self, pictures: torch.Tensor, wanted: list[str] | None = None
    ) -> list[torch.Tensor]:
        made = {"input": pictures.to(DEVICE).permute(0, 3, 1, 2)}
        for layer in self.graph.layers:
            value = made[layer.inputs[0]]
            match layer.kind:
                case "add":
                    value = value + made[layer.inputs[1]]
                case "mean":
                    value = value.mean((2, 3), keepdim=True)
                case "enlarge":
                    value = functional.interpolate(value, layer.kernel, mode="bilinear")
                case "unfold":
                    value = _unfold(value)
                case "depthwise" if layer.stride > 1 and not ON_GPU:
                    value = _StridedDepthwise.apply(value, self.convs[layer.name].weight)
                case _:
                    value = self.convs[layer.name](value)
                    value = value.contiguous(memory_format=torch.channels_last)
            if layer.norm:
                value = self.norms[layer.name](value)
            made[layer.name] = value.relu_() if layer.relu else value
        return [made[name].permute(0, 2, 3, 1).float() for name in wanted or self.outputs]


class FloatNetwork:
    """A learner in the int8 network's place, so that both are scored by the code that users run."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner.eval()

    def quantise(self, values: np.ndarray) -> np.ndarray:
        return values

    def run(self, batch: np.ndarray) -> dict[str, Output]:
        with torch.no_grad():
            outputs = self._learner(torch.from_numpy(batch))
        named = zip(self._learner.outputs, outputs, strict=True)
        return {name: Output(output.cpu().numpy(), 1, 0) for name, output in named}


class _StridedDepthwise(torch.autograd.Function):
    """Stride 2, with the input's gradient as a forward pass: oneDNN's own is 20 times slower."""

    @staticmethod
    def forward(context: Any, value: torch.Tensor, kernel: torch.Tensor) -> torch.Tensor:
        context.save_for_backward(value, kernel)
        return functional.conv2d(value, kernel, None, 2, kernel.shape[-1] // 2, 1, len(kernel))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        value, kernel = context.saved_tensors
        shape = {"padding": kernel.shape[-1] // 2, "groups": len(kernel)}
        spaced = torch.zeros_like(value)
        spaced[:, :, ::2, ::2] = gradient
        to_value = functional.conv2d(spaced, kernel.flip(2, 3).to(spaced.dtype), **shape)
        if not context.needs_input_grad[1]:
            return to_value, None
        return to_value, conv2d_weight(value, kernel.shape, gradient, 2, **shape)


def _unfold(value: torch.Tensor) -> torch.Tensor:
    """TensorFlow's depth_to_space, which orders channels differently from pixel_shuffle."""
    batch, channels, height, width = value.shape
    blocks = value.permute(0, 2, 3, 1).reshape(batch, height, width, 2, 2, channels // 4)
    pixels = blocks.transpose(2, 3).reshape(batch, height * 2, width * 2, channels // 4)
    return pixels.permute(0, 3, 1, 2)
