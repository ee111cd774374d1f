"""Zarr outputs as OME's readers expect them."""

import numpy as np
import pytest
import tifffile
import zarr
from command import UNCHANGED, assert_close, refusal, run, save, values


def image(path="out.zarr"):
    group = zarr.open_group(path, mode="r")
    (described,) = group.attrs["multiscales"]
    return described["axes"], group["0"]


def hyperstack(x, axes):
    tifffile.imwrite("in.tif", x, imagej=True, metadata={"axes": axes, "spacing": 2, "unit": "um"})
    return "in.tif"


@pytest.mark.parametrize(("ranks", "budget"), [(0, "1G"), (0, "1M"), (3, "1M")])
def test_a_hyperstack_is_stored_as_tczyx(ranks, budget):
    x = values((2, 21, 3, 50, 70))
    job = *UNCHANGED, "--in", hyperstack(x, "TZCYX"), "--host-memory", budget
    run(*job, "--out", "out.zarr", "--preview", "zarr.png", ranks=ranks)
    axes, array = image()
    assert [axis["name"] for axis in axes] == list("tczyx")
    assert [axis["type"] for axis in axes] == ["time", "channel", "space", "space", "space"]
    assert_close(array[...], x.swapaxes(1, 2))
    run(*job, "--out", "out.h5", "--preview", "h5.png", ranks=ranks)
    with open("zarr.png", "rb") as reordered, open("h5.png", "rb") as plain:
        assert reordered.read() == plain.read()


def test_colour_samples_are_channels():
    x = values((40, 50, 3), "u1")
    tifffile.imwrite("in.tif", x, photometric="rgb")
    run(*UNCHANGED, "--in", "in.tif", "--out", "out.zarr")
    axes, array = image()
    assert [(axis["name"], axis["type"]) for axis in axes] == [
        ("c", "channel"),
        ("y", "space"),
        ("x", "space"),
    ]
    assert array.attrs["bigfft_axis_roles"][0] == "sample"
    assert_close(array[...], np.moveaxis(x, 2, 0))


def test_a_spectrum_keeps_its_order_and_inverts_to_an_image():
    x = values((6, 3, 10, 11))
    run("--in", hyperstack(x, "ZCYX"), "--axes", "0,2,3", "--out", "k.zarr")
    assert_close(zarr.open("k.zarr/0", mode="r")[...], np.fft.rfftn(x, axes=(0, 2, 3)))
    run("--in", "k.zarr", "--inverse", "--verify", "--out", "out.zarr")
    assert_close(image()[1][...], x.swapaxes(0, 1))


def test_what_is_no_image_does_not_claim_to_be_one():
    save(values((5, 6, 7, 2)), attributes={"element_size_um": [2, 0.5, 0.25]})
    run(*UNCHANGED, "--in", "in.h5", "--axes", "0,1,2", "--out", "out.zarr")
    group = zarr.open_group("out.zarr", mode="r")
    assert "multiscales" not in group.attrs and group["0"].shape == (5, 6, 7, 2)
    assert "OME-Zarr" in refusal("--in", "in.h5", "--axes", "0,1,2", "--out", "k.ome.zarr")
