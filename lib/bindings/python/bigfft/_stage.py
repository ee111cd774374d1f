"""One transform of the library's between two views."""

import itertools
import math
from dataclasses import dataclass, replace

from ._jobs import Problem, Progress, Shape
from ._runner import Planner, Runner
from ._views import View

MAX_AXES = 3
_MAX_RANK = 8


def halved(shape: Shape, axis: int) -> Shape:
    return resized(shape, (axis,), (shape[axis] // 2 + 1,))


def resized(shape: Shape, axes: Shape, lengths: Shape) -> Shape:
    changes = dict(zip(axes, lengths, strict=True))
    return tuple(changes.get(axis, length) for axis, length in enumerate(shape))


@dataclass(frozen=True)
class Stage:
    """Up to three different axes. If the field is real, the last one is halved."""

    axes: Shape
    lengths: Shape
    real: bool
    inverse: bool
    norm: str

    def output_shape(self, input_shape: Shape) -> Shape:
        field = resized(input_shape, self.axes, self.lengths)
        return halved(field, self.axes[-1]) if self.real and not self.inverse else field

    def run(
        self,
        runner: Runner,
        source: View,
        target: View,
        progress: Progress | None,
        planner: Planner | None = None,
    ) -> None:
        # Batch axes beyond the library's rank are looped over here.
        batches = sorted(set(range(len(source.shape))) - set(self.axes), key=source.shape.__getitem__)
        looped = batches[: max(len(source.shape) - _MAX_RANK, 0)]
        kept = [axis for axis in range(len(source.shape)) if axis not in looped]
        problem = replace(self, axes=tuple(map(kept.index, self.axes)))._problem(
            source.along(kept), target.along(kept)
        )
        sources, targets = source.along(looped), target.along(looped)
        if math.prod(sources.shape) > 1:
            _check_apart(source, target, same_steps=sources.byte_strides == targets.byte_strides)
        with runner.turn():
            plan = (planner or runner.plan)(problem)
            for index in itertools.product(*map(range, sources.shape)):
                plan.execute(sources.address_at(index), targets.address_at(index), progress)

    def _problem(self, source: View, target: View) -> Problem:
        shape = resized(source.shape, self.axes, self.lengths)
        expected = halved(shape, self.axes[-1]) if self.real and self.inverse else shape
        return Problem(
            shape,
            (target if self.inverse else source).dtype,
            self.axes,
            self.inverse,
            self.norm,
            source.strides(),
            target.strides(),
            resize_from=() if source.shape == expected else source.shape,
            in_place=self.real and source.address == target.address,
        )


def _check_apart(source: View, target: View, same_steps: bool) -> None:
    """The library sees one slice at a time, and so cannot tell that it would overwrite another."""
    read, written = source.span(), target.span()
    in_place = source.address == target.address and same_steps
    if read.start < written.stop and written.start < read.stop and not in_place:
        raise ValueError("the input and out overlap: they must be the same array, or apart")
