"""Gradients in PyTorch: backward, forward, and under `torch.func`."""

import dataclasses
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ._adjoints import Wanted, adjoint
from ._jobs import LinearJob
from ._linear import Linear
from ._packages import in_memory


def adopted(array: Any) -> Any:
    if isinstance(array, torch.Tensor):
        return array
    values = in_memory(array, "an array beside a tensor")
    return torch.from_numpy(np.require(values, values.dtype.newbyteorder("="), ["C", "W"]))


def run(linear: Linear, *tensors: Any) -> Any:
    return _Function.apply(linear, *tensors)


@dataclasses.dataclass
class _Steps:
    linear: Linear

    def run(self, job: LinearJob, *arrays: Any) -> Any:
        return run(dataclasses.replace(self.linear, job=job), *arrays)

    def scaled(self, array: Any, weights: NDArray[np.float64]) -> Any:
        return array * torch.tensor(weights, dtype=array.dtype.to_real(), device=array.device)

    def added_at(self, array: Any, axis: int, places: NDArray[np.int64], length: int) -> Any:
        zeros = array.new_zeros((*array.shape[:axis], length, *array.shape[axis + 1 :]))
        return zeros.index_add(axis, torch.tensor(places, device=array.device), array)


class _Function(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(linear: Linear, *tensors: Any) -> Any:
        # Detached, since autograd lets nobody change a view that a function of this kind returns.
        return linear.compute(*(tensor.detach() for tensor in tensors)).detach()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.linear, *tensors = inputs
        ctx.wanted = [Wanted(n, tuple(one.shape), one.is_complex()) for n, one in enumerate(tensors)]
        ctx.devices = [tensor.device for tensor in tensors]
        ctx.set_materialize_grads(False)
        if len(tensors) > 1:  # A map of one operand is the same everywhere.
            ctx.save_for_backward(*tensors)
            ctx.save_for_forward(*tensors)

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[Any, ...]:
        gradients, saved = [None] * len(ctx.wanted), ctx.saved_tensors
        for n, wanted in enumerate(ctx.wanted):
            if gradient is not None and ctx.needs_input_grad[n + 1]:
                others = (tensor.to(gradient.device) for tensor in (*saved[:n], *saved[n + 1 :]))
                found = adjoint(_Steps(ctx.linear), ctx.linear.job, gradient, wanted, *others)
                gradients[n] = found.to(ctx.devices[n])
        return None, *gradients

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Any) -> Any:
        saved = ctx.saved_tensors
        given = [(n, tangent) for n, tangent in enumerate(tangents) if tangent is not None]
        return sum(run(ctx.linear, *saved[:n], tangent, *saved[n + 1 :]) for n, tangent in given)

    @staticmethod
    def vmap(info: Any, axes: tuple[Any, ...], linear: Linear, *tensors: Any) -> tuple[Any, int]:
        pairs = list(zip(tensors, axes[1:], strict=True))
        results = [
            run(linear, *(tensor if axis is None else tensor.select(axis, n) for tensor, axis in pairs))
            for n in range(info.batch_size)
        ]
        return torch.stack(results), 0
