import numpy as np
import pytest
import scipy.fft
from support import assert_close, noise

import bigfft

xarray = pytest.importorskip("xarray")
pytestmark = pytest.mark.skipif(not bigfft.files.available, reason="built without file support")


@pytest.fixture
def field():
    coordinates = {
        "time": np.datetime64("2020-01-01", "ns") + np.timedelta64(6, "h") * np.arange(4),
        "y": ("y", 5 - 0.25 * np.arange(6), {"units": "km", "long_name": "northing"}),
        "x": ("x", 1000 + 100.0 * np.arange(7), {"units": "m"}),
        "area": (("y", "x"), np.ones((6, 7))),
        "level": 3,
    }
    attributes = {"units": "K", "source": "model", "actual_range": (-3, 3)}
    return xarray.DataArray(noise((4, 6, 7)), coordinates, ("time", "y", "x"), "t", attributes)


def test_a_spectrum_has_frequencies_and_goes_back(field):
    spectrum = bigfft.rfftn(field.chunk(y=2))
    assert spectrum.dims == ("time", "freq_y", "freq_x") and spectrum.name == "t" and spectrum.level == 3
    assert_close(spectrum.values, np.fft.rfftn(field.values, axes=(1, 2)))
    assert_close(spectrum.freq_y.values, np.fft.fftfreq(6, -0.25))
    assert_close(spectrum.freq_x.values, np.fft.rfftfreq(7, 100))
    assert spectrum.freq_y.units == "1/km" and spectrum.attrs == {"units": "K", "source": "model"}
    back = bigfft.irfftn(spectrum * 1)
    xarray.testing.assert_allclose(back, field.drop_vars("area"))
    assert back.y.attrs == field.y.attrs


@pytest.mark.parametrize("axes", [("x", "time"), "t,y", ["y"], (-1, "y")])
def test_any_axes_go_there_and_back(field, axes):
    field = field.drop_vars("area")
    for there, back in ("rfftn", "irfftn"), ("fftn", "ifftn"), ("dctn", "idctn"), ("dstn", "idstn"):
        spectrum = getattr(bigfft, there)(field, axes=axes)
        xarray.testing.assert_allclose(getattr(bigfft, back)(spectrum).real, field)


def test_a_wave_is_found_at_its_frequency(field):
    wave = np.exp(2j * np.pi * field.y / 1.5)
    assert abs(bigfft.fftn(wave)).idxmax() == pytest.approx(1 / 1.5)
    for family, type in (family for name in ("dct", "dst") for family in [(name, n) for n in range(1, 5)]):
        line = getattr(scipy.fft, f"i{family}")(np.arange(7) == 2, type)
        frequency = getattr(bigfft, f"{family}n")(field.x.copy(data=line), type).idxmax().item()
        assert line[1] + line[3] == pytest.approx(2 * np.cos(2 * np.pi * frequency * 100) * line[2])


def test_an_inverse_refuses_other_frequencies(field):
    spectrum = bigfft.rfftn(field)
    for call in lambda: bigfft.irfftn(spectrum.sortby("freq_y")), lambda: bigfft.ifftn(spectrum):
        with pytest.raises(ValueError, match="not the frequencies"):
            call()
    turned = bigfft.irfftn(spectrum.transpose("freq_x", ...))
    assert_close(turned.values, field.transpose("x", ...).values)


def test_spacing_and_axes_are_as_a_files(field):
    x = field.values
    potential = bigfft.poisson(field, axes=("x", "y"))
    assert_close(potential.values, bigfft.poisson(x, axes=(1, 2), spacing=(250, 100)))
    assert potential.attrs == {"source": "model"} and potential.coords.equals(field.coords)
    assert_close(bigfft.poisson(field, spacing=1).values, bigfft.poisson(x, axes=(1, 2)))
    smooth = bigfft.filter(field, gaussian=1)
    assert_close(smooth.values, bigfft.filter(x, gaussian=1, axes=(1, 2)))
    assert smooth.units == "K"
    assert_close(
        bigfft.filter(field, gaussian=250, spacing="auto").values, bigfft.filter(x, gaussian=(0, 1, 2.5))
    )
    assert_close(bigfft.filter(field, gaussian=(1, 0, 2)).values, bigfft.filter(x, gaussian=(1, 0, 2)))
    assert bigfft.spectrum(field).frequency[-1] == pytest.approx(0.5 / 250)


def test_doubts_are_refused(field):
    for words, call in {
        "uneven": lambda: bigfft.poisson(field.isel(x=[0, 1, 3])),
        "do not convert": lambda: bigfft.poisson(field, axes=("time", "x")),
        "no axis": lambda: bigfft.fftn(field, axes="z"),
        "channels": lambda: bigfft.filter(xarray.DataArray(np.ones((32, 32, 3))), gaussian=1),
        "times as wide": lambda: bigfft.convolve(field, field[0, :3, ::2]),
        "other way": lambda: bigfft.correlate(field, field[:, ::-1]),
    }.items():
        with pytest.raises(ValueError, match=words):
            call()


def test_other_arrays_go_by_their_names(field):
    kernel = field[0, :3, :2]
    wanted = bigfft.convolve(field.values, kernel.values, axes=(1, 2))
    assert_close(bigfft.convolve(field, kernel.T).values, wanted)
    correlation, peak = bigfft.correlate(field, field.roll(x=2).T)
    assert peak.shift == (0, -2) and correlation.x.values[1] == 100


def test_lengths_may_have_units(field):
    for given, bare in [
        ({"gaussian": "0.25km"}, {"gaussian": 250}),
        ({"gaussian": ("0.5km", "100m"), "axes": ("x", "y")}, {"gaussian": (100, 500)}),
        ({"gaussian": (0, "500m", "0.1km")}, {"gaussian": (500, 100)}),
        ({"lowpass": "0.4km", "highpass": "1000m"}, {"lowpass": 1 / 400, "highpass": 1 / 1000}),
    ]:
        wanted = bigfft.filter(field.values, axes=(1, 2), spacing=(250, 100), **bare)
        assert_close(bigfft.filter(field, **given).values, wanted)
    for array, given, message in [
        (field, {"gaussian": "2s"}, "does not convert"),
        (field, {"lowpass": "0m"}, "above 0"),
        (field, {"lowpass": "400m", "highpass": 0.001}, "both"),
        (field, {"gaussian": "2m", "spacing": 1}, "no unit"),
        (field.drop_vars(["x", "y"]), {"gaussian": "2m"}, "coordinates with"),
    ]:
        with pytest.raises(ValueError, match=message):
            bigfft.filter(array, **given)


def test_plans_and_programs_label_their_results(field):
    context = bigfft.Context()
    forward = context.plan(field.shape, "f8", (1, 2), modes=(3, 4))
    assert_close(forward(field).freq_y.values, np.array([0, 1, -1]) / (6 * -0.25))
    assert forward.inverted()(forward(field)).x.equals(field.x)
    assert context.plan_filter(field.shape, "f8", gaussian=1)(field).coords.equals(field.coords)
    text = "slope = ifft(1j * k[1] * fft(u[0] + v)); s = fft(v); both = stack([v, v])"
    inputs = {"u": xarray.concat([field, field], "part"), "v": field.T}
    found = bigfft.run(text, inputs, ["slope", "s", "both"], spacing="auto")
    wanted = np.fft.irfft(4j * np.pi * np.fft.rfftfreq(7, 100) * np.fft.rfft(field.values), 7)
    assert_close(found["slope"].values, wanted)
    assert found["slope"].coords.equals(field.coords) and found["both"].dims == ("component", *field.dims)
    xarray.testing.assert_allclose(found["s"], bigfft.rfftn(field))
    falling = bigfft.run("s = ifft(2j * k[1] * fft(u))", {"u": field[..., ::-1]}, ["s"], spacing="auto")
    assert_close(falling["s"].values, wanted[..., ::-1])


@pytest.mark.parametrize("suffix", ["nc", "zarr"])
def test_files_give_the_same(field, tmp_path, suffix):
    field = field.drop_vars(["area", "level"])
    field.to_netcdf(source := tmp_path / "in.nc")

    def opened(result):
        options = (
            {"auto_complex": True}
            if result.output.suffix == ".nc"
            else {"engine": "zarr", "consolidated": True}
        )
        return xarray.load_dataarray(result.output, **options)

    for name, options, wanted in [
        ("half", {"norm": "ortho"}, bigfft.rfftn(field, norm="ortho")),
        ("dates", {"axes": "t"}, bigfft.rfftn(field, axes="t")),
        ("sines", {"kind": "dst1"}, bigfft.dstn(field, 1)),
        (
            "moved",
            {"full": True, "shift": True},
            bigfft.fftn(field).sortby("freq_x").roll(freq_y=3, roll_coords=True),
        ),
    ]:
        result = bigfft.files.transform(source, tmp_path / f"{name}.{suffix}", **options)
        xarray.testing.assert_allclose(opened(result), wanted)
        back = bigfft.files.transform(result.output, tmp_path / f"{name}-back.{suffix}", inverse=True)
        xarray.testing.assert_allclose(opened(back).real, field)
        if name in ("half", "dates"):
            xarray.testing.assert_allclose(bigfft.irfftn(opened(result)), field)
    for boundary in "wrap", "reflect":
        result = bigfft.files.resample(
            source, (9, 4), out=tmp_path / f"{boundary}.{suffix}", boundary=boundary
        )
        xarray.testing.assert_allclose(opened(result), bigfft.resample(field, (9, 4), boundary=boundary))


@pytest.mark.parametrize("route", ["memory", "s.nc", "s.zarr", "s.h5"])
def test_an_inverse_has_the_very_coordinates_of_its_field(route, tmp_path, monkeypatch):
    """Or else xarray would drop cells from their difference."""
    monkeypatch.chdir(tmp_path)
    coordinates = {
        "z": [0, 1, 3, 7.5],
        "y": (10 - 0.1 * np.arange(8)).astype("f4"),
        "x": np.linspace(0.3, 1, 1999),
    }
    field = xarray.DataArray(noise((4, 8, 1999)), coordinates, name="t")
    if route == "memory":
        xarray.testing.assert_allclose(bigfft.irfftn(2 * bigfft.rfftn(field)) - field, field)
        return
    field.to_netcdf("field.nc")
    bigfft.files.transform("field.nc", route)
    bigfft.files.transform(route, "back.nc", inverse=True)
    backs = [xarray.load_dataarray("back.nc")]
    if route == "s.nc":
        backs.append(bigfft.irfftn(xarray.load_dataarray(route, auto_complex=True)))
    for back in backs:
        assert_close((2 * back - field).values, field.values)


@pytest.mark.parametrize("place", ["memory", "opened", "paths"])
@pytest.mark.parametrize("out", [None, "w.npy"])
def test_a_programs_inputs_repeat_along_the_dimensions_that_they_lack(place, out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    u = xarray.DataArray(noise((6, 6, 6)), dims=("time", "y", "x"))
    data = xarray.Dataset(
        {"row": u[0, :, 0], "u": u, "mean": u.mean("y"), "pair": (("n", "y"), noise((2, 6)))}
    )
    data.to_netcdf("in.nc")
    with xarray.open_dataset("in.nc") as opened:
        inputs = {"memory": data, "opened": opened, "paths": {name: f"in.nc:/{name}" for name in data}}[place]
        got = bigfft.run("w = fft(u * row - mean + pair[1])", dict(inputs), {"w": out})["w"]
    wanted = np.fft.rfftn((u * data["row"] - data["mean"] + data["pair"][1]).values, axes=(1, 2))
    assert_close(np.load(out) if out else np.asarray(got), wanted)


def test_a_saved_spectrum_is_inverted_only_as_its_frequencies_allow(field, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bigfft.rfftn(field).to_netcdf("half.nc", auto_complex=True)
    bigfft.fftn(field).roll(freq_y=3, freq_x=3, roll_coords=True).to_netcdf("shifted.nc", auto_complex=True)
    for name, options in {"half.nc": {"real": True, "dims": (6, 7)}, "shifted.nc": {"shift": True}}.items():
        with pytest.raises(ValueError, match=next(iter(options))):
            bigfft.files.transform(name, "back.npy", inverse=True, force=True)
        bigfft.files.transform(name, "back.npy", inverse=True, force=True, **options)
        assert_close(np.load("back.npy"), field.values)


@pytest.mark.parametrize("path", ["out.nc", "out.zarr"])
def test_a_programs_output_files_get_the_coordinates(field, path, tmp_path):
    out = tmp_path / path
    text = "slope = ifft(1j * k[0] * fft(u)); power = abs(fft(u))**2; twice = 2 * u; s = fft(u)"
    wanted = bigfft.run(text, {"u": field}, ["slope", "power", "twice", "s"], spacing="auto")
    outputs = {"slope": out, "power": tmp_path / "power.nc", "twice": None, "s": None}
    found = bigfft.run(text, {"u": field}, outputs, spacing="auto")
    for name in "twice", "s":
        xarray.testing.assert_allclose(found[name], wanted[name])
    for name in "slope", "power":
        (saved,) = xarray.load_dataset(outputs[name]).values()
        xarray.testing.assert_allclose(saved, wanted[name].reset_coords(drop=True))
    assert xarray.load_dataset(out).y.attrs.items() >= field.y.attrs.items()


def test_a_dataarray_lines_up_with_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    u = xarray.DataArray(noise((6, 6, 6)), {"y": np.arange(6.0), "x": 2.0 * np.arange(6)}, ("time", "y", "x"))
    row, pair = u[0, :, 0].drop_vars("x"), u.sum("y").expand_dims(n=2).chunk(x=4)
    u.to_netcdf("u.nc")
    row.to_netcdf("row.nc")
    for inputs in {"u": "u.nc", "row": row}, {"u": u, "row": "row.nc"}:
        bigfft.run("w = u * row + pair[1]", inputs | {"pair": pair}, {"w": "w.nc"}, force=True)
        xarray.testing.assert_allclose(xarray.load_dataarray("w.nc"), u * row + pair[1])
    for other, said in (u.transpose("time", "x", "y"), "transpose"), (u[:, ::-1], "other way"):
        with pytest.raises(ValueError, match=said):
            bigfft.run("w = u - v", {"u": "u.nc", "v": other}, ["w"])


@pytest.mark.parametrize("from_files", [False, True])
def test_a_bare_first_input_does_not_hide_the_dimensions_of_the_others(from_files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    u = xarray.DataArray(noise((6, 6)), dims=("y", "x"))
    inputs = {"bare": noise((6, 6)), "u": u, "row": u[:, 0]}
    np.save("bare.npy", inputs["bare"])
    xarray.Dataset({"u": u, "row": u[:, 0]}).to_netcdf("in.nc")
    paths = {"bare": "bare.npy", "u": "in.nc:/u", "row": "in.nc:/row"}
    got = bigfft.run("w = bare + u * row", paths if from_files else inputs, "w")["w"]
    assert_close(np.asarray(got), inputs["bare"] + (u * u[:, 0]).values)


@pytest.mark.parametrize("route", ["s.nc", "s.zarr", "s.h5"])
def test_the_longest_list_of_coordinates_that_is_written_is_read(route, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    places = np.sqrt(np.arange(8000))
    xarray.DataArray(noise((8000,)), {"x": places}, name="t").to_netcdf("field.nc")
    bigfft.files.transform("field.nc", route, dataset="/t")
    bigfft.files.transform(route, "back.nc", inverse=True)
    np.testing.assert_array_equal(xarray.load_dataarray("back.nc").x, places)


def test_an_output_file_gets_coordinates_that_are_text(tmp_path):
    u = xarray.DataArray(noise((2, 4, 5)), {"channel": ["DAPI", "\u03b1-tubulin"]}, ("channel", "y", "x"))
    bigfft.run("w = 2 * u", {"u": u}, {"w": tmp_path / "w.nc"})
    xarray.testing.assert_allclose(xarray.load_dataarray(tmp_path / "w.nc"), 2 * u)


def test_dataarrays_that_are_combined_cover_one_region():
    u = xarray.DataArray(noise((6, 8)), {"y": np.arange(6.0), "x": np.arange(8.0)}, ("y", "x"))
    moved = u.assign_coords(y=u.y + 2)
    for text, other in ("u * v", moved.T), ("u * v", moved[:, 0]), ("u * v[0]", moved.expand_dims(n=2)):
        with pytest.raises(ValueError, match="u and v cover different regions"):
            bigfft.run(f"w = {text}", {"u": u, "v": other}, "w")
    with pytest.raises(ValueError, match="different regions"):
        bigfft.spectrum(u, mask=moved)
    assert_close(np.asarray(bigfft.correlate(u, moved)[0]), bigfft.correlate(u.values, u.values)[0])
