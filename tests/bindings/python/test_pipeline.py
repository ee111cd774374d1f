import functools
import gc
import weakref

import numpy as np
import pytest
from support import assert_close, noise

import bigfft

SHAPE = (20, 15, 18)
K = np.meshgrid(np.fft.fftfreq(20), np.fft.fftfreq(15), np.fft.rfftfreq(18), indexing="ij")


@pytest.fixture
def context():
    return bigfft.Context(backend="cpu", device_memory="48K")


def gradient(tiles, index):
    return [1j * k[index] * tiles[0] for k in K]


def slopes():
    steps = bigfft.Pipeline(SHAPE, "f8")
    for slope in steps.map(gradient, [steps.forward(steps.input())], outputs=3):
        steps.output(steps.inverse(slope))
    return steps


def expected_slopes(x):
    return [np.fft.irfftn(part, SHAPE, (0, 1, 2)) for part in gradient([np.fft.rfftn(x)], ...)]


def mapping(function, inputs=1, outputs=1, **more):
    steps = bigfft.Pipeline(SHAPE, "f8")
    for result in steps.map(function, [steps.input() for _ in range(inputs)], outputs, **more):
        steps.output(result)
    return steps


def assert_all_close(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        assert_close(one, other)


@pytest.mark.parametrize(
    "layout", [lambda x: x, np.asfortranarray, lambda x: x[::-1], lambda x: (100 * x).astype("i2")]
)
def test_one_input_gives_three_outputs(context, layout):
    x, plan = layout(noise(SHAPE)), context.plan(slopes())
    before = x.copy()
    assert_all_close(plan(x), expected_slopes(x))
    np.testing.assert_array_equal(x, before)
    assert context.memory.device_bytes <= 48 * 1024


def test_out_may_hold_views_the_input_or_none(context):
    x, view = noise(SHAPE), np.empty((*SHAPE[::-1], 2)).T[0]
    expected = expected_slopes(x)
    results = context.plan(slopes())(x, out=(view, x, None))
    assert results[0] is view and results[1] is x
    assert_all_close(results, expected)


def test_the_report_matches_the_estimate_and_names_the_function(context):
    report = context.plan(slopes()).report
    estimate = bigfft.estimate(slopes(), backend="cpu", device_memory="48K")
    assert report.passes == estimate.passes
    assert sum("gradient" in one.description for one in report.passes) == 1
    assert "gradient" in str(bigfft.estimate(mapping(functools.partial(gradient)), backend="cuda"))


def test_spectra_go_in_and_out(context):
    x, steps = noise(SHAPE), bigfft.Pipeline(SHAPE, "f8", axes=(2, 0))
    spectrum = steps.input(spectrum=True)
    steps.output(steps.inverse(spectrum))
    steps.output(spectrum)
    modes = np.fft.rfftn(x, axes=(2, 0))
    assert (steps.shape, steps.spectrum_shape) == (SHAPE, modes.shape)
    assert_all_close(context.plan(steps)(modes), [x, modes])


def test_a_function_may_return_change_and_keep_its_tiles(context):
    kept = []

    def shuffle(tiles, _):
        tiles[2] += 1
        kept.append(tiles[0])
        return tiles[1], tiles[0][...], tiles[2], tiles[0][:, :, ::-1]

    a, b, c = (noise(SHAPE, seed=seed) for seed in range(3))
    results = context.plan(mapping(shuffle, 3, 4, whole_axes=-1))(a, b, c)
    assert_all_close(results, [b, a, c + 1, a[:, :, ::-1]])
    assert len(kept) > 1
    assert sum(tile.sum() for tile in kept) == pytest.approx(a.sum())


def test_a_function_may_only_look(context):
    sums, x, steps = [], noise(SHAPE), slopes()
    steps.map(lambda tiles, _: sums.append(tiles[0].sum()), [steps.input()], outputs=0)
    context.plan(steps)(x, x)
    assert sum(sums) == pytest.approx(x.sum())


def test_a_plan_keeps_the_steps_that_it_had(context):
    x, steps = np.asfortranarray(noise(SHAPE)), mapping(lambda tiles, _: [2 * tiles[0]])
    plan = context.plan(steps)
    steps.output(steps.input())
    del steps
    gc.collect()
    assert_all_close(plan(x), [2 * x])


def test_a_solver_that_holds_its_plan_is_freed(context):
    class Solver:
        def step(self, tiles, _):
            return tiles

    solver = Solver()
    solver.plan = context.plan(mapping(solver.step))
    watcher = weakref.ref(solver)
    del solver
    gc.collect()
    assert watcher() is None


@pytest.mark.parametrize(
    ("returned", "error", "text"),
    [
        (lambda tile: [tile, tile], ValueError, "outputs=1, but returned a list of 2"),
        (lambda tile: [], ValueError, "list of 0"),
        (lambda tile: [tile[0]], ValueError, "shape"),
        (lambda tile: [tile * 1j], TypeError, "complex128"),
        (lambda tile: [None], TypeError, "NoneType"),
        (lambda tile: None, TypeError, "list"),
        (lambda tile: tile, TypeError, "list"),
    ],
)
def test_a_wrong_result_names_the_step(context, returned, error, text):
    def faulty(tiles, _):
        return returned(tiles[0])

    with pytest.raises(error, match=rf"step 1 \(map faulty\).*{text}"):
        context.plan(mapping(faulty))(noise(SHAPE))


@pytest.mark.parametrize(
    ("mistake", "error", "text"),
    [
        (lambda s, a: s.inverse(a), ValueError, r"step 1 \(inverse\) takes a spectrum"),
        (lambda s, a: s.map(gradient, [a, s.forward(a)]), ValueError, r"step 2 \(map gradient\) mixes"),
        (lambda s, a: s.forward(slopes().input()), ValueError, r"step 1 \(forward\).*another pipeline"),
        (lambda s, a: s.output([a]), TypeError, "output 1.*list"),
        (lambda s, a: s.map(gradient, a), TypeError, "step 1.*list of arrays"),
        (lambda s, a: s.map(None, [a]), TypeError, "step 1.*function"),
        (lambda s, a: s.map(gradient, [a], whole_axes=3), ValueError, "whole_axes of step 1"),
        (lambda s, a: s.map(gradient, [a], outputs=10**9), ValueError, "limit"),
        (lambda s, a: bigfft.estimate(s), ValueError, "no output"),
        (lambda s, a: bigfft.estimate(s, "f8"), TypeError, "own type"),
    ],
)
def test_a_pipeline_that_makes_no_sense_is_refused(mistake, error, text):
    steps = bigfft.Pipeline(SHAPE, "f8")
    with pytest.raises(error, match=text):
        mistake(steps, steps.input())


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda plan, x: plan(x, x), TypeError, "got 2"),
        (lambda plan, x: plan(x[1:]), ValueError, "input 1 has the shape"),
        (lambda plan, x: plan(x + 0j), TypeError, "input 1 is of complex128"),
        (lambda plan, x: plan(x, out=x), ValueError, "3 outputs"),
        (lambda plan, x: plan(x, out=(x, None, x)), ValueError, "output 1 and the output 3 overlap"),
    ],
)
def test_a_plan_checks_its_arrays(context, call, error, text):
    with pytest.raises(error, match=text):
        call(context.plan(slopes()), noise(SHAPE))


def test_short_untransformed_axes_are_whole_unless_told_otherwise():
    u, lengths = noise((3, 24, 24, 24), "f8"), set()

    def relative(tile, _):
        lengths.add(len(tile))
        return tile - tile.mean(0)

    how = {"axes": (1, 2, 3), "device_memory": "96K", "threads": 2}
    assert_close(bigfft.apply(u, relative, **how), u - u.mean(0))
    steps = bigfft.Pipeline(u.shape, "f8", (1, 2, 3))
    steps.output(*steps.map(lambda tiles, index: [relative(tiles[0], index)], [steps.input()]))
    assert_close(bigfft.Context(backend="cpu", device_memory="96K").plan(steps)(u)[0], u - u.mean(0))
    assert lengths == {3}
    bigfft.apply(u, relative, whole_axes=(), **how)
    assert min(lengths) < 3


def test_apply_does_not_broadcast_a_result():
    with pytest.raises(ValueError, match="returned the shape"):
        bigfft.apply(noise((3, 8, 8)), lambda tile, _: tile.sum(0), axes=(1, 2))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("device_memory", ["12K", "48K"])
def test_a_map_reads_a_spectrum_that_lies_in_an_output_of_odd_lengths(dtype, device_memory):
    x = noise((21, 23, 25), dtype)
    steps = bigfft.Pipeline(x.shape, dtype, axes=(1, 2))
    (twice,) = steps.map(lambda tiles, _: [2 * tiles[0]], [steps.forward(steps.input())], whole_axes=0)
    steps.output(steps.inverse(twice))
    context = bigfft.Context(backend="cpu", threads=1, device_memory=device_memory)
    assert_close(context.plan(steps)(x)[0], 2 * x)
