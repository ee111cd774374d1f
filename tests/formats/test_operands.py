"""Two arrays that meet in a job lie on one grid, and a name says what is written under it."""

from pathlib import Path

import mrcfile
import numpy as np
import pytest
import xarray
from command import UNCHANGED, assert_close, info, refusal, run, save, values

pytestmark = pytest.mark.filterwarnings("ignore")

PAIRS = ("correlate", "--with"), ("spectrum", "--with")
KERNELS = ("convolve", "--kernel"), ("deconvolve --iterations 1", "--psf")


def square_map(path: str, names: tuple[str, str] = ("lat", "lon"), north: float = 1) -> str:
    places = {"lat": north * np.arange(8.0), "lon": np.arange(8.0)}
    xarray.DataArray(np.abs(values((8, 8))), places, names, "v").to_netcdf(path)
    return path


@pytest.mark.parametrize(("command", "option"), [*PAIRS, *KERNELS])
def test_axes_in_another_order_are_refused(command: str, option: str) -> None:
    job = *command.split(), "--in", square_map("in.nc"), option
    assert "the axes lon,lat" in refusal(*job, square_map("other.nc", ("lon", "lat")))
    run(*job, square_map("other.nc"))


@pytest.mark.parametrize(("command", "option"), PAIRS)
def test_a_second_array_that_runs_the_other_way_is_refused(command: str, option: str) -> None:
    said = refusal(command, "--in", square_map("in.nc"), option, square_map("other.nc", north=-1))
    assert "the other way" in said


@pytest.mark.parametrize(("command", "option"), [*PAIRS, *KERNELS])
def test_a_voxel_size_that_cannot_be_read_is_not_taken_for_the_inputs(command: str, option: str) -> None:
    xarray.load_dataset(square_map("in.nc")).to_zarr("other.zarr", zarr_format=2, consolidated=False)
    Path("other.zarr/lat/.zarray").write_text("{")
    said = refusal(*command.split(), "--in", "in.nc", option, "other.zarr:/v")
    assert "cannot read the metadata" in said
    run(*command.split(), "--in", save(np.abs(values((8, 8)))), option, "other.zarr:/v")


def strip(path, x, unit="m", day=0, channels=("a", "b")):
    places = {"time": [day, day + 1], "channel": list(channels), "x": ("x", x, {"units": unit})}
    xarray.DataArray(values((2, 2, 8)), places, ("time", "channel", "x"), "v").to_netcdf(path)
    return path


EVEN, UNEVEN = 100 + 10 * np.arange(8.0), np.arange(8.0) ** 2
SUM = "run", "w = a + b", "--out", "w=w.npy", "--force", "--in", "a=a.nc", "--in", "b=b.nc"


@pytest.mark.parametrize(("own", "other"), [(EVEN, EVEN + 10), (UNEVEN, np.where(UNEVEN == 9, 15, UNEVEN))])
def test_inputs_that_cover_different_regions_are_refused(own, other):
    strip("a.nc", own), strip("b.nc", other)
    assert "different regions" in refusal(*SUM)
    np.save("bare.npy", values((2, 2, 8)))
    assert "different regions" in refusal("run", "w = bare * a * b", "--in", "bare=bare.npy", *SUM[2:])
    assert "different regions" in refusal("spectrum", "--in", "a.nc", "--mask", "b.nc", "--spacing", 1)
    run("correlate", "--in", "a.nc", "--with", "b.nc")


def test_one_region_may_be_staggered_in_another_unit_or_at_another_time():
    strip("a.nc", EVEN)
    for other in {"x": EVEN + 5}, {"x": EVEN / 1000, "unit": "km"}, {"x": EVEN, "day": 30, "channels": "cd"}:
        strip("b.nc", **other)
        run(*SUM)
        assert_close(np.load("w.npy"), 2 * values((2, 2, 8)))
    strip("b.nc", EVEN, channels="ba")
    assert "another order" in refusal(*SUM)


def test_an_origin_counts_unless_it_is_zero():
    for name, origin in ("a", 30), ("b", 50), ("bare", 0):
        with mrcfile.new(f"{name}.mrc", values((8, 8, 8))) as file:
            file.voxel_size, file.header.origin.x = 2, origin
    job = *SUM[:5], "--select", "...,2:", "--in", "a=a.mrc", "--in"
    assert "at 34 in one and at 54" in refusal(*job, "b=b.mrc")
    run(*job, "b=bare.mrc")
    assert_close(np.load("w.npy"), 2 * values((8, 8, 8))[..., 2:])


def test_names_that_would_mislead_are_refused() -> None:
    source = "--in", save(values((8, 8)))
    run(*UNCHANGED, *source, "--out", "out.zarr:/a")
    assert "out.zarr:/b" in refusal(*UNCHANGED, *source, "--out", "out.zarr/b")
    assert "out.h5:/b" in refusal(*UNCHANGED, *source, "--out", "out.h5:b")
    assert "names an array already" in refusal("--in", "in.h5:/data", "--dataset", "data")
    for name in "table.h5", "table.npy", "table.png":
        assert ".csv" in refusal("spectrum", *source, "--out", name)


def test_generate_names_its_array_as_every_command_does() -> None:
    run("generate", "--dims", "8x8", "--out", "out.h5:/waves")
    assert [array["name"] for array in info("out.h5")] == ["/waves"]


@pytest.mark.parametrize("length", [8, 2**20 + 2**17])
def test_coordinates_that_cannot_be_used_are_no_spacing_of_one(length: int) -> None:
    places = np.arange(length, dtype=float)
    places[-1] = np.nan if length == 8 else length + 60
    xarray.DataArray(np.ones(length, "f4"), {"x": places}, "x", "v").to_netcdf("in.nc")
    assert "uneven or unreadable coordinates" in refusal("spectrum", "--in", "in.nc:/v")
