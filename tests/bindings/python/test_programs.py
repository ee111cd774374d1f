"""`bigfft.run` and plans of programs. The language has its tests in C++."""

import h5py
import numpy as np
import pytest
import scipy.fft
from programs import in_numpy
from support import Lazy, assert_close, noise, peak_bytes

import bigfft

pytestmark = pytest.mark.filterwarnings("error")
needs_files = pytest.mark.skipif(not bigfft.files.available, reason="built without file support")

SHAPE, SMALL = (21, 16, 18), {"backend": "cpu", "device_memory": "96K"}
CURL = """
w = ifft(1j * (k[1] * fft(v[0]) - k[2] * fft(u)))
pair = stack([w, c * v[1]]); enstrophy = mean(w**2) / 2
energy = shells(abs(fft(u))**2, linspace(0.013, 3.1, 5)); turned = 1j * c; large = c > 1
"""
INPUTS = {"u": noise(SHAPE), "v": noise((2, *SHAPE), seed=1), "c": 1.5}
WANTED = in_numpy(CURL, INPUTS, SHAPE, spacing=0.5)


def test_the_result_has_what_was_asked_for():
    result = bigfft.run(CURL, INPUTS, ["energy", "pair", "enstrophy"], spacing=0.5, **SMALL)
    assert list(result) == ["energy", "pair", "enstrophy"]
    assert_close(result["pair"], WANTED["pair"])
    assert_close(result["energy"], WANTED["energy"])
    numbers = bigfft.run(CURL, INPUTS, spacing=0.5)
    assert list(numbers) == ["enstrophy", "energy", "turned", "large"]
    assert (numbers["enstrophy"], numbers["turned"]) == (pytest.approx(WANTED["enstrophy"]), 1.5j)
    assert numbers["large"] is True
    assert bigfft.run("b = 2 * a", {"a": np.float32(2)}) == {"b": 4}


@pytest.mark.parametrize("wrap", [np.array, Lazy])
def test_outputs_may_be_inputs(wrap, tmp_path):
    u, v = wrap(INPUTS["u"].copy()), wrap(INPUTS["v"].copy())
    result = bigfft.run(
        CURL, {"u": u, "v": v, "c": 1.5}, {"w": u, "pair": v}, spacing=0.5, scratch=tmp_path, **SMALL
    )
    assert result["w"] is u and result["pair"] is v
    assert_close(u[:, :, :], WANTED["w"])
    assert_close(v[:, :, :, :], WANTED["pair"])


@pytest.mark.parametrize(
    ("types", "dtype", "expected"),
    [("u2 f4", None, "f4"), ("f4 f8", None, "f8"), ("i4 c8", None, "c16"), ("f8 ?", "f4", "f4")],
)
def test_the_precision_is_the_widest(types, dtype, expected):
    a, b = (
        abs(9 * noise(shape)).astype(name)
        for shape, name in zip([SHAPE, (1, 16, 1)], types.split(), strict=True)
    )
    result = bigfft.run("s = a + b", {"a": a, "b": b}, "s", dtype=dtype)["s"]
    assert result.dtype == expected
    assert_close(result, a.astype(expected) + b)


@pytest.mark.parametrize("dtype", ["f8", "i4"])
def test_a_stack_may_have_its_components_last_in_memory(dtype):
    v = np.moveaxis((9 * noise((*SHAPE, 2))).astype(dtype), -1, 0)
    job = "s = stack([ifft(fft(v[1])), v[0]])", {"v": v}, "s"
    assert_close(bigfft.run(*job)["s"], v[::-1])
    assert_close(bigfft.Context().plan_program(*job)({"v": v})["s"], v[::-1])


def test_spectra_kinds_and_programs_without_inputs():
    u = INPUTS["u"]
    assert_close(bigfft.run("u = ifft(U)", {"U": np.fft.rfftn(u)}, "u", spectra="U", shape=SHAPE)["u"], u)
    cosines = bigfft.run("U = fft(u)", {"u": u}, "U", kind="dct2", axes=(0, 2), modes=(5, 6))["U"]
    assert_close(cosines, scipy.fft.dctn(u, axes=(0, 2))[:5, :, :6])
    made = bigfft.run("a = noise(3); top = max(a)", {}, ["a", "top"], shape=SHAPE, dtype="f8", **SMALL)
    assert made["top"] == made["a"].max() == bigfft.run("top = max(noise(3))", shape=SHAPE, dtype="f8")["top"]


def test_a_plan_takes_new_numbers(monkeypatch):
    text = "for _ in range(n):\n    u = ifft(exp(-dt * abs(k)**2) * fft(u + sin(u)))\ntotal = sum(u**2)"
    job = text, {"u": (SHAPE, "f8"), "dt": 0.1, "n": 2}, ["u", "total"]
    plan = bigfft.Context(**SMALL).plan_program(*job)
    assert bigfft.estimate_program(*job, **SMALL).passes == plan.report.passes
    monkeypatch.delattr(bigfft._native, "Task")
    for numbers in {"dt": 0.3, "n": 3}, {}:
        u = INPUTS["u"].copy()
        expected = in_numpy(text, job[1] | {"u": u} | numbers, SHAPE)
        result = plan({"u": u, **numbers}, out={"u": u})
        np.testing.assert_allclose(u, expected["u"], atol=1e-12)
        assert result["total"] == pytest.approx(expected["total"])


@needs_files
def test_paths_mix_with_arrays(tmp_path):
    np.save(tmp_path / "u.npy", INPUTS["u"])
    with h5py.File(tmp_path / "flow.h5", "w") as file:
        file["v"] = INPUTS["v"]
    inputs, pair = INPUTS | {"u": tmp_path / "u.npy", "v": f"{tmp_path}/flow.h5:/v"}, Lazy(0 * INPUTS["v"])
    result = bigfft.run(CURL, inputs, {"w": None, "pair": pair, "energy": None}, spacing=0.5, **SMALL)
    assert_close(result["w"], WANTED["w"])
    assert_close(pair.values, WANTED["pair"])
    assert_close(result["energy"], WANTED["energy"])

    v = INPUTS["v"].copy()
    outputs = {"w": tmp_path / "w.npy", "pair": v}
    result = bigfft.run(CURL, INPUTS | {"v": v}, outputs, spacing=0.5, context=bigfft.Context(**SMALL))
    assert_close(np.load(result["w"]), WANTED["w"])
    assert_close(v, WANTED["pair"])
    with pytest.raises(ValueError, match="give each its own"):
        bigfft.run(CURL, inputs | {"v": pair}, {"pair": pair})
    with pytest.raises(FileExistsError):
        bigfft.run(CURL, inputs, {"w": tmp_path / "w.npy"})
    with pytest.raises(TypeError, match="froce"):
        bigfft.run(CURL, inputs, froce=True)
    with pytest.raises(ValueError, match="overlap"):
        bigfft.run(CURL, inputs, {"w": pair.values[0], "pair": pair.values})


def test_a_result_that_is_not_finite_warns():
    with pytest.warns(RuntimeWarning, match="not finite"):
        bigfft.run("w = log(u + 3.5)", INPUTS | {"u": np.float64([[1, 2, 3], [4, -5, 6], [7, 8, 9]])}, "w")


def planned():
    return bigfft.Context().plan_program(CURL + "a = v[i]", INPUTS | {"i": 0}, ["w", "a"])


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: bigfft.run("w = fft(u) + u", INPUTS, "w"), ValueError, "line 1"),
        (lambda: bigfft.run(CURL, INPUTS, "absent"), ValueError, "never assigned"),
        (lambda: bigfft.run(CURL, INPUTS, {"enstrophy": np.zeros(1)}), ValueError, "give None"),
        (lambda: bigfft.run(CURL, INPUTS, {"w": np.zeros(3)}), ValueError, "w has the shape"),
        (lambda: bigfft.run(CURL, INPUTS, spectra="U"), ValueError, "spectra"),
        (lambda: bigfft.run(CURL, INPUTS, spacing="auto"), ValueError, "as numbers"),
        (lambda: bigfft.run(CURL, INPUTS, force=True), TypeError, "force"),
        (lambda: bigfft.run(CURL, [INPUTS["u"]]), TypeError, "dict"),
        (lambda: bigfft.run(print), TypeError, "text"),
        (lambda: bigfft.estimate_program(CURL, {"u": "u.npy"}), TypeError, "shape, dtype"),
        (lambda: planned()({"u": INPUTS["u"]}), TypeError, "array for v"),
        (lambda: planned()(INPUTS | {"u": INPUTS["u"] * 1j}), TypeError, "u is of complex128"),
        (lambda: planned()(INPUTS | {"d": 1}), ValueError, "no number"),
        (lambda: planned()(INPUTS | {"c": INPUTS["u"]}), TypeError, "no input array c"),
        (lambda: planned()(INPUTS | {"i": 1}), ValueError, "plan it again"),
    ],
)
def test_mistakes_raise(call, error, text):
    with pytest.raises(error, match=text):
        call()


@pytest.mark.parametrize("kind", [np.asarray, lambda values: Lazy(values, (2,) * values.ndim)])
@pytest.mark.parametrize("from_file", [False, pytest.param(True, marks=needs_files)])
def test_inputs_with_fewer_axes_repeat_along_the_first(kind, from_file, tmp_path):
    u, flat, rows = INPUTS["u"], noise(SHAPE[1:]), noise((2, SHAPE[2]))
    np.save(tmp_path / "u.npy", u)
    inputs = {"flat": kind(flat), "u": tmp_path / "u.npy" if from_file else u, "rows": kind(rows)}
    assert_close(
        bigfft.run("w = fft(u * flat + rows[1])", inputs, "w", **SMALL)["w"], np.fft.rfftn(u * flat + rows[1])
    )


@pytest.mark.parametrize("out", [None, "w.npy"])
def test_inputs_line_up_by_how_the_parser_reads_them(out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flat, rows = noise(SHAPE[1:]), noise((2, SHAPE[2]))
    inputs = {"flat": flat, "rows": rows, "unread": INPUTS["u"]}
    got = bigfft.run("unread = 3; w = unread * flat + (rows)[1]", inputs, {"w": out})["w"]
    assert_close(np.load(out) if out else got, 3 * flat + rows[1])


@pytest.mark.parametrize(("given", "stored"), [("f8", "f4"), ("f4", "f8")])
def test_a_lazy_output_may_have_the_other_precision(given, stored):
    u, out = noise(SHAPE, given), Lazy(np.zeros(SHAPE, stored))
    bigfft.run("w = 2 * u", {"u": u}, {"w": out})
    assert (out.values == (2 * u).astype(stored)).all()
    with pytest.raises(TypeError, match="complex"):
        bigfft.run("w = 2j * u", {"u": u}, {"w": out})


def test_inputs_of_other_types_are_converted_within_the_budget():
    u, out = noise((64, 80, 100)), np.empty((64, 80, 100))
    inputs = {"u": u, "v": u.astype("f4"), "mask": u > 0}
    tight = {"backend": "cpu", "host_memory": "1M"}
    assert peak_bytes(lambda: bigfft.run("w = u + mask * v", inputs, {"w": out}, **tight)) < u.nbytes / 2
    assert_close(out, u + inputs["mask"] * inputs["v"])


def test_a_counter_may_be_an_index():
    text = """
div = 0
for i in range(2):
    j = 1 - i
    div = div + ifft(1j * k[j] * fft(v[i]))
top = max([max(div), 0, i])
"""
    found, wanted = bigfft.run(text, {"v": INPUTS["v"]}, ["div", "top"]), in_numpy(text, INPUTS, SHAPE)
    assert_close(found["div"], wanted["div"])
    assert found["top"] == pytest.approx(wanted["top"])


@pytest.mark.parametrize(
    "text",
    [
        "s = sum(ifft(fft(flat)))",
        "s = sum(abs(fft(flat))**2) + sum(abs(fft(flat) * fft(u)))",
        "both = [flat, u, 2]; s = sum(both[0]) + sum(both[1])",
        "w = flat; s = 0\nfor _ in range(3): s += sum(w); w = w + u",
        "w = u; s = 0\nfor _ in range(3): s += sum(w); w = flat\ns += sum(w)",
        "a = flat; b = flat; s = 0\nfor _ in range(4): s += sum(a); a = b; b = b + u",
        "w = flat\nfor i in range(3):\n  if i == c: break\n  w = w + u\ns = sum(w)",
        "w = flat\nfor i in range(3):\n  if i > c: break\n  w = w + u\ns = sum(w)",
    ],
)
def test_what_repeats_along_an_axis_counts_once_in_a_sum(text):
    inputs = {"u": INPUTS["u"], "flat": noise((1, *SHAPE[1:]), seed=2), "c": 0}
    found = bigfft.run(text, inputs, ["s"], axes=(1, 2), **SMALL)
    assert found["s"] == pytest.approx(in_numpy(text, inputs, SHAPE, (1, 2))["s"])


def test_a_break_may_leave_an_input_as_it_was():
    text = "for i in range(3):\n  if i == c: break\n  v = u * i\nw = v + 1"
    for c in 0, 2:
        inputs = {"u": INPUTS["u"], "v": INPUTS["v"][0], "c": c}
        assert_close(bigfft.run(text, inputs, ["w"])["w"], in_numpy(text, inputs, SHAPE)["w"])


def test_coordinates_keep_their_range_in_a_sum():
    text = "high = sum(abs(fft(u))**2 * abs(k)**4); low = mean(u**2 * x[0]**6)"
    inputs = {"u": noise(SHAPE, "f4")}
    found, wanted = bigfft.run(text, inputs, spacing=1e-11), in_numpy(text, inputs, SHAPE, spacing=1e-11)
    assert found == pytest.approx({name: wanted[name] for name in ("high", "low")}, rel=1e-5, abs=0)


@pytest.mark.parametrize("formula", ["u * cos(x[0])", "u + 0.1 * x[1]"])
def test_an_extreme_is_one_of_the_elements(formula):
    text = f"w = {formula}; top = max(w); ties = sum(w == top); gap = sum(sqrt(top - w)); o = 1 * (w >= top)"
    for seed in range(20):
        found = bigfft.run(text, {"u": noise((9, 8), "f4", seed)}, ["ties", "gap", "o"])
        assert found["ties"] == found["o"].sum() == 1
        assert found["gap"] > 0


@pytest.mark.parametrize("edges", ["1, 100, 3", "1000, 1, 4", "-0.01, -100, 5"])
def test_geomspace_meets_round_numbers(edges):
    text = f"edges = geomspace({edges})"
    assert list(bigfft.run(text)["edges"]) == list(in_numpy(text, {}, SHAPE)["edges"])


def test_a_negative_power_of_a_complex_zero_is_not_finite():
    with pytest.warns(RuntimeWarning, match="not finite"):
        found = bigfft.run("a = z**-1.5; b = z**1.5; c = z**z", {"z": 0j})
    assert np.isnan(found["a"])
    assert (found["b"], found["c"]) == (0, 1)


@pytest.mark.parametrize(
    "term", ["sum(k[0] * P)", "mean(P * (k[2] > 0))", "shells(k[1] * P, [0, 3])", "min(k[2])"]
)
def test_a_formula_that_differs_at_minus_k_needs_full_spectra(term):
    text, inputs = "P = abs(fft(u{}))**2; total = sum(k[0] * k[2] * P); s = " + term, {"u": INPUTS["u"]}
    with pytest.warns(RuntimeWarning, match="differs there"):
        bigfft.run(text.format(""), inputs)
    bigfft.run(text.format("").removesuffix("; s = " + term), inputs)
    wanted = in_numpy(text.format(""), inputs, SHAPE, half=False)["s"]
    assert bigfft.run(text.format(" + 0j"), inputs)["s"] == pytest.approx(wanted, abs=1e-6)


def test_a_formula_of_many_registers_runs_in_short_blocks():
    text = "w = " + " + ".join(f"sin({i} * x[0] + {i} * x[1])" for i in range(1, 401))
    found = bigfft.run(text, None, ["w"], shape=(7, 331), dtype="f8")["w"]
    assert_close(found, in_numpy(text, {}, (7, 331))["w"])


def test_a_loop_of_no_rounds_leaves_its_input():
    found = bigfft.run("for _ in range(n): u = 2 * u; t = 1", {"u": INPUTS["u"], "n": 0}, "u")
    assert (found["u"] == INPUTS["u"]).all()


@pytest.mark.parametrize("from_file", [False, pytest.param(True, marks=needs_files)])
def test_an_input_that_is_not_read_leaves_the_grid_alone(from_file, tmp_path):
    u = INPUTS["u"]
    np.save(tmp_path / "v.npy", INPUTS["v"])
    inputs = {"v": tmp_path / "v.npy" if from_file else INPUTS["v"], "u": u, "a": u}
    assert_close(bigfft.run("u = stack([a, u]); w = fft(u[1])", inputs, "w")["w"], np.fft.rfftn(u))


def test_a_complex_number_is_complex_without_an_imaginary_part():
    u, text = noise((6, 8)), "w = ifft(fft(c * u) * (k[1] > 0)); root = sqrt(c)"
    one_sided = np.fft.ifftn(np.fft.fftn(u) * (np.fft.fftfreq(8) > 0))
    assert bigfft.run(text, {"u": u, "c": 1.0}, ["w"])["w"].dtype == np.float64
    for c in 1 + 0j, np.complex64(-4), np.array(2 + 0j):
        found = bigfft.run(text, {"u": u, "c": c}, ["w", "root"])
        assert_close(found["w"], c * one_sided)
        assert found["root"] == pytest.approx(np.sqrt(c))
    plan = bigfft.Context().plan_program(text, {"u": u, "c": 1 + 0j}, ["w"])
    for c in 1j, 3:
        assert_close(plan({"u": u, "c": c})["w"], c * one_sided)


def test_a_wave_from_a_real_input_needs_full_spectra():
    text, inputs = "ψ = ifft(exp(-1j * abs(k)**2) * fft(u{}))", {"u": noise(SHAPE)}
    with pytest.warns(RuntimeWarning, match=r"fft\(u \+ 0j\)"):
        bigfft.run(text.format(""), inputs, ["ψ"])
    squared = sum(k**2 for k in np.ix_(*(2 * np.pi * np.fft.fftfreq(n) for n in SHAPE)))
    wanted = np.fft.ifftn(np.exp(-1j * squared) * np.fft.fftn(inputs["u"]))
    assert_close(bigfft.run(text.format(" + 0j"), inputs, ["ψ"])["ψ"], wanted)


def test_an_output_shares_its_file_only_through_one_map(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    u = noise((2, 12, 16))
    np.save("u.npy", u)
    one, other = (np.load("u.npy", mmap_mode="r+") for _ in range(2))
    for call in (
        lambda: bigfft.run("w = 2 * u", {"u": one[0]}, {"w": other[0]}),
        lambda: bigfft.run("w = 2 * u; v = u", {"u": u}, {"w": one, "v": other}),
        lambda: bigfft.run("w = 2 * u; v = u", {"u": one}, {"w": other, "v": "v.npy"}),
        lambda: bigfft.dctn(one, out=other),
    ):
        with pytest.raises(ValueError, match="separately"):
            call()
    bigfft.run("w = 2 * u", {"u": one[0]}, {"w": other[1]})
    bigfft.run("w = 3 * u", {"u": one[0]}, {"w": one[0]})
    assert_close(np.load("u.npy"), np.stack([3 * u[0], 2 * u[0]]))


def test_an_output_array_is_not_also_named_by_a_path(tmp_path, monkeypatch):
    zarr = pytest.importorskip("zarr")
    monkeypatch.chdir(tmp_path)
    u, group = noise((12, 16)), zarr.open_group("s.zarr", mode="w")
    first, second = (group.create_array(name, data=u) for name in "ab")
    for source, path in (u, "s.zarr"), (u, "s.zarr:/a"), ("s.zarr:/a", "w.npy"):
        with pytest.raises(ValueError, match="overlaps"):
            bigfft.run("v = 2 * u; w = u", {"u": source}, {"v": first, "w": path}, force=True)
    bigfft.run("v = 2 * u; w = u", {"u": "s.zarr:/a"}, {"v": second, "w": "s.zarr:/c"})
    assert_close(np.stack([group[name][...] for name in "abc"]), np.stack([u, 2 * u, u]))


@pytest.mark.parametrize("resume", [False, True])
def test_a_store_that_raises_leaves_files_only_for_resume(resume, tmp_path):
    x, faults = noise((40, 48, 50)), [OSError("the server is gone")]

    class Failing(Lazy):
        def __getitem__(self, index):
            if faults and index[0].stop == len(x):
                raise faults.pop()
            return super().__getitem__(index)

    job = "w = ifft(fft(u))", {"u": Failing(x)}, {"w": tmp_path / "w.npy"}
    options = {"backend": "cpu", "host_memory": "256K", "resume": resume}
    with pytest.raises(OSError, match="reading u: the server is gone"):
        bigfft.run(*job, **options)
    assert any(tmp_path.iterdir()) == resume
    bigfft.run(*job, **options)
    assert_close(np.load(tmp_path / "w.npy"), x)
    assert len(list(tmp_path.iterdir())) == 1
