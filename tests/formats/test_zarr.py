import json
import os
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import xarray
import zarr
from command import UNCHANGED, assert_close, assert_reads, cut, info, load, refusal, run, save, values
from scipy import ndimage
from zarr import codecs

pytestmark = pytest.mark.filterwarnings("ignore")
SHARDED = {"shards": (8, 10, 12)}


def create(dtype="u2", **options):
    """With some chunks absent."""
    array = zarr.create_array("in.zarr", shape=(9, 21, 13), dtype=dtype, chunks=(4, 5, 6), **options)
    array[:, 5:] = values((9, 16, 13), dtype)
    return array[...]


@pytest.mark.parametrize(
    "options",
    [
        {"compressors": None, "dtype": ">f8", "order": "F", "fill_value": 2.5},
        {"compressors": numcodecs.Blosc("zstd", shuffle=2), "fill_value": None},
        {"compressors": numcodecs.Zstd(), "dtype": "f2", "fill_value": -0.1},
        {"compressors": numcodecs.GZip(), "dtype": ">c8", "fill_value": 1 - 2j},
        {
            "compressors": numcodecs.Zlib(),
            "dtype": "?",
            "chunk_key_encoding": {"name": "v2", "separator": "/"},
        },
    ],
)
def test_version_2(options):
    assert_reads("in.zarr", create(zarr_format=2, **options))


@pytest.mark.parametrize(
    "options",
    [
        {"fill_value": 7},
        {"compressors": [codecs.BloscCodec(), codecs.Crc32cCodec()], "dtype": "c16", "fill_value": 3j},
        {"compressors": codecs.GzipCodec(), "serializer": codecs.BytesCodec(endian="big"), "fill_value": 7},
        {"filters": codecs.TransposeCodec(order=(1, 2, 0)), "chunk_key_encoding": {"name": "v2"}},
        {"chunk_key_encoding": {"name": "default", "separator": "."}, "dtype": "i1", "fill_value": -3},
        {"fill_value": 7, "filters": codecs.TransposeCodec(order=(2, 0, 1)), **SHARDED},
        {
            "shards": {"shape": (8, 10, 12), "index_location": "start"},
            "serializer": codecs.BytesCodec(endian="big"),
        },
    ],
)
def test_version_3(options):
    x = create(**options)
    assert_reads("in.zarr", x)
    assert_reads("in.zarr/", x[5, 3:, 7:], "--select", "5,3:,7:")


def test_an_absent_chunk_of_nan_is_missing():
    x = create("f4", fill_value=np.nan, attributes={"note": float("nan"), "text": 'NaN \\" NaN'})
    assert "--missing" in refusal("--in", "in.zarr")
    assert_reads("in.zarr", np.nan_to_num(x, nan=4), "--missing", 4)


@pytest.mark.parametrize(
    "options", [{}, {"compressors": None}, {"compressors": codecs.BloscCodec()}, SHARDED]
)
def test_a_chunk_that_is_cut_short_is_refused(options):
    x = create(**options)
    cut("in.zarr/c/1/1/1", -1)
    assert "c/1/1/1" in refusal("--in", "in.zarr")
    assert_reads("in.zarr", x[:4], "--select", ":4")


@pytest.mark.parametrize(
    ("options", "name"),
    [({"compressors": numcodecs.BZ2()}, "bz2"), ({"filters": numcodecs.Delta("u2")}, "delta")],
)
def test_an_unknown_codec_is_named(options, name):
    create(zarr_format=2, **options)
    assert f"'{name}'" in refusal("--in", "in.zarr")


def test_a_shape_with_nothing_behind_it_is_refused():
    zarr.create_array("in.zarr", shape=(2**16,) * 3, chunks=(8, 8, 8), dtype="u1")
    assert "absent" in refusal("--in", "in.zarr")
    assert_reads("in.zarr", np.zeros((9, 9)), "--select", "7,:9,-9:")


@pytest.mark.parametrize("version", [2, 3])
def test_ome_scales_travel(version):
    x = values((6, 20, 30), "u2")
    levels = [
        {
            "path": f"s{i}",
            "coordinateTransformations": [
                {"type": "scale", "scale": [2, 2**i / 4, 2**i / 4]},
                {"type": "translation", "translation": [1, 2, 3]},
            ],
        }
        for i in range(2)
    ]
    axes = [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    image = {"multiscales": [{"axes": axes, "datasets": levels}]}
    group = zarr.create_group(
        "in.ome.zarr", zarr_format=version, attributes=image if version == 2 else {"ome": image}
    )
    for name, data in ("s1", x[:, ::2, ::2]), ("s0", x), ("labels/cells", x // 2):
        group.create_array(name, data=data)
    assert_reads("in.ome.zarr", x)
    assert info("in.ome.zarr/s1")[0]["spacing"] == [2, 0.5, 0.5]

    run(*UNCHANGED, "--in", "in.ome.zarr", "--select", "1:,:,8:")
    written = zarr.open("in.ome.filter.zarr")
    assert_close(written["0"][...], x[1:, :, 8:])
    (image,) = written.attrs["multiscales"]
    scale, translation = image["datasets"][0]["coordinateTransformations"]
    assert (image["axes"], scale["scale"], translation["translation"]) == (axes, [2, 0.25, 0.25], [3, 2, 5])


def test_a_spectrum_keeps_its_attributes():
    x = values((33, 40, 27), "f8")
    run("--in", save(x), "--out", "k.zarr", "--norm", "ortho", "--verify", "--preview", "k.png")
    assert_close(zarr.open("k.zarr")[...], np.fft.rfftn(x, norm="ortho"), 1e-12)
    run("--in", "k.zarr", "--inverse", "--out", "out.h5")
    assert_close(load(), x, 1e-12)


def test_force_replaces_only_a_store_that_is_no_input():
    x = create()
    job = *UNCHANGED, "--in", "in.zarr", "--out"
    os.mkdir("out.zarr")
    Path("out.zarr/thesis.tex").write_text("kept")
    assert "not a Zarr store" in refusal(*job, "out.zarr", "--force")
    assert os.listdir("out.zarr") == ["thesis.tex"]
    for inside in "in.zarr", "in.zarr/c/new.h5":
        assert "input" in refusal(*job, inside, "--force")

    group = zarr.create_group("group.zarr")
    group.create_array("old", data=x)
    assert "input" in refusal(*UNCHANGED, "--in", "group.zarr", "--out", "group.zarr", "--force")
    assert "--force" not in refusal(*job, "group.zarr")
    os.chmod("group.zarr", 0o750)
    run(*job, "group.zarr/", "--force", "--out-dataset", "a/b")
    assert_close(zarr.open("group.zarr")["a/b"][...], x)
    assert (
        sorted(os.listdir("group.zarr")) == ["a", "old", "zarr.json"]
        and os.stat("group.zarr").st_mode & 0o777 == 0o750
    )
    assert sorted(os.listdir()) == ["group.zarr", "in.zarr", "out.zarr"]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    "encoding",
    [
        {"dtype": "i2", "scale_factor": 0.25, "add_offset": 273.0, "_FillValue": -32768},
        {"dtype": "u2", "_FillValue": 0},
        {"dtype": "f4", "_FillValue": -9999.9},
        {"_FillValue": None, "missing_value": -1.0},
        {},
    ],
)
def test_values_are_those_that_xarray_shows(version: int, encoding: dict[str, object]) -> None:
    x = 300 + values((6, 7), "f8")
    x[3, 4] = np.nan
    data = xarray.Dataset({"t": (("y", "x"), x)}, {"x": 10 + 0.5 * np.arange(7)})
    packed = {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1}
    data.to_zarr("in.zarr", zarr_format=version, encoding={"t": encoding, "x": packed})
    assert "[3, 4]" in refusal("--in", "in.zarr")
    assert_reads("in.zarr", np.nan_to_num(x, nan=5), "--missing", 5)
    assert info("in.zarr", "--dataset", "t")[0]["spacing"] == [None, 0.5]


@pytest.mark.parametrize("version", [2, 3])
def test_zero_and_the_highest_count_are_values(version: int) -> None:
    x = np.array([[0, 65535], [3, 4]], "u2")
    xarray.Dataset({"t": (("y", "x"), x)}).to_zarr("in.zarr", zarr_format=version)
    assert_reads("in.zarr", x)


def test_an_ome_image_is_a_picture_with_typed_axes() -> None:
    x = values((5, 8, 9), "u2")
    axes = [{"name": "u", "type": "time"}, {"name": "v", "type": "space"}, {"name": "w", "type": "space"}]
    image = {"multiscales": [{"axes": axes, "datasets": [{"path": "0"}]}]}
    group = zarr.create_group("in.zarr", zarr_format=2, attributes=image)
    x[0, 0, 0] = 0
    group.create_array("0", data=x, fill_value=0, attributes={"_ARRAY_DIMENSIONS": list("uvw")})
    run("filter", "--gaussian", 2, "--in", "in.zarr", "--out", "out.h5")
    assert_close(load(), ndimage.gaussian_filter(x.astype(float), (0, 2, 2), truncate=8), 1e-4)


def test_chunks_under_other_names_are_read_or_refused() -> None:
    x = create(zarr_format=2, chunk_key_encoding={"name": "v2", "separator": "/"})
    path = Path("in.zarr/.zarray")
    document = json.loads(path.read_text())
    path.write_text(json.dumps(document | {"dimension_separator": "."}))
    assert "none of its chunks" in refusal("--in", "in.zarr")
    del document["dimension_separator"]
    path.write_text(json.dumps(document))
    assert_reads("in.zarr", x)


@pytest.mark.parametrize("version", [2, 3])
def test_a_huge_attribute_is_skipped(version: int) -> None:
    x = create(zarr_format=version, attributes={"log": [{}] * 200_000, "scale_factor": 2})
    assert_reads("in.zarr", 2 * x, "--host-memory", "16M")
