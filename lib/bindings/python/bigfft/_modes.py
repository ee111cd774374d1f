"""The modes of a transform along each of its axes, however the transform was described."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arguments import is_complex
from ._jobs import Problem, Sequence

# Mode m of n cells has (m + first number) / (2 (n + second number)) cycles per cell.
_TRIG_OFFSETS = {"dct1": (0, -1), "dst1": (1, 1), "dct2": (0, 0), "dst2": (1, 0)}


class Modes(NamedTuple):
    axis: int
    length: int
    """Of the field."""
    kind: str
    is_half: bool

    def frequencies(self, count: int) -> NDArray[np.float64]:
        """Of a spectrum that keeps this many, in cycles per cell."""
        numbers = np.arange(count, dtype=float)
        if self.kind != "dft":
            shift, extra = _TRIG_OFFSETS.get(self.kind, (0.5, 0))
            return (numbers + shift) / (2 * (self.length + extra))
        if not self.is_half:
            numbers[(count + 1) // 2 :] -= count
        return numbers / self.length


def modes_along(job: Problem | Sequence) -> list[Modes]:
    lengths = job.lengths if isinstance(job, Sequence) else [job.shape[axis] for axis in job.axes]
    kinds = job.kinds if len(job.kinds) > 1 else (job.kinds or ("dft",)) * len(job.axes)
    halved = [] if is_complex(job.dtype) else [n for n, kind in enumerate(kinds) if kind == "dft"][-1:]
    return [Modes(axis, lengths[n], kinds[n], n in halved) for n, axis in enumerate(job.axes)]
