"""A TIFF's values and axes are those that the program that wrote it shows."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import tifffile
import xarray
from command import UNCHANGED, assert_close, assert_reads, info, refusal, run, save, values

GREY: dict[str, Any] = {"photometric": "minisblack", "metadata": None}
MAP = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0))]
HOLE = "--missing", 777


def gdal_items(*bands: tuple[float, float]) -> tuple[int, str, int, str]:
    items = "".join(
        f'<Item name="SCALE" sample="{i}" role="scale">{scale}</Item>'
        f'<Item name="OFFSET" sample="{i}" role="offset">{offset}</Item>'
        for i, (scale, offset) in enumerate(bands)
    )
    return 42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>"


def write_pages(pages: np.ndarray, description: str, **options: Any) -> None:
    with tifffile.TiffWriter("in.tif") as file:
        for page in pages:
            file.write(page, description=description, metadata=None, **options)


def written(path: str = "in.tif", *words: object) -> tifffile.TiffFile:
    run(*UNCHANGED, "--in", path, "--out", "out.tif", "--force", *words)
    return tifffile.TiffFile("out.tif")


@pytest.mark.parametrize("layout", [{}, {"byteorder": ">"}, {"tile": (16, 16), "compression": "zlib"}])
@pytest.mark.parametrize("planarconfig", ["contig", "separate"])
def test_each_band_has_its_scale(planarconfig: str, layout: dict[str, Any]) -> None:
    x = values((3, 20, 35), "i2")
    meant = np.where(
        x == 5, 777, x * np.reshape([0.01, 2, 1], (3, 1, 1)) + np.reshape([149, 0, 0], (3, 1, 1))
    )
    if planarconfig == "contig":
        x, meant = np.moveaxis(x, 0, -1), np.moveaxis(meant, 0, -1)
    tags = [*MAP, gdal_items((0.01, 149), (2, 0)), (42113, "s", 0, "5")]
    tifffile.imwrite("in.tif", x, planarconfig=planarconfig, extratags=tags, **GREY, **layout)
    assert_reads("in.tif", meant, *HOLE)
    assert_reads("in.tif", meant[1:, 2:, 1:], *HOLE, "--select", "1:,2:,1:")
    assert "GDAL_NODATA" in refusal("--in", "in.tif")
    assert info("in.tif")[0]["type"] == "int16"


@pytest.mark.parametrize(
    ("dtype", "text", "mark"),
    [
        ("f4", "-3.40282e+38", np.finfo("f4").min),
        ("f4", "-3.4e+38", -3.4e38),
        ("f4", "3.402823669e+38", np.finfo("f4").max),
        ("f8", "-1.79769313486232e+308", np.finfo("f8").min),
        ("f8", "1e+20", np.float32(1e20)),
        ("f4", "-9999,9", -9999.9),
    ],
)
def test_no_data_is_rounded_text(dtype: str, text: str, mark: float) -> None:
    x = values((8, 9), dtype)
    tifffile.imwrite("in.tif", np.where(x < 0, mark, x).astype(dtype), extratags=[(42113, "s", 0, text)])
    assert_reads("in.tif", np.where(x < 0, 777, x), *HOLE)


@pytest.mark.parametrize("overview_first", [False, True])
def test_a_mask_marks_holes(overview_first: bool) -> None:
    x = values((40, 50, 3), "u1")
    valid = x[..., 0] > 30
    with tifffile.TiffWriter("in.tif") as file:
        file.write(x, photometric="rgb", metadata=None, rowsperstrip=7, compression="zlib")
        extras = [(valid, 4, "mask"), (x[::2, ::2], 1, "rgb"), (valid[::2, ::2], 5, "mask")]
        for page, kind, photometric in extras[::-1] if overview_first else extras:
            file.write(page, subfiletype=kind, photometric=photometric, metadata=None, tile=(16, 32))
    assert "masked" in refusal("--in", "in.tif")
    assert_reads("in.tif", np.where(valid[..., None], x, 777.0), *HOLE)


def test_alpha_masks_a_map_and_stays_alpha() -> None:
    x = values((20, 30, 4), "u1")
    x[3:9, 4:, 3] = 0
    tifffile.imwrite("in.tif", x, photometric="rgb", extrasamples=["unassalpha"])
    assert_reads("in.tif", x)
    with written() as file:
        assert file.pages.first.extrasamples == (tifffile.EXTRASAMPLE.UNASSALPHA,)
    tifffile.imwrite("in.tif", x, photometric="rgb", extrasamples=["unassalpha"], extratags=MAP)
    meant = x.astype(float)
    meant[x[..., 3] == 0, :3] = 777
    assert_reads("in.tif", meant, *HOLE)


def test_side_cars() -> None:
    x = values((20, 30), "i2")
    tifffile.imwrite("in.tif", x, extratags=[gdal_items((3, 0))])
    notes = Path("in.tif.aux.xml")
    band = '<PAMDataset><PAMRasterBand band="1">{}</PAMRasterBand></PAMDataset>'
    notes.write_text(band.format('<Metadata><MDI key="STATISTICS_MEAN">1</MDI></Metadata>'))
    assert_reads("in.tif", 3 * x)
    notes.write_text(band.format("<NoDataValue>5.0E+00</NoDataValue><Scale>2</Scale><Offset>1</Offset>"))
    tifffile.imwrite("in.tif.msk", np.uint8(255) * (x > 0), **GREY)
    assert_reads("in.tif", np.where((x > 0) & (x != 5), 2 * x + 1, 777), *HOLE)
    notes.write_text("<PAMDataset><GeoTransform>0,1,0,0,0,1</GeoTransform></PAMDataset>")
    assert "in.tif.aux.xml" in refusal("--in", "in.tif")


def test_a_world_file_places_the_map() -> None:
    tifffile.imwrite("in.tif", values((8, 9)), **GREY)
    Path("in.tfw").write_text("30.0\r\n0\r\n0\r\n-20.0\r\n500015\r\n3999990\r\n")
    assert info("in.tif")[0]["spacing"] == [20, 30]
    with written() as file:
        assert file.pages.first.tags["ModelTiepointTag"].value == (0, 0, 0, 5e5, 4e6, 0)
    run(*UNCHANGED, "--in", "in.tif", "--out", "out.nc")
    assert xarray.load_dataset("out.nc")["y"].values[:2].tolist() == [3999990, 3999970]
    Path("in.tfw").write_text("30.0")
    assert "in.tfw" in refusal("--in", "in.tif")


def test_imagej_calibration() -> None:
    x = values((5, 8, 9), "u2")
    line = {"axes": "ZYX", "cf": 0, "c0": -10, "c1": 0.5, "vunit": "HU"}
    tifffile.imwrite("in.tif", x, imagej=True, metadata=line)
    assert_reads("in.tif", x / 2 - 10)
    for curve in {"cf": 1, "c2": 3}, {"cf": 21}, {"zeroclip": True}:
        tifffile.imwrite("in.tif", x, imagej=True, metadata=line | curve)
        assert "calibration curve" in refusal("--in", "in.tif")


@pytest.mark.parametrize("order", ["czt", "zct", "tzc", "ctz"])
def test_imagej_order(order: str) -> None:
    write_pages(
        values((24, 8, 9)), f"ImageJ=1.54\nimages=24\nchannels=2\nslices=3\nframes=4\norder={order}\n"
    )
    assert_reads("in.tif", tifffile.imread("in.tif"))
    with written() as file:
        assert file.series[0].axes == order[::-1].upper() + "YX"
        assert_close(file.asarray(), tifffile.imread("in.tif"))


@pytest.mark.parametrize(
    ("shape", "layout"),
    [
        ((5, 8, 9, 3), {"photometric": "rgb"}),
        ((5, 3, 8, 9), {"photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_bio_formats_colours_and_centimetres(shape: tuple[int, ...], layout: dict[str, Any]) -> None:
    x = values(shape, "u1")
    description = "ImageJ=\nhyperstack=true\nimages=15\nchannels=3\nslices=5\nframes=1"
    write_pages(x, description, resolution=(1e5, 1e5), resolutionunit=3, **layout)
    assert_reads("in.tif", x)
    (array,) = info("in.tif")
    assert (array["spacing"][0], array["spacing"][2], array["units"][2]) == (None, 1e-5, "cm")


@pytest.mark.parametrize(
    "options",
    [
        {"resolution": (300, 300), "resolutionunit": "inch"},
        {"resolution": (254, 254), "resolutionunit": "inch", "imagej": True},
        {"resolution": (118.11, 118.11), "resolutionunit": "centimeter"},
        {"resolution": (300, 300), "imagej": True, "metadata": {"unit": "inch"}},
    ],
)
def test_dots_per_inch_are_no_spacing(options: dict[str, Any]) -> None:
    tifffile.imwrite("in.tif", values((8, 9), "u1"), **options)
    assert not any(info("in.tif")[0]["spacing"] or ())


def test_min_is_white() -> None:
    x = values((8, 9), "u2")
    tifffile.imwrite("in.tif", x, photometric="miniswhite", bitspersample=12)
    assert_reads("in.tif", 4095 - x)
    write_pages(x[None], "ImageJ=1.54\n", photometric="miniswhite")
    assert_reads("in.tif", x)
    tifffile.imwrite("in.tif", x.astype("f4"), photometric="miniswhite")
    assert "MinIsWhite" in refusal("--in", "in.tif")


def test_palettes() -> None:
    x = values((8, 9), "u1")
    ramp = np.arange(256, dtype="u2")
    fire = np.stack([ramp * 257, ramp**2, ramp[::-1]])
    tifffile.imwrite("in.tif", x, colormap=fire)
    assert "palette" in refusal("--in", "in.tif")
    tifffile.imwrite("in.tif", x, colormap=fire, imagej=True)
    assert_reads("in.tif", x)
    tifffile.imwrite("in.tif", x, colormap=np.stack([0 * ramp, 256 * ramp, 0 * ramp]))
    assert_reads("in.tif", x)


@pytest.mark.parametrize(("distance", "axes"), [(3, "ZYX"), (0, "TYX")])
def test_metamorph_stack(distance: int, axes: str) -> None:
    x = values((5, 8, 9), "u2")
    planes = [number for i in range(5) for number in (distance, 2, 2450000, 100 * i, 2450000, 0)]
    tifffile.imwrite("in.tif", x[0], extratags=[(33629, 5, 15, planes)], **GREY)
    with tifffile.TiffFile("in.tif") as file:
        count = file.pages.first.tags[33629].offset + 4
    stored = Path("in.tif").read_bytes()
    Path("in.stk").write_bytes(stored[:count] + struct.pack("<I", 5) + stored[count + 4 :] + x[1:].tobytes())
    assert_reads("in.stk", x)
    with written("in.stk") as file:
        assert file.series[0].axes == axes
        assert (file.imagej_metadata or {}).get("spacing", 0) == distance / 2


def test_zeiss_lsm() -> None:
    x = values((2, 5, 3, 8, 9), "u1")

    def write(slices: int) -> None:
        header = struct.pack(
            "<10I6dH", 0x400494C, 120, 9, 8, slices, 3, 2, 1, 4, 4, 2e-7, 4e-7, 1e-6, 0, 0, 0, 6
        )
        tags = [(34412, 1, 120, header.ljust(112, b"\0") + struct.pack("<d", 30))]
        with tifffile.TiffWriter("in.lsm") as file:
            for page in x.reshape(10, 3, 8, 9):
                file.write(page, planarconfig="separate", extratags=tags, **GREY)
                file.write(page[0, :4, :4], subfiletype=1, **GREY)

    write(5)
    assert_reads("in.lsm", x)
    assert info("in.lsm")[0]["spacing"] == pytest.approx([30, 1, None, 0.4, 0.2])
    write(1)
    assert "Zeiss LSM" in refusal("--in", "in.lsm")


def test_olympus_fluoview() -> None:
    x = values((2, 5, 8, 9), "u2")
    axes = [(b"X", 9, 0.2, b"\xb5m"), (b"Y", 8, 0.4, b"\xb5m"), (b"Z", 5, -1.5, b"\xb5m"), (b"Ch", 2, 1, b"")]
    entries = b"".join(struct.pack("<16sidd64s", name, n, 0, step, unit) for name, n, step, unit in axes)
    header = (bytes(284) + entries).ljust(1456, b"\0")
    tags = [(34361, 1, len(header), header), (34362, "d", 8, (0,) * 8)]
    write_pages(x.reshape(10, 8, 9), "", extratags=tags)
    assert_reads("in.tif", x)
    assert info("in.tif")[0]["axis_names"] == ["c", "z", "y", "x"]
    assert info("in.tif")[0]["spacing"] == pytest.approx([None, 1.5, 0.4, 0.2])
    write_pages(x[0], "", extratags=tags)
    assert "FluoView" in refusal("--in", "in.tif")


def write_scan(pages: np.ndarray, *settings: str) -> None:
    lines = "".join(f"SI.{line}\n" for line in ("hChannels.channelSave = [1;3]", *settings))
    write_pages(pages.reshape(-1, 8, 9), "frameNumbers = 1", software=lines)


def test_scanimage() -> None:
    x = values((3, 4, 2, 8, 9), "i2")
    write_scan(x, "hStackManager.enable = false", "hStackManager.numSlices = 4")
    assert_reads("in.tif", x.reshape(12, 2, 8, 9))
    assert info("in.tif")[0]["axis_names"] == ["t", "c", "y", "x"]

    stack = "hStackManager.numSlices = 3", "hStackManager.stackZStepSize = 2.5"
    write_scan(x, *stack, "hStackManager.framesPerSlice = 8", "hScan2D.logAverageFactor = 2")
    assert_reads("in.tif", x)
    assert info("in.tif")[0]["axis_names"] == ["z", "t", "c", "y", "x"]
    assert info("in.tif")[0]["spacing"][0] == 2.5

    fast = "hFastZ.enable = true", "hFastZ.discardFlybackFrames = true", "hFastZ.numDiscardFlybackFrames = 1"
    write_scan(x, *stack, *fast)
    assert_reads("in.tif", x[:, :3])
    assert info("in.tif")[0]["axis_names"] == ["t", "z", "c", "y", "x"]


def test_scans_whose_pages_cannot_be_placed_are_refused() -> None:
    x = values((8, 8, 9), "i2")
    for setting in "hRoiManager.mroiEnable = 1", "hStackManager.numSlices = 3":
        write_scan(x, setting)
        assert "ScanImage" in refusal("--in", "in.tif")
    write_pages(x, "state.configPath='C:'")
    assert "ScanImage" in refusal("--in", "in.tif")

    # NDTiff's mark lies between the header and the first directory, which moves to the end.
    write_pages(x, "")
    data = bytearray(Path("in.tif").read_bytes())
    directory = data[8 : 14 + 12 * data[8]]
    data[4:12] = struct.pack("<2I", len(data), 483729)
    Path("in.tif").write_bytes(data + directory)
    assert "NDTiff" in refusal("--in", "in.tif")


def test_the_pages_of_a_stained_slide_are_channels() -> None:
    write_pages(values((7, 8, 9), "u1"), "", software="PerkinElmer-QPI")
    assert info("in.tif")[0]["axis_names"] == ["c", "y", "x"]


@pytest.mark.parametrize("photometric", ["rgb", "minisblack"])
def test_only_colour_is_written_as_colour(photometric: str) -> None:
    tifffile.imwrite("in.tif", values((8, 9, 3), "u1"), photometric=photometric, planarconfig="contig")
    run(*UNCHANGED, "--in", "in.tif", "--out", "between.h5")
    for source, out_type in ("in.tif", "uint8"), ("in.tif", "float32"), ("between.h5", "uint16"):
        with written(source, "--out-type", out_type) as file:
            assert file.pages.first.photometric.name.lower() == photometric


def test_the_layers_of_a_map_are_bands() -> None:
    places = {name: (name, np.arange(n) / 2, {"units": "degrees"}) for name, n in (("lat", 8), ("lon", 9))}
    x = values((5, 8, 9))
    xarray.DataArray(x, places, ("time", "lat", "lon"), "u").to_netcdf("in.nc")
    with written("in.nc") as file:
        assert len(file.pages) == 1 and file.series[0].axes == "TYX"
        assert_close(file.asarray(), x)


@pytest.mark.parametrize("name", ["out.tif", "out.ome.tif"])
@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"bigfft_axis_steps": [1.0, 1.0, 1.0, 1.0]},
        {"bigfft_axis_names": ["member", "", "", ""]},
        {"bigfft_axis_names": ["band", "", "", ""], "bigfft_axis_steps": [0, 2.0, 2.0, 2.0]},
    ],
)
def test_an_output_keeps_the_defaults_of_its_source(name: str, attributes: dict[str, Any]) -> None:
    x = values((5, 6, 7, 8))
    save(x, attributes={"bigfft_axis_lengths": x.shape, **attributes})
    axes = () if "bigfft_axis_names" in attributes else ("--axes", "1,2,3")
    run(*UNCHANGED, "--in", "in.h5", "--out", name, *axes)
    for source, result in ("in.h5", "direct.npy"), (name, "again.npy"):
        run("filter", "--gaussian", 1, "--in", source, "--out", result, *axes)
    assert_close(np.load("again.npy"), np.load("direct.npy"))
    assert info(name)[0]["spacing"] == info("in.h5")[0]["spacing"]
