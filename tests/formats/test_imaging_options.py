"""Registration, lengths with units, masks and holes, on files."""

import json
import os
from pathlib import Path

import mrcfile
import netCDF4
import numpy as np
import pytest
import scipy.ndimage
import tifffile
import xarray as xr
from command import assert_close, load, refusal, run, save, values


def stack(x, axes, path="in.tif", z=0.4):
    tifffile.imwrite(
        path, x, imagej=True, resolution=(10, 10), metadata={"axes": axes, "unit": "um", "spacing": z}
    )
    return path


def mrc(x, path):
    with mrcfile.new(path, x.astype("f4")) as file:
        file.voxel_size = 1.5
    return path


def result(*words, **options):
    run(*words, "--out", "out.h5", "--force", **options)
    return load()


@pytest.mark.parametrize(("budget", "ranks"), [("1G", 2), ("2M", 2)])
def test_register_a_movie(budget, ranks):
    scene = scipy.ndimage.gaussian_filter(values((2, 120, 130)), (0, 1.5, 1.5))
    corners = [(20, 20), (23, 12), (20, 20), (41, 30), (19, 21)]
    movie = np.stack([scene[:, y : y + 72, x : x + 80] for y, x in corners])
    movie[2] = 5
    job = "register", "--in", stack(movie, "TCYX"), "--along", "t", "--host-memory", budget
    said = run(*job, "--out", "out.h5", "--report", "r.json", "--preview", "p.png", ranks=ranks).stderr
    report = json.loads(Path("r.json").read_text())
    np.testing.assert_allclose(report["shifts"], np.subtract(corners, 20), atol=0.02)
    assert report["clear"] == [1, 1, 0, 1, 1] and "warning: the match of frame 2 is not clear" in said
    assert_close(load()[3, :, 22:, 11:], movie[0, :, 22:, 11:], 0.02)
    np.testing.assert_array_equal(load()[2], 5)


def test_register_writes_no_file_unless_asked():
    x = values((40, 50))
    job = "register", "--in", save(x[:32, :40]), "--with", save(x[3:35, 8:48], "b.h5")
    np.testing.assert_allclose(json.loads(run(*job, "--report", "-").stdout)["shifts"], [(3, 8)], atol=0.02)
    assert sorted(os.listdir()) == ["b.h5", "in.h5"]
    assert "--out" in refusal(*job, "--preview", "p.png")
    volume = stack(values((6, 16, 16)), "ZYX")
    assert "--axes 1,2" in refusal("register", "--in", volume, "--along", "z")
    assert "--along 't' names no axis" in refusal("register", "--in", volume, "--along", "t")


def test_lengths_with_units():
    x = values((12, 20, 24))
    job = "filter", "--in", stack(x, "ZYX")
    for with_units, in_cells in [
        (("--gaussian", "0.4um"), ("--gaussian", "1,4,4")),
        (("--gaussian", "0, 200 nm, 0.3\u00b5m"), ("--gaussian", "0,2,3")),
        (("--gaussian", "2mm", "--spacing", "1000um"), ("--gaussian", 2)),
        (
            ("--lowpass", "0.7um", "--highpass", "1900nm"),
            ("--lowpass", 1 / 0.7, "--highpass", 1 / 1.9, "--spacing", "auto"),
        ),
    ]:
        assert_close(result(*job, *with_units), result(*job, *in_cells))
    for words, cause in [
        (("--gaussian", "2,1,1um"), "every value its unit"),
        (("--gaussian", "2furlongs"), "such as"),
        (("--gaussian", "2s"), "does not convert"),
        (("--gaussian", "2um", "--spacing", 1), "--spacing with one too"),
        (("--lowpass", "1um", "--highpass", 0.01), "both"),
        (("--lowpass", "0um"), "above 0"),
        (("--lowpass", "8A"), "shorter than every period"),
    ]:
        assert cause in refusal(*job, *words)
    assert "gives none" in refusal("filter", "--in", save(x), "--gaussian", "1um")


@pytest.mark.parametrize(("code", "is_metric"), [(32633, True), (2263, False)])
def test_a_projection_may_imply_metres(code, is_metric):
    keys = 1, 1, 1, 2, 1024, 0, 1, 1, 3072, 0, 1, code
    tags = [(33550, "d", 3, (30, 30, 0)), (34735, "H", len(keys), keys)]
    tifffile.imwrite("in.tif", values((20, 24)), metadata=None, extratags=tags)
    job = "filter", "--in", "in.tif", "--gaussian"
    if is_metric:
        assert_close(result(*job, "0.06km"), result(*job, 2))
    else:
        assert "no stated unit" in refusal(*job, "0.06km")


def test_resolution_under_a_mask():
    signal, *noises = np.random.default_rng(0).standard_normal((3, 32, 32, 32))
    halves = [20 * scipy.ndimage.gaussian_filter(signal, 1.5) + noise for noise in noises]
    mask = np.einsum("i,j,k", *[np.hanning(32)] * 3)
    job = "spectrum", "--in", mrc(halves[0], "a.mrc"), "--with", mrc(halves[1], "b.mrc")
    done = run(*job, "--mask", mrc(mask, "mask.mrc"), "--out", "m.csv", "--plot", "p.svg", "--report", "-")
    run(
        "spectrum",
        "--in",
        mrc(halves[0] * mask, "c.mrc"),
        "--with",
        mrc(halves[1] * mask, "d.mrc"),
        "--out",
        "n.csv",
    )
    table = np.genfromtxt("m.csv", delimiter=",", names=True)
    assert_close(table["correlation"], np.genfromtxt("n.csv", delimiter=",", names=True)["correlation"], 1e-4)
    report = json.loads(done.stdout)
    assert np.interp(1 / report["resolution"], table["frequency"], table["correlation"]) == pytest.approx(
        0.143
    )
    assert table["correlation"][1:][table["frequency"][1:] < 1 / report["resolution"]].min() > 0.143
    assert report["resolution_unit"] == "\u00c5" and f"{report['resolution']:.4g} \u00c5" in done.stderr
    assert "cycles per &#xC5;" in Path("p.svg").read_text()
    assert "--mask" in refusal(*job, "--mask", mrc(mask[1:], "small.mrc"))


@pytest.mark.parametrize(("dtype", "ranks"), [("f4", 0), ("c16", 2)])
def test_holes_get_the_mean_of_their_batch(dtype, ranks):
    x = values((20, 3, 30), dtype) + np.array([[0], [1000], [0]], dtype)
    x[4:9, :, 5:] = x[:, 2] = np.nan
    job = "--in", save(x), "--axes", "0,2"
    assert "--missing mean" in refusal(*job)
    means = [[np.nanmean(x[:, 0])], [np.nanmean(x[:, 1])], [np.nanmean(x)]]
    filled = result("filter", "--gaussian", 0, *job, "--missing", "mean", ranks=ranks)
    assert_close(filled, np.where(np.isnan(x), means, x))
    assert "every cell" in refusal("--in", "in.h5", "--select", ":,2", "--missing", "mean")


def test_a_gaussian_skips_holes():
    x = 280 + values((40, 50))
    valid = scipy.ndimage.binary_opening(x > 200)
    job = (
        "filter",
        "--in",
        save(np.where(valid, x, -1), attributes={"_FillValue": np.float32(-1)}),
        "--missing",
        "skip",
    )
    run(*job, "--gaussian", 2, "--out", "out.tif")
    top, bottom = (
        scipy.ndimage.gaussian_filter(a, 2, mode="wrap", truncate=8) for a in (x * valid, 1.0 * valid)
    )
    with tifffile.TiffFile("out.tif") as file:
        np.testing.assert_allclose(file.asarray(), np.where(valid, top / bottom, np.nan), 1e-5)
        assert file.pages[0].tags["GDAL_NODATA"].value == "nan"
    run(*job, "--gaussian", 2, "--out", "out.nc")
    with netCDF4.Dataset("out.nc") as file:
        np.testing.assert_array_equal(file["data"][:].mask, ~valid)
    run(*job, "--gaussian", 2, "--out", "out.zarr", "--preview", "p.png")
    assert "gaussian" in refusal(*job, "--lowpass", 0.1)
    assert "NaN" in refusal(*job, "--gaussian", 2, "--out-type", "uint16")
    assert "Gaussian" in refusal("spectrum", *job[1:])
    assert "overflows" in refusal(*job[:2], save(x * np.float32(8e35), "huge.h5"), *job[3:], "--gaussian", 2)


def test_a_preview_has_the_samples_proportions():
    run("filter", "--in", stack(values((32, 32, 64)), "ZYX"), "--gaussian", 1, "--preview", "p.png")
    assert np.frombuffer(Path("p.png").read_bytes()[16:24], ">u4").tolist() == [256 + 256 + 128 + 16, 512]


@pytest.mark.parametrize(
    ("order", "latitudes"), [(("lon", "lat"), [0, 1, 2, 3]), (("lat", "lon"), [0, 1, 3, 7])]
)
def test_a_map_that_a_tiff_cannot_place_draws_a_warning(order, latitudes):
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, unit, places in ("lat", "degrees_north", latitudes), ("lon", "degrees_east", range(4)):
            file.createDimension(name, 4)
            file.createVariable(name, "f8", name)[:] = places
            file[name].units = unit
        file.createVariable("v", "f4", order)[:] = 1
    assert "no georeferencing" in run("filter", "--in", "in.nc", "--gaussian", 1, "--out", "out.tif").stderr


@pytest.mark.parametrize(
    ("options", "ranks"),
    [((), 0), (("--missing", "mean"), 0), (("--select", "1"), 0), (("--host-memory", "300K"), 2)],
)
def test_one_mask_with_holes_serves_all_batches(options, ranks):
    x, mask = values((3, 90, 110, 2), "f4"), values((90, 110), "f4") > 0
    data = xr.Dataset({"x": (("time", "lat", "lon", "band"), x), "mask": (("lat", "lon"), 1.0 * mask)})
    data["mask"] = data.mask.where(mask)
    data.assign(masked=data.x * data.mask.fillna(0)).to_netcdf("in.nc")
    job = "spectrum", *options, "--threads", 1
    run(*job, "--in", "in.nc:/x", "--mask", "in.nc:/mask", "--out", "found.csv", ranks=ranks)
    run(*job, "--in", "in.nc:/masked", "--out", "wanted.csv")
    found, wanted = (np.genfromtxt(f"{name}.csv", delimiter=",", names=True) for name in ("found", "wanted"))
    assert found["total"] == pytest.approx(wanted["total"], rel=1e-4)
