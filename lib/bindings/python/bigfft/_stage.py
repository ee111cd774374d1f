"""One transform of the library's between two views."""

import functools
import itertools
import math
from collections.abc import Iterator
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


def in_parts(progress: Progress | None, count: int) -> Iterator[Progress | None]:
    """One for each of several jobs, so that together they count up once. Each weighs as much as the first."""
    if progress is None or count == 1:
        return itertools.repeat(progress)
    weight = 0

    def report(part: int, done: int, total: int) -> object:
        nonlocal weight
        weight = weight or total
        return progress(part * weight + done * weight // total, count * weight)

    return (functools.partial(report, part) for part in range(count))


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
        if len(source.shape) > _MAX_RANK:
            self._run_slices(runner, source, target, progress)
            return
        with runner.turn():
            plan = (planner or runner.plan)(self._problem(source, target))
            plan.execute(source.address, target.address, progress)

    def _run_slices(self, runner: Runner, source: View, target: View, progress: Progress | None) -> None:
        """Loops over the batch axes beyond the library's rank."""
        batches = sorted(set(range(len(source.shape))) - set(self.axes), key=source.shape.__getitem__)
        looped = batches[: len(source.shape) - _MAX_RANK]
        kept = [axis for axis in range(len(source.shape)) if axis not in looped]
        problem = replace(self, axes=tuple(map(kept.index, self.axes)))._problem(
            source.along(kept), target.along(kept)
        )
        sources, targets = source.along(looped), target.along(looped)
        count = math.prod(sources.shape)
        if count > 1:
            _check_apart(source, target, same_steps=sources.byte_strides == targets.byte_strides)
        reports = in_parts(progress, count)
        with runner.turn():
            plan = runner.plan(problem)
            for index in itertools.product(*map(range, sources.shape)):
                plan.execute(sources.address_at(index), targets.address_at(index), next(reports))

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
    in_place = source.address == target.address and same_steps
    if source.overlaps(target) and not in_place:
        raise ValueError("the input and out overlap: they must be the same array, or apart")
