"""What every written format must do."""

import glob
import io
import json
import os
import shutil
import signal
from pathlib import Path

import h5py
import mrcfile
import netCDF4
import numpy as np
import pytest
import tifffile
import zarr
from command import UNCHANGED, assert_close, assert_reads, load, refusal, run, save, values, with_fault
from scipy import ndimage

SUFFIXES = "npy", "mrc", "tif", "zarr", "nc", "h5"


def read(path):
    if path.endswith(".nc"):
        with netCDF4.Dataset(path, auto_complex=True) as file:
            return np.asarray(file["data"][...])
    assert not path.endswith(".mrc") or mrcfile.validate(path, io.StringIO())
    readers = {
        ".npy": np.load,
        ".mrc": mrcfile.read,
        ".tif": tifffile.imread,
        ".zarr": zarr.load,
        ".h5": load,
    }
    return readers[Path(path).suffix](path)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("ranks", "dtype"), [(0, "float32"), (0, "int8"), (3, "int16")])
def test_written_through_disk(suffix, ranks, dtype):
    x = values((60, 71, 83))
    run(
        *UNCHANGED,
        "--in",
        save(x),
        "--out",
        f"out.{suffix}",
        "--host-memory",
        "1M",
        "--out-type",
        dtype,
        ranks=ranks,
    )
    assert set(os.listdir()) == {"in.h5", f"out.{suffix}"}
    got = read(f"out.{suffix}")
    assert got.dtype == dtype
    assert_close(got, x)
    assert_reads(f"out.{suffix}", got)


@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
@pytest.mark.parametrize(
    ("dims", "dtype"), [("9x300", "complex64"), ("2x1x5x6", "float32"), ("70x40x33", "float32")]
)
def test_generated(suffix, dims, dtype):
    for path in "out.h5", f"out.{suffix}":
        run("generate", "--out", path, "--dims", dims, "--type", dtype)
    got = read(f"out.{suffix}")
    assert got.shape == load().shape and np.array_equal(got, load())


@pytest.mark.parametrize("suffix", ["mrc", "zarr"])
def test_a_killed_run_leaves_the_old_output_and_resumes(suffix):
    x = values((60, 71, 83))
    out = f"out.{suffix}"
    job = (
        *UNCHANGED,
        "--in",
        save(x),
        "--out",
        out,
        "--host-memory",
        "1M",
        "--threads",
        1,
        "--force",
        "--resume",
    )
    run(*job, "--out-type", "int16", **with_fault("none", 0))
    calls = os.path.getsize("calls")
    for fraction in 0.3, 0.8, 0.95:
        # Saves go by the clock, so a quicker run makes fewer calls and may get through.
        for at in range(int(fraction * calls), 0, -20):
            run("generate", "--out", out, "--dims", "4x4", "--force")
            done = run(*job, "--out-type", "int16", status=None, **with_fault("kill", at))
            if not np.array_equal(read(out), x):
                break
        assert done.returncode == -signal.SIGKILL and read(out).shape == (4, 4)
        run(*job, "--out-type", "int16")
        assert np.array_equal(read(out), x)
        assert set(os.listdir()) == {"in.h5", "calls", out}


def test_chunks_that_were_lost_are_never_published():
    x = values((200, 64, 64))
    job = *UNCHANGED, "--in", save(x), "--axes", 2, "--out", "out.zarr", "--host-memory", "1M", "--resume"
    run(*job, **with_fault("none", 0))
    shutil.rmtree("out.zarr")
    run(*job, status=128 + signal.SIGTERM, **with_fault("term", os.path.getsize("calls") // 2))
    shutil.rmtree(glob.glob("out.zarr.bigfft-folder/*/0")[0])
    assert "deleted" in run(*job, status=2).stderr
    run(*job)
    assert_close(read("out.zarr"), x)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "uint64"])
def test_rounded_and_clipped(dtype):
    x = np.array([[-1e30], [-0.6], [-0.4], [0.5], [1.5], [99.7], [1e30]])
    limits = np.iinfo(dtype)
    done = run(
        *UNCHANGED, "--in", save(x), "--axes", 1, "--out", "out.h5", "--out-type", dtype, "--report", "-"
    )
    assert load().ravel().tolist() == [limits.min, max(limits.min, -1), 0, 0, 2, 100, limits.max]
    clipped = 2 if limits.min < 0 else 3
    assert json.loads(done.stdout)["clipped"] == clipped and f"clipped {clipped} of 7" in done.stderr


def test_what_a_format_cannot_hold_is_refused():
    save(values((6, 7), "f8"))
    field = *UNCHANGED, "--in", "in.h5"
    for suffix in "mrc", "tif":
        assert ".zarr" in refusal("--in", "in.h5", "--out", f"out.{suffix}")
    assert "for a field" in refusal("--in", "in.h5", "--out-type", "uint8")
    assert "which is real" in refusal(*field, "--out-type", "complex64")
    assert "expected float32" in refusal(*field, "--out-type", "float16")
    assert "MRC holds" in refusal(*field, "--out", "out.mrc", "--out-type", "float64")
    assert "2 to 4 axes" in refusal(*field, "--out", "out.mrc", "--select", 0)
    assert "--out-dataset" in refusal(*field, "--out", "out.npy", "--out-dataset", "x")
    assert "holds float32" in run(*field, "--out", "out.mrc").stderr
    run("--in", "in.h5", "--out", "out.npy")
    assert "--verify" in refusal("--in", "out.npy", "--inverse", "--real", "--verify", "--out-type", "int8")
    save(np.full((6, 7), 1e100))
    assert "too large" in refusal(*field, "--out-type", "float32")


@pytest.mark.parametrize(("option", "name"), [("--report", "r.json"), ("--preview", "p.png")])
def test_nothing_is_written_into_a_store_that_is_replaced(option, name):
    job = *UNCHANGED, "--in", save(values((6, 7))), "--out", "out.zarr", "--force"
    run(*job)
    refusal(*job, option, f"out.zarr/{name}")
    assert not os.path.exists(f"out.zarr/{name}")


@pytest.mark.parametrize("suffix", ["nii", "nii.gz", "PNG", "fits", "mat", "nrrd", "vtk", "raw"])
def test_the_name_of_another_format_is_refused(suffix):
    assert ".h5, .nc" in refusal(*UNCHANGED, "--in", save(values((6, 7))), "--out", f"out.{suffix}")


@pytest.mark.parametrize(
    "options",
    [(), ("--shift", "--norm", "ortho"), ("--full", "--axes", "0,2"), ("--kind", "dct2,dft,dst1")],
)
def test_a_spectrum_in_npy_inverts(options: tuple[str, ...]) -> None:
    x = values((5, 6, 7))
    for name in "k.h5", "k.npy":
        run("--in", save(x), "--out", name, *options)
    assert np.array_equal(np.load("k.npy"), load("k.h5"))
    assert np.array_equal(np.load("k.npy", mmap_mode="r"), load("k.h5"))
    run("--in", "k.npy", "--inverse", "--out", "out.h5")
    assert_close(load(), x)
    assert "is a spectrum" in refusal(*UNCHANGED, "--in", "k.npy")


def test_a_spectrum_of_version_1_inverts() -> None:
    x = values((5, 7))
    attributes = {
        "bigfft_format_version": 1,
        "bigfft_spectrum": "half",
        "bigfft_field_shape": [5, 7],
        "bigfft_axes": [0, 1],
        "bigfft_norm": "ortho",
        "bigfft_shifted": 0,
    }
    run("--in", save(np.fft.rfftn(x, norm="ortho"), attributes=attributes), "--inverse", "--out", "out.h5")
    assert_close(load(), x)
    run("--in", "out.h5", "--out", "k.h5")
    with h5py.File("k.h5") as file:
        assert file["data"].attrs["bigfft_format_version"] == 2
        assert file["data"].attrs["bigfft_kinds"] == b"dft,dft"


@pytest.mark.parametrize("suffix", ["npy", "mrc", "zarr", "nc", "h5"])
@pytest.mark.parametrize(("names", "edges"), [("tyx", "reflect"), ("zcyx", "reflect"), ("zyx", "wrap")])
def test_roles_and_edges_survive_every_format(suffix: str, names: str, edges: str) -> None:
    x = values((6, 5, 8, 9)[-len(names) :])
    save(x, attributes={"DIMENSION_LABELS": list(names), "element_size_um": [1, 1, 1], "bigfft_edges": edges})
    run(*UNCHANGED, "--in", "in.h5", "--out", f"between.{suffix}")
    run("filter", "--gaussian", 2, "--in", f"between.{suffix}", "--out", "out.h5")
    expected = ndimage.gaussian_filter(x, [2 * (name in "zyx") for name in names], mode=edges, truncate=8)
    # OME-Zarr puts the channels first.
    assert_close(load(), expected if load().shape == x.shape else expected.swapaxes(0, 1), 1e-4)
    assert suffix != "mrc" or mrcfile.validate("between.mrc", io.StringIO())


def test_a_saturated_cell_is_not_missing_in_netcdf() -> None:
    run(*UNCHANGED, "--in", save(np.array([[7.0, 1e6]])), "--out", "out.nc", "--out-type", "uint16")
    with netCDF4.Dataset("out.nc") as file:
        assert file["data"][...].tolist() == [[7, 65534]]
