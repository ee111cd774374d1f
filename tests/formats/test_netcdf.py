import warnings
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import tifffile
import xarray
from command import UNCHANGED, assert_close, assert_reads, cut, info, load, refusal, run, values

KINDS = "NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"


def create(kind="NETCDF4", **dimensions):
    file = netCDF4.Dataset("in.nc", "w", format=kind)
    for name, length in dimensions.items():
        file.createDimension(name, length)
    return file


def assert_agrees(name, *words):
    with netCDF4.Dataset("in.nc") as file, warnings.catch_warnings(action="ignore"):
        expected = file[name][...]
    if np.ma.is_masked(expected):
        assert "--missing" in refusal("--in", "in.nc", "--dataset", name)
    assert_reads("in.nc", expected.astype(float).filled(0.25), "--dataset", name, "--missing", 0.25, *words)
    return np.ma.count_masked(expected)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT_DATA"])
def test_unwritten_cells_are_missing(kind, dtype):
    with create(kind, y=5, x=7) as file:
        file.createVariable("u", dtype, ("y", "x"))[:4] = values((4, 7), dtype)
    assert assert_agrees("u") == (0 if dtype in ("i1", "u1") else 7)


def test_the_default_fill_is_missing_when_read_as_unsigned():
    with create(y=5, x=7) as file:
        variable = file.createVariable("u", "i2", ("y", "x"))
        variable[:4] = values((4, 7), "i2")
        variable._Unsigned = "true"
    assert assert_agrees("u") == 7


@pytest.mark.parametrize("kind", KINDS[:2])
@pytest.mark.parametrize(
    ("dtype", "attributes", "masks"),
    [
        ("f4", {"missing_value": np.float32([-3, 7])}, True),
        ("f4", {"valid_range": np.float32([-50, 50]), "valid_min": np.float32(0)}, True),
        ("f8", {"valid_min": 0.5}, True),
        ("f8", {"valid_range": [0, np.inf]}, True),
        ("i2", {"valid_max": np.int16(9), "scale_factor": 0.5, "add_offset": 100.0}, True),
        ("i1", {"_Unsigned": "true", "valid_range": np.int8([1, -56]), "missing_value": np.int8(-90)}, True),
        ("i2", {"valid_range": np.float32([0.15, 30.15]), "scale_factor": 0.5}, False),
        ("f4", {"valid_max": 0.1}, False),
        ("f4", {"missing_value": "none"}, False),
    ],
)
def test_attributes_mask_what_netcdf4_masks(kind, dtype, attributes, masks):
    with create(kind, y=20, x=30) as file, warnings.catch_warnings(action="ignore"):
        variable = file.createVariable("u", dtype, ("y", "x"))
        variable[:] = values((20, 30), dtype)
        variable.setncatts(attributes)
    assert (assert_agrees("u") > 0) == masks
    assert ("ignored" in run("plan", "--in", "in.nc").stderr) != masks


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [0, 2])
def test_a_record_variable_is_as_long_as_its_dimension(kind, rows):
    with create(kind, time=None, x=7) as file:
        file.createVariable("long", "i2", ("time", "x"))[:5] = values((5, 7), "i2")
        file.createVariable("short", "f4", ("time", "x"))[:rows] = values((rows, 7))
    assert assert_agrees("long") == 0
    assert assert_agrees("short") == 7 * (5 - rows)
    assert_reads("in.nc", np.full((2, 7), 3), "--dataset", "short", "--select", "3:", "--missing", 3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_lone_record_variable_has_no_padding(kind):
    with create(kind, time=None, x=3) as file:
        file.createVariable("u", "i1", ("time", "x"))[:5] = values((5, 3), "i1")
    assert assert_agrees("u") == 0


def test_dimensions_are_not_arrays():
    with create(y=5, x=7) as file:
        file.createVariable("x", "f8", ("y", "x"))[:] = values((5, 7))
    assert [array["name"] for array in info("in.nc")] == ["/x"]
    assert assert_agrees("x") == 0
    assert "dimension without values" in refusal("--in", "in.nc", "--dataset", "y")


@pytest.mark.parametrize("length", [None, 5])
def test_a_classic_file_that_is_cut_short_is_refused(length):
    with create("NETCDF3_CLASSIC", y=length, x=7) as file:
        file.createVariable("u", "f4", ("y", "x"))[:5] = values((5, 7))
    assert "values end early" in refusal("--in", cut("in.nc", -1))
    assert "header ends early" in refusal("--in", cut("in.nc", 40))


def climate():
    grid = {
        "time": np.array(["2020-01-01", "2020-01-02", "2020-01-05"], "datetime64[ns]"),
        "y": ("y", np.float32(60.1 - 0.1 * np.arange(20)), {"units": "degrees_north"}),
        "x": ("x", 0.25 * np.arange(30), {"units": "degrees_east"}),
    }
    notes = {"units": "°C", "long_name": 'a "b"\n<c>'}
    return xarray.DataArray(values((3, 20, 30), "f8"), grid, name="t", attrs=notes)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kind", "suffix"),
    [(KINDS[0], "nc"), (KINDS[1], "nc"), (KINDS[0], "zarr"), ("zarr", "nc"), (KINDS[0], "h5")],
)
def test_coordinates_and_units_travel(kind, suffix):
    given = climate()
    path = "in.zarr" if kind == "zarr" else "in.nc"
    given.to_zarr(path) if kind == "zarr" else given.to_netcdf(path, format=kind)
    run(*UNCHANGED, "--in", path, "--select", "1:,5:,:-3", "--out", f"out.{suffix}")
    with xarray.open_dataset(f"out.{suffix}", engine="zarr" if suffix == "zarr" else "netcdf4") as file:
        (got,) = file.data_vars.values()
        xarray.testing.assert_allclose(got, given[1:, 5:, :-3])
        assert got.attrs.items() >= given.attrs.items()
        assert got["x"].attrs["units"] == "degrees_east"


def test_spacing_comes_from_even_coordinates():
    climate().to_netcdf("in.nc")
    assert info("in.nc", "--dataset", "t")[0]["spacing"] == [None, pytest.approx(0.1, 1e-5), 0.25]
    assert "uneven coordinates along axis 0" in refusal("poisson", "--in", "in.nc", "--axes", "0,1,2")
    run("poisson", "--in", "in.nc", "--axes", "1,2", "--spacing", "auto", "--out", "out.nc")
    run("poisson", "--in", "in.nc", "--axes", "1,2", "--spacing", "0.1,0.25", "--out", "out.h5")
    assert_close(load("out.nc"), load())
    with netCDF4.Dataset("out.nc", "a") as file:
        assert "units" not in file["data"].ncattrs()
        file.createVariable("added", "f4", ("y", "x"))[:] = 1
    assert_close(load("out.nc"), load())


def test_a_spectrum_in_netcdf_is_complex():
    x = values((6, 7))
    np.save("in.npy", x)
    run("--in", "in.npy", "--out", "out.nc", "--out-dataset", "k/space")
    with netCDF4.Dataset("out.nc", auto_complex=True) as file:
        assert_close(np.asarray(file["k/space"][...]), np.fft.rfftn(x))
    run("--in", "out.nc", "--inverse", "--out", "out.h5")
    assert_close(load(), x)


def test_a_missing_value_may_be_text() -> None:
    with create(y=2, x=2) as file:
        variable = file.createVariable("u", "f4", ("y", "x"))
        variable[:] = [[1, -9999], [3, 4]]
        variable.setncattr("missing_value", "-9999.f")
    assert_reads("in.nc", [[1, 2], [3, 4]], "--missing", 2)


@pytest.mark.parametrize("label", [{"axis": "T"}, {"standard_name": "realization"}])
def test_a_coordinate_labels_its_axis_even_without_values(label: dict[str, str]) -> None:
    x = values((5, 6, 7))
    with create(a=5, y=6, x=7) as file:
        file.createVariable("a", "f4", ("a",)).setncatts(label)
        file.createVariable("u", "f4", ("a", "y", "x"))[:] = x
    run("--in", "in.nc", "--out", "out.h5")
    assert_close(load(), np.fft.rfft2(x))


def geotiff(
    model: int, code: int, place: tuple[tuple[int, tuple[float, ...]], ...], bands: tuple[int, ...] = ()
) -> None:
    keys = 1, 1, 0, 2, 1024, 0, 1, model, 2048 if model == 2 else 3072, 0, 1, code
    tags = [(tag, "d", len(numbers), numbers) for tag, numbers in place]
    tifffile.imwrite(
        "in.tif",
        values((6, 7, *bands)),
        photometric="rgb" if bands else None,
        metadata=None,
        extratags=[*tags, (34735, "H", 12, keys)],
    )


UPRIGHT = (33550, (0.5, 0.25, 0)), (33922, (0, 0, 0, 10, 40, 0))


@pytest.mark.parametrize(
    ("model", "code", "names"),
    [
        (1, 32633, ("projection_y_coordinate", "projection_x_coordinate")),
        (2, 4326, ("latitude", "longitude")),
    ],
)
def test_a_map_is_labelled_as_gdal_needs(model: int, code: int, names: tuple[str, str]) -> None:
    geotiff(model, code, UPRIGHT)
    run(*UNCHANGED, "--in", "in.tif", "--out", "first.nc")
    run(*UNCHANGED, "--in", "first.nc", "--out", "second.nc")
    for path in "first.nc", "second.nc":
        with netCDF4.Dataset(path) as file:
            assert file[file["data"].grid_mapping].__dict__ == {"srid": f"EPSG:{code}"}
            assert (file["y"].axis, file["x"].axis, file["y"][0], file["x"][0]) == ("Y", "X", 39.875, 10.25)
            assert (file["y"].standard_name, file["x"].standard_name) == names


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_the_bands_of_a_map_come_first(dtype: str) -> None:
    geotiff(1, 32633, UPRIGHT, (3,))
    run(*UNCHANGED, "--in", "in.tif", "--out", "out.nc", "--out-type", dtype, "--preview", "nc.png")
    run(*UNCHANGED, "--in", "in.tif", "--out", "out.h5", "--out-type", dtype, "--preview", "h5.png")
    with netCDF4.Dataset("out.nc") as file:
        assert file["data"].dimensions[1:] == ("y", "x")
    assert_close(load("out.nc"), np.moveaxis(values((6, 7, 3)), 2, 0))
    assert Path("nc.png").read_bytes() == Path("h5.png").read_bytes()


def test_a_map_that_would_lose_its_place_is_refused() -> None:
    geotiff(1, 32767, UPRIGHT)
    assert "no EPSG code" in refusal(*UNCHANGED, "--in", "in.tif", "--out", "out.nc")
    geotiff(1, 32633, ((34264, (3, 4, 0, 100, 4, -3, 0, 200, *[0] * 7, 1)),))
    assert "rotated" in refusal(*UNCHANGED, "--in", "in.tif", "--out", "out.nc")


@pytest.mark.parametrize("mapping", ["pole", "pole: rlon rlat", "other: lat lon pole: rlon rlat"])
def test_the_parameters_of_a_projection_survive_a_spectrum(mapping: str) -> None:
    pole = {"grid_mapping_name": "rotated_latitude_longitude", "grid_north_pole_latitude": 39.25}
    grid = {name: (name, np.arange(6.0), {"units": "degrees"}) for name in ("rlat", "rlon")}
    field = ("rlat", "rlon"), values((6, 6)), {"grid_mapping": mapping}
    xarray.Dataset({"u": field, "pole": ((), 0, pole), "other": ((), 0)}, grid).to_netcdf("in.nc")
    run("--in", "in.nc", "--out", "k.h5")
    run("--in", "k.h5", "--inverse", "--out", "out.nc")
    with netCDF4.Dataset("out.nc") as file:
        assert file["crs"].__dict__ == pole and file["rlon"].standard_name == "grid_longitude"
