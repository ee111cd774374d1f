import builtins

import numpy as np
import pytest
from support import assert_close, noise, peak_bytes

import bigfft

NAMES = ["fftn", "ifftn", "rfftn", "irfftn"]
pytestmark = pytest.mark.filterwarnings("ignore:`axes` should not be `None`")


def compare(name, x, *args, **named):
    before = x.copy()
    result = getattr(bigfft, name)(x, *args, **named, device_memory="64K")
    wide = x.astype(np.result_type(x.dtype, np.float64))
    assert_close(result, getattr(np.fft, name)(wide, *args, **named))
    np.testing.assert_array_equal(x, before)
    return result


def input_for(name, shape, seed=0):
    return noise(shape, np.float64 if name == "rfftn" else np.complex128, seed)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", ["?", "u2", "i8", "f2", "f4", "f8", ">f4", ">i2", "c8", "c16", ">c16"])
def test_types_follow_numpy(name, dtype):
    x = np.abs(10 * noise((30, 20, 33))).astype(dtype)
    if name == "rfftn" and x.dtype.kind == "c":
        with pytest.raises(TypeError, match="real array"):
            bigfft.rfftn(x)
    else:
        assert compare(name, x).dtype == getattr(np.fft, name)(x).dtype


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("converted", [False, True])
def test_any_lengths_axes_norm_and_layout(name, seed, converted):
    rng = np.random.default_rng(seed)
    rank = rng.integers(1, 6)
    x = input_for(name, rng.integers(3, 10, rank), seed)
    x = (100 * x.real).astype("i2") if converted else x
    x = x[tuple(slice(None, None, step) for step in rng.choice([1, 1, 2, -1], rank))]
    x = x.transpose(rng.permutation(rank))
    axes = rng.choice(rank, rng.integers(1, rank + 1), replace=seed % 3 == 0) - rank * (seed % 2)
    s = tuple(rng.integers(1, 12, len(axes))) if rng.random() < 0.6 else None
    compare(name, x, s, tuple(axes), rng.choice([None, "backward", "ortho", "forward"]))


@pytest.mark.parametrize("name", NAMES)
def test_unusual_shapes(name):
    compare(name, input_for(name, (2, 3, 2, 1, 2, 2, 3, 1, 2, 2, 4)))
    compare(name, input_for(name, (6, 5, 4)), (8, 3))
    compare(name, input_for(name, (6, 5, 4)), (-1, 7), (0, 1))
    compare(name, np.broadcast_to(input_for(name, (5, 1)), (3, 5, 8)))
    compare(name, input_for(name, (0, 8)), axes=[1])
    compare(name, input_for(name, (3, 0)), [4], [1])


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.0.0", reason="needs arrays of over 32 axes")
@pytest.mark.parametrize("name", NAMES)
def test_axes_of_length_one_do_not_count_toward_the_limit(name):
    x = input_for(name, (1,) * 20 + (5,) + (1,) * 20 + (4, 1))
    compare(name, x, (3, 1, 6, 1), (2, 7, 20, -1))
    compare(name, x, axes=range(42))


def test_many_axes_stay_within_the_budgets():
    x, out = noise((12, 12, 12, 12, 7), "c16"), np.empty((12,) * 5)
    assert peak_bytes(lambda: bigfft.irfftn(x, out=out)) < x.nbytes / 4
    assert_close(out, np.fft.irfftn(x))


def test_no_axes_copies():
    x = noise((3, 4))
    assert_close(bigfft.fftn(x, axes=()), x + 0j)
    assert bigfft.ifftn(2.0) == 2
    assert_close(bigfft.fftn([[1, 2], [3, 4]]), np.fft.fftn([[1, 2], [3, 4]]))


def test_unaligned_arrays_and_fields_of_records():
    records = np.zeros((9, 8), [("flag", "u1"), ("value", "c8")])
    records["value"] = noise((9, 8), "c8")
    compare("fftn", records["value"])
    with pytest.raises(ValueError, match="not aligned"):
        bigfft.fftn(noise((9, 8), "c8"), out=records["value"])


@pytest.mark.parametrize("name", NAMES)
def test_fortran_order_is_kept(name):
    assert compare(name, np.asfortranarray(input_for(name, (12, 10, 9)))).flags.f_contiguous


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(20, 18, 16), (4, 5, 3, 6, 4)])
def test_out_may_be_a_view(name, shape):
    x = input_for(name, shape)
    expected = getattr(np.fft, name)(x)
    room = np.zeros((*expected.shape[::-1], 2), expected.dtype).T
    out = room[0, ::-1]
    assert getattr(bigfft, name)(x, out=out, device_memory="32K") is out
    assert_close(out, expected)
    assert not room[1].any()


@pytest.mark.parametrize("shape", [(20, 18, 16), (2,) * 10])
def test_in_place(shape):
    x = noise(shape, "c16")
    expected = np.fft.fftn(x)
    bigfft.fftn(x, out=x, device_memory="32K")
    assert_close(x, expected)


@pytest.mark.parametrize("n", [14, 15])
def test_in_place_in_padded_rows(n):
    x = noise((20, 18, n))
    spectrum = np.empty((20, 18, 8), complex)
    field = spectrum.view(float)[..., :n]
    field[...] = x
    assert_close(bigfft.rfftn(field, out=spectrum, device_memory="32K"), np.fft.rfftn(x))
    assert_close(bigfft.irfftn(spectrum, x.shape, out=field, device_memory="32K"), x)


@pytest.mark.parametrize("layout", [lambda x: x, lambda x: x.T, lambda x: x[::-1, ::2], lambda x: x.real])
def test_memory_maps_and_views_are_not_copied(tmp_path, layout):
    np.save(tmp_path / "x.npy", noise((64, 64, 64), "c8"))
    x = layout(np.load(tmp_path / "x.npy", mmap_mode="r"))
    out = np.memmap(tmp_path / "y", "c8", "w+", shape=x.shape)
    assert peak_bytes(lambda: bigfft.fftn(x, out=out, device_memory="256K")) < x.nbytes / 4
    assert_close(out, np.fft.fftn(x.astype(complex)))


@pytest.mark.parametrize("name", ["fftn", "rfftn"])
@pytest.mark.parametrize("s", [(64, 64, 64), (70, 60, 67), (8, 8, 8)])
def test_input_is_converted_within_out(name, s):
    x = (100 * noise((64, 64, 64))).astype("i2")
    expected = getattr(np.fft, name)(x, s, (0, 1, 2))
    out = np.full(expected.shape, np.nan, complex)
    assert peak_bytes(lambda: getattr(bigfft, name)(x, s, out=out)) < x.nbytes / 2
    assert_close(out, expected)


def test_input_is_cropped_before_it_is_copied():
    x = noise((64, 64, 64), "f4")
    assert peak_bytes(lambda: bigfft.irfftn(x, (8, 8, 8))) < x.nbytes / 4


def test_padding_spares_an_input_that_lies_in_out():
    out = noise((8, 6), "c16")
    x = out.imag[3:, 2:]
    expected = np.fft.fftn(x, (8, 6), (0, 1))
    assert_close(bigfft.fftn(x, (8, 6), out=out), expected)


@pytest.mark.parametrize(("name", "dtype"), [("fftn", "f8"), ("ifftn", "i2"), ("rfftn", "i4")])
@pytest.mark.parametrize("shape", [(1000,), (1, 1000), (40, 25)])
def test_narrower_input_may_lie_in_out(name, dtype, shape):
    values = (100 * noise(shape)).astype(dtype)
    expected = getattr(np.fft, name)(values)
    out = np.zeros_like(expected)
    x = out.reshape(-1).view(dtype)[: values.size].reshape(shape)
    x[...] = values
    assert_close(getattr(bigfft, name)(x, out=out), expected)


def test_narrower_field_may_lie_in_out():
    out = np.zeros(1000)
    x = out.view("f4")[:1000]
    x[...] = noise(x.shape, "f4")
    expected = bigfft.filter(x.astype("f8"), gaussian=2)
    assert_close(bigfft.filter(x, gaussian=2, out=out), expected)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_any_dlpack_producer():
    x = noise((12, 10), "c8")[::-1]
    out = np.empty((10, 12), "c8").T
    bigfft.fftn(OnlyDLPack(x), out=OnlyDLPack(out))
    assert_close(out, np.fft.fftn(x))
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        bigfft.fftn(x, out=OnlyDLPack(out))


@pytest.mark.parametrize(
    ("arguments", "error", "text"),
    [
        ({"a": None}, TypeError, "object"),
        ({"a": np.array(["a"])}, TypeError, "cannot transform"),
        ({"a": np.ones(4, np.longdouble)}, TypeError, "single or double"),
        ({"a": np.ones((0, 4))}, ValueError, "at least 1"),
        ({"s": (4, 0)}, ValueError, "at least 1"),
        ({"s": (4.5, 2)}, TypeError, "integer"),
        ({"s": (4,), "axes": (0, 1)}, ValueError, "2 axes"),
        ({"axes": (2,)}, IndexError, "out of bounds"),
        ({"norm": "unitary"}, ValueError, "ortho"),
        ({"out": [1]}, TypeError, "list"),
        ({"out": np.empty((4, 6), "c8")}, TypeError, "complex128"),
        ({"out": np.empty((6, 4), "c16")}, ValueError, "shape"),
        ({"out": np.broadcast_to(0j, (4, 6))}, ValueError, "read-only"),
        ({"device_memory": "lots"}, ValueError, "512M"),
        ({"device_memory": -1}, ValueError, "positive"),
        ({"backend": "tpu"}, ValueError, "cuda"),
        ({"threads": 2**40}, TypeError, "threads"),
        ({"budget": 1}, TypeError, "budget"),
        ({"context": "cpu"}, TypeError, "Context"),
    ],
)
def test_mistakes_raise(arguments, error, text):
    with pytest.raises(error, match=text):
        bigfft.fftn(**{"a": np.ones((4, 6)), **arguments})


@pytest.mark.parametrize("shape", [(8, 6), (2,) * 10])
def test_overlap_is_refused_before_anything_is_written(shape):
    x = noise(shape, "c16")
    with pytest.raises(ValueError, match="overlap"):
        bigfft.fftn(x, axes=[-1], out=x[::-1])
    np.testing.assert_array_equal(x, noise(shape, "c16"))


def test_views_that_interleave_count_as_overlapping():
    x = noise((8, 6), "c16")
    with pytest.raises(ValueError, match="overlap"):
        bigfft.fftn(x[::2], out=x[1::2])
    assert_close(bigfft.fftn(x[:4], out=x[4:]), np.fft.fftn(x[:4]))


def test_numpy_values_serve_as_arguments():
    x = noise((4, 6))
    result = bigfft.fftn(x, np.array([5]), np.array(1), device_memory=np.float64(2**20), threads=np.int8(1))
    assert_close(result, np.fft.fft(x, 5))


@pytest.mark.parametrize("module", ["bigfft", "bigfft.files"])
def test_a_star_import_spares_the_builtins(module):
    names = {}
    exec(f"from {module} import *", names)
    assert "poisson" in names
    assert not names.keys() & vars(builtins).keys()
