"""NPY, raw values and MRC, and the options that all formats share."""

import io
from pathlib import Path

import mrcfile
import numpy as np
import pytest
from command import UNCHANGED, assert_close, assert_reads, cut, info, load, refusal, run, save, values


@pytest.mark.parametrize("dtype", ["?", "i1", ">u2", "<i4", ">i8", "f2", ">f4", "f8", "g", "c8", ">c16"])
def test_npy_types(dtype):
    x = values((5, 6, 7), dtype)
    np.save("in.npy", x)
    assert_reads("in.npy", x)
    assert info("in.npy")[0]["type"] == x.dtype.name


@pytest.mark.parametrize("shape", [(7,), (3, 5000), (5000, 3), (70, 90, 37), (3, 1, 40, 50, 20)])
def test_fortran_order(shape):
    x = np.asfortranarray(values(shape))
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, x, version=(3, 0))
    assert_reads("in.npy", x, "--host-memory", "1M")
    assert_reads("in.npy", x[1:, ...][..., 1:], "--select", "1:,...,1:" if x.ndim > 1 else "2:")


def test_npy_refusals():
    np.save("in.npy", np.zeros(3, [("a", "f4"), ("b", "O")]))
    assert "('a', '<f4')" in refusal("--in", "in.npy")
    np.save("in.npy", values((5, 6)))
    assert "leave out --dataset" in refusal("--in", "in.npy", "--dataset", "x")
    assert "119 of 120 bytes" in refusal("--in", cut("in.npy", -1))
    np.savez("in.npz", values((5, 6)))
    assert "NPZ" in refusal("--in", "in.npz")


def test_raw_values():
    x = values((5, 6, 7), ">i2")
    Path("in.raw").write_bytes(b"\x93NUMPY" + x.tobytes())
    raw = "--stored-as", ">i2", "--dims", "5x6x7"
    assert_reads("in.raw", x[2], *raw, "--offset", 6, "--select", 2)
    assert "would have to be 6" in refusal("--in", "in.raw", *raw)
    assert "--dims" in refusal("--in", "in.raw", *raw[:2])
    assert "--stored-as" in refusal("--in", "in.raw", "--offset", 6)
    assert "such as uint16" in refusal("--in", "in.raw", "--stored-as", "short", *raw[2:])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["i1", ">i2", "u2", "f2", ">f4", "c8"])
@pytest.mark.parametrize("shape", [(6, 7), (1, 6, 7), (2, 3, 6, 7)])
def test_mrc_modes_and_shapes(shape, dtype):
    with mrcfile.new("in.mrc", values(shape, dtype)) as file:
        file.set_extended_header(np.zeros(100, "V1"))
    assert_reads("in.mrc", values(shape, dtype))


def test_mrc_without_its_marks_or_its_end():
    x = values((5, 6, 7), ">f4")
    mrcfile.write("in.mrc", x)
    whole = Path("in.mrc").read_bytes()
    Path("old.mrc").write_bytes(whole[:208] + bytes(8) + whole[216:])
    assert_reads("old.mrc", x)
    assert "end early" in refusal("--in", cut("in.mrc", -1))


@pytest.mark.parametrize("by_index", [False, True])
def test_an_mrc_selection_moves_the_origin(by_index):
    x = 1000 + values((20, 30, 40))
    with mrcfile.new("in.map", x) as file:
        file.header.mapc, file.header.mapr, file.header.maps = 3, 1, 2
        file.header.mx, file.header.my, file.header.mz = 30, 20, 40
        file.voxel_size = 0.5, 1.06, 2
        file.header.nxstart = -7 * by_index
        file.header.origin = (0, 0, 0) if by_index else (1, 2, 3)
    assert info("in.map")[0]["spacing"] == [1.06, 0.5, 2]
    run(*UNCHANGED, "--in", "in.map", "--select", "10:,4:,5:")
    assert mrcfile.validate("in.filter.mrc", io.StringIO())
    with mrcfile.open("in.filter.mrc") as file:
        header = file.header
        assert file.voxel_size.item() == pytest.approx((0.5, 1.06, 2))
        assert (header.mapc, header.mapr, header.maps) == (3, 1, 2)
        assert header.origin.item() == pytest.approx((0, 0, 0) if by_index else (3, 12.6, 13))
        assert file.nstart.item() == ((-2, 4, 10) if by_index else (0, 0, 0))
        data = file.data.astype(float)
        assert (header.dmin, header.dmax) == (data.min(), data.max())
        assert (header.dmean, header.rms) == pytest.approx((data.mean(), data.std()), 1e-6)


def test_a_voxel_size_survives_a_spectrum():
    mrcfile.write("in.mrc", values((5, 6, 7)), voxel_size=1.5)
    run("--in", "in.mrc")
    assert info("in.fft.h5")[0]["spacing"] is None
    run("--in", "in.fft.h5", "--inverse", "--out", "back.mrc")
    assert info("back.mrc")[0]["spacing"] == [1.5] * 3


@pytest.mark.parametrize(
    "select", ["1", "-1,0", "...,5", "[1, :, 3:-4, :20]", "1:2,...,-3:99", "0,5,:,7", "::1,"]
)
@pytest.mark.parametrize("layout", [{}, {"chunks": (1, 5, 9, 11), "compression": "gzip"}])
def test_selections(select, layout):
    x = values((2, 12, 31, 40))
    assert_reads(save(x, **layout), eval(f"x[{select.strip('[]')}]"), f"--select={select}")


@pytest.mark.parametrize("select", ["2", "0,0", "::2", "1:1", "...,...", "0,0,0", "a", "0,,1", "1.5", "None"])
def test_bad_selections(select):
    assert "--select" in refusal("--in", save(values((2, 12))), f"--select={select}")


def test_only_the_selection_is_read():
    x = values((8, 9))
    x[6, 7] = np.nan
    assert_reads(save(x), x[:6], "--select", ":6")
    assert "[6, 7]" in refusal("--in", "in.h5", "--select", "5:,3:")


def test_a_selection_from_a_spectrum_keeps_whole_transforms():
    x = values((3, 8, 9))
    run("--in", save(x), "--axes", "1,2")
    run("--in", "in.fft.h5", "--inverse", "--select", 1, "--out", "out.h5")
    assert_close(load(), x[1])
    assert "cuts axis 2" in refusal("--in", "in.fft.h5", "--inverse", "--select", "...,:3")


@pytest.mark.parametrize("layout", [{}, {"chunks": (7, 1), "compression": "gzip"}])
def test_pairs_are_complex(layout):
    x = values((60, 2))
    x[13, 1] = np.nan
    z = np.where(np.isnan(x[:, 1]), 3, x[:, 0] + 1j * np.nan_to_num(x[:, 1]))
    assert_reads(save(x, **layout), z, "--as-complex", "--missing", 3)
    assert_reads(
        "in.h5", z[10:].reshape(5, 10), "--as-complex", "--missing", 3, "--select", "10:", "--dims", "5x10"
    )
    assert "length 2" in refusal("--in", "in.h5", "--as-complex", "--select", ":,0")
    assert_reads(save(x, attributes={"__complex__": "1"}, **layout), z[20:], "--select", "...,20:")
    assert info("in.h5")[0].items() >= {"shape": [60], "type": "complex64"}.items()


def test_a_kernel_may_be_in_any_format():
    np.save("in.npy", values((8, 9)))
    mrcfile.write("kernel.mrc", np.float32([[0, 0, 0], [0, 2, 0], [0, 0, 0]]))
    run("convolve", "--in", "in.npy", "--kernel", "kernel.mrc")
    assert_close(np.load("in.convolve.npy"), 2 * values((8, 9)))


def test_the_content_tells_the_format():
    x = values((8, 9))
    assert_reads(save(x, "in.tif", {"element_size_um": np.float32([0.1, 0.2])}), x)
    assert run("info", "--in", "in.tif").stdout == "/data  8x9 float32  (0.1 micrometer, 0.2 micrometer)\n"
    run(*UNCHANGED, "--in", "in.tif")
    assert info("in.filter.h5")[0]["spacing"] == [0.1, 0.2]
    assert "No such file" in refusal("--in", "absent/in.nc")


def test_raw_values_are_resampled():
    x = values((6, 7), ">u2")
    x.tofile("in.raw")
    job = "resample", "--in", "in.raw", "--dims", "12x7", "--out", "out.npy", "--stored-as"
    assert "before the type" in refusal(*job, ">u2")
    run(*job, "(6, 7)>u2")
    assert_close(np.load("out.npy")[::2], x)
