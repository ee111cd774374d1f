"""Values and axes as the programs that write MRC and HDF5 files mean them."""

import struct
from pathlib import Path

import h5py
import mrcfile
import netCDF4
import numpy as np
import pytest
from command import UNCHANGED, assert_close, assert_reads, info, load, refusal, run, save, values

pytestmark = pytest.mark.filterwarnings("ignore")


def patch(path: str, offset: int, replacement: bytes) -> None:
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(replacement)


def assert_transforms_along(path: str, x: np.ndarray, axes: tuple[int, ...]) -> None:
    run("--in", path, "--out", "out.h5")
    assert_close(load(), np.fft.rfftn(x, axes=axes))


@pytest.mark.parametrize(
    ("flags", "dtype", "origin"), [(0, "u1", -3), (1, "i1", -3), (4, "u1", 3), (5, "i1", 3)]
)
def test_imod_flags_give_the_sign_of_bytes_and_origin(flags: int, dtype: str, origin: int) -> None:
    x = values((5, 6, 7), "i1")
    with mrcfile.new("in.mrc", x) as file:
        file.voxel_size, file.header.origin.x = 2, 3
    patch("in.mrc", 152, b"IMOD" + struct.pack("<i", flags))
    assert_reads("in.mrc", x.view(dtype))
    run(*UNCHANGED, "--in", "in.mrc", "--out", "out.mrc")
    with mrcfile.open("out.mrc") as file:
        assert file.header.origin.item() == (origin, 0, 0)


def test_bytes_whose_header_goes_past_127_are_unsigned() -> None:
    x = 150 + values((5, 6, 7), "u1")
    with mrcfile.new("in.mrc", x.view("i1")) as file:
        file.header.dmin, file.header.dmax = x.min(), x.max()
    assert_reads("in.mrc", x)


@pytest.mark.parametrize(
    ("name", "space_group", "depth", "axes"),
    [
        ("in.mrc", 0, 5, (0, 1, 2)),
        ("in.rec", 1, 5, (0, 1, 2)),
        ("in.mrc", 0, 1, (1, 2)),
        ("in.mrcs", 0, 5, (1, 2)),
        ("in.st", 1, 5, (1, 2)),
        ("in.ali", 0, 5, (1, 2)),
    ],
)
def test_mrc_volumes_and_stacks(name: str, space_group: int, depth: int, axes: tuple[int, ...]) -> None:
    x = values((5, 6, 7))
    with mrcfile.new(name, x) as file:
        file.header.ispg, file.header.mz = space_group, depth
        file.voxel_size = 1.5
    assert_transforms_along(name, x, axes)
    run(*UNCHANGED, "--in", name, "--out", "out.rec")
    with mrcfile.open("out.rec") as file:
        assert file.is_volume() == (len(axes) == 3) and file.voxel_size.item() == (1.5, 1.5, 1.5)


def test_a_stack_of_volumes_is_a_batch() -> None:
    x = values((5, 6, 7, 8))
    mrcfile.write("in.mrc", x)
    assert_transforms_along("in.mrc", x, (1, 2, 3))


def test_an_mrc_file_may_be_padded_but_not_far_too_long() -> None:
    x = values((5, 6, 7))
    mrcfile.write("in.mrc", x)
    Path("padded.mrc").write_bytes(Path("in.mrc").read_bytes().ljust(2048, b"\0"))
    assert_reads("padded.mrc", x)
    mrcfile.write("long.mrc", values((8, 20, 24)))
    patch("long.mrc", 12, struct.pack("<i", 1))
    assert "but 15360 follow" in refusal("--in", "long.mrc")


@pytest.mark.parametrize("order", "<>")
def test_deltavision_is_refused_by_name(order: str) -> None:
    mrcfile.write("in.dv", values((6, 6, 7), order + "i2"))
    patch("in.dv", 96, struct.pack(order + "h", -16224))
    patch("in.dv", 208, bytes(8))
    assert "DeltaVision" in refusal("--in", "in.dv")


def test_minc_is_refused_by_name() -> None:
    with h5py.File("two.mnc", "w") as file:
        file["minc-2.0/image/0/image"] = values((5, 6, 7), "i2")
    with netCDF4.Dataset("one.mnc", "w", format="NETCDF3_CLASSIC") as file:
        for name in "yspace", "xspace":
            file.createDimension(name, 5)
        file.createVariable("image", "i1", ("yspace", "xspace")).signtype = "unsigned"
    for path in "one.mnc", "two.mnc":
        assert "MINC" in refusal("--in", path)


def test_bigdataviewer_is_unsigned() -> None:
    x = 600 * values((6, 8, 10), "u2")
    with h5py.File("in.h5", "w") as file:
        file["s00/resolutions"] = file["s00/subdivisions"] = np.ones((2, 3))
        file.create_dataset("t00000/s00/0/cells", data=x.view("i2"), compression="gzip")
        file["t00000/s00/1/cells"] = x[::2, ::2, ::2].view("i2")
    assert_reads("in.h5", x)
    with h5py.File("in.h5", "a") as file:
        file["s00"].attrs["dataType"] = "int16"
    assert_reads("in.h5", x.view("i2"))


def test_bigdataviewer_has_its_voxel_size_in_xml() -> None:
    with h5py.File("in.h5", "w") as file:
        file["s01/resolutions"] = [[1, 1, 1], [2, 2, 1]]
        file["t00000/s01/0/cells"] = file["t00000/s01/1/cells"] = values((6, 8, 10), "i2")
    setups = "".join(
        f"<ViewSetup><id>{i}</id><voxelSize><unit>µm</unit><size>{size}</size></voxelSize></ViewSetup>"
        for i, size in enumerate(["1 1 1", "0.25 0.5 2.0"])
    )
    with open("in.xml", "w", encoding="utf-8") as xml:
        xml.write(
            f"<SpimData><SequenceDescription><ViewSetups>{setups}</ViewSetups></SequenceDescription></SpimData>"
        )
    for level, spacing in enumerate([[2, 0.5, 0.25], [2, 1, 0.5]]):
        (array,) = info("in.h5", "--dataset", f"t00000/s01/{level}/cells")
        assert array["spacing"] == spacing and array["units"] == ["micrometer"] * 3


@pytest.mark.parametrize("layout", [{}, {"chunks": (4, 8, 8)}, {"chunks": (4, 8, 8), "compression": "gzip"}])
def test_imaris_is_read_without_its_padding(layout: dict[str, object]) -> None:
    def letters(**texts: object) -> dict[str, np.ndarray]:
        return {name: np.array(list(str(text)), "S1") for name, text in texts.items()}

    x = values((5, 11, 13), "u2")
    with h5py.File("in.ims", "w") as file:
        for level, data in enumerate([x, x[:, ::2, ::2]]):
            channel = file.create_group(f"DataSet/ResolutionLevel {level}/TimePoint 0/Channel 0")
            channel.attrs.update(letters(ImageSizeZ=5, ImageSizeY=data.shape[1], ImageSizeX=data.shape[2]))
            channel.create_dataset("Data", (8, 16, 16), "u2", **layout)[tuple(map(slice, data.shape))] = data
        file["Thumbnail/Data"] = np.zeros((4, 16), "u1")
        extents = letters(ExtMin0=1, ExtMax0=7.5, ExtMin1=0, ExtMax1=5.5, ExtMin2=0, ExtMax2=10, Unit="um")
        file.create_group("DataSetInfo/Image").attrs.update(extents)
    assert_reads("in.ims", x)
    finest = "DataSet/ResolutionLevel 0/TimePoint 0/Channel 0/Data"
    assert info("in.ims", "--dataset", finest)[0]["spacing"] == [2, 0.5, 0.5]


def test_ilastik_names_its_axes() -> None:
    x = values((5, 6, 7, 8))
    tags = '{"axes": [{"key": "z"}, {"key": "c"}, {"key": "y"}, {"key": "x"}]}'
    save(x, attributes={"axistags": tags, "element_size_um": [2, 0.5, 0.25]})
    assert info("in.h5")[0]["spacing"] == [2, None, 0.5, 0.25]
    assert_transforms_along("in.h5", x, (0, 2, 3))
