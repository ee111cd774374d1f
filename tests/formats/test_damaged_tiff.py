"""Damage that libtiff would pass over, and files that are built to be slow or large."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import tifffile
from command import assert_reads, refusal, values

# Within a tag's entry.
ID, TYPE, COUNT, VALUE = 0, 2, 4, 8


def write(**options: Any) -> None:
    layout = {"photometric": "minisblack", "compression": "zlib", "predictor": True, "rowsperstrip": 8}
    tifffile.imwrite("in.tif", values((2, 20, 24), "i2"), **layout | options)


def patch(offset: int, layout: str, number: int) -> None:
    stored = bytearray(Path("in.tif").read_bytes())
    struct.pack_into(layout, stored, offset, number)
    Path("in.tif").write_bytes(stored)


def last_page() -> tifffile.TiffPage:
    with tifffile.TiffFile("in.tif") as file:
        return file.pages[-1].aspage()


@pytest.mark.parametrize(
    ("tag", "field", "number"),
    [
        ("Predictor", COUNT, 65535),
        ("Predictor", TYPE, 2),
        ("Predictor", TYPE, 99),
        ("PhotometricInterpretation", COUNT, 2),
        ("XResolution", VALUE, 65000),
        ("YResolution", COUNT, 2),
        ("ResolutionUnit", VALUE, 9),
        ("ResolutionUnit", ID, 317),
        ("StripOffsets", COUNT, 2),
        ("GDAL_NODATA", TYPE, 4),
        ("GDAL_METADATA", COUNT, 20),
    ],
)
def test_a_malformed_tag(tag: str, field: int, number: int) -> None:
    write(
        extratags=[(42113, "s", 0, "-9999", False), (42112, "s", 0, "<GDALMetadata> </GDALMetadata>", False)]
    )
    patch(last_page().tags[tag].offset + field, "<H", number)
    assert "damaged" in refusal("--in", "in.tif")


@pytest.mark.parametrize("rows", [8, 20])
@pytest.mark.parametrize("target", ["start", "header", "directory", "before a directory"])
def test_a_strip_that_points_at_no_values(target: str, rows: int) -> None:
    write(compression=None, predictor=None, rowsperstrip=rows)
    page = last_page()
    offset = {"start": 0, "header": 4, "directory": 20, "before a directory": page.offset - 900 * rows // 20}[
        target
    ]
    patch(page.tags["StripOffsets"].valueoffset, "<I", offset)
    assert "points into the header or a directory" in refusal("--in", "in.tif")


def test_pages_in_a_loop() -> None:
    write()
    page = last_page()
    patch(page.offset + 2 + 12 * len(page.tags), "<I", 8)
    assert "loop" in refusal("--in", "in.tif")


def test_jpeg_that_ends_early() -> None:
    tifffile.imwrite("in.tif", values((64, 64), "u1"), compression="jpeg")
    page = last_page()
    patch(page.dataoffsets[0] + page.databytecounts[0] // 2, ">H", 0xFFD9)
    assert "damaged" in refusal("--in", "in.tif")


def test_pages_that_share_long_tables() -> None:
    strips, pages = 100_000, 2000
    tables = struct.pack("<I", 8) * strips + struct.pack("<I", 1) * strips
    tags = {
        256: (1, 1),
        257: (1, strips),
        258: (1, 8),
        273: (strips, 12),
        278: (1, 1),
        279: (strips, 12 + 4 * strips),
    }
    entries = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", i, 4, *tags[i]) for i in tags)
    first = 12 + len(tables)
    links = [first + i * (len(entries) + 4) for i in range(1, pages)] + [0]
    directories = b"".join(entries + struct.pack("<I", link) for link in links)
    Path("in.tif").write_bytes(b"II*\0" + struct.pack("<II", first, 0) + tables + directories)
    assert "share tags" in refusal("--in", "in.tif")


def test_large_descriptions() -> None:
    x = values((2, 5, 8, 9))
    tifffile.imwrite("in.tif", x, metadata={"log": [[{}]] * 200_000, "gain": np.nan})
    assert_reads("in.tif", x)
    tifffile.imwrite("in.tif", x, metadata={str(i): 0 for i in range(140_000)})
    assert "limit" in refusal("--in", "in.tif")
    tifffile.imwrite("in.tif", x, description=f"<OME>{'<a/>' * 800_000}</OME>", metadata=None)
    assert "limit" in refusal("--in", "in.tif")
