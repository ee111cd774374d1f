import numpy as np
import pytest
import scipy.fft
from support import assert_close, noise

import bigfft


@pytest.mark.parametrize("type", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["dctn", "idctn", "dstn", "idstn"])
def test_cosines_and_sines_are_scipys(name, type):
    ours, theirs = getattr(bigfft, name), getattr(scipy.fft, name)
    for x, keywords in [
        (noise((3, 4, 18, 5), "f4").T, {}),
        (noise((6, 10, 9), "c16"), {"s": (12, 5), "axes": (2, 0), "norm": "ortho"}),
        (noise((7, 9)), {"norm": "forward", "orthogonalize": True}),
        (np.arange(24).reshape(4, 6), {"s": (5, 3), "norm": "ortho", "orthogonalize": False}),
        (noise((3,)), {"axes": ()}),
    ]:
        result, expected = ours(x, type, **keywords), theirs(x, type, **keywords)
        assert result.dtype == expected.dtype
        assert_close(result, expected)


def test_real_data_is_transformed_where_it_lies():
    x = noise((20, 30, 40))
    expected = scipy.fft.dctn(x)
    assert bigfft.dctn(x, out=x, device_memory="64K") is x
    assert_close(x, expected)
    backend = bigfft.ScipyBackend(min_size=0)
    with scipy.fft.set_backend(backend, only=True):
        assert scipy.fft.idctn(x, overwrite_x=True) is x
    assert_close(x, noise((20, 30, 40)))


def test_plans_and_pipelines_take_kinds_and_modes():
    x, context = noise((12, 9, 10)), bigfft.Context()
    expected = np.fft.rfftn(scipy.fft.dst(x, 4), axes=(0, 1))[np.r_[:4, -4:0], :4, :5]
    assert_close(context.plan(x.shape, x.dtype, kind="dft, dft, dst4", modes=(8, 6, 5))(x), expected)
    steps = bigfft.Pipeline(x.shape, x.dtype, kind=["dft", "dft", "dst4"], modes=(8, 6, 5))
    steps.output(steps.forward(steps.input()))
    assert_close(context.plan(steps)(x)[0], expected)
    assert context.plan(x.shape, x.dtype, modes=6).output_shape == (6, 6, 4)


def test_boundaries_follow_the_axes():
    y, x = np.ogrid[0.5:12, 0.5:20]
    u = np.sin(np.pi * y / 12) * np.cos(2.5 * np.pi * x / 20)
    f = (2 * np.cos(np.pi / 12) - 2 + (2 * np.cos(2.5 * np.pi / 20) - 2) / 4 - 0.09) * u
    walls = ["neumann-dirichlet", "dirichlet"]
    solved = bigfft.poisson(f, boundary=walls, axes=(1, 0), spacing=(2, 1), stencil="fd2", screening=0.3)
    assert_close(solved, u)


@pytest.mark.skipif(not bigfft.files.available, reason="built without file support")
def test_files_take_kinds_and_walls(tmp_path):
    x = noise((6, 7, 8))
    np.save(tmp_path / "x.npy", x)
    bigfft.files.transform(tmp_path / "x.npy", tmp_path / "k.zarr", kind="dct3", verify=True)
    bigfft.files.transform(tmp_path / "k.zarr", tmp_path / "back.npy", inverse=True)
    assert_close(np.load(tmp_path / "back.npy"), x)
    bigfft.files.poisson(tmp_path / "x.npy", tmp_path / "u.npy", boundary="free")
    assert_close(np.load(tmp_path / "u.npy"), bigfft.poisson(x, boundary="free"))


def test_mistakes_are_named():
    x = noise((4, 1, 4))
    for call, cause in [
        (lambda: bigfft.dctn(x, 5), "type is 5"),
        (lambda: bigfft.dctn(x, 1), "at least 2 points"),
        (lambda: bigfft.dstn(x, axes=(0, 0)), "unique"),
        (lambda: bigfft.poisson(x, boundary="wall"), "`boundary` wall: expected one of"),
        (lambda: bigfft.poisson(x, boundary="free"), "3 transformed axes"),
        (lambda: bigfft.Pipeline(x.shape, x.dtype, modes=(4, 2, 4)), "cannot keep 2 modes"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_the_kernels_of_earlier_calls_make_room():
    source = noise((48, 48, 48), "f4")
    unit = bigfft.poisson(source, boundary="free", backend="cpu", host_memory="4M")
    for step in range(2, 9):
        result = bigfft.poisson(source, boundary="free", spacing=step, backend="cpu", host_memory="4M")
        assert_close(result, step**2 * unit)
