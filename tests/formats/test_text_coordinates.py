"""The names of channels and bands stay with their values."""

import html
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
import xarray
import zarr
from command import UNCHANGED, assert_close, run, values

pytestmark = pytest.mark.filterwarnings("ignore")

NAMES = ["red", '<a> &amp; "b"', "2 \u00b5m \U0001f30d"]
FIELD = xarray.DataArray(values((3, 6, 8)), {"channel": NAMES}, ("channel", "y", "x"), "v")
OBJECTS = FIELD.assign_coords(channel=np.array(NAMES, object))
WRITERS = {
    "strings.nc": FIELD.to_netcdf,
    "characters.nc": lambda path: FIELD.to_netcdf(path, encoding={"channel": {"dtype": "S1"}}),
    "classic.nc": lambda path: FIELD.to_netcdf(path, format="NETCDF3_CLASSIC"),
    "records.nc": lambda path: FIELD.to_netcdf(path, format="NETCDF3_CLASSIC", unlimited_dims=["channel"]),
    "wide2.zarr": lambda path: FIELD.to_zarr(path, zarr_format=2, encoding={"channel": {"chunks": (2,)}}),
    "wide3.zarr": FIELD.to_zarr,
    "varying2.zarr": lambda path: OBJECTS.to_zarr(path, zarr_format=2),
    "varying3.zarr": OBJECTS.to_zarr,
}


def names_in(path, axis="channel"):
    data = xarray.open_zarr(path) if path.endswith(".zarr") else xarray.load_dataset(path)
    return data[axis].values.tolist() if axis in data.coords else None


@pytest.mark.parametrize("source", WRITERS)
def test_each_way_to_store_them_is_read(source):
    WRITERS[source](source)
    run(*UNCHANGED, "--in", source, "--select", "1:", "--out", "out.nc")
    assert names_in("out.nc") == NAMES[1:]
    assert_close(xarray.load_dataarray("out.nc").values, FIELD.values[1:])


@pytest.mark.parametrize("spectrum", ["s.nc", "s.zarr", "s.h5"])
def test_they_pass_through_a_spectrum(spectrum):
    FIELD.to_netcdf("in.nc")
    run("--in", "in.nc", "--out", spectrum)
    run("--in", spectrum, "--inverse", "--out", "back.zarr")
    assert names_in("back.zarr") == NAMES


@pytest.mark.parametrize("out", ["out.nc", "out.h5", "out.zarr"])
def test_they_are_replaced_with_their_array(out):
    FIELD.to_netcdf("in.nc")
    run(*UNCHANGED, "--in", "in.nc", "--out", out)
    assert "--force" in run(*UNCHANGED, "--in", "in.nc", "--out", out, status=None).stderr
    run(*UNCHANGED, "--in", "in.nc", "--out", out, "--select", ":2", "--force")
    run(*UNCHANGED, "--in", out, "--out", "seen.nc")
    assert names_in("seen.nc") == NAMES[:2]


@pytest.mark.parametrize("store", ["wide2.zarr", "varying3.zarr"])
def test_arrays_of_a_store_share_only_equal_names(store):
    WRITERS[store](store)
    run(*UNCHANGED, "--in", f"{store}:/v", "--out", f"{store}:/same")
    FIELD[::-1].to_netcdf("turned.nc")
    run(*UNCHANGED, "--in", "turned.nc", "--out", f"{store}:/turned")
    data = xarray.open_zarr(store)
    assert data.same.dims[0] == "channel" and names_in(store) == NAMES
    assert names_in(store, data.turned.dims[0]) == NAMES[::-1]


def test_they_go_where_the_indices_mean_something_else():
    FIELD.to_netcdf("in.nc")
    run("resample", "--in", "in.nc", "--dims", "3x4", "--out", "kept.nc")
    run("resample", "--in", "in.nc", "--axes", 0, "--dims", 5, "--out", "resampled.nc")
    run("run", "w = stack([u[2], u[1], u[0]])", "--in", "u=in.nc", "--out", "w=turned.nc")
    assert [names_in(f"{name}.nc") for name in ("kept", "resampled", "turned")] == [NAMES, None, None]


def test_names_that_are_damaged_or_no_utf_8_do_not_spoil_the_output():
    WRITERS["varying2.zarr"]("in.zarr")
    for damage in lambda chunk: chunk.write_bytes(b"\1" * 9), Path.unlink:
        damage(Path("in.zarr/channel/0"))
        run(*UNCHANGED, "--in", "in.zarr", "--out", "out.nc", "--force")
        assert names_in("out.nc") is None
    FIELD.assign_coords(channel=[b"a", b"\xb5m", b""]).to_netcdf("in.nc")
    run(*UNCHANGED, "--in", "in.nc", "--out", "out.zarr")
    assert names_in("out.zarr") == ["a", "\ufffdm", ""]


def test_images_name_their_channels_so():
    FIELD.to_netcdf("in.nc")
    run(*UNCHANGED, "--in", "in.nc", "--out", "out.tif")
    with tifffile.TiffFile("out.tif") as file:
        assert file.imagej_metadata["Labels"] == NAMES
    run(*UNCHANGED, "--in", "in.nc", "--out", "out.ome.zarr")
    channels = zarr.open_group("out.ome.zarr", mode="r").attrs["omero"]["channels"]
    assert [channel["label"] for channel in channels] == NAMES


@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_the_bands_of_a_map_keep_their_descriptions(planes):
    # GDAL escapes them twice.
    items = "".join(
        f'<Item name="DESCRIPTION" sample="{band}" role="description">{html.escape(html.escape(name))}</Item>'
        for band, name in enumerate(NAMES)
    )
    tags = [
        (33550, "d", 3, (10, 10, 0)),
        (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)),
        (42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>".encode()),
    ]
    bands = np.moveaxis(FIELD.values, 0, -1 if planes == "contig" else 0)
    tifffile.imwrite(
        "in.tif", bands, photometric="minisblack", planarconfig=planes, metadata=None, extratags=tags
    )

    def described(*words):
        run(*words, "--force")
        with tifffile.TiffFile("out.tif") as file:
            items = ElementTree.fromstring(file.pages[0].tags.valueof(42112, "<none/>"))
        assert [item.get("sample") for item in items] == [str(band) for band in range(len(items))]
        return [html.unescape(item.text) for item in items]

    job = *UNCHANGED, "--out", "out.tif", "--in"
    assert described(*job, "in.tif") == NAMES
    run(*UNCHANGED, "--in", "in.tif", "--out", "map.nc")
    assert names_in("map.nc", "s") == NAMES
    assert described(*job, "map.nc") == NAMES
    assert described(*job, "in.tif", "--select", "...,2" if planes == "contig" else "2") == NAMES[2:]
    Path("out.tif").rename("lone.tif")
    assert described(*job, "lone.tif") == NAMES[2:]
    assert described("run", "w = u[1] - u[0]", "--in", "u=in.tif", "--out", "w=out.tif") == []
