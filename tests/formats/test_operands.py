"""Two arrays that meet in a job lie on one grid, and a name says what is written under it."""

from pathlib import Path

import numpy as np
import pytest
import xarray
from command import UNCHANGED, info, refusal, run, save, values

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
