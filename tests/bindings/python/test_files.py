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
    convolved = files.convolve(path, kernel=path, kernel_dataset="kernel", boundary="wrap", **field)
    assert_close(read(convolved), bigfft.convolve(x, x[:3, :3, :3], "wrap"))
    assert_close(read(files.apply(path, function=lambda tile, _: 2 * tile, **field)), 2 * x)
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
    with pytest.raises(ValueError, match="single"):
        files.transform(path, precision="half")
