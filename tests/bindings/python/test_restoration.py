"""The quicker methods of deconvolution, backgrounds, and a PSF for each channel."""

import numpy as np
import pytest
from scipy import ndimage
from support import assert_close, noise

import bigfft

METHODS = {"rl": 3, "accelerated": 5, "wb": 3, "wiener": None}
MODES = {"zero": "constant", "wrap": "wrap", "reflect": "symmetric"}


def gaussian(shape, sigma):
    psf = np.exp(
        -sum((i - (n - 1) // 2) ** 2 for i, n in zip(np.indices(shape), shape, strict=True)) / 2 / sigma**2
    )
    return psf / psf.sum()


def beads(shape, psf, mode="reflect"):
    random = np.random.default_rng(3)
    truth = 20 + ndimage.gaussian_filter((random.random(shape) < 4e-3) * 5e4, 1)
    return truth, random.poisson(ndimage.convolve(truth, psf, mode=mode)).astype("f8")


def test_accelerated_extrapolates_between_plain_updates():
    image, psf = abs(noise((12, 15), "f8")) + 1, abs(noise((3, 5), "f8"))
    estimate = ahead = np.ones(image.shape)
    for done in range(6):
        ratio = image / ndimage.convolve(ahead, psf, mode="wrap")
        last, estimate = estimate, ahead * ndimage.correlate(ratio, psf, mode="wrap")
        ahead = np.maximum(estimate + done / (done + 2) * (estimate - last), estimate / 4)
    assert_close(bigfft.deconvolve(image, psf, 6, "wrap", method="accelerated", psf_as_is=True), estimate)


@pytest.mark.parametrize(("method", "few", "many"), [("accelerated", 16, 30), ("wb", 3, 10)])
@pytest.mark.parametrize("boundary", ["reflect", "wrap"])
def test_fewer_iterations_come_as_close(method, few, many, boundary):
    psf = gaussian((17, 17), 2)
    truth, image = beads((96, 100), psf, boundary)
    quick, plain = (
        bigfft.deconvolve(image, psf, few, boundary, method=method),
        bigfft.deconvolve(image, psf, many, boundary),
    )
    assert np.linalg.norm(quick - truth) < np.linalg.norm(plain - truth) and quick.min() > 0
    assert quick.sum() == pytest.approx(image.sum())


@pytest.mark.parametrize("boundary", MODES)
@pytest.mark.parametrize("shape", [(11, 13), (4, 130)])
def test_wiener_filters_the_extended_image(boundary, shape):
    image, psf = noise(shape, "f8"), gaussian((6, 9), 1.2) * (1 + np.arange(9) / 20)
    # Two lengths are one period of a mirrored image, and many are as good as endless zeros.
    wide = np.pad(image, [(0, n if boundary != "zero" else 200) for n in shape], MODES[boundary])
    placed = np.zeros(wide.shape)
    np.add.at(placed, np.ix_((np.arange(6) - 2) % len(wide), np.arange(9) - 4), psf / psf.sum())
    h = np.fft.fft2(placed)
    wanted = np.fft.ifft2(np.fft.fft2(wide) * h.conj() / (abs(h) ** 2 + 0.03)).real[: shape[0], : shape[1]]
    got = bigfft.deconvolve(
        image, psf, boundary=boundary, method="wiener", regularisation=0.03, psf_as_is=True
    )
    np.testing.assert_allclose(got, wanted, atol=1e-12 if boundary == "wrap" else 3e-3)


@pytest.mark.parametrize("method", METHODS)
def test_each_channel_has_its_psf_and_its_scale(method):
    psfs = np.stack([gaussian((9, 9), 1), gaussian((9, 9), 1.6) * (1 + np.arange(9) / 30)])
    light = np.stack([beads((150, 140), psf)[1] for psf in psfs])
    scales = np.array([[1, 1e-25], [1e25, 1]])[..., None, None]
    movie, options = (light * scales).astype("f4"), {"method": method, "psf_as_is": True}
    for budget in "64M", "256K":
        got = bigfft.deconvolve(
            movie, psfs[None], METHODS[method], axes=(2, 3), device_memory=budget, **options
        )
        for channel, psf in enumerate(psfs):
            alone = bigfft.deconvolve(light[channel] + 100, psf, METHODS[method], background=100, **options)
            for frame in (got / scales)[:, channel]:
                np.testing.assert_allclose(frame, alone, atol=2e-4 * alone.max())


@pytest.mark.skipif(not bigfft.files.available, reason="built without file support")
@pytest.mark.parametrize("budget", ["64M", "256K"])
def test_psfs_of_unlike_sizes_give_each_channel_its_lone_result(budget, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    psfs = [gaussian((5, 7), 1), gaussian((21, 12), 2), gaussian((1, 31), 3), gaussian((5, 7), 1.05)]
    names = [f"psf{channel}.npy" for channel in range(len(psfs))]
    for name, psf in zip(names, psfs, strict=True):
        np.save(name, psf)
    channels = abs(noise((len(psfs), 90, 100), "f8"))
    pytest.importorskip("tifffile").imwrite("in.tif", channels, ome=True, metadata={"axes": "CYX"})
    options = {"method": "wb", "psf_as_is": True, "device_memory": budget}
    bigfft.files.deconvolve("in.tif", names, 3, out="out.npy", **options)
    for got, image, psf in zip(np.load("out.npy"), channels, psfs, strict=True):
        assert_close(got, bigfft.deconvolve(image, psf, 3, **options))


def test_wb_moves_little_more_than_its_seven_convolutions():
    def moved(iterations, method):
        resources = {"backend": "cuda", "device_memory": "128M", "host_memory": "8G", "threads": 1}
        psf = gaussian((33, 33, 33), 1.5)
        report = bigfft.estimate_deconvolution((512,) * 3, "f4", psf, iterations, method=method, **resources)
        return sum(each.link_bytes for each in report.passes)

    assert moved(2, "wb") < 0.13 * moved(30, "rl")


def test_signed_data_is_refused_before_any_batch_is_written():
    movie = abs(noise((6, 40, 50), "f4"))
    movie[-1] *= -20
    given = movie.copy()
    with pytest.raises(ValueError, match="signed data"):
        bigfft.deconvolve(given, np.ones((3, 3)), 2, axes=(1, 2), out=given, host_memory="300K")
    np.testing.assert_array_equal(given, movie)


def test_labelled_psfs_find_their_channels():
    xarray = pytest.importorskip("xarray")
    movie, psfs = abs(noise((3, 2, 9, 8), "f8")), np.stack([gaussian((5, 5), 1), gaussian((5, 5), 2)])
    got = bigfft.deconvolve(
        xarray.DataArray(movie, dims=list("tcyx")), xarray.DataArray(psfs, dims=list("cyx")), 2
    )
    assert_close(got.values[2, 1], bigfft.deconvolve(movie[2, 1], psfs[1], 2))


@pytest.mark.parametrize("method", ["accelerated", "wb"])
@pytest.mark.parametrize("boundary", ["reflect", "wrap"])
def test_flat_and_black_images_stay_so(method, boundary):
    for level in 0, 7:
        got = bigfft.deconvolve(
            np.full((20, 23), level, "f4"), gaussian((7, 6), 1.5), 8, boundary, method=method
        )
        np.testing.assert_allclose(got, level, 1e-4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "iterations"),
        ({"method": "wiener", "iterations": 5}, "one step"),
        ({"method": "wiener", "regularisation": 0}, "regularisation"),
        ({"iterations": 1, "regularisation": 0.1}, "wb or wiener"),
        ({"method": "wiener", "cutoff": 1.4}, "only to `method` wb"),
        ({"iterations": 1, "background": 1000}, "above most of the input"),
        ({"iterations": 1, "axes": 1}, "one PSF for each batch"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(ValueError, match=cause):
        bigfft.deconvolve(np.full((8, 8), 50.0), np.ones((3, 3)), **options)


@pytest.mark.skipif(not bigfft.files.available, reason="built without file support")
@pytest.mark.parametrize("method", ["accelerated", "wb"])
def test_a_stopped_run_continues(method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bigfft.files.psf(1.2, "520nm", 1.33, shape=(5, 5, 5), spacing="0.1um", out="psf.npy")
    np.save("in.npy", abs(noise((24, 40, 48), "f4")))
    job = {"method": method, "host_memory": "300K", "threads": 1, "backend": "cpu"}

    def stop_late(done, total):
        if done > 0.7 * total:
            raise KeyboardInterrupt

    bigfft.files.deconvolve("in.npy", ["psf.npy"], 5, out="whole.npy", **job)
    with pytest.raises(KeyboardInterrupt):
        bigfft.files.deconvolve("in.npy", "psf.npy", 5, out="out.npy", progress=stop_late, **job)
    assert bigfft.files.deconvolve("in.npy", "psf.npy", 5, out="out.npy", **job).report.resumed_tiles > 0
    np.testing.assert_array_equal(np.load("out.npy"), np.load("whole.npy"))
