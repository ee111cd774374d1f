import logging

import h5py
import numpy as np
import pytest
from support import assert_close, noise

import bigfft
from bigfft import files

pytestmark = pytest.mark.skipif(not files.available, reason="built without file support")


def read(result):
    with h5py.File(result.output) as file:
        return file["data"][...]


@pytest.fixture
def x():
    return noise((24, 20, 15))


@pytest.fixture
def path(tmp_path, x):
    with h5py.File(tmp_path / "é x.h5", "w") as file:
        file["field"] = x
        file["kernel"] = x[:3, :3, :3]
    return tmp_path / "é x.h5"


def test_there_and_back(path, x, caplog):
    with caplog.at_level(logging.INFO, "bigfft"):
        forward = files.transform(path, dataset="field", norm="ortho", verify=True, device_memory="32K")
    assert "field" in caplog.text
    assert (forward.output.name, forward.input_shape, forward.axes) == ("é x.fft.h5", x.shape, (0, 1, 2))
    assert forward.report.error < 1e-14
    assert_close(read(forward), np.fft.rfftn(x, norm="ortho"))
    assert_close(read(files.transform(str(forward.output), path.with_name("back.h5"), inverse=True)), x)


def test_operations_match_those_on_arrays(path, x):
    field = {"dataset": "field", "force": True}
    assert_close(read(files.filter(path, gaussian=1, spacing=2, **field)), bigfft.filter(x, gaussian=0.5))
    assert_close(read(files.poisson(path, axes=(0, 2), **field)), bigfft.poisson(x, axes=(0, 2)))
    convolved = files.convolve(path, path, "wrap", kernel_dataset="kernel", **field)
    assert_close(read(convolved), bigfft.convolve(x, x[:3, :3, :3], "wrap"))
    assert_close(read(files.apply(path, lambda tile, _: 2 * tile, **field)), 2 * x)
    assert_close(files.spectrum(path, bins=5, **field).spectrum.total, bigfft.spectrum(x, 5).total)


def test_a_stopped_run_leaves_no_output(tmp_path):
    files.generate(tmp_path / "v.h5", (64, 64, 64), seed=3)

    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        files.transform(tmp_path / "v.h5", host_memory="512K", progress=stop)
    assert not (tmp_path / "v.fft.h5").exists()
    assert (
        files.transform(tmp_path / "v.h5", host_memory="512K", resume=True, verify=True).report.error < 1e-5
    )


def test_mistakes_raise(path):
    with pytest.raises(FileNotFoundError):
        files.transform(path.with_name("absent.h5"))
    with pytest.raises(ValueError, match="kernel"):
        files.transform(path)
    with pytest.raises(ValueError, match="input"):
        files.transform(path, path, dataset="field", force=True)
    with pytest.raises(TypeError, match="datset"):
        files.transform(path, datset="field")
    with pytest.raises(TypeError, match="bogus"):
        files.transform(path, bogus=None)
    with pytest.raises(TypeError, match="kernel must be the path"):
        files.convolve(path, np.ones((3, 3, 3)))
    with pytest.raises(TypeError, match="spacing"):
        files.filter(path, lowpass=(1, 2, 3))
    with pytest.raises(ValueError, match="single"):
        files.transform(path, precision="half")


def test_keywords_are_the_commands_and_take_any_truth_value(tmp_path):
    files.generate(out=tmp_path / "v.h5", dims=(8, 6), out_dataset="v", force=np.True_, seed=np.int64(1))
    result = files.transform(
        tmp_path / "v.h5",
        out=tmp_path / "w.h5",
        dataset="v",
        out_dataset="w",
        full=1,
        shift=np.False_,
        force=np.True_,
    )
    with h5py.File(tmp_path / "v.h5") as given, h5py.File(result.output) as written:
        assert_close(written["w"][...], np.fft.fftn(given["v"][...]))
    assert (
        len(files.spectrum(tmp_path / "v.h5", plot=None, scratch=None, bins=np.int8(2)).spectrum.modes) == 3
    )


def test_an_existing_output_is_kept(path):
    taken = files.transform(path, dataset="field").output
    for call in lambda: files.transform(path, dataset="field"), lambda: files.generate(taken, (4, 4)):
        with pytest.raises(FileExistsError, match="force=True") as caught:
            call()
        assert caught.value.filename == str(taken)


def test_messages_name_keywords(path, caplog):
    with pytest.raises(ValueError, match="`real` needs `inverse`"):
        files.transform(path, real=True)
    with pytest.raises(ValueError, match="`kernel_dataset`"):
        files.convolve(path, path, dataset="field")
    files.generate(path.with_name("rgb.h5"), (32, 32, 3))
    with caplog.at_level(logging.INFO, "bigfft"):
        files.transform(path.with_name("rgb.h5"))
    assert [record.levelname for record in caplog.records] == ["INFO", "WARNING"]
    assert "`axes`" in caplog.messages[1]

    def refuse(*_):
        raise ValueError("my own --option")

    with pytest.raises(ValueError, match="my own --option"):
        files.apply(path, refuse, dataset="field")


def test_values_for_axes_out_of_order_are_ambiguous(path, x):
    field = {"dataset": "field", "force": True}
    for axes in (2, 0), (-1, 0), (2, -3), (-1, -3):
        with pytest.raises(ValueError, match=r"spacing.*ambiguous"):
            files.poisson(path, axes=axes, spacing=(1, 5), **field)
    with pytest.raises(ValueError, match=r"dims.*ambiguous"):
        files.transform(path, axes=(1, 0), dims=(8, 9), resize=True, **field)
    for axes, spacing in ((0, -1), (1, 5)), ((-3, 2), (1, 5)), ((2, 0), (5, 5)):
        expected = bigfft.poisson(x, axes=axes, spacing=spacing)
        assert_close(read(files.poisson(path, axes=axes, spacing=spacing, **field)), expected)
    assert_close(read(files.transform(path, axes=(2, 0), **field)), np.fft.rfftn(x, axes=(0, 2)))


def test_apply_keeps_whole_axes(path, x):
    result = files.apply(path, lambda tile, _: tile.cumsum(0), dataset="field", axes=(1, 2), whole_axes=0)
    assert_close(read(result), x.cumsum(0))


def test_apply_keeps_short_batches_whole(path, x):
    def centred(tile, _):
        return tile - tile.mean(2, keepdims=True)

    result = files.apply(path, centred, dataset="field", axes=(0, 1), device_memory="32K")
    assert_close(read(result), x - x.mean(2, keepdims=True))


def test_axes_have_names(path):
    with h5py.File(path, "a") as file:
        for axis, name in zip(file["field"].dims, ("time", "y", "x"), strict=True):
            axis.label = name
    for axes, expected in (None, (1, 2)), ("t", (0,)), ("t, x", (0, 2)), (("x", 1), (1, 2)):
        assert files.transform(path, dataset="field", axes=axes, dry_run=True).axes == expected


def test_imaging_options_reach_the_job(path, x):
    field = {"dataset": "field", "force": True}
    resampled = files.resample(path, (12, 30, 15), boundary="reflect", **field)
    assert_close(read(resampled), bigfft.resample(x, (12, 30, 15), boundary="reflect"))
    image, psf = np.abs(x), np.zeros((3, 3, 3))
    psf[0, 1, 1] = 1
    with h5py.File(path, "w") as file:
        file["field"], file["psf"] = image, psf
    for as_is in False, True:
        result = files.deconvolve(path, path, 1, "wrap", psf_dataset="psf", psf_as_is=as_is, **field)
        assert_close(read(result), np.roll(image, int(as_is), 0))
    with pytest.raises(ValueError, match="`restart`"):
        files.transform(path, restart=True, resume=True, **field)


def sum_and_slope(shape, on_tiles=lambda: None):
    def combine(tiles, index):
        on_tiles()
        return [tiles[0] + tiles[1], 2j * np.pi * np.fft.fftfreq(shape[0])[index[0], None, None] * tiles[0]]

    steps = bigfft.Pipeline(shape, "f8")
    for part in steps.map(combine, [steps.forward(steps.input()) for _ in range(2)], outputs=2):
        steps.output(steps.inverse(part))
    return steps


def test_a_pipeline_goes_from_files_to_files(path, x, tmp_path):
    np.save(tmp_path / "y.npy", x**2)
    steps, inputs = sum_and_slope(x.shape), [f"{path}:/field", tmp_path / "y.npy"]
    result = files.pipeline(steps, inputs, [f"{tmp_path}/out.h5:/sum", f"{tmp_path}/out.h5:/slope"])
    with h5py.File(result.output) as file:
        for name, expected in zip(
            ("sum", "slope"), bigfft.Context(backend="cpu").plan(steps)(x, x**2), strict=True
        ):
            assert_close(file[name][...], expected)
    assert sum(one.disk_bytes for one in result.report.passes) == 4 * x.nbytes
    assert sum(one.link_bytes for one in result.report.passes) == 0

    a, b = tmp_path / "a.npy", tmp_path / "b.npy"
    np.save(tmp_path / "taken.npy", x)
    for reads, writes, error, text in [
        (inputs, [a, a], ValueError, "a.npy"),
        (inputs, a, ValueError, "2 outputs"),
        (inputs, [a, tmp_path / "taken.npy"], FileExistsError, "force"),
        ([inputs[0], f"{tmp_path}/absent.h5:/x"], [a, b], FileNotFoundError, "absent.h5"),
        ([inputs[0], x], [a, b], TypeError, "inputs must be the path"),
    ]:
        with pytest.raises(error, match=text):
            files.pipeline(steps, reads, writes)
        assert not a.exists()


def test_a_pipeline_resumes(tmp_path):
    x, stop = noise((48, 40, 44)), [True]
    np.save(tmp_path / "x.npy", x)

    def interrupt():
        if stop:
            raise KeyboardInterrupt

    outputs = [tmp_path / "sum.npy", tmp_path / "slope.npy"]
    job = sum_and_slope(x.shape, interrupt), [tmp_path / "x.npy"] * 2, outputs
    with pytest.raises(KeyboardInterrupt):
        files.pipeline(*job, host_memory="600K")
    assert not any(output.exists() for output in outputs)
    stop.clear()
    assert files.pipeline(*job, host_memory="600K", resume=True).report.resumed_tiles > 0
    assert_close(np.load(outputs[0]), 2 * x)


def test_a_report_has_the_results(path):
    report = files.correlate(path, dataset="field").report
    assert report.results["shift"].tolist() == [0, 0, 0]
    assert "shift 0,0,0" in report.messages[0]
    assert (
        files.plan(dims=(512, 512, 512), dtype="f8", host_memory="64M").report.memory.host_bytes <= 64 << 20
    )


def test_parts_types_and_spacing(path, x, tmp_path):
    with h5py.File(path, "a") as file:
        file["field"].attrs["element_size_um"] = [2, 1, 0.5]
    assert [array.name for array in files.info(path)] == ["/field", "/kernel"]
    part = {"dataset": "field", "select": np.s_[3, ..., -8:]}
    (array,) = files.info(path, **part)
    assert (array.shape, array.type, array.spacing) == ((20, 8), x.dtype.name, (1, 0.5))

    result = files.filter(path, tmp_path / "out.npy", gaussian=0.5, spacing="auto", **part)
    assert_close(np.load(result.output), bigfft.filter(x[3, :, -8:], gaussian=0.5, spacing=(1, 0.5)))
    with pytest.raises(ValueError, match="step 1"):
        files.info(path, dataset="field", select=np.s_[::2])


def test_raw_pairs_are_read_and_integers_are_clipped(tmp_path):
    raw = tmp_path / "in.raw"
    np.array([0, 300, -2, 5, 7], ">i2").tofile(raw)
    stored = {"stored_as": ">i2", "offset": 2, "dims": (2, 2)}
    assert read(files.transform(raw, as_complex=True, **stored)).tolist() == [305 + 5j, 295 - 9j]
    result = files.filter(raw, gaussian=0, out_type=np.uint8, **stored)
    assert (read(result).tolist(), result.clipped) == ([[255, 0], [5, 7]], 2)
