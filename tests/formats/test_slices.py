"""Folders of TIFF slices, and patterns that choose some of them."""

import itertools
import os

import numpy as np
import pytest
import tifffile
from command import UNCHANGED, assert_close, assert_reads, info, refusal, run, values


def scan(names: str, folder: str = "scan") -> np.ndarray:
    x = values((len(names.split()), 8, 9))
    os.mkdir(folder)
    for name, plane in zip(names.split(), x, strict=True):
        tifffile.imwrite(f"{folder}/{name}.tif", plane)
    return x


def written_axes(path: str) -> str:
    run(*UNCHANGED, "--in", path, "--axes", -1, "--out", "out.tif", "--force")
    with tifffile.TiffFile("out.tif") as file:
        return str(file.series[0].axes)


def test_a_folder_is_a_stack() -> None:
    x = values((12, 20, 30), "u2")
    os.mkdir("scan.v2")
    for i, plane in enumerate(x):
        mixed = {"compression": "zlib", "rowsperstrip": i} if i % 2 else {"byteorder": ">"}
        tifffile.imwrite(f"scan.v2/slice_{i}.TIF", plane, **mixed)
    for stray in "notes.txt", "._slice_0.TIF":
        open(f"scan.v2/{stray}", "w").close()
    assert "warning" not in assert_reads("scan.v2", x)
    run(*UNCHANGED, "--in", "scan.v2/")
    assert_close(tifffile.imread("scan.v2.filter.tif"), x)
    assert "input" in refusal(*UNCHANGED, "--in", "scan.v2", "--out", "scan.v2/slice_3.TIF", "--force")
    for odd in x[0, 1:], x[0].astype("u1"):
        tifffile.imwrite("scan.v2/slice_7.TIF", odd)
        assert "slice_7.TIF" in refusal("--in", "scan.v2")


@pytest.mark.parametrize("names", ["only", "a9 a10 a011", "0 10 20", "s1_z0_t31 s1_z2_t48 s1_z4_t50"])
def test_names_that_count_along_one_axis(names: str) -> None:
    assert "warning" not in assert_reads("scan", scan(names))


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("z1 z2 z3 z7 z8", "gap in the numbers between z3.tif and z7.tif"),
        ("z1 z3 z4", "between z1.tif and z3.tif"),
        ("z1 z2 z3 MAX_projection", "MAX_projection.tif is named unlike z1.tif"),
        ("z1 z2 z2_copy", "z2_copy.tif is named unlike"),
        ("z1 z01 z2", "same numbers"),
        ("z0_c0 z0_c1 z1_c0", "3 files do not fill 2x2"),
        ("z0_c0 z0_c1 z1_c0 z1_c1 z3_c0 z3_c1", "gap"),
        ("0_0 0_1 1_0 1_1", "several axes"),
        ("z0.0 z0.5 z1.0 z1.5", "several axes"),
        ("img1_c0 img2_c1 img3_c0 img4_c1", "several axes"),
    ],
)
def test_names_that_make_no_stack(names: str, cause: str) -> None:
    scan(names)
    assert cause in refusal("--in", "scan")


def test_names_that_count_along_several_axes() -> None:
    x = scan(" ".join(f"t{t:03}_z{z}_ch{c}" for t, z, c in itertools.product((1, 2), (8, 9, 10), (0, 1))))
    assert_reads("scan", x.reshape(2, 3, 2, 8, 9))
    assert written_axes("scan") == "TZCYX"
    assert_reads("scan/t002_*_ch1.tif", x.reshape(2, 3, 2, 8, 9)[1, :, 1])
    assert written_axes("scan/*_z9_ch1.tif") == "TYX"


def test_a_pattern_chooses_files() -> None:
    x = scan("z1 z2 z3 z7 MAX", "run [1]")
    assert "warning" not in assert_reads("run [1]/z[123].tif", x[:3])
    assert "gap in the numbers" in assert_reads("run [1]/z*", x[:4])
    assert "matches no" in refusal("--in", "run [1]/y*.tif")
    run(*UNCHANGED, "--in", "run [1]/z[12].tif")
    assert_close(tifffile.imread("run [1].filter.tif"), x[:2])
    tifffile.imwrite("run [1]/z[12].tif", x[4])
    assert_reads("run [1]/z[12].tif", x[4])


def test_every_other_slice_has_no_spacing() -> None:
    os.mkdir("scan")
    for z in range(5):
        notes = {"spacing": 2, "unit": "um"}
        tifffile.imwrite(f"scan/z{z}.tif", values((8, 9)), imagej=True, resolution=(4, 4), metadata=notes)
    assert info("scan")[0]["spacing"] == [2, 0.25, 0.25]
    assert info("scan/z[024].tif")[0]["spacing"] == [None, 0.25, 0.25]


def test_each_slice_has_its_own_no_data() -> None:
    x = values((3, 8, 9), "i2")
    os.mkdir("scan")
    for i, plane in enumerate(x):
        tifffile.imwrite(f"scan/{i}.tif", plane, extratags=[(42113, "s", 0, str(plane[0, 0]))])
    assert_reads("scan", np.where(x == x[:, :1, :1], 500, x), "--missing", 500)


def test_the_files_of_an_ome_set_keep_their_axes() -> None:
    x = values((3, 2, 4, 8, 9))
    planes = "".join(
        f'<TiffData FirstT="{t}" IFD="0" PlaneCount="8"><UUID FileName="a{t}.ome.tif">u{t}</UUID></TiffData>'
        for t in range(3)
    )
    sizes = 'DimensionOrder="XYZCT" Type="float" SizeX="9" SizeY="8" SizeZ="4" SizeC="2" SizeT="3"'
    os.mkdir("scan")
    for t in range(3):
        text = f'<OME UUID="u{t}"><Image><Pixels {sizes}>{planes}</Pixels></Image></OME>'
        tifffile.imwrite(
            f"scan/a{t}.ome.tif", x[t], description=text, metadata=None, photometric="minisblack"
        )
    assert "OME-TIFF set" in refusal("--in", "scan/a1.ome.tif")
    assert_reads("scan", x)
    assert written_axes("scan") == "TCZYX"
