"""Gradients in JAX: one primitive that is linear in each operand, and calls back into bigfft."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from numpy.typing import NDArray

from ._adjoints import Wanted, adjoint
from ._jobs import LinearJob
from ._linear import Linear
from ._packages import ForJax

_primitive = Primitive("bigfft")


def adopted(array: Any) -> Any:
    """Integers become JAX's default floats, since it may have no double precision."""
    values = jnp.asarray(array.array if isinstance(array, ForJax) else array)
    return values if jnp.issubdtype(values.dtype, jnp.inexact) else values.astype(float)


def run(linear: Linear, *arrays: Any) -> Any:
    return _primitive.bind(*arrays, linear=linear)


@dataclasses.dataclass
class _Steps:
    linear: Linear

    def run(self, job: LinearJob, *arrays: Any) -> Any:
        return run(dataclasses.replace(self.linear, job=job), *arrays)

    def scaled(self, array: Any, weights: NDArray[np.float64]) -> Any:
        return array * jnp.asarray(weights, array.dtype)

    def added_at(self, array: Any, axis: int, places: NDArray[np.int64], length: int) -> Any:
        zeros = jnp.zeros((*array.shape[:axis], length, *array.shape[axis + 1 :]), array.dtype)
        return zeros.at[(*[slice(None)] * axis, places)].add(array)


def _on_host(linear: Linear, *arrays: Any) -> Any:
    # NumPy lacks bfloat16.
    return linear.compute(*(np.asarray(one, "f4" if one.dtype == jnp.bfloat16 else None) for one in arrays))


def _result(*_: Any, linear: Linear) -> Any:
    dtype = np.dtype(linear.result.dtype)
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise TypeError(f"the result is of {dtype}, which JAX has only with jax_enable_x64")
    return jax.core.ShapedArray(linear.result.shape, dtype)


def _called_back(*arrays: Any, linear: Linear) -> Any:
    return jax.pure_callback(functools.partial(_on_host, linear), _result(linear=linear), *arrays)


def _at_once(*arrays: Any, linear: Linear) -> Any:
    """Outside `jit`, where an error keeps its type and nothing is compiled."""
    return jnp.asarray(_on_host(linear, *arrays), _result(linear=linear).dtype)


def _derivative(arrays: Any, tangents: Any, *, linear: Linear) -> tuple[Any, Any]:
    given = [(n, tangent) for n, tangent in enumerate(tangents) if not isinstance(tangent, ad.Zero)]
    terms = [run(linear, *arrays[:n], tangent, *arrays[n + 1 :]) for n, tangent in given]
    return run(linear, *arrays), functools.reduce(jnp.add, terms)


def _transposed(cotangent: Any, *operands: Any, linear: Linear) -> list[Any]:
    """JAX transposes without conjugating."""
    found: list[Any] = [None] * len(operands)
    for n, operand in enumerate(operands):
        if ad.is_undefined_primal(operand) and not isinstance(cotangent, ad.Zero):
            shape, dtype = operand.aval.shape, operand.aval.dtype
            wanted, others = Wanted(n, shape, dtype.kind == "c"), (*operands[:n], *operands[n + 1 :])
            result = adjoint(_Steps(linear), linear.job, jnp.conj(cotangent), wanted, *others)
            found[n] = jnp.conj(result).astype(dtype)
    return found


def _batched(arrays: Any, axes: Any, *, linear: Linear) -> tuple[Any, int]:
    """One after another, so that a batch needs the budget and the plan of one call."""
    mapped = {n: jnp.moveaxis(arrays[n], axis, 0) for n, axis in enumerate(axes) if axis is not None}
    return jax.lax.map(lambda own: run(linear, *(own.get(n, one) for n, one in enumerate(arrays))), mapped), 0


_primitive.def_impl(_at_once)
_primitive.def_abstract_eval(_result)
mlir.register_lowering(_primitive, mlir.lower_fun(_called_back, multiple_results=False))
ad.primitive_jvps[_primitive] = _derivative
ad.primitive_transposes[_primitive] = _transposed
batching.primitive_batchers[_primitive] = _batched
