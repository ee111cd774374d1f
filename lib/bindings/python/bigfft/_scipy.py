"""A back end for `scipy.fft`."""

import contextlib
import functools
import inspect
import operator
import re
import sys
from collections.abc import Callable
from typing import Any, SupportsIndex, Unpack, cast

import numpy as np

from . import _native
from ._arguments import Resources, axes_of, integers, options_of, threads_of
from ._context import Settings
from ._jobs import Options, Shape
from ._transforms import transform, trig_keywords
from ._views import view_of

_MIN_SIZE = 2**20

_signature = functools.cache(inspect.signature)


class ScipyBackend:
    """Serves `fft`, `ifft`, `rfft`, `irfft`, `dct`, `idct`, `dst`, `idst` and their 2D and nD forms, on
    NumPy arrays of `min_size` elements or more. All else is declined, mistakes too, so that SciPy answers or
    raises as it always does.
    """

    __ua_domain__ = "numpy.scipy.fft"

    def __init__(self, *, min_size: SupportsIndex = _MIN_SIZE, **resources: Unpack[Resources]) -> None:
        _check(options_of(resources))
        self._min_size = operator.index(min_size)
        self._resources = resources
        self.served = 0
        self.declined = 0

    def __ua_function__(
        self, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        result = NotImplemented
        # Small calls come in great numbers, so they are declined before their arguments are parsed.
        small = args and isinstance(args[0], np.ndarray) and args[0].size < self._min_size
        if not small and (name := re.fullmatch("(i?)(r?fft|dct|dst)[2n]?", method.__name__)):
            call = _signature(method).bind(*args, **kwargs)
            call.apply_defaults()
            with contextlib.suppress(TypeError, ValueError):
                result = self._serve(call.arguments, family=name[2], inverse=bool(name[1]))
        if result is NotImplemented:
            self.declined += 1
        else:
            self.served += 1
        return result

    def _serve(self, given: dict[str, Any], family: str, inverse: bool) -> Any:
        of_another_package = hasattr(given["x"], "__dlpack__") and not isinstance(given["x"], np.ndarray)
        if given.get("plan") is not None or of_another_package:
            return NotImplemented
        x = np.asarray(given["x"])
        if x.size < self._min_size:
            return NotImplemented
        # Some versions of SciPy ignore `orthogonalize` for complex input, so only SciPy knows its answer.
        if x.dtype.kind == "c" and given.get("orthogonalize") not in (None, given["norm"] == "ortho"):
            return NotImplemented
        s, axes = _lengths_and_axes(given, x.ndim)
        if not axes or len(set(axes)) < len(axes):
            return NotImplemented
        settings = cast(Settings, self._resources.copy())
        if given["workers"] is not None:
            settings["threads"] = threads_of(given["workers"])
        elif (workers := sys.modules["scipy.fft"].get_workers()) > 1:  # 1 is also what it says when unset.
            settings["threads"] = workers
        if len(axes) > 1 and view_of(x).layout.order != tuple(range(x.ndim)):
            # SciPy's rounding does not depend on the layout, whereas bigfft takes the axes in memory order.
            x = np.ascontiguousarray(x)
        # A transform is refused before it writes, which leaves `x` whole for SciPy.
        keeps_type = x.dtype.char in {"fft": "FD", "rfft": ""}.get(family, "fdFD")
        reusable = keeps_type and x.dtype.isnative and x.flags.forc and x.flags.behaved
        in_place = given["overwrite_x"] and reusable and s is None
        how = (
            trig_keywords(family, given["type"], given["orthogonalize"])
            if "type" in given
            else {"real": family == "rfft"}
        )
        return transform(x, s, axes, given["norm"], x if in_place else None, settings, inverse=inverse, **how)


def _check(options: Options) -> None:
    """Raises now what would later only make every call decline."""
    # "auto" always finds a back end, and looking for a GPU would deny it to forked children.
    automatic = options.backend == "auto" and options.gpu is None
    _native.Context(options._replace(backend="cpu") if automatic else options)


def _lengths_and_axes(given: dict[str, Any], ndim: int) -> tuple[Shape | None, Shape]:
    if "n" in given:
        if given["n"] == -1:
            raise ValueError("only s may hold -1")
        return None if given["n"] is None else integers([given["n"]]), axes_of([given["axis"]], ndim)
    if given["s"] is None:
        return None, axes_of(given["axes"], ndim)
    s = integers(given["s"])
    return s, axes_of(range(-len(s), 0) if given["axes"] is None else given["axes"], ndim)


def use_in_scipy(*, min_size: SupportsIndex = _MIN_SIZE, **resources: Unpack[Resources]) -> ScipyBackend:
    """Makes bigfft the back end of `scipy.fft` in this process. Smaller arrays stay with SciPy."""
    import scipy.fft

    backend = ScipyBackend(min_size=min_size, **resources)
    scipy.fft.set_global_backend(backend)
    scipy.fft.register_backend("scipy")
    return backend
