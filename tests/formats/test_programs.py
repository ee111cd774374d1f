"""`bigfft run`, against NumPy."""

import json
import os
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.fft
import tifffile
import xarray as xr
from command import assert_close, load, refusal, run, save, values, with_fault

ON_DISK = "--host-memory", "1M", "--threads", 1


def results(*words, **options):
    return json.loads(run("run", *words, "--report", "-", **options).stdout)["results"]


def wavenumbers(n, step=1):
    return 2 * np.pi * np.fft.fftfreq(n, step)


@pytest.mark.parametrize(("budget", "ranks"), [((), 0), (ON_DISK, 0), (ON_DISK, 3)])
@pytest.mark.parametrize("writes", [True, False])
def test_stacks_repeated_inputs_and_numbers(budget, ranks, writes):
    u, flat = values((2, 61, 70, 64), "i2"), values((70, 64), "f8")
    text = "a = ifft(1j * k[0] * fft(u[0])); v = stack([a * flat, c * u[-1]]); power = mean(a**2)"
    job = "--in", f"u={save(u)}", "--in", f"flat={save(flat, 'flat.h5')}:/data", "--set", "c=-2.5"
    outputs = ("--out", "v=out.h5", "--out", "a=out.h5") if writes else ()
    found = results(text, *job, *outputs, *budget, ranks=ranks)
    a = np.fft.ifft(1j * wavenumbers(61)[:, None, None] * np.fft.fft(u[0], axis=0), axis=0).real
    assert found == {"power": pytest.approx((a**2).mean())}
    assert set(os.listdir()) == {"in.h5", "flat.h5"} | ({"out.h5"} if writes else set())
    if writes:
        with h5py.File("out.h5") as file:
            assert_close(file["a"][...], a, 1e-12)
            assert_close(file["v"][...], np.stack([a * flat, -2.5 * u[1]]), 1e-12)


@pytest.mark.parametrize("suffix", ["h5", "nc", "npy", "tif", "zarr"])
def test_a_stack_is_read_back_from_any_format(suffix):
    x = values((5, 6, 7))
    run("run", "s = stack([u, 2 * u])", "--in", f"u={save(x)}", "--out", f"s=s.{suffix}")
    run("run", "d = s[1] - 3 * s[0]", "--in", f"s=s.{suffix}", "--out", "d=out.h5")
    assert_close(load(), -x)


def test_the_first_input_gives_axes_spacing_and_metadata():
    x = values((4, 9, 15))
    places = {"time": np.arange(4), "y": 10 + 2.0 * np.arange(9), "x": 0.5 * np.arange(15)}
    xr.Dataset({"u": (tuple(places), x), "v": (tuple(places), -x)}, places).to_netcdf("in.nc")
    job = "w = ifft(1j * k[1] * fft(u - v)); s = stack([u, v])", "--in", "u=in.nc:/u", "--in", "v=in.nc:/v"
    run(
        "run",
        *job,
        "--out",
        "w=out.nc",
        "--out",
        "s=out.nc",
        "--spacing",
        "auto",
        "--select",
        "1:",
        "--preview",
        "w.png",
    )
    with xr.open_dataset("out.nc") as out:
        assert_close(out.w.values, np.fft.ifft(2j * wavenumbers(15, 0.5) * np.fft.fft(x[1:])).real)
        assert out.s.dims[1:] == out.w.dims == ("time", "y", "x")
        assert np.array_equal(out.y, places["y"]) and list(out.time) == [1, 2, 3]
    assert Path("w.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("spacing", ["auto", "-0.25,-0.5"])
def test_a_derivative_follows_falling_coordinates(spacing):
    y, x = np.ix_(-0.25 * np.arange(8), -0.5 * np.arange(12))
    phase = np.pi * (y + x / 3)
    xr.Dataset({"u": (("y", "x"), np.sin(phase))}, {"y": y.ravel(), "x": x.ravel()}).to_netcdf("in.nc")
    text = "w = ifft(1j * (k[0] + 6 * k[1]) * fft(u)) + x[0]"
    run("run", text, "--in", "u=in.nc", "--out", "w=out.h5", "--spacing", spacing)
    assert_close(load("out.h5"), 3 * np.pi * np.cos(phase) + y, 1e-12)


@pytest.mark.parametrize(("dtype", "kind"), [("f4", "dft"), ("c8", "dft"), ("f4", "dct2")])
def test_spectra_invert_and_are_inputs(dtype, kind):
    x = values((6, 7, 9), dtype)
    text = "s = fft(u); pair = stack([s, 2 * s]); power = abs(s)**2"
    outputs = "--out", "s=s.h5", "--out", "pair=pair.h5", "--out", "power=power.h5"
    run("run", text, "--in", f"u={save(x)}", "--kind", kind, *outputs)
    run("--inverse", "--in", "pair.h5", "--out", "out.h5")
    assert_close(load(), np.stack([x, 2 * x]))
    run("run", "u = ifft(s + pair[1])", "--in", "s=s.h5", "--in", "pair=pair.h5", "--out", "u=back.h5")
    assert_close(load("back.h5"), 3 * x)
    forward = scipy.fft.dctn if kind == "dct2" else np.fft.rfftn if dtype == "f4" else np.fft.fftn
    run("run", "p = 1 * power", "--in", "power=power.h5", "--out", "p=p.h5")
    assert_close(load("p.h5"), abs(forward(x)) ** 2)


def test_a_spectrum_of_another_norm_is_refused():
    run("--in", save(values((6, 8))), "--out", "s.h5", "--norm", "ortho")
    assert "norm" in refusal("run", "u = ifft(s)", "--in", "s=s.h5", "--out", "u=u.h5")


def test_a_spectrum_that_no_attributes_describe_is_a_plain_array():
    x = values((6, 8))
    assert (
        "plain array"
        in run("run", "s = fft(u)", "--in", f"u={save(x)}", "--out", "s=out.h5", "--axes", "1,0").stderr
    )
    assert_close(load(), np.fft.rfftn(x, axes=(1, 0)))
    assert "spectrum" in refusal("run", "u = ifft(s)", "--in", "s=out.h5", "--out", "u=u.h5")


def test_modes_missing_cells_and_the_output_type():
    x = values((8, 10))
    x[2, 3] = np.nan
    job = "a = ifft(fft(u)) + 200", "--in", f"u={save(x)}", "--out", "a=out.h5", "--modes", "1,1"
    assert "--missing" in refusal("run", *job)
    run("run", *job, "--missing", 0, "--out-type", "uint8")
    assert load().dtype == "u1" and (load() == round(np.nan_to_num(x).mean() + 200)).all()


def test_numbers_are_printed_and_reported():
    text = "a = 2 * z; shape = 0 / zero; edges = linspace(0, 1, 3); yes = zero < 1; turned = edges * 1j"
    job = text, "--set", "z=(1e-1-2j)", "--set", "zero=0"
    printed = run("run", *job).stdout.splitlines()
    assert printed[:4] == ["a = (0.2-4j)", "shape = nan", "edges = [0, 0.5, 1]", "yes = True"]
    turned = [{"real": 0, "imag": part} for part in (0, 0.5, 1)]
    assert results(*job) == dict(
        a={"real": 0.2, "imag": -4}, shape=None, edges=[0, 0.5, 1], yes=True, turned=turned
    )
    assert results("s = sum(x[0] + x[1])", "--dims", "2x3") == {"s": 9}


@pytest.mark.parametrize("out", ["p.nc", "p.zarr"])
def test_a_power_has_its_frequencies(out):
    coordinates = {"time": [3, 4], "y": 0.5 * np.arange(6), "x": 0.25 * np.arange(7)}
    xr.DataArray(values((2, 6, 7)), coordinates, name="u").to_netcdf("in.nc")
    run("run", "p = abs(fft(u))**2", "--in", "u=in.nc", "--out", f"p={out}")
    with xr.open_dataarray(out, engine="zarr" if out == "p.zarr" else None) as power:
        assert power.dims == ("time", "freq_y", "freq_x") and list(power.time) == [3, 4]
        assert_close(power.freq_y.values, np.fft.fftfreq(6, 0.5))
        assert_close(power.freq_x.values, np.fft.rfftfreq(7, 0.25))


def test_what_would_have_no_effect_is_named():
    assert "--out NAME=FILE" in refusal("run", "a = noise(1)", "--dims", "4x4")
    assert "warning: the program never reads 'dtt'" in run("run", "dt = 1", "--set", "dtt=2").stderr


def test_a_killed_loop_is_continued_only_with_the_same_numbers():
    x = values((60, 71, 83))
    Path("steps.py").write_bytes(b"\xef\xbb\xbffor _ in range(3):\r\n    u = c * ifft(fft(u))\r\n")
    job = (
        "run",
        "--file",
        "steps.py",
        "--in",
        f"u={save(x)}",
        "--out",
        "u=out.h5",
        *ON_DISK,
        "--resume",
        "--force",
    )
    run(*job, "--set", "c=1", **with_fault("none", 0))
    run(*job, "--set", "c=2", status=-signal.SIGKILL, **with_fault("kill", os.path.getsize("calls") // 2))
    assert "changed" in run(*job, "--set", "c=3", status=2).stderr
    assert json.loads(run(*job, "--set", "c=2", "--report", "-").stdout)["resumed_tiles"] > 0
    assert_close(load(), 8 * x)


SETTLING = """
top = max(u)
for i in range(50):
    new = ifft(fft(u + sin(i) * cos(x[0]) / 4**i) / (1 + abs(k)**2)); change = max(abs(new - u)) / top
    u = new / sqrt(mean(new**2))
    if (i > 1) & (change < 1): break
for _ in range(2):
    u = ifft(fft(tanh(u - mean(u))) * exp(-abs(k)))
"""
BY_BATCH = "for _ in range(2): u = ifft(fft(tanh(u)) * exp(-abs(k)))\ntotal = sum(u); top = max(u)"

ONE_PASS = "u = 2 * u; total = sum(u); least = min(u)"


@pytest.mark.parametrize("ranks", [0, 2])
@pytest.mark.parametrize(
    ("text", "shape"), [(SETTLING, (20, 41, 53)), (BY_BATCH, (12, 21, 22, 23)), (ONE_PASS, (600, 4, 40, 50))]
)
def test_a_stopped_program_goes_on_with_its_sums(text, shape, ranks):
    job = text, "--in", f"u={save(values(shape))}", "--out", "u=out.h5", "--axes", "-3,-2,-1", "--force"
    job += "--host-memory", "400K", "--threads", 1, "--resume"
    wanted, array = results(*job, ranks=ranks, **with_fault("none", 0)), load()
    calls = os.path.getsize("calls") // max(1, ranks)
    for stop in [calls // 2] if ranks else [calls // 2, calls * 2 // 3]:
        fault = with_fault("fail" if ranks else "kill", stop)
        assert run("run", *job, status=None, ranks=ranks, **fault).returncode != 0
        report = json.loads(run("run", *job, "--report", "-", ranks=ranks).stdout)
        assert report["resumed_tiles"] > 0 and report["results"] == wanted and (load() == array).all()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["w = u + dims"], "line 1, column 9"),
        (["w = u + dims"], "'dims'"),
        (["w = `force`"], "w = ?force?\n"),
        (["dt = 1; w = dt * u", "--set", "dt=2"], "replaces the value"),
        (["in.h5"], "use --file"),
        (["v = u"], "never assigned"),
        (["w = max(u)"], "is a number"),
        (["w = log(u)"], "'w' is not finite"),
        (["w = u", "--in", "in.h5"], "NAME=FILE"),
        (["w = u", "--in", "u=in.h5"], "twice"),
        (["w = u", "--set", "a=b"], "finite number"),
        (["w = u", "--set", "a=1", "--set", "a=2"], "already"),
        (["w = u", "--file", "in.h5"], "not both"),
        (["w = u", "--dims", "3x3"], "3x3"),
        (["w = u", "--report", "w.nc"], "reads or writes"),
        (["w", "=", "u"], "in quotes"),
        (["--file", "absent.py"], "absent.py"),
        (["--file", "."], "cannot read"),
        ([], "no program"),
    ],
)
def test_mistakes_are_named(words, said):
    assert said in refusal("run", *words, "--in", f"u={save(values((6, 7)))}", "--out", "w=w.nc:/w")


def test_two_outputs_cannot_share_a_file_of_one_array():
    given = "--in", f"u={save(values((6, 7)))}", "--out", "v=a.npy", "--out", "w=./a.npy"
    assert "a.npy can hold only one array" in refusal("run", "v = u; w = 2 * u", *given)


@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize("photometric", ["rgb", "minisblack"])
def test_the_layers_of_a_picture_are_its_colours_or_bands(planes, photometric):
    rgb = values((3, 20, 24), "u1")
    stored = rgb if planes == "separate" else np.moveaxis(rgb, 0, -1)
    tifffile.imwrite("in.tif", stored, photometric=photometric, planarconfig=planes)
    text = "gap = u[0] - u[-1]; bgr = stack([u[2], u[1], u[0]])"
    run("run", text, "--in", "u=in.tif", "--out", "gap=out.h5", "--out", "bgr=out.tif")
    assert (load() == 1.0 * rgb[0] - rgb[2]).all() and (tifffile.imread("out.tif") == rgb[::-1]).all()


def test_outputs_share_a_file_under_any_spelling():
    job = "a = c * u; b = 2 * u", "--in", f"u={save(values((4, 6), 'f8'))}", "--set", "c=1+0j"
    run("run", *job, "--out", "a=out.h5", "--out", "b=./out.h5")
    with h5py.File("out.h5") as file:
        assert (file["a"].dtype, file["b"].dtype) == (np.complex128, np.float64)


@pytest.mark.parametrize("out", ["out.h5", "out.nc", "out.zarr"])
def test_greek_names(out):
    u = values((6, 8), "f8")
    given = "--in", f"θ={save(u, 'u.npy')}", "--set", "Δt=2", "--out", f"ψ={out}", "--out", f"φ={out}"
    assert results("ψ = -Δt * θ; φ = θ; Σ = max(ψ)", *given) == {"Σ": -2 * u.min()}
    assert results("Σ = min(a)", "--in", f"a={out}:/ψ") == {"Σ": -2 * u.max()}
