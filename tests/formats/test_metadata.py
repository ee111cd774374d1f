"""Metadata stays true through jobs, formats and other programs."""

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
import xarray
import zarr
from command import UNCHANGED, assert_reads, info, run, save, values

pytestmark = pytest.mark.filterwarnings("ignore")
MAP_KEYS = 34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)


def climate(days=(0, 10, 20, 30)):
    grid = {
        "time": ("time", list(days), {"units": "days since 1990-01-01", "calendar": "noleap"}),
        "lat": ("lat", 10.0 + 2 * np.arange(8), {"units": "degrees_north"}),
        "lon": ("lon", 100.0 + 5 * np.arange(8), {"units": "degrees_east"}),
    }
    return xarray.DataArray(values((4, 8, 8)), grid, name="tas")


def opened(path):
    engine = "zarr" if path.endswith("zarr") else "netcdf4"
    (array,) = xarray.load_dataset(path, engine=engine, decode_times=False).data_vars.values()
    return array


def assert_same_grid(got, expected):
    assert got.dims == expected.dims
    for name in expected.dims:
        np.testing.assert_allclose(got[name], expected[name])
        assert got[name].attrs.items() >= expected[name].attrs.items()


@pytest.mark.parametrize("between", ["h5", "nc", "zarr"])
@pytest.mark.parametrize(("days", "axes"), [((0, 10, 20, 30), "0,1,2"), ((0, 31, 59, 90), "1,2")])
def test_a_grid_survives_a_spectrum(between, days, axes):
    climate(days).to_netcdf("in.nc")
    run("--in", "in.nc", "--axes", axes, "--out", f"k.{between}")
    for out in "out.nc", "out.zarr":
        run("--in", f"k.{between}", "--inverse", "--out", out)
        assert_same_grid(opened(out), climate(days))


@pytest.mark.parametrize("between", ["h5", "zarr"])
def test_resampled_coordinates_keep_their_calendar(between):
    climate().to_netcdf("in.nc")
    run("resample", "--in", "in.nc", "--dims", "8x8x8", "--out", f"fine.{between}")
    run(*UNCHANGED, "--in", f"fine.{between}", "--out", "out.nc")
    for path in f"fine.{between}", "out.nc":
        assert_same_grid(opened(path)[::2], climate())


def test_a_correlation_has_shifts_in_place_of_dates():
    climate().to_netcdf("in.nc")
    run("correlate", "--in", "in.nc", "--axes", "0,2", "--out", "out.nc")
    got = opened("out.nc")
    assert got["time"].attrs == {"units": "days"} and got["lon"][0] == 0 and got["lat"][0] == 10


@pytest.mark.parametrize("change", [lambda a: a.transpose("time", "lon", "lat"), lambda a: a[:, ::2]])
def test_what_another_program_changed_wins(change):
    climate().to_netcdf("in.nc")
    run(*UNCHANGED, "--in", "in.nc", "--out", "first.zarr")
    change(opened("first.zarr")).rename("tas").to_netcdf("changed.nc")
    run(*UNCHANGED, "--in", "changed.nc", "--out", "out.nc")
    assert_same_grid(opened("out.nc"), change(climate()))


def test_a_corrected_voxel_size_wins():
    save(values((5, 6, 7)), attributes={"element_size_um": [2, 0.5, 0.5]})
    for out in "out.h5", "out.zarr":
        run(*UNCHANGED, "--in", "in.h5", "--out", out)
    with h5py.File("out.h5", "a") as file:
        file["data"].attrs["element_size_um"] = [3, 0.5, 0.5]
    group = zarr.open_group("out.zarr")
    scales = group.attrs["multiscales"]
    scales[0]["datasets"][0]["coordinateTransformations"][0]["scale"][0] = 3
    group.attrs["multiscales"] = scales
    assert info("out.h5")[0]["spacing"] == info("out.zarr")[0]["spacing"] == [3, 0.5, 0.5]


def test_a_voxel_size_passes_over_channels():
    save(values((5, 6, 7, 2)), attributes={"element_size_um": [2, 0.5, 0.25]})
    assert info("in.h5")[0]["spacing"] == [2, 0.5, 0.25, None]
    assert info("in.h5", "--as-complex")[0]["spacing"] == [2, 0.5, 0.25]


@pytest.mark.parametrize("command", ["convolve --kernel", "correlate --with", "spectrum --with"])
@pytest.mark.parametrize("depth", [2, 3])
def test_a_second_file_with_another_voxel_size_is_refused(command, depth):
    x = values((5, 6, 7), "u1")
    save(x, attributes={"element_size_um": [2, 0.5, 0.5]})
    mrcfile.write("second.mrc", x, voxel_size=(5000, 5000, 1e4 * depth))
    said = run(*command.split(), "second.mrc", "--in", "in.h5", status=2 if depth == 3 else 0).stderr
    assert ("a step of 3 micrometer along axis 0" in said) == ("a step of" in said) == (depth == 3)


@pytest.mark.parametrize("path", ["in.nc", "classic.nc", "in.zarr"])
def test_bounds_and_coordinates_are_not_the_array(path):
    data = climate().to_dataset().assign_coords(height=(("lat", "lon"), np.ones((8, 8))))
    data["lat_bnds"] = ("lat", "ends"), np.ones((8, 2))
    data["lat"].attrs["bounds"] = "lat_bnds"
    kind = "NETCDF3_CLASSIC" if path == "classic.nc" else "NETCDF4"
    data.to_zarr(path) if path == "in.zarr" else data.to_netcdf(path, format=kind)
    assert_reads(path, data["tas"])


@pytest.mark.parametrize("job", [("--select", ":,2,:"), ("--dataset", "turned")])
def test_only_a_map_is_georeferenced(job):
    grid = {"band": [1, 2, 3], "y": 4e6 - 30 * np.arange(8), "x": 5e5 + 30 * np.arange(9)}
    array = xarray.DataArray(values((3, 8, 9)), grid, attrs={"grid_mapping": "crs"})
    arrays = {"turned": array[0].T} if "turned" in job else {"bands": array}
    xarray.Dataset({**arrays, "crs": ((), 0, {"spatial_ref": "EPSG:32633"})}).to_netcdf("in.nc")
    assert "no georeferencing" in run(*UNCHANGED, "--in", "in.nc", *job, "--out", "out.tif").stderr
    with tifffile.TiffFile("out.tif") as file:
        assert not file.is_geotiff


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            {33550: (30, 10, 0), 33922: (0, 0, 0, 500, 400, 0)},
            {33550: (60, 5, 0), 33922: (0, 0, 0, 545, 397.5, 0)},
        ),
        (
            {33922: (2.5, 0.5, 0, 7, 8, 0, 4.5, 1.5, 0, 9, 9, 0)},
            {33922: (0.5, 0.5, 0, 7, 8, 0, 1.5, 2.5, 0, 9, 9, 0)},
        ),
        (
            {34264: (3, 4, 0, 100, -4, 3, 0, 200, *[0] * 7, 1)},
            {34264: (6, 2, 0, 105.5, -8, 1.5, 0, 194.75, *[0] * 7, 1)},
        ),
    ],
)
def test_a_resampled_map_stays_in_place(given, expected):
    tags = [(tag, "d", len(numbers), numbers) for tag, numbers in given.items()]
    tifffile.imwrite("in.tif", values((8, 12)), extratags=[*tags, MAP_KEYS], metadata=None)
    run(
        "resample",
        "--in",
        "in.tif",
        "--select",
        ":,2:",
        "--dims",
        "16x5",
        "--boundary",
        "wrap",
        "--out",
        "out.tif",
    )
    with tifffile.TiffFile("out.tif") as file:
        assert {tag: file.pages[0].tags[tag].value for tag in given} == expected


def test_a_map_keeps_its_corner_when_it_is_resampled_as_a_picture():
    tags = (33550, "d", 3, (30, 10, 0)), (33922, "d", 6, (0, 0, 0, 500, 400, 0)), MAP_KEYS
    tifffile.imwrite("in.tif", values((8, 12)), extratags=tags, metadata=None)
    run("resample", "--in", "in.tif", "--dims", "16x6", "--out", "out.tif")
    with tifffile.TiffFile("out.tif") as file:
        assert file.geotiff_metadata["ModelPixelScale"] == [60, 5, 0]
        assert file.geotiff_metadata["ModelTiepoint"] == [0, 0, 0, 500, 400, 0]


def test_a_projection_survives_a_spectrum():
    tags = (33550, "d", 3, (30, 10, 0)), (33922, "d", 6, (0, 0, 0, 500, 400, 0)), MAP_KEYS
    tifffile.imwrite("in.tif", values((8, 12)), extratags=tags, metadata=None)
    run("--in", "in.tif", "--out", "k.h5")
    run("--in", "k.h5", "--inverse", "--out", "out.tif")
    with tifffile.TiffFile("out.tif") as file:
        assert file.geotiff_metadata["ProjectedCSTypeGeoKey"] == 32633
        assert file.geotiff_metadata["ModelTiepoint"] == [0, 0, 0, 500, 400, 0]


def test_a_crystal_keeps_its_cell():
    with mrcfile.new("in.mrc", values((5, 6, 7))) as file:
        header = file.header
        header.mapc, header.mapr, header.maps, header.cellb.beta = 3, 1, 2, 94.5
        header.nxstart, header.origin.x, file.voxel_size = -3, 12, 2
    run("--in", "in.mrc", "--out", "k.h5")
    run("--in", "k.h5", "--inverse", "--out", "back.mrc")
    run("correlate", "--in", "in.mrc", "--out", "shifts.mrc")
    run(*UNCHANGED, "--in", "in.mrc", "--select", "...,2:", "--out", "cut.mrc")
    for path in "back.mrc", "shifts.mrc", "cut.mrc":
        with mrcfile.open(path) as file:
            header = file.header
            assert (header.mapc, header.mapr, header.maps, header.cellb.beta) == (3, 1, 2, 94.5)
    assert (header.nxstart, header.origin.x, header.origin.z) == (-1, 12, 4)


def test_a_stack_of_images_stays_one():
    with mrcfile.new("in.mrc", values((5, 6, 7))) as file:
        file.set_image_stack()
    run(*UNCHANGED, "--in", "in.mrc", "--out", "out.mrc")
    with mrcfile.open("out.mrc") as file:
        assert file.is_image_stack()
