"""Lazy arrays, which are read and written box by box."""

import contextlib
import os
import signal
import time

import h5py
import numpy as np
import pytest
from support import Lazy, assert_close, noise, peak_bytes

import bigfft

pytestmark = pytest.mark.filterwarnings("error", "ignore:numpy.ndarray size changed")

SHAPE, CHUNKS = (45, 40, 38), (9, 8, 19)
KERNEL = np.ones((3, 2, 3))
CALLS = {
    "fftn": bigfft.fftn,
    "resized": lambda x, **more: bigfft.fftn(x, (50, 33), (0, 2), **more),
    "rfftn": bigfft.rfftn,
    "irfftn": bigfft.irfftn,
    "dctn": bigfft.dctn,
    "filter": lambda x, **more: bigfft.filter(x, gaussian=1, boundary="reflect", **more),
    "poisson": lambda x, **more: bigfft.poisson(x, axes=(2, 0), **more),
    "convolve": lambda x, **more: bigfft.convolve(x, Lazy(KERNEL), **more),
    "complex kernel": lambda x, **more: bigfft.convolve(x, 1j * KERNEL, **more),
    "deconvolve": lambda x, **more: bigfft.deconvolve(x, KERNEL, 2, **more),
    "resample": lambda x, **more: bigfft.resample(x, (30, 50, 38), **more),
    "correlate": lambda x, **more: bigfft.correlate(x, x, **more)[0],
    "apply": lambda x, **more: bigfft.apply(x, lambda tile, _: 2 * tile, **more),
}


@pytest.fixture
def tight(tmp_path):
    """Less memory than the data takes. No scratch may be left."""
    (scratch := tmp_path / "scratch").mkdir()
    yield {"backend": "cpu", "threads": 2, "host_memory": "500K", "scratch": scratch}
    assert not os.listdir(scratch)


@pytest.fixture
def stored(tmp_path):
    """Makes an array of a package, in chunks, and returns a function that opens it."""
    with contextlib.ExitStack() as opened:

        def make(package, values, name="x"):
            path, module = tmp_path / name, pytest.importorskip(package)
            if package == "h5py":
                file = opened.enter_context(h5py.File(path, "w"))
                file.create_dataset(name, data=values, chunks=CHUNKS)
                return lambda: file[name]
            if package == "zarr":
                module.create_array(path, data=values, chunks=(3, 8, 19), shards=CHUNKS)
                return lambda: module.open_array(path)
            if package == "dask.array":
                array = module.from_array(values, CHUNKS)
                return lambda: array
            file = pytest.importorskip("netCDF4").Dataset(path, "w")
            axes = [file.createDimension(*axis) for axis in zip("zyx", values.shape, strict=True)]
            file.createVariable(name, values.dtype, axes, chunksizes=CHUNKS)[...] = values
            if package == "netCDF4":
                opened.enter_context(file)
                return lambda: file[name]
            file.close()
            return lambda: opened.enter_context(module.open_dataset(path))[name]

        yield make


@pytest.mark.parametrize("name", CALLS)
def test_every_function_streams(name, tight):
    x = Lazy(abs(noise(SHAPE)))
    expected = CALLS[name](x.values)
    out = Lazy(np.zeros_like(expected))
    assert CALLS[name](x, out=out, **tight) is out
    assert_close(out.values, expected)
    assert max(x.largest_box(), out.largest_box()) <= 500 << 10


@pytest.mark.parametrize("package", ["h5py", "zarr", "netCDF4", "dask.array", "xarray"])
def test_each_package_is_read_by_its_chunks(package, stored, tight):
    x = (100 * noise(SHAPE)).astype("i2")
    lazy = stored(package, x)()
    assert_close(np.asarray(bigfft.rfftn(lazy, **tight)), np.fft.rfftn(x))
    assert_close(bigfft.spectrum(x, other=lazy, **tight).cross.astype("f4"), bigfft.spectrum(x).total)
    assert bigfft._stores.Store(lazy, "").chunks == ((3, 8, 19) if package == "zarr" else CHUNKS)
    assert not getattr(lazy, "_in_memory", False)


@pytest.mark.parametrize("package", ["h5py", "zarr", "netCDF4", "dask.array"])
@pytest.mark.parametrize("name", ["dctn", "poisson", "convolve"])
def test_out_may_be_the_input_however_it_was_opened(package, name, stored, tight):
    x = noise(SHAPE)
    opened = stored(package, x)
    CALLS[name](opened(), out=opened(), **tight)
    assert_close(np.asarray(opened()[...]), CALLS[name](x))


DERIVED = {
    "plain": lambda dask, x: dask.array.from_array(x, CHUNKS, lock=True),
    "inlined": lambda dask, x: dask.array.from_array(x, CHUNKS, lock=True, inline_array=True),
    "optimised": lambda dask, x: dask.optimize(dask.array.from_array(x, CHUNKS, lock=True) + 1)[0],
    "closure": lambda dask, x: dask.array.from_delayed(dask.delayed(lambda: x[...])(), SHAPE, "f8"),
}


@pytest.mark.parametrize("package", ["h5py", "zarr", "netCDF4"])
@pytest.mark.parametrize("way", DERIVED)
def test_an_input_that_is_computed_from_out_is_refused(package, way, stored):
    pytest.importorskip("dask.array")
    x = noise(SHAPE)
    opened, other = stored(package, x), stored(package, x, "other")()
    turned = DERIVED[way](pytest.importorskip("dask"), opened())[::-1]
    with pytest.raises(ValueError, match="is computed from out"):
        bigfft.poisson(turned, axes=2, out=opened())
    bigfft.poisson(turned, axes=2, out=other)
    assert_close(np.asarray(other[...]), bigfft.poisson(x[::-1], axes=2))


def test_a_view_of_the_file_that_holds_out_is_refused(stored):
    x = noise(SHAPE)
    dataset = stored("h5py", x)()
    layout = h5py.VirtualLayout(SHAPE, "f8")
    layout[...] = h5py.VirtualSource(dataset)
    with pytest.raises(ValueError, match="is computed from out"):
        bigfft.poisson(dataset.file.create_virtual_dataset("view", layout), out=dataset)
    xarray, variable = pytest.importorskip("xarray"), stored("netCDF4", x, "u")()
    beside = variable.group().createVariable("v", "f8", variable.dimensions)
    turned = xarray.open_dataset(xarray.backends.NetCDF4DataStore(variable.group())).u[::-1]
    with pytest.raises(ValueError, match="is computed from out"):
        bigfft.poisson(turned, out=variable)
    bigfft.poisson(turned, out=beside)
    assert_close(np.asarray(beside[...]), bigfft.poisson(x[::-1]))


def test_xarray_in_memory_or_in_a_store_may_be_out(tmp_path, tight):
    xarray, zarr, x = pytest.importorskip("xarray"), pytest.importorskip("zarr"), noise(SHAPE)
    labelled = xarray.DataArray(x.copy(), name="x")
    assert bigfft.poisson(labelled, out=labelled) is labelled
    assert_close(labelled.values, bigfft.poisson(x))
    labelled.to_zarr(tmp_path / "x.zarr", consolidated=False)
    for chunks in None, {}:
        lazy = xarray.open_zarr(tmp_path / "x.zarr", chunks=chunks, consolidated=False).x
        with pytest.raises(ValueError, match="is computed from out"):
            bigfft.poisson(lazy[::-1], out=zarr.open_array(tmp_path / "x.zarr/x"), **tight)


def test_zarr_stores_no_empty_chunk(stored, tight):
    x, out = noise(SHAPE), stored("zarr", noise(SHAPE))()
    x[: CHUNKS[0]] = 0
    whole = out.nchunks_initialized
    assert_close(bigfft.dctn(x, axes=(1, 2), out=out, **tight)[...], bigfft.dctn(x, axes=(1, 2)))
    assert out.nchunks_initialized == whole * 4 // 5


def test_boxes_keep_to_the_chunks(tight, monkeypatch):
    monkeypatch.setattr(bigfft._stores, "PIECE_BYTES", 30_000)
    x, out = Lazy(noise(SHAPE), CHUNKS), Lazy(np.zeros(SHAPE), (5, 20, 2))
    assert_close(bigfft.poisson(x, out=out, **tight).values, bigfft.poisson(x.values))
    for array in x, out:
        assert not np.any([[part.start for part in box] for box in array.boxes] % np.array(array.chunks))
        assert array.largest_box() <= 30_000


@pytest.mark.parametrize("dtype", ["?", "u1", ">i4", "f2", ">f8", "c8"])
@pytest.mark.parametrize("wrap", [Lazy, np.asarray])
def test_any_type_is_converted_box_by_box(dtype, wrap, tight):
    x = (10 * abs(noise((64, 64, 64)))).astype(dtype)
    expected = bigfft.fftn(x)
    out = Lazy(np.zeros_like(expected, expected.dtype.newbyteorder()))
    assert peak_bytes(lambda: bigfft.fftn(wrap(x), out=out, **tight)) < expected.nbytes / 2
    assert_close(out.values, expected)


@pytest.mark.parametrize("name", CALLS)
def test_short_integers_are_read_as_they_are_stored(name, stored, tight, monkeypatch):
    number = list(CALLS).index(name)
    x = (10 * abs(noise(SHAPE))).astype(["u1", "i1", "u2", ">i2"][number // 2 % 4])
    read, types = bigfft._stores.Store.read, set()
    monkeypatch.setattr(
        bigfft._stores.Store, "read", lambda store, tile: (types.add(tile.dtype), read(store, tile))
    )
    array = stored(["h5py", "zarr"][number % 2], x)()
    assert_close(CALLS[name](array, **tight), CALLS[name](x))
    assert types == {x.dtype.name}


def test_an_array_that_only_claims_integers_keeps_its_fractions(tight):
    x = noise(SHAPE)
    claimed = (
        pytest.importorskip("dask.array").from_array(x, CHUNKS).map_blocks(np.copy, meta=np.zeros(0, "i2"))
    )
    assert claimed.dtype == np.int16
    assert_close(bigfft.fftn(claimed, **tight), np.fft.fftn(x))


def test_netcdf_is_unpacked_and_its_masked_cells_are_refused(stored, tight):
    variable = stored("netCDF4", (100 * noise(SHAPE)).astype("i2"))()
    variable.scale_factor = 0.1
    assert bigfft.poisson(variable, **tight).dtype == np.float64
    assert_close(bigfft.poisson(variable, **tight), bigfft.poisson(variable[...]))
    variable[40, 30, 20] = np.ma.masked
    with pytest.raises(ValueError, match=r"the input \(x\).*masked cells"):
        bigfft.poisson(variable, **tight)


def test_plans_and_pipelines_take_lazy_arrays(tight):
    x, context = noise(SHAPE), bigfft.Context(**tight)
    assert_close(context.plan(SHAPE, "f8")(Lazy(x, CHUNKS)), np.fft.rfftn(x))
    blur = context.plan_convolution(SHAPE, "f8", np.ones((3, 3)), axes=(1, 2))
    assert_close(blur(Lazy(x), Lazy(0 * x)).values, blur(x))

    steps = bigfft.Pipeline(SHAPE, "f8")
    a, b = steps.input(), steps.input()
    steps.output(steps.inverse(steps.forward(b)))
    steps.output(*steps.map(lambda tiles, _: [tiles[0] + tiles[1]], [a, steps.inverse(steps.forward(b))]))
    plan, first = context.plan(steps), Lazy(x.copy())
    _, total = plan(first, x**2, out=(first, None))
    assert_close(first.values, x**2)
    assert_close(total, x + x**2)
    first.boxes.clear()
    with pytest.raises(ValueError, match="output 1 and the output 2 are the same"):
        plan(Lazy(x), x, out=(first, first))
    assert not first.boxes


def test_scratch_takes_the_place_of_memory(tight):
    x = noise(SHAPE)
    with pytest.raises(bigfft.BudgetTooSmall):
        bigfft.spectrum(x, **tight | {"scratch": None})
    assert_close(bigfft.spectrum(x, **tight).total, bigfft.spectrum(x).total)
    assert bigfft.estimate_spectrum(SHAPE, "f8", **tight).memory.scratch_bytes >= x.nbytes


def test_no_plan_is_kept_with_its_scratch(tight):
    bigfft.spectrum(noise(SHAPE), **tight)
    opened = [os.path.realpath(f"/proc/self/fd/{number}") for number in os.listdir("/proc/self/fd")]
    assert not [path for path in opened if path.startswith(str(tight["scratch"]))]


def test_scratch_beyond_the_disk_is_refused_before_it_is_filled(tmp_path):
    context = bigfft.Context(backend="cpu", threads=1, host_memory="64M", scratch=tmp_path)
    with pytest.raises(OSError, match="has no room"):
        context.plan_spectrum((1 << 15,) * 3, "f8")


def test_a_lazy_output_may_be_of_half_precision():
    x, out = noise(SHAPE), Lazy(np.zeros(SHAPE, "f2"))
    bigfft.filter(x, gaussian=1, out=out)
    np.testing.assert_allclose(out.values, bigfft.filter(x, gaussian=1), atol=1e-3)


class Failing(Lazy):
    def __getitem__(self, index):
        raise KeyError("gone")

    def __setitem__(self, index, part):
        raise OSError(28, "No space left on device")


class Short(Lazy):
    def __getitem__(self, index):
        return self.values[index][..., :1]


class Unwritable:
    shape, dtype = SHAPE, np.dtype("f8")

    def __getitem__(self, index):
        raise AssertionError


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda x, how: bigfft.rfftn(Failing(x), **how), KeyError, "reading the input: gone"),
        (lambda x, how: bigfft.spectrum(x, other=Failing(x), **how), KeyError, "reading other"),
        (lambda x, how: bigfft.poisson(x, out=Failing(x), **how), OSError, "(?s)No space.*writing out"),
        (lambda x, how: bigfft.rfftn(Short(x), **how), ValueError, "the input.*came back with the shape"),
        (lambda x, how: bigfft.convolve(x, Failing(KERNEL), **how), KeyError, "reading kernel: gone"),
        (lambda x, how: bigfft.convolve(x, Short(KERNEL), **how), ValueError, "kernel.*came back with"),
        (lambda x, how: bigfft.dctn(x, out=Unwritable(), **how), ValueError, "out is read-only"),
        (lambda x, how: bigfft.rfftn(x, out=Lazy(x), **how), TypeError, "out is of float64"),
        (lambda x, how: bigfft.dctn(x, out=Lazy(x[1:]), **how), ValueError, "out has the shape"),
        (lambda x, how: bigfft.dctn(Lazy(x.astype(str)), **how), TypeError, "cannot transform"),
    ],
)
def test_a_failure_names_the_array(call, error, text, tight):
    with pytest.raises(error, match=text):
        call(noise(SHAPE), tight)
    assert bigfft.fftn(Lazy(np.ones(4)), **tight)[0] == 4


def test_a_file_that_is_read_only_is_refused_before_any_work(tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["x"] = noise(SHAPE)
    with h5py.File(tmp_path / "x.h5") as file, pytest.raises(ValueError, match=r"out \(/x\) is read-only"):
        bigfft.poisson(Failing(noise(SHAPE)), out=file["x"])


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda x, closed: bigfft.fftn(closed), "the input"),
        (lambda x, closed: bigfft.poisson(x, out=closed), "out"),
        (lambda x, closed: bigfft.run("w = u + v", {"u": x, "v": closed}, ["w"]), "v"),
    ],
)
def test_a_dataset_of_a_closed_file_is_named(call, name, tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        closed = file.create_dataset("x", data=noise(SHAPE))
    with pytest.raises((ValueError, RuntimeError), match=f"of {name}, whose file may be closed"):
        call(noise(SHAPE), closed)


def test_a_lazy_result_that_is_not_finite_warns(tight):
    x = noise(SHAPE)
    x[3, 4, 5] = np.nan
    with pytest.warns(RuntimeWarning, match="not finite"):
        bigfft.poisson(x, out=Lazy(np.zeros(SHAPE)), **tight)


def test_ctrl_c_stops_the_reading(tight):
    class Slow(Lazy):
        def __getitem__(self, index):
            if len(self.boxes) == 1:
                signal.raise_signal(signal.SIGINT)
            time.sleep(0.02)
            return super().__getitem__(index)

    x, previous = Slow(np.zeros((400, 64, 64))), signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        bigfft.rfftn(x, **tight)
    signal.signal(signal.SIGINT, previous)
    assert sum(x.values[box].size for box in x.boxes) < x.values.size


def test_a_kept_greens_function_serves_a_store_in_place():
    values = noise((9, 10, 12))
    array = Lazy(values.copy(), (4, 5, 6))
    bigfft.poisson(array, boundary="free", out=array)
    assert_close(array.values, bigfft.poisson(values, boundary="free"))


@pytest.mark.parametrize("host_memory", ["64M", "500K"])
@pytest.mark.parametrize("iterations", [0, 2])
def test_a_kept_kernel_serves_a_store_in_place(iterations, host_memory, tmp_path):
    x = abs(noise(SHAPE))
    context = bigfft.Context(backend="cpu", threads=1, host_memory=host_memory, scratch=tmp_path)
    if iterations:
        plan = context.plan_deconvolution(SHAPE, x.dtype, KERNEL, iterations)
    else:
        plan = context.plan_convolution(SHAPE, x.dtype, KERNEL)
    with h5py.File(tmp_path / "x.h5", "w") as file:
        stored = file.create_dataset("x", data=x, chunks=CHUNKS)
        plan(stored, out=stored)
        assert_close(stored[...], plan(x))
