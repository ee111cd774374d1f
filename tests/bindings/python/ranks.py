"""bigfft.mpi, on each of three ranks. They all take the cases in the same order."""

import numpy as np
import pytest
from mpi4py import MPI
from programs import RandomProgram
from support import Lazy, assert_close, noise

import bigfft
from bigfft import mpi

COMM = MPI.COMM_WORLD
SHAPE = (13, 10, 12)
FIELD = noise(SHAPE)
COLUMNS = mpi.slab(SHAPE, COMM.rank, COMM.size, axis=2)


@pytest.fixture(scope="module")
def context():
    return mpi.context(COMM, backend="cpu", device_memory="16K")


def on_rank(rank, odd, usual):
    return odd if COMM.rank == rank else usual


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("slices", [None, COLUMNS, on_rank(1, (slice(None),), (slice(0),))])
def test_there_and_back(context, transposed, slices):
    forward = mpi.Plan(COMM, SHAPE, "f8", transposed, context, norm="ortho", input_slices=slices)
    mine = FIELD[forward.input_slices]
    assert mine.shape == forward.input_shape
    spectrum = forward(mine)
    assert_close(spectrum, np.fft.rfftn(FIELD, norm="ortho")[forward.output_slices])
    assert forward.output_slices == mpi.slab((13, 10, 7), COMM.rank, COMM.size, axis=int(transposed))
    assert_close(forward.inverted()(spectrum), mine)


def test_deconvolution(context):
    image, psf = abs(FIELD), np.ones((3, 2, 3))
    plan = mpi.DeconvolutionPlan(COMM, SHAPE, "f8", psf, 2, context=context)
    assert_close(plan(image[plan.input_slices]), bigfft.deconvolve(image, psf, 2)[plan.output_slices])
    # Only the whole array is signed: the first rank's part is positive.
    image[: len(image) // 2 : -1] *= -2
    with pytest.raises(ValueError, match="negative"):
        plan(image[plan.input_slices])
    with pytest.raises(ValueError, match="masked cells"):
        plan(np.ma.masked_array(image[plan.input_slices], COMM.rank == 0))


@pytest.mark.parametrize(("lengths", "axes"), [((7, 15, 12), None), ((20, 5), (2, 0))])
def test_resampling(context, lengths, axes):
    plan = mpi.ResamplingPlan(COMM, SHAPE, "f8", lengths, axes=axes, context=context, input_slices=COLUMNS)
    expected = bigfft.resample(FIELD, lengths, axes=axes)
    assert plan.output_slices == mpi.slab(expected.shape, COMM.rank, COMM.size)
    assert_close(plan(FIELD[COLUMNS]), expected[plan.output_slices])


def test_correlation():
    context = mpi.context(COMM, backend="cpu", device_memory="24K")
    moved = np.roll(FIELD, (-2, 3, 1), (0, 1, 2))
    plan = mpi.CorrelationPlan(COMM, SHAPE, "f8", context=context, input_slices=COLUMNS)
    mine, peak = plan(FIELD[COLUMNS], np.asfortranarray(moved[COLUMNS]))
    assert_close(mine, np.fft.ifftn(np.fft.fftn(FIELD) * np.fft.fftn(moved).conj()).real[COLUMNS])
    assert peak.shift == (2, -3, -1)
    _, peak = mpi.CorrelationPlan(COMM, SHAPE, "f8", phase=True, input_slices=COLUMNS)(FIELD[COLUMNS])
    assert (peak.shift, peak.height) == ((0, 0, 0), pytest.approx(1))
    assert_all_raise(ValueError, "input 2", lambda: plan(mine, on_rank(1, mine[1:], mine)))


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
def test_an_exit_in_a_function_reaches_all_ranks(context, kind):
    def leave(tile, index):
        if COMM.rank == 1:
            raise kind
        return tile

    plan = mpi.OperatorPlan(COMM, SHAPE, "f8", leave, context=context)
    with pytest.raises(kind):
        plan(FIELD[plan.input_slices])


def test_a_paired_spectrum(context):
    options, other = {"window": "hann", "max_frequency": 0.4}, FIELD**2
    plan = mpi.SpectrumPlan(COMM, SHAPE, "f8", 4, paired=True, context=context, **options)
    shells = plan(FIELD[plan.input_slices], other[plan.input_slices])
    expected = bigfft.spectrum(FIELD, 4, other=other, **options)
    assert_close(shells.frequency, expected.frequency)
    assert_close(shells.cross, expected.cross)
    assert_all_raise(TypeError, "2 inputs", lambda: plan(FIELD[plan.input_slices]))


def test_from_pencils_to_pencils(context):
    assert mpi.pencil((8, 6, 5), 3, 6, rows=2) == (slice(4, 8), slice(0, 2), slice(0, 5))
    rows, columns = (mpi.pencil(SHAPE, COMM.rank, COMM.size, axis) for axis in (2, 0))
    plan = mpi.Plan(COMM, SHAPE, "c16", context=context, input_slices=rows, output_slices=columns)
    assert_close(plan(FIELD[rows] + 0j), np.fft.fftn(FIELD)[columns])
    assert {one.busy_ranks for one in plan.report.passes} == {COMM.size}


def test_each_rank_may_change_its_arrays_layout():
    plan = mpi.Plan(COMM, SHAPE, "c16")
    mine, expected = FIELD[plan.input_slices] + 0j, np.fft.fftn(FIELD)[plan.output_slices]
    for rank in 0, 1, None, 0:
        assert_close(plan(on_rank(rank, np.asfortranarray(mine), mine)), expected)
    assert plan(mine, out=mine) is mine
    assert_close(mine, expected)


def test_fused_operations(context):
    def ramp(tile, index):
        return tile.cumsum(0) * np.arange(7)[index[2]]

    kernel, placing = noise((3, 2, 5)), {"context": context, "input_slices": COLUMNS}
    more = {"axes": (1, 2), "whole_axes": 0}
    for plan, expected in [
        (mpi.FilterPlan(COMM, SHAPE, "f8", gaussian=1, **placing), bigfft.filter(FIELD, gaussian=1)),
        (mpi.PoissonPlan(COMM, SHAPE, "f8", spacing=2, **placing), bigfft.poisson(FIELD, spacing=2)),
        (mpi.ConvolutionPlan(COMM, SHAPE, "f8", kernel, **placing), bigfft.convolve(FIELD, kernel)),
        (mpi.OperatorPlan(COMM, SHAPE, "f8", ramp, **more, **placing), bigfft.apply(FIELD, ramp, **more)),
    ]:
        assert_close(plan(FIELD[COLUMNS]), expected[COLUMNS])
    shells = mpi.SpectrumPlan(COMM, SHAPE, "f8", 4, **placing)(FIELD[COLUMNS])
    assert_close(shells.total, bigfft.spectrum(FIELD, 4).total)


def test_estimates_match_their_plans(context):
    resources = {"backend": "cpu", "device_memory": "16K"}
    for plan, estimate, arguments, keywords in [
        (mpi.Plan, mpi.estimate, (SHAPE, "f8", True), {}),
        (mpi.PipelinePlan, mpi.estimate, (squaring(),), {"transposed": True}),
        (mpi.PoissonPlan, mpi.estimate_poisson, (SHAPE, "f8"), {"input_slices": COLUMNS}),
        (mpi.SpectrumPlan, mpi.estimate_spectrum, (SHAPE, "f8", 4), {"paired": True}),
        (mpi.ConvolutionPlan, mpi.estimate_convolution, (SHAPE, "f8", np.ones((3, 1, 3))), {}),
    ]:
        made = plan(COMM, *arguments, **keywords, context=context)
        assert estimate(COMM, *arguments, **keywords, **resources).passes == made.report.passes
    wrong = on_rank(1, "fd3", "fd2")
    assert_all_raise(ValueError, "fd3", lambda: mpi.estimate_poisson(COMM, SHAPE, "f8", stencil=wrong))


@pytest.mark.parametrize("seed", range(100, 112))
def test_a_random_program(seed):
    program = RandomProgram(seed)
    context = mpi.context(COMM, backend="cpu", device_memory=f"{64 << seed % 4}K")
    plan = mpi.ProgramPlan(
        COMM,
        program.text,
        program.inputs,
        program.outputs,
        **program.grid,
        transposed=seed % 2,
        context=context,
    )
    mine = {name: program.inputs[name][part] for name, part in plan.input_slices.items()}
    program.check(plan(mine), plan.output_slices)


def test_a_program_takes_new_numbers_and_slices(context):
    job = "w = c * (u[1] - u[0]); top = max(w)", {"u": ((2, *SHAPE), "f8"), "c": 1}, ["w", "top"]
    plan = mpi.ProgramPlan(COMM, *job, context=context, field_slices=COLUMNS)
    mine = np.stack([FIELD, 2 * FIELD])[plan.input_slices["u"]]
    result = plan({"u": mine, "c": 3})
    assert_close(result["w"], 3 * FIELD[COLUMNS])
    assert result["top"] == pytest.approx(3 * FIELD.max())
    estimate = mpi.estimate_program(COMM, *job, field_slices=COLUMNS, backend="cpu", device_memory="16K")
    assert estimate.passes == plan.report.passes
    assert_all_raise(TypeError, "array for u", lambda: plan(on_rank(1, {}, {"u": mine})))
    assert_all_raise(ValueError, "no number", lambda: plan({"u": mine, on_rank(2, "d", "c"): 2}))
    assert_all_raise(ValueError, "same|differ", lambda: plan({"u": mine, "c": COMM.rank}))


def test_a_part_may_be_lazy_but_not_out(context):
    plan = mpi.PoissonPlan(COMM, SHAPE, "f8", context=context)
    mine = FIELD[plan.input_slices]
    assert_close(plan(Lazy(mine)), bigfft.poisson(FIELD)[plan.output_slices])
    assert_all_raise(TypeError, "in memory", lambda: plan(mine, on_rank(1, Lazy(mine.copy()), None)))


def squaring(function=lambda tiles, _: [tiles[0] ** 2]):
    steps = bigfft.Pipeline(SHAPE, "f8")
    (square,) = steps.map(function, [steps.inverse(steps.input(spectrum=True))])
    steps.output(square)
    steps.output(steps.forward(square))
    return steps


def test_a_pipeline(context):
    plan = mpi.PipelinePlan(COMM, squaring(), True, context, field_slices=COLUMNS)
    (modes,) = plan.input_slices
    assert plan.output_slices == (COLUMNS, modes)
    square, spectrum = plan(np.fft.rfftn(FIELD)[modes])
    assert_close(square, FIELD[COLUMNS] ** 2)
    assert_close(spectrum, np.fft.rfftn(FIELD**2)[modes])


@pytest.mark.skipif(bigfft.gpu_count() == 0, reason="needs a GPU")
def test_cupy_arrays():
    cupy = pytest.importorskip("cupy")
    on_gpu = mpi.context(COMM, backend="cuda", gpu=0)
    forward = mpi.Plan(COMM, SHAPE, "f8", True, on_gpu)
    spectrum = forward(cupy.asarray(FIELD)[forward.input_slices])
    assert_close(spectrum.get(), np.fft.rfftn(FIELD)[forward.output_slices])
    square, _ = mpi.PipelinePlan(COMM, squaring(), True, on_gpu)(spectrum)
    assert_close(square.get(), FIELD[forward.input_slices] ** 2)


def assert_all_raise(error, text, call):
    with pytest.raises(error, match=text) as caught:
        call()
    assert len(set(COMM.allgather((type(caught.value), str(caught.value))))) == 1


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize(
    ("mistake", "error", "text"),
    [
        ({"dtype": "i4"}, TypeError, "dtype"),
        ({"shape": (13, 10, 14)}, ValueError, "differ"),
        ({"shape": (2**70, 1)}, TypeError, "shape"),
        ({"axes": 5}, IndexError, "axis 5"),
        ({"context": "cpu"}, TypeError, "Context"),
        ({"transposed": True}, ValueError, "overlap|gap"),
        ({"input_slices": (slice(None),)}, ValueError, "overlap"),
        ({"input_slices": (slice(0),)}, ValueError, "gap"),
        ({"input_slices": (slice(0, 9, 2),)}, ValueError, "step"),
        ({"output_slices": 3}, TypeError, "output_slices"),
    ],
)
def test_a_mistake_in_planning(context, rank, mistake, error, text):
    arguments = {"shape": SHAPE, "dtype": "f8", "context": context, **on_rank(rank, mistake, {})}
    assert_all_raise(error, text, lambda: mpi.Plan(COMM, **arguments))


def test_mistakes_in_resources_and_operations(context):
    assert_all_raise(ValueError, "tpu", lambda: mpi.context(COMM, backend=on_rank(1, "tpu", "cpu")))
    assert_all_raise(
        ValueError, "mirror", lambda: mpi.ConvolutionPlan(COMM, 9, "f8", [1], on_rank(1, "mirror", "zero"))
    )
    tiny = mpi.context(COMM, backend="cpu", device_memory=on_rank(1, 100, None))
    assert_all_raise(bigfft.BudgetTooSmall, "budget", lambda: mpi.Plan(COMM, SHAPE, "f8", context=tiny))
    with pytest.raises(ValueError, match="intracommunicator"):
        mpi.Plan(MPI.COMM_NULL, SHAPE, "f8")


def test_a_mistake_in_a_call_leaves_the_plan_usable(context):
    plan = mpi.Plan(COMM, SHAPE, "f8", context=context)
    mine = FIELD[plan.input_slices]
    assert_all_raise(ValueError, "shape", lambda: plan(on_rank(1, mine[1:], mine)))
    assert_all_raise(TypeError, "float32", lambda: plan(on_rank(2, mine.astype("f4"), mine)))
    assert_all_raise(TypeError, "out", lambda: plan(mine, out=on_rank(0, mine.copy(), None)))
    assert_all_raise(
        ZeroDivisionError, "zero", lambda: plan(mine, progress=on_rank(1, lambda *_: 1 / 0, None))
    )
    assert_close(plan(mine), np.fft.rfftn(FIELD)[plan.output_slices])


def test_a_function_that_fails_on_one_rank(context):
    plan = mpi.PipelinePlan(COMM, squaring(lambda tiles, _: on_rank(1, [], tiles)), context=context)
    assert_all_raise(ValueError, "step 2", lambda: plan(np.fft.rfftn(FIELD)[plan.input_slices[0]]))
