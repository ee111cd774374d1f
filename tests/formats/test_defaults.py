"""With no options, a job takes its axes, spacing and edges from the file, or is refused."""

import json
from collections.abc import Sequence

import numpy as np
import pytest
import scipy.fft
import tifffile
import xarray
from command import UNCHANGED, assert_close, load, refusal, run, save, values

pytestmark = pytest.mark.filterwarnings("ignore")


def hyperstack(x: np.ndarray, axes: str, voxel: Sequence[float] = (1, 1, 1), path: str = "in.tif") -> str:
    metadata = {"axes": axes, "spacing": voxel[0], "unit": "um"}
    tifffile.imwrite(path, x, imagej=True, resolution=(1 / voxel[2], 1 / voxel[1]), metadata=metadata)
    return path


def labelled(x: np.ndarray, names: Sequence[str], /, **coordinates: object) -> str:
    xarray.DataArray(x, coordinates, names, "v").to_netcdf("in.nc")
    return "in.nc"


def result(*words: object) -> np.ndarray:
    run(*words, "--out", "out.h5", "--force")
    return np.asarray(load())


def axes_of(*words: object) -> list[int]:
    return list(json.loads(run(*words, "--dry-run", "--report", "-").stdout)["axes"])


def smoothed(x: np.ndarray, sigmas: Sequence[float], reflect: bool) -> np.ndarray:
    for axis, sigma in enumerate(sigmas):
        lines = np.moveaxis(x, axis, -1)
        period = np.concatenate([lines, lines[..., ::-1]], -1) if reflect else lines
        gain = np.exp(-2 * (np.pi * sigma * np.fft.fftfreq(period.shape[-1])) ** 2)
        x = np.moveaxis(np.fft.ifft(np.fft.fft(period) * gain).real[..., : lines.shape[-1]], -1, axis)
    return x


@pytest.mark.parametrize(
    ("name", "unit", "is_batch"),
    [
        *[
            (name, "", True)
            for name in ("t", "Time", "valid_time", "time1", "c", "Channels", "band", "member", "station")
        ],
        *[(name, "", False) for name in ("z", "s_rho", "depth_t", "image_z", "dim_0")],
        ("record", "hours since 1900-01-01", True),
        ("record", "ms", True),
        ("wavelength", "nm", True),
        ("c", "angstrom", False),
    ],
)
def test_a_name_or_a_unit_makes_a_batch(name: str, unit: str, is_batch: bool) -> None:
    path = labelled(values((5, 6, 7)), (name, "y", "x"), **{name: (name, np.arange(5.0), {"units": unit})})
    assert axes_of("--in", path) == ([1, 2] if is_batch else [0, 1, 2])


def test_labelled_axes_serve_where_there_are_no_others() -> None:
    assert axes_of("--in", labelled(values((9, 1)), ("time", "x"))) == [0]
    assert axes_of("--in", labelled(values((5, 6, 7)), ("band", "line", "sample"))) == [1, 2]


def test_a_hyperstack_is_treated_a_volume_at_a_time() -> None:
    x = values((2, 5, 3, 6, 8))
    job = "--in", hyperstack(x, "TZCYX")
    assert_close(result("filter", "--gaussian", 1, *job), smoothed(x, (0, 1, 0, 1, 1), reflect=True))
    assert_close(result("filter", "--gaussian", "2,1,1", *job), smoothed(x, (0, 2, 0, 1, 1), reflect=True))
    assert_close(
        result("filter", "--gaussian", "1,0,0,2,2", *job), smoothed(x, (1, 0, 0, 2, 2), reflect=True)
    )
    assert_close(result("convolve", "--kernel", save(np.full((1, 1, 1), 2.0), "k.h5"), *job), 2 * x)
    assert result("resample", "--dims", "10x3x4", *job).shape == (2, 10, 3, 3, 4)
    assert axes_of("--dims", "5x6x8", *job) == axes_of("--dims", "2x5x3x6x8", *job) == [1, 3, 4]


def test_what_spans_a_batch_is_refused_with_the_reason() -> None:
    job = "--in", hyperstack(values((5, 6, 8)), "TYX")
    kernel = save(np.ones((3, 3, 3)), "k.h5")
    for words in (
        ("convolve", "--kernel", kernel),
        ("deconvolve", "--iterations", 1, "--psf", kernel),
        ("poisson", "--spacing", "1,2,2"),
        ("--kind", "dft,dct2,dct2"),
    ):
        assert "batches along 0 (t)" in refusal(*words, *job)
        assert axes_of(*words, *job, "--axes", "t,y,x") == [0, 1, 2]


def test_axes_by_name() -> None:
    job = "--in", labelled(values((5, 6, 7)), ("valid_time", "Lat", "lon"))
    for names in "t,lon", "LON,valid_time", "('time', 'lon')", "[t lon]", "t,-1":
        assert axes_of(*job, "--axes", names) == [0, 2]
    assert "(valid_time,Lat,lon)" in refusal(*job, "--axes", "z")
    for axes in "lon,lat", "2,1":
        assert "ascending" in refusal("filter", "--gaussian", "1,2", *job, "--axes", axes)


def test_a_long_series_keeps_its_step() -> None:
    times = np.arange(2**20 + 2**17) / 8
    labelled(np.ones(times.size, "f4"), ["time"], time=("time", times, {"units": "s"}))
    assert "spacing 0.125 s" in run("spectrum", "--in", "in.nc:/v", "--bins", 4, "--dry-run").stderr


def test_a_projection_that_a_tiff_would_lose_is_refused() -> None:
    crs = (), 0, {"grid_mapping_name": "lambert_conformal_conic", "standard_parallel": 25.0}
    places = {"y": np.arange(8.0), "x": np.arange(9.0)}
    field = ("y", "x"), values((8, 9)), {"grid_mapping": "crs"}
    xarray.Dataset({"v": field, "crs": crs}, places).to_netcdf("in.nc")
    assert "no EPSG code" in refusal(*UNCHANGED, "--in", "in.nc", "--out", "out.tif")


def test_a_short_axis_of_unknown_meaning() -> None:
    x = values((32, 40, 3))
    job = "--in", save(x)
    for words in UNCHANGED, ("poisson",), ("spectrum",), ("correlate",), ("resample", "--dims", "16x20"):
        assert "--axes 0,1 " in refusal(*words, *job)
    assert axes_of(*job) == [0, 1, 2]
    assert result("resample", "--dims", "16x20x3", *job).shape == (16, 20, 3)
    assert_close(result("filter", "--gaussian", "1,1,0", *job), smoothed(x, (1, 1, 0), reflect=False))
    assert axes_of(*UNCHANGED, "--in", hyperstack(values((3, 32, 40)), "ZYX")) == [0, 1, 2]


def test_potentials_and_shells_are_in_the_files_units() -> None:
    z, _, x = np.indices((8, 4, 32))
    wave = (np.cos(2 * np.pi * z / 8) + np.cos(2 * np.pi * x / 32)).astype("f4")
    job = "--in", hyperstack(wave, "ZYX", (0.5, 0.125, 0.125))
    assert_close(result("poisson", *job), -wave * (4 / (2 * np.pi)) ** 2)
    assert "spacing 0.5,0.125,0.125 um" in run("spectrum", *job, "--bins", 4, "--out", "s.csv").stderr
    table = np.genfromtxt("s.csv", delimiter=",", names=True)
    assert table["frequency"][table["total"] > 0.1].tolist() == [0.25]


@pytest.mark.parametrize(
    "y", [None, ("y", [0, 1, 2, 4, 8], {"units": "m"}), ("y", [0, 1, 2, 3, 4], {"units": "hPa"})]
)
def test_spacing_that_cannot_be_used_is_refused(y: object) -> None:
    coordinates = {"x": ("x", 2.0 * np.arange(6), {"units": "m"})} | ({} if y is None else {"y": y})
    job = "--in", labelled(values((5, 6)), ("y", "x"), **coordinates)
    for words in ("poisson",), ("spectrum",), (*UNCHANGED, "--spacing", "auto"):
        assert "--spacing" in refusal(*words, *job)
    assert axes_of("poisson", *job, "--spacing", 1) == axes_of(*UNCHANGED, *job) == [0, 1]


@pytest.mark.parametrize("option", ["--lowpass", "--highpass"])
def test_a_cut_off_beyond_the_grid_is_refused(option: str) -> None:
    job = "--in", save(values((8, 8)))
    assert f"{option} 0.71 is above" in refusal("filter", option, 0.71, *job)
    assert axes_of("filter", option, 0.7, *job) == axes_of("filter", option, 7, "--spacing", 0.1, *job)


@pytest.mark.parametrize("between", ["h5", "nc", "zarr", "tif"])
@pytest.mark.parametrize("is_picture", [False, True])
def test_edges_and_batches_pass_to_an_output(between: str, is_picture: bool) -> None:
    x = values((5, 6, 8))
    time = "record", np.arange(5.0), {"units": "days since 2000-01-01"}
    path = hyperstack(x, "TYX") if is_picture else labelled(x, ("record", "y", "x"), record=time)
    run(*UNCHANGED, "--in", path, "--out", f"copy.{between}")
    job = "filter", "--gaussian", 1, "--in", f"copy.{between}"
    assert_close(result(*job), smoothed(x, (0, 1, 1), is_picture))
    other = "wrap" if is_picture else "reflect"
    assert_close(result(*job, "--boundary", other), smoothed(x, (0, 1, 1), not is_picture))


def test_a_picture_is_resampled_by_its_cosine_series() -> None:
    x = values((6, 8))
    expected = scipy.fft.idctn(scipy.fft.dctn(x, norm="forward"), s=(9, 4), norm="forward")
    assert_close(result("resample", "--dims", "9x4", "--in", hyperstack(x, "YX")), expected)


@pytest.mark.parametrize("boundary", ["wrap", "reflect"])
def test_resampled_values_lie_at_their_coordinates(boundary: str) -> None:
    x = 105.0 + 10 * np.arange(8)
    job = "--in", labelled(np.cos(2 * np.pi * (x - 100) / 80), ("x",), x=x), "--boundary", boundary
    run("resample", "--dims", 20, *job, "--out", "out.nc")
    got = xarray.load_dataset("out.nc")["data"]
    assert got["x"][0] == (105 if boundary == "wrap" else 102)
    assert_close(got.values, np.cos(2 * np.pi * (got["x"].values - 100) / 80))


def test_the_opening_line_gives_the_choices_and_a_warning_says_that_it_is_one() -> None:
    path = hyperstack(values((2, 5, 6, 8)), "TZYX", (0.5, 0.125, 0.125))
    said = run("filter", "--gaussian", 2, "--in", path).stderr
    assert "axes 1,2,3 (z,y,x), batches along 0 (t)" in said and "warning" not in said
    assert "gaussian 2 cells (z 1 um, y 0.25 um, x 0.25 um), edges reflect" in said
    assert "\nwarning: axis 2 has length 3" in run("--in", save(values((32, 32, 3)))).stderr
