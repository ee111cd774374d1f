"""PSFs from optics and for each channel, and outputs that look like their inputs."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr
from command import UNCHANGED, assert_close, info, refusal, run, values
from scipy import special

OPTICS = "psf", "--na", 1.2, "--index", 1.33, "--wavelength"
TABLES = [np.outer(colour, np.arange(256)).astype("u1") for colour in ((0, 1, 0), (1, 0, 1))]
NAMES = ['a<b> & "µ" \U0001f52c', "two"]


def hyperstack(x, axes="TZCYX", path="in.tif", byteorder=None, **more):
    described = {"axes": axes, "spacing": 0.2, "unit": "um", **more}
    tifffile.imwrite(path, x, imagej=True, resolution=(10, 10), metadata=described, byteorder=byteorder)
    return path


def imagej(path="out.tif"):
    with tifffile.TiffFile(path) as file:
        return file.imagej_metadata


def test_a_psf_is_airys_across_the_axis_and_a_sinc_along_it():
    run(
        "psf",
        "--na",
        0.1,
        "--index",
        1,
        "--wavelength",
        "0.5um",
        "--dims",
        "21x16x15",
        "--spacing",
        "10um,0.6um,600nm",
        "--out",
        "psf.npy",
    )
    psf = np.load("psf.npy")
    assert psf.sum() == pytest.approx(1) and psf[10, 7, 7] == psf.max()
    turns = 2 * np.pi * 0.1 / 0.5 * 0.6 * np.hypot(*np.ogrid[-7:9, -7:8]) + 1e-9
    assert_close(psf[10] / psf.max(), (2 * special.j1(turns) / turns) ** 2, 1e-3)
    assert_close(
        psf[:, 7, 7] / psf.max(), np.sinc(np.arange(-10, 11) * 10 * (1 - 0.99**0.5) / 0.5) ** 2, 1e-3
    )


@pytest.mark.parametrize("form", ["psf.tif", "psf.npy", "psf.zarr", "0.tif, 1.h5:/data"])
def test_a_hyperstack_takes_two_commands(form):
    movie = 100 + values((2, 8, 2, 20, 24), "u2")
    job = (
        "deconvolve",
        "--in",
        hyperstack(movie),
        "--method",
        "accelerated",
        "--iterations",
        3,
        "--background",
        100,
    )
    singles = "0.tif", "1.h5"
    for name, wavelength in zip(singles, ("520nm", "700nm"), strict=True):
        run(*OPTICS, wavelength, "--like", "in.tif", "--out", name)
    if "," not in form:
        run(*OPTICS, "520nm,700nm", "--like", "in.tif", "--out", form)
    assert "pedestal" not in run(*job, "--psf", form, "--out", "all.npy").stderr
    for channel, name in enumerate(singles):
        run(*job, "--psf", name, "--select", f":,:,{channel}", "--out", "one.npy", "--force")
        assert_close(np.load("all.npy")[:, :, channel], np.load("one.npy"))
    run(*job, "--psf", form, "--select", "1,:,1", "--out", "one.npy", "--force")
    assert_close(np.load("one.npy"), np.load("all.npy")[1, :, 1])


@pytest.mark.parametrize("image", ["in.tif", "in.npy"])
@pytest.mark.parametrize("psfs", ["0.npy,1.npy,2.npy", "all.npy"])
def test_selected_channels_take_their_own_psfs(image, psfs):
    x, each = 100 + values((3, 12, 14), "u2"), np.ones((3, 3, 3))
    hyperstack(x, "CYX")
    np.save("in.npy", x)
    for channel in range(3):
        each[channel, 1, 1] = 2 + 10 * channel
        np.save(f"{channel}.npy", each[channel])
    np.save("all.npy", each)
    job = "deconvolve", "--in", image, "--iterations", 2, "--axes", "-2,-1", "--psf-as-is", "--force"
    run(*job, "--psf", psfs, "--out", "whole.npy")
    for select, index in ("2", 2), ("1:2", np.s_[1:2]), ("1:", np.s_[1:]):
        run(*job, "--psf", psfs, "--select", select, "--out", "part.npy")
        assert_close(np.load("part.npy"), np.load("whole.npy")[index])
    run(*job, "--psf", "1.npy,2.npy", "--select", "1:", "--out", "part.npy")
    assert_close(np.load("part.npy"), np.load("whole.npy")[1:])
    assert "2 PSFs" in refusal(*job, "--psf", "1.npy,2.npy", "--select", "1")


@pytest.mark.parametrize("method", ["accelerated", "wb"])
def test_psfs_of_unlike_sizes_on_ranks_and_through_disk(method):
    hyperstack(values((24, 2, 40, 44), "u2") + 500, "ZCYX")
    run(*OPTICS, "520nm", "--dims", "5x8x7", "--spacing", "0.2um,0.1um,0.1um", "--out", "a.tif")
    run(*OPTICS, "600nm", "--dims", "7x13x13", "--spacing", "0.2um,0.05um,0.05um", "--out", "b.tif")
    job = "deconvolve", "--in", "in.tif", "--method", method, "--iterations", 3
    run(*job, "--psf", "a.tif,b.tif", "--out", "all.npy", "--host-memory", "600K", ranks=2)
    for channel, name in enumerate(("a.tif", "b.tif")):
        run(*job, "--psf", name, "--select", f":,{channel}", "--out", "one.npy", "--force")
        assert_close(np.load("all.npy")[:, channel], np.load("one.npy"), 2e-2 if method == "wb" else 1e-4)


def test_refusals():
    hyperstack(values((6, 2, 9, 9), "u2"), "ZCYX")
    np.save("bare.npy", np.ones((9, 9, 9)))
    hyperstack(np.ones((3, 3, 3, 3), "f4"), "ZCYX", "three.tif")
    job = "deconvolve", "--in", "in.tif", "--iterations", 1, "--psf"
    for psfs in "three.tif", "bare.npy,bare.npy,bare.npy":
        assert "3 PSFs, but in.tif has 2 channels" in refusal(*job, psfs)
    assert "absent.npy" in refusal(*job, "bare.npy,absent.npy")
    assert "above the medium's" in refusal(
        "psf", "--na", 1.4, "--index", 1.33, "--wavelength", "520nm", "--like", "in.tif"
    )
    assert "with its unit" in refusal(*OPTICS, 520, "--like", "in.tif")
    assert "no spacing" in refusal(*OPTICS, "520nm", "--like", "bare.npy")
    assert "3 wavelengths" in refusal(*OPTICS, "400nm,500nm,600nm", "--like", "in.tif")
    assert "smaller than a voxel" in refusal(*OPTICS, "520nm", "--like", "in.tif", "--spacing", "1mm")
    assert "may have" in refusal(*OPTICS, "520nm", "--like", "in.tif", "--dims", "4096^3")
    assert "in.tif" in refusal(*OPTICS, "520nm", "--like", "in.tif", "--out", "in.tif", "--force")


@pytest.mark.parametrize("byteorder", "<>")
def test_imagej_keeps_its_mode_colours_and_labels(byteorder):
    labels = np.array([f"{NAMES[i % 2]} {i}" for i in range(12)]).reshape(2, 3, 2)
    hyperstack(
        values((2, 3, 2, 8, 9), "u2"),
        byteorder=byteorder,
        mode="composite",
        LUTs=TABLES,
        Labels=labels.ravel().tolist(),
    )
    job = *UNCHANGED, "--in", "in.tif", "--out", "out.tif", "--force"
    run(*job)
    assert imagej()["mode"] == "composite" and imagej()["Labels"] == labels.ravel().tolist()
    np.testing.assert_array_equal(imagej()["LUTs"], TABLES)
    run(*job, "--select", "1,1:,1,2:5")
    assert imagej()["Labels"] == labels[1, 1:, 1].tolist()
    with tifffile.TiffFile("out.tif") as file:
        np.testing.assert_array_equal(
            np.reshape(file.pages[0].tags["ColorMap"].value, (3, 256)) >> 8, TABLES[1]
        )
    run("resample", "--in", "in.tif", "--dims", "5x8x9", "--out", "out.tif", "--force")
    assert "Labels" not in imagej() and len(imagej()["LUTs"]) == 2


def test_channels_cross_formats():
    hyperstack(values((3, 2, 8, 9), "u2"), "ZCYX", mode="composite", LUTs=TABLES, Labels=NAMES * 3)
    run(*UNCHANGED, "--in", "in.tif", "--out", "a.ome.tif")
    with tifffile.TiffFile("a.ome.tif") as file:
        assert [
            one["Name"] for one in tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]["Channel"]
        ] == NAMES
    run(*UNCHANGED, "--in", "a.ome.tif", "--out", "b.zarr")
    group = zarr.open_group("b.zarr", mode="r")
    channels = group.attrs["omero"]["channels"]
    assert [(one["label"], one["color"]) for one in channels] == [(NAMES[0], "00FF00"), (NAMES[1], "FF00FF")]
    assert channels[1]["window"]["end"] == group["0"][1].max()
    run(*UNCHANGED, "--in", "b.zarr", "--out", "c.ome.zarr", "--select", "1")
    assert zarr.open_group("c.ome.zarr", mode="r").attrs["omero"]["channels"][0]["label"] == NAMES[1]
    run(*UNCHANGED, "--in", "b.zarr", "--out", "d.tif", "--select", ":,0")
    assert imagej("d.tif")["Labels"] == NAMES and imagej("d.tif")["mode"] == "composite"


def pyramid(x, factors, round_up):
    group, datasets, scale = (
        zarr.open_group("in.zarr", mode="w", zarr_format=3),
        [],
        np.array([1, 0.5, 0.1, 0.1]),
    )
    for level, factor in enumerate([(1, 1, 1, 1), *factors]):
        x = x[tuple(slice(0 if round_up else f - 1, None, f) for f in factor)]
        group.create_array(f"s{level}", data=x, chunks=(1, 8, 32, 32))
        scale = scale * factor
        datasets.append(
            {"path": f"s{level}", "coordinateTransformations": [{"type": "scale", "scale": scale.tolist()}]}
        )
    axes = [
        {"name": "c", "type": "channel"},
        *({"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"),
    ]
    channels = [
        {"label": name, "color": "0000FF", "window": {"min": 0, "max": 9, "start": 0, "end": 9}}
        for name in NAMES
    ]
    group.attrs["ome"] = {
        "version": "0.5",
        "multiscales": [{"axes": axes, "datasets": datasets}],
        "omero": {"channels": channels},
    }
    return group


@pytest.mark.parametrize(("round_up", "ranks"), [(False, 0), (True, 3)])
def test_a_pyramid_is_made_anew(round_up, ranks):
    x, factors = values((2, 21, 75, 70), "u1"), [(1, 1, 2, 2), (1, 2, 3, 3)]
    given = pyramid(x, factors, round_up)
    run(*UNCHANGED, "--in", "in.zarr", "--out", "out.zarr", "--host-memory", "2M", ranks=ranks)
    group = zarr.open_group("out.zarr", mode="r")
    for level, factor in enumerate(factors, 1):
        shape = given[f"s{level}"].shape
        whole = np.pad(x.astype(float), [(0, f) for f in factor], constant_values=np.nan)
        cells = whole[tuple(slice(n * f) for n, f in zip(shape, factor, strict=True))].reshape(
            np.ravel([shape, factor], "F")
        )
        x = np.nanmean(cells, (1, 3, 5, 7))
        assert_close(group[str(level)][...], x)
    scale, shift = json.loads(Path("out.zarr/.zattrs").read_text())["multiscales"][0]["datasets"][2][
        "coordinateTransformations"
    ]
    np.testing.assert_allclose(
        [scale["scale"], shift["translation"]], [[1, 1, 0.6, 0.6], [0, 0.25, 0.25, 0.25]]
    )
    assert info("out.zarr", "--dataset", "2")[0]["shape"] == list(x.shape)
    image = pytest.importorskip("ome_zarr_models").open_ome_zarr(group)
    assert [channel.label for channel in image.attributes.omero.channels] == NAMES
