"""bigfft's functions for JAX. They give JAX arrays, and work under `jit`, `grad`, `jvp` and `vmap`.

The arguments are those of the functions of the same names in `bigfft`. Only the arrays may be traced.
"""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec

from . import _functions, _transforms
from . import _jax as _jax
from ._packages import ForJax

_P = ParamSpec("_P")


def _for_jax(function: Callable[_P, Any]) -> Callable[_P, Any]:
    signature = inspect.signature(function)
    first = next(iter(signature.parameters))

    @functools.wraps(function)
    def on_jax_arrays(*positional: _P.args, **named: _P.kwargs) -> Any:
        call = signature.bind(*positional, **named)
        call.arguments[first] = ForJax(call.arguments[first])
        return function(*call.args, **call.kwargs)

    return on_jax_arrays


fftn = _for_jax(_transforms.fftn)
ifftn = _for_jax(_transforms.ifftn)
rfftn = _for_jax(_transforms.rfftn)
irfftn = _for_jax(_transforms.irfftn)
dctn = _for_jax(_transforms.dctn)
idctn = _for_jax(_transforms.idctn)
dstn = _for_jax(_transforms.dstn)
idstn = _for_jax(_transforms.idstn)
filter = _for_jax(_functions.filter)
poisson = _for_jax(_functions.poisson)
convolve = _for_jax(_functions.convolve)
resample = _for_jax(_functions.resample)

if not TYPE_CHECKING:  # Without `filter`, which `import *` would put in place of the builtin.
    __all__ = [*_transforms.__all__, "convolve", "poisson", "resample"]
