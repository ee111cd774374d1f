"""Writing an array leaves the others in its file or store as they were."""

import json
import os
import signal
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import tifffile
import xarray
import zarr
from command import UNCHANGED, assert_close, refusal, run, save, values, with_fault


def write(x, out, name, *words, **more):
    return run(*UNCHANGED, "--in", save(x), "--out", out, "--out-dataset", name, *words, **more)


def refused(out, name, *words):
    return refusal(*UNCHANGED, "--in", "in.h5", "--out", out, "--out-dataset", name, *words)


def grid(x, shift=0.0):
    coordinates = {"lat": shift + np.arange(x.shape[0]), "lon": 2.0 * np.arange(x.shape[1])}
    return xarray.DataArray(x, coordinates, ("lat", "lon"), "t")


@pytest.mark.parametrize("out", ["out.h5", "out.nc"])
def test_a_file_that_holds_other_arrays_is_refused(out):
    x = values((8, 9))
    write(x, out, "first")
    before = Path(out).read_bytes()
    for name in "second", "/data", "first/inner":
        for force in (), ("--force",):
            said = refused(out, name, *force)
            assert "/first" in said and "--force" not in said
    assert "--force" not in refusal(*UNCHANGED, "--in", "in.h5", "--out", out)
    assert "--force" in refused(out, "first")
    assert Path(out).read_bytes() == before
    write(2 * x, out, "first", "--force")
    with h5py.File(out) as file:
        assert_close(file["first"][...], 2 * x)


def test_coordinates_go_with_their_array_but_other_variables_do_not():
    grid(values((8, 9))).to_netcdf("in.nc")
    job = *UNCHANGED, "--in", "in.nc", "--out", "out.nc", "--force"
    run(*job)
    run(*job)
    with netCDF4.Dataset("out.nc", "a") as file:
        file.createVariable("threshold", "f4")
    assert "/threshold" in refusal(*job)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("version", [2, 3])
def test_a_group_keeps_its_arrays_and_its_consolidated_metadata_stays_true(version):
    x = values((8, 9))
    old = grid(x).assign_attrs(limit=np.nan).to_dataset()
    old.to_zarr("g.zarr", zarr_format=version, consolidated=True)
    grid(2 * x).to_netcdf("same.nc")
    grid(3 * x, 0.5).to_netcdf("moved.nc")
    for source, name in ("same.nc", "same"), ("moved.nc", "moved"), ("same.nc", "deep/er/t"):
        run(*UNCHANGED, "--in", source, "--out", "g.zarr", "--out-dataset", name)
    run("--in", "g.zarr", "--dataset", "t", "--out", "g.zarr", "--out-dataset", "k")
    write(x, "g.zarr", "cut")
    assert "consolidated" in refused("g.zarr/inner.zarr", "cut")
    assert "g.zarr/cut exists" in refused("g.zarr", "cut")
    write(x[:5], "g.zarr", "cut", "--force")
    run("--in", "g.zarr", "--dataset", "k", "--inverse", "--out", "back.npy")
    assert_close(np.load("back.npy"), x)
    for consolidated in True, False:
        got = xarray.open_zarr("g.zarr", consolidated=consolidated)
        xarray.testing.assert_identical(got["t"], old["t"])
        xarray.testing.assert_allclose(got["same"], grid(2 * x), atol=1e-3)
        assert got[got["moved"].dims[0]][0] == 0.5 and got["moved"].dims[1] == "lon"
        assert_close(got["cut"].values, x[:5])
        assert_close(got["k"].values, np.fft.rfftn(x))
        group = zarr.open_group("g.zarr", mode="r", use_consolidated=consolidated)
        assert_close(group["deep/er/t"][...], 2 * x)
    assert not [name for name in os.listdir() if "bigfft" in name]


def test_a_new_group_is_consolidated_unless_it_is_a_picture():
    x = values((8, 9))
    grid(x).to_netcdf("in.nc")
    run(*UNCHANGED, "--in", "in.nc", "--out", "g.zarr")
    write(x[:5], "g.zarr", "more")
    got = xarray.open_zarr("g.zarr", consolidated=True)
    xarray.testing.assert_allclose(got["0"], grid(x), atol=1e-3)
    assert_close(got["more"].values, x[:5])
    tifffile.imwrite("in.tif", x)
    run(*UNCHANGED, "--in", "in.tif", "--out", "cells.ome.zarr")
    zarr.open_group("cells.ome.zarr", mode="a").create_group("labels")
    assert "labels" in zarr.open_group("cells.ome.zarr", mode="r")


def test_only_an_array_is_replaced():
    x = values((8, 9))
    write(x, "g.zarr", "a/b")
    run(*UNCHANGED, "--in", "in.h5", "--out", "bare.zarr")
    for out, name in ("g.zarr", "a"), ("g.zarr", "a/b/c"), ("bare.zarr", "a"):
        assert "--force" not in refused(out, name, "--force")
    assert "--force" not in refusal(*UNCHANGED, "--in", "in.h5", "--out", "g.zarr")
    job = *UNCHANGED, "--in", "g.zarr", "--out", "g.zarr", "--out-dataset", "a/b", "--force"
    assert "input" in refusal(*job)


def test_a_replaced_image_gets_its_own_scale_and_a_pyramid_is_refused():
    def images():
        listed = json.loads(Path("g.zarr/.zattrs").read_text())["multiscales"]
        return {one["name"]: one["datasets"][0]["coordinateTransformations"][0]["scale"][0] for one in listed}

    for name, depth in ("a", 2), ("b", 3), ("a", 4):
        save(values((5, 6, 7)), attributes={"element_size_um": [depth, 1, 1]})
        run(*UNCHANGED, "--in", "in.h5", "--out", "g.zarr", "--out-dataset", name, "--force")
    assert images() == {"a": 4, "b": 3}
    write(values((5, 6, 7)), "g.zarr", "b", "--force")
    assert images() == {"a": 4}
    Path("g.zarr/.zattrs").write_text('{"multiscales": [{"datasets": [{"path": "a"}, {"path": "b"}]}]}')
    assert "level" in refused("g.zarr", "a", "--force")


@pytest.mark.parametrize("swaps", [{}, {"FAULT_BARE": "1"}])
@pytest.mark.parametrize("name", [(), ("--out-dataset", "b")])
def test_a_kill_at_any_rename_and_a_refused_rerun_leave_the_old_output_or_the_new(swaps, name):
    old, new = values((8, 9)), values((6, 7))
    job = *UNCHANGED, "--out", "g.zarr", *name, "--force", "--in"
    save(old, "old.h5")
    save(new, "new.h5")
    run(*job, "old.h5")
    if name:
        write(old, "g.zarr", "a")
        zarr.consolidate_metadata("g.zarr")
    run(*job, "new.h5", **with_fault("none", 0), **swaps)
    calls = Path("calls").read_text()
    for at in range(calls.index("r") + 1, calls.rindex("r") + 3):
        run(*job, "old.h5")
        run(*job, "new.h5", status=-signal.SIGKILL, **with_fault("kill", at), **swaps)
        run(*job, "absent.h5", status=2)
        store = zarr.open("g.zarr", mode="r")
        assert_close((store["b"] if name else store)[...], new if at > calls.rindex("r") + 1 else old)
        assert not name or np.allclose(store["a"][...], old, atol=1e-3)
    run(*job, "new.h5")
    assert not [name for name in os.listdir() if "bigfft" in name]
