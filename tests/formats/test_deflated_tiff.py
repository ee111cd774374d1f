"""A TIFF output is deflated if the input is a TIFF that was compressed without loss."""

import os
import signal
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from command import UNCHANGED, assert_close, assert_reads, info, run, values, with_fault

JOB = *UNCHANGED, "--in", "in.tif", "--out", "out.tif", "--force"
PLAIN, DEFLATE = 1, 8


def compression():
    with tifffile.TiffFile("out.tif") as file:
        assert not file.is_bigtiff
        (used,) = {page.aspage().compression for page in file.pages}
        return used


@pytest.mark.parametrize(
    ("codec", "expected"), [(None, PLAIN), ("jpeg", PLAIN), ("zlib", DEFLATE), ("lzw", DEFLATE)]
)
def test_the_output_follows_the_input(codec, expected):
    tifffile.imwrite("in.tif", values((5, 40, 48), "u1"), compression=codec)
    run(*JOB)
    assert compression() == expected
    assert_close(tifffile.imread("out.tif"), tifffile.imread("in.tif"), 0.03 if codec == "jpeg" else 1e-5)


def test_threads_budgets_and_ranks_give_one_file():
    x = values((35, 190, 183), "u2")
    tifffile.imwrite("in.tif", x, compression="zlib", rowsperstrip=16)
    files = set()
    for ranks, threads, budget in (0, 1, "1M"), (0, 4, "64M"), (3, 1, "2M"):
        run(*JOB, "--out-type", "uint16", "--threads", threads, "--host-memory", budget, ranks=ranks)
        assert set(os.listdir()) == {"in.tif", "out.tif"}
        files.add(Path("out.tif").read_bytes())
    assert len(files) == 1 and len(files.pop()) < 0.8 * x.nbytes
    assert np.array_equal(tifffile.imread("out.tif"), x)
    assert_reads("out.tif", x)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((2, 5, 3, 20, 30), {"imagej": True, "resolution": (4, 2), "metadata": {"spacing": 3, "unit": "um"}}),
        ((2, 3, 5, 20, 30), {"ome": True, "metadata": {"axes": "TCZYX", "PhysicalSizeX": 0.25}}),
        ((3, 300, 250), {"photometric": "rgb", "planarconfig": "separate", "metadata": None}),
        ((300, 250, 3), {"photometric": "rgb", "metadata": None}),
    ],
)
def test_only_the_compression_differs(shape, options):
    x = np.random.default_rng(0).integers(0, 256, shape, "u1")
    seen = []
    for codec in None, "zlib":
        tifffile.imwrite("in.tif", x, compression=codec, **options)
        run(*JOB, "--axes", -1, "--out-type", "uint8")
        with tifffile.TiffFile("out.tif") as file:
            assert np.array_equal(file.asarray(), x)
            seen.append((file.series[0].axes, file.pages[0].description, info("out.tif")[0]["spacing"]))
    assert compression() == DEFLATE and seen[0] == seen[1]


def strips_of(x):
    tifffile.imwrite("in.tif", x, compression="zlib")
    run(*JOB, "--axes", -1, "--out-type", "uint8")
    assert_reads("out.tif", x)
    data = Path("out.tif").read_bytes()
    with tifffile.TiffFile("out.tif") as file:
        places = [
            place for page in file.pages for place in zip(page.dataoffsets, page.databytecounts, strict=True)
        ]
    strips = [data[offset : offset + size] for offset, size in places]
    assert b"".join(map(zlib.decompress, strips)) == x.tobytes()
    return strips


@pytest.mark.parametrize("width", [201, 202, 203, 204])
@pytest.mark.parametrize("decay", [0.96, 0.98, 0.99])
def test_noise_is_packed_close_to_its_entropy_without_matches(width, decay):
    chances = decay ** np.arange(256)
    chances /= chances.sum()
    x = np.random.default_rng(width).choice(256, (40, 255, width), p=chances).astype("u1")
    strips = strips_of(x)
    # The last block, with codes of its own, none of which are for lengths.
    assert 0b101 in {strip[2] for strip in strips}
    assert sum(map(len, strips)) < 1.08 * x.size * -(chances @ np.log2(chances)) / 8


def noise(*shape):
    return np.random.default_rng(0).poisson(20, shape).astype("u1")


def disc(radius):
    return np.hypot(*np.ogrid[-128:128, -128:128]) < radius


@pytest.mark.parametrize(
    "make",
    [
        lambda: noise(5, 256, 256) * disc(51),
        lambda: noise(5, 256, 256) * disc(102),
        lambda: noise(5, 256, 256) * (abs(np.arange(256) - 136) < 10)[:, None],
        lambda: noise(5, 1, 200).repeat(255, axis=1),
        lambda: noise(5, 64, 8192).repeat(2, axis=1),
    ],
)
def test_flat_parts_and_repeated_rows_are_packed_with_matches(make):
    strips = strips_of(make())
    assert sum(map(len, strips)) < 1.1 * sum(len(zlib.compress(zlib.decompress(each), 1)) for each in strips)


def test_rows_too_long_for_a_strip_stay_plain():
    x = values((2, 2**18 + 1), "u1")
    tifffile.imwrite("in.tif", x, compression="zlib")
    run(*JOB, "--axes", 0)
    assert compression() == PLAIN
    assert_close(tifffile.imread("out.tif"), x)


@pytest.mark.parametrize(("fault", "status"), [("kill", -signal.SIGKILL), ("fail", 1)])
def test_a_fault_while_packing_leaves_the_old_output_and_resumes(fault, status):
    pages = 500
    x = values((pages, 24, 30), "u2")
    tifffile.imwrite("in.tif", x, compression="zlib")
    job = *JOB, "--out-type", "uint16", "--host-memory", "1M", "--threads", 1, "--resume"
    run(*job, **with_fault("none", 0))
    whole = Path("out.tif").read_bytes()
    assert np.array_equal(tifffile.imread("out.tif"), x)
    Path("out.tif").write_bytes(b"old")
    # Saves go by the clock, so only the calls of a run that just packs can be counted: the header, a strip
    # and a directory for each page, three syncs and the rename. Each of the last four is hit.
    run(*job, status=status, **with_fault(fault, os.path.getsize("calls") - pages))
    for at in range(2 * pages + 2, 2 * pages + 6):
        run(*job, status=status, **with_fault(fault, at))
        assert Path("out.tif").read_bytes() == b"old"
    run(*job)
    assert Path("out.tif").read_bytes() == whole
    assert set(os.listdir()) == {"in.tif", "calls", "out.tif"}
