import os

import numpy as np
import pytest
import tifffile
import xarray
from command import UNCHANGED, assert_close, assert_reads, cut, info, refusal, run, save, values

GREY = {"photometric": "minisblack"}
GEO_KEYS = 1, 1, 0, 4, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633, 3076, 0, 1, 9001


def assert_agrees(path="in.tif", *words):
    assert_reads(path, tifffile.imread(path), *words)


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">u2", "i4", "u8", "f2", ">f4", "f8", ">c8"])
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_types(dtype, compression):
    tifffile.imwrite("in.tif", values((5, 21, 19), dtype), compression=compression, rowsperstrip=4)
    assert_agrees()


@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((5, 40, 50), "u2", {"tile": (16, 32)}),
        ((5, 40, 50), "u2", {"compression": "lzw", "predictor": True, "bigtiff": True, "metadata": None}),
        ((40, 50), "f4", {"compression": "zlib", "predictor": True, "tile": (16, 16)}),
        ((5, 40, 51), "u2", {"bitspersample": 12}),
        ((5, 40, 50, 3), "u1", {"compression": "packbits", "photometric": "rgb"}),
        ((40, 48, 3), "u1", {"photometric": "rgb", "metadata": None}),
        ((3, 40, 50), "u2", {"photometric": "rgb", "planarconfig": "separate", "tile": (16, 16)}),
        ((2, 6, 40, 50), "u2", {"planarconfig": "separate", **GREY}),
        ((1, 5, 1, 40, 50, 1), "u1", GREY),
        ((5, 40, 1), "u1", {"compression": "zlib", **GREY}),
        ((5, 40, 50), "u1", {"truncate": True}),
        ((2, 5, 40, 50), "u1", {"description": "shape=(2,5,40,50)", "metadata": None}),
        ((2, 5, 3, 40, 50), "u2", {"imagej": True, "compression": "zlib"}),
        ((2, 5, 3, 40, 50), ">u2", {"imagej": True, "truncate": True}),
        ((2, 3, 5, 40, 50), "u2", {"ome": True, "metadata": {"axes": "CTZYX"}, **GREY}),
        ((5, 40, 50, 3), "u1", {"ome": True, "photometric": "rgb"}),
    ],
)
def test_layouts(shape, dtype, options):
    tifffile.imwrite("in.tif", values(shape, dtype), **options)
    assert_agrees()
    assert_reads(
        "in.tif",
        tifffile.imread("in.tif")[..., 1:] if shape[-1] > 1 else tifffile.imread("in.tif"),
        "--select",
        "...,1:" if shape[-1] > 1 else "...",
    )


def test_previews_are_skipped_and_other_pages_are_named():
    x = values((5, 20, 30), "u2")
    with tifffile.TiffWriter("in.tif") as file:
        for plane in x:
            file.write(plane, metadata=None)
            file.write(plane[::2, ::2], metadata=None, subfiletype=1)
    assert_reads("in.tif", x)
    with tifffile.TiffWriter("in.tif", append="force") as file:
        file.write(x[0, 1:], metadata=None)
    assert "/0  5x20x30 uint16\n  /1  19x30 uint16" in refusal("--in", "in.tif")
    with tifffile.TiffWriter("in.tif") as file:
        for plane in x:
            file.write(plane)
    assert "/pages  5x20x30" in refusal("--in", "in.tif")
    assert_reads("in.tif", x, "--dataset", "pages")


@pytest.mark.parametrize(
    "options", [{}, {"compression": "zlib"}, {"imagej": True, "truncate": True}, {"metadata": None}]
)
def test_a_file_that_is_cut_short_is_refused(options):
    tifffile.imwrite("in.tif", values((5, 40, 50), "u2"), **options)
    for keep in 0.9, 0.5, 0.01:
        assert "incomplete" in refusal("--in", cut("in.tif", int(keep * os.path.getsize("in.tif"))))


def test_an_unknown_codec_is_named():
    tifffile.imwrite("in.tif", values((40, 50), "u1"), compression="png")
    assert "compression 34933" in refusal("--in", "in.tif")


def test_imagej_scale_travels():
    x = values((2, 5, 3, 20, 30), "u2")
    notes = {"spacing": 2.5, "unit": "um", "finterval": 4}
    tifffile.imwrite("in.tif", x, imagej=True, resolution=(1 / 0.325, 2), metadata=notes)
    assert info("in.tif")[0]["spacing"] == [4, 2.5, None, 0.5, 0.325]
    run(*UNCHANGED, "--in", "in.tif", "--axes", "1,3,4", "--select", "...,10:", "--out-type", "uint16")
    with tifffile.TiffFile("in.filter.tif") as file:
        assert file.series[0].axes == "TZCYX" and np.array_equal(file.asarray(), x[..., 10:])
        assert file.imagej_metadata.items() >= notes.items()
        assert file.imagej_metadata["xorigin"] == pytest.approx(-10)
        assert file.pages[0].resolution == pytest.approx((1 / 0.325, 2))
    run(*UNCHANGED, "--in", "in.tif", "--select", "0,:,0", "--out", "out.mrc")
    assert info("out.mrc")[0]["spacing"] == [25000, 5000, 3250]


def test_ome_scale_travels():
    x = values((2, 3, 5, 20, 30))
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 200, "PhysicalSizeZUnit": "nm"}
    tifffile.imwrite("in.ome.tif", x, metadata={"axes": "TCZYX", **sizes})
    assert (
        "spacing 0.2,0.5,0.25"
        in run(*UNCHANGED, "--in", "in.ome.tif", "--axes", "2,3,4", "--spacing", "auto").stderr
    )
    with tifffile.TiffFile("in.ome.filter.tif") as file:
        assert file.is_ome and file.series[0].axes == "TCZYX"
        assert_close(file.asarray(), x)
        assert 'PhysicalSizeZ="0.2"' in file.ome_metadata
    assert info("in.ome.filter.tif")[0]["spacing"] == info("in.ome.tif")[0]["spacing"]
    tifffile.tiffcomment(
        "in.ome.filter.tif", tifffile.tiffcomment("in.ome.filter.tif").replace('"0.2"', '"3"')
    )
    assert info("in.ome.filter.tif")[0]["spacing"] == [None, None, 3, 0.5, 0.25]


def test_a_unit_cannot_add_lines():
    units = ["a\nslices=9", "a\nslices=9"]
    save(values((8, 9)), attributes=axis_attributes([8, 9], [1.0, 2.0], units))
    run(*UNCHANGED, "--in", "in.h5", "--out", "out.tif")
    with tifffile.TiffFile("out.tif") as file:
        assert "slices" not in file.imagej_metadata


def axis_attributes(shape, steps, units):
    return {"bigfft_axis_lengths": shape, "bigfft_axis_steps": steps, "bigfft_axis_units": units}


@pytest.mark.parametrize(
    ("step", "unit", "nanometres"),
    [(2.5e-10, "m", 0.25), (8.3e-9, "cm", 0.083), (1 / 3e5, "mm", 10 / 3), (0.01, "inch", 254e3)],
)
def test_pixel_sizes_keep_their_digits(step, unit, nanometres):
    save(values((8, 9)), attributes=axis_attributes([8, 9], [step, step], [unit, unit]))
    run(*UNCHANGED, "--in", "in.h5", "--out", "out.tif")
    run(*UNCHANGED, "--in", "out.tif", "--out", "out.mrc")
    assert info("out.mrc")[0]["spacing"] == pytest.approx([10 * nanometres] * 2, 1e-6)


def test_imagej_escapes_its_units():
    notes = {"axes": "TZYX", "spacing": 2, "unit": "\\u03BCm", "finterval": 250, "tunit": "ms"}
    tifffile.imwrite("in.tif", values((2, 5, 8, 9)), imagej=True, resolution=(4, 4), metadata=notes)
    job = *UNCHANGED, "--in", "in.tif", "--spacing", "auto", "--axes"
    assert "do not convert" not in run(*job, "1,2,3", "--out", "out.ome.tif").stderr
    assert 'PhysicalSizeZ="2"' in tifffile.tiffcomment("out.ome.tif")
    assert 'TimeIncrement="0.25"' in tifffile.tiffcomment("out.ome.tif")
    assert "do not convert" in refusal(*job, "0,2,3")


@pytest.mark.parametrize(
    ("shape", "axes"), [((5, 8, 9, 3), "ZYXS"), ((5, 3, 8, 9), "ZSYX"), ((2, 8, 9, 3), "CYXS")]
)
def test_a_colour_stack_keeps_its_scale(shape, axes):
    x = values(shape, "u1")
    notes = {"axes": axes, "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2}
    planes = "contig" if axes.endswith("S") else "separate"
    tifffile.imwrite("in.ome.tif", x, photometric="rgb", planarconfig=planes, metadata=notes)
    run(*UNCHANGED, "--in", "in.ome.tif", "--axes", 2, "--out", "out.tif")
    assert_close(tifffile.imread("out.tif"), x)
    assert info("out.tif")[0]["spacing"] == info("in.ome.tif")[0]["spacing"]


@pytest.mark.parametrize("bigtiff", [False, True])
def test_a_cut_link_to_the_next_page_is_refused(bigtiff):
    with tifffile.TiffWriter("in.tif", bigtiff=bigtiff) as file:
        for plane in values((4, 8, 9), "u1"):
            file.write(plane, metadata=None, software=False)
    with tifffile.TiffFile("in.tif", mode="r+") as file:
        page = file.pages[2]
        page.tags["StripOffsets"].overwrite(file.pages[0].dataoffsets)
        link = page.offset + (8 + 20 * len(page.tags) if bigtiff else 2 + 12 * len(page.tags))
    assert "ends early" in refusal("--in", cut("in.tif", link + 1))


@pytest.mark.parametrize("planarconfig", ["contig", "separate"])
def test_georeferencing_travels(planarconfig):
    x = values((2, 20, 30), "i2")
    x[1, 6, 7] = -9999
    tags = [
        (33550, "d", 3, (30, 10, 0)),
        (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)),
        (34735, "H", 20, GEO_KEYS),
        (42113, "s", 0, "-9999"),
    ]
    arranged = (lambda bands: np.moveaxis(bands, 0, -1)) if planarconfig == "contig" else np.asarray
    tifffile.imwrite("in.tif", arranged(x), planarconfig=planarconfig, metadata=None, extratags=tags, **GREY)
    assert "GDAL_NODATA" in refusal("--in", "in.tif")
    select = "2:,5:" if planarconfig == "contig" else ":,2:,5:"
    run(*UNCHANGED, "--in", "in.tif", "--missing", 0, "--select", select, "--out", "out.tif")
    run(
        *UNCHANGED,
        "--in",
        "out.tif",
        "--select",
        "...,0" if planarconfig == "contig" else "0",
        "--out",
        "out.nc",
    )
    run(*UNCHANGED, "--in", "out.nc", "--out", "back.tif")
    assert_close(tifffile.imread("out.tif"), arranged(np.where(x == -9999, 0, x)[:, 2:, 5:]))
    with xarray.open_dataset("out.nc") as file:
        assert (file["x"][0], file["y"][0]) == (500165, 3999975) and "32633" in str(file["crs"].attrs)
    for path in "out.tif", "back.tif":
        with tifffile.TiffFile(path) as file:
            geo = file.geotiff_metadata
            assert len(file.pages) == 1 and geo["ProjectedCSTypeGeoKey"] == 32633
            assert geo["ModelPixelScale"] == [30, 10, 0] and geo["ModelTiepoint"] == [
                0,
                0,
                0,
                500150,
                3999980,
                0,
            ]
