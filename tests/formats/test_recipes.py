"""The programs of docs/recipes.md, against answers that are found in other ways."""

import json
from pathlib import Path

import mrcfile
import numpy as np
import pytest
from command import assert_close, run, save
from scipy.integrate import solve_ivp
from scipy.special import eval_legendre

PROGRAMS = Path(__file__).parents[2] / "examples" / "programs"


def cook(program, arrays, numbers, outputs, *words):
    """Returns the outputs and the results, by name."""
    for name, value in arrays.items():
        words += "--in", f"{name}={save(value, f'{name}.h5')}"
    for name, value in numbers.items():
        words += "--set", f"{name}={value}"
    for name in outputs:
        words += "--out", f"{name}={name}.npy"
    run("run", "--file", PROGRAMS / program, *words, "--report", "report.json", "--force")
    results = json.loads(Path("report.json").read_text())["results"]
    return {name: np.array(value) for name, value in results.items()} | {
        name: np.load(f"{name}.npy") for name in outputs
    }


def positions(shape, spacing):
    return np.indices(shape) * np.broadcast_to(spacing, len(shape)).reshape(-1, *[1] * len(shape))


def wave_vectors(shape, spacing):
    return np.array(np.meshgrid(*(2 * np.pi * np.fft.fftfreq(n, spacing) for n in shape), indexing="ij"))


def test_a_flow_of_three_waves():
    shape = 16, 15, 18
    spacing = 2 * np.pi / np.array(shape)
    vectors = np.array([[1, 1, 0], [1, -2, 3], [3, 4, -1]])
    amplitudes = np.cross(vectors, np.random.default_rng(1).standard_normal((3, 3)))
    phases = np.tensordot(vectors, positions(shape, spacing), 1) + 0.3
    u, v, w = np.einsum("wi,w...->i...", amplitudes, np.sin(phases))
    steps = ",".join(map(str, spacing))
    got = cook("flow.py", dict(u=u, v=v, w=w), dict(dk=2, bins=3), ["vorticity", "Q"], "--spacing", steps)

    vorticity = np.einsum("wi,w...->i...", np.cross(vectors, amplitudes), np.cos(phases))
    gradient = np.einsum("wi,wj,w...->ij...", amplitudes, vectors, np.cos(phases))
    strain, rotation = ((gradient + sign * gradient.swapaxes(0, 1)) / 2 for sign in (1, -1))
    assert_close(got["vorticity"], vorticity, 1e-12)
    assert_close(got["Q"], (rotation**2 - strain**2).sum((0, 1)) / 2, 1e-12)
    assert got["enstrophy"] == pytest.approx((vorticity**2).sum(0).mean() / 2)
    # Each wave has a shell to itself.
    assert_close(2 * got["E"], (amplitudes**2).sum(1) / 4, 1e-12)


def test_a_random_field_has_its_power_law_and_its_displacements():
    shape, h, f = (48, 48, 48), 2, 0.8
    numbers = dict(seed=7, amplitude=30, slope=-1.5, h=h, f=f)
    grid = "--dims", "48^3", "--spacing", h, "--precision", "double"
    got = cook("random_field.py", {}, numbers, ["delta", "displacement", "redshifted"], *grid)

    k = wave_vectors(shape, h)
    size = np.linalg.norm(k, axis=0)
    delta, displacement = np.fft.fftn(got["delta"]), np.fft.fftn(got["displacement"], axes=(1, 2, 3))
    for low, high in (0.01, 0.4), (0.4, 1), (1, 1.57):
        band = (low < size) & (size < high)
        ratios = abs(delta[band]) ** 2 * h**3 / delta.size / (30 * size[band] ** -1.5)
        assert ratios.mean() == pytest.approx(1, abs=4 * np.sqrt(2 / band.sum()))
    assert_close(1j * (k * displacement).sum(0), -delta, 1e-12)
    assert abs(np.cross(k, displacement, axis=0)).max() < 1e-12 * abs(delta).max()
    # The displacement along the line of sight compresses the field.
    assert_close(np.fft.fftn(got["redshifted"]), delta - f * 1j * k[2] * displacement[2], 1e-12)


def test_multipoles_are_means_over_the_full_spectrum():
    shape, h, dk, bins = (20, 21, 22), 2, 0.17, 8
    delta = np.random.default_rng(2).standard_normal(shape)
    delta += np.roll(delta, 1, axis=2)
    got = cook("multipoles.py", dict(delta=delta), dict(h=h, dk=dk, bins=bins), [], "--spacing", h)

    k = wave_vectors(shape, h)
    size = np.linalg.norm(k, axis=0)
    power = abs(h**3 * np.fft.fftn(delta)) ** 2 / (delta.size * h**3)
    shells = [np.rint(size / dk) == j + 1 for j in range(bins)]
    assert list(got["modes"]) == [shell.sum() for shell in shells]
    assert_close(got["k_mean"], np.array([size[shell].mean() for shell in shells]), 1e-12)
    for order in 0, 2, 4:
        means = [np.mean(power[shell] * eval_legendre(order, k[2][shell] / size[shell])) for shell in shells]
        assert_close(got[f"P{order}"], (2 * order + 1) * np.array(means), 1e-11)


def condensate(psi, **numbers):
    return cook("gross_pitaevskii.py", dict(psi=psi), dict(centre=6, **numbers), ["psi"], "--spacing", 0.5)


def test_a_displaced_ground_state_swings_through_the_trap():
    r = positions((24, 24, 24), 0.5) - 6
    start = np.exp(-((r[0] - 1) ** 2 + r[1] ** 2 + r[2] ** 2) / 2)
    got = condensate(start, omega=1, g=0, dt=np.pi / 100, steps=100)
    # Half a period mirrors the state, and turns its phase by 3/4 of a cycle.
    assert_close(got["psi"], 1j * np.exp(-((r[0] + 1) ** 2 + r[1] ** 2 + r[2] ** 2) / 2), 1e-3)
    assert got["energy"] == pytest.approx(3 / 2 + 1 / 2, rel=1e-3)


def test_a_repelling_condensate_follows_runge_kutta():
    shape, omega, g = (24, 24, 24), 0.7, 3
    r = positions(shape, 0.5) - 6
    trap, k2 = omega**2 * (r**2).sum(0) / 2, (wave_vectors(shape, 0.5) ** 2).sum(0)
    start = np.exp(-(r**2).sum(0) / 3 + 0.5j * r[1])

    def hamiltonian(psi, g):
        return np.fft.ifftn(k2 / 2 * np.fft.fftn(psi)) + (trap + g * abs(psi) ** 2) * psi

    def rate(_, psi):
        return -1j * hamiltonian(psi.reshape(shape), g).ravel()

    end = solve_ivp(rate, (0, 0.2), start.ravel(), t_eval=[0.2], rtol=1e-7, atol=1e-9).y.reshape(shape)
    got = condensate(start, omega=omega, g=g, dt=0.005, steps=40)
    assert_close(got["psi"], end, 2e-5)
    energy = np.vdot(start, hamiltonian(start, g / 2)).real / np.vdot(start, start).real
    assert got["energy"] == pytest.approx(energy, rel=2e-5)


def test_paganin_undoes_the_transport_of_intensity():
    pixel, width, distance, wavelength, delta, beta = 1e-6, 4e-6, 0.05, 5e-11, 5e-7, 1e-9
    mu = 4 * np.pi * beta / wavelength
    # The bump lies on an edge, where a periodic transform would be wrong.
    r2 = ((positions((40, 64), pixel) - pixel * np.array([-0.5, 30])[:, None, None]) ** 2).sum(0)
    thickness = np.array([1e-6, 2e-6, 3e-6])[:, None, None] * np.exp(-r2 / (2 * width**2))
    slope_squared = thickness**2 * r2 / width**4
    laplacian = thickness * (r2 / width**4 - 2 / width**2)
    intensity = np.exp(-mu * thickness) * (1 + distance * delta * (laplacian - mu * slope_squared))
    dark, beam = np.random.default_rng(3).uniform(1, 2, (2, 1, 40, 64))
    arrays = dict(projections=dark + beam * intensity, flat=dark + beam, dark=dark)
    numbers = dict(distance=distance, wavelength=wavelength, delta=delta, beta=beta)
    grid = "--axes", "1,2", "--kind", "dct2", "--spacing", pixel
    assert_close(cook("paganin.py", arrays, numbers, ["thickness"], *grid)["thickness"], thickness, 1e-8)


@pytest.mark.parametrize("n", [200, 201])
def test_the_ramp_filter_does_not_wrap_around(n):
    pixel = 0.01
    offsets = np.arange(1 - n, n)
    kernel = np.sinc(offsets) / 2 - np.sinc(offsets / 2) ** 2 / 4
    rows = np.random.default_rng(4).uniform(size=(2, 3, n)).astype("f4")
    rows[0, 0] = 2 * np.sqrt(np.maximum(0.9**2 - (pixel * (np.arange(n) - 100)) ** 2, 0))
    grid = "--axes", 2, "--spacing", 1
    got = cook("ramp.py", dict(projections=rows), dict(pixel=pixel), ["filtered"], *grid)["filtered"]
    assert_close(got, np.apply_along_axis(np.convolve, 2, rows, kernel / pixel, "valid"))
    # All views of a disc are alike, so back-projection multiplies by pi. Its density is 1.
    np.testing.assert_allclose(np.pi * got[0, 0, 50:150], 1, rtol=2e-3)


def sharpened(density, voxel, b, resolution, edge):
    mrcfile.write("map.mrc", density.astype("f4"), voxel_size=voxel)
    numbers = dict(B=b, resolution=resolution, edge=edge)
    cook(
        "sharpen.py",
        {},
        numbers,
        [],
        "--in",
        "density=map.mrc",
        "--out",
        "sharpened=sharp.mrc",
        "--spacing",
        "auto",
    )
    with mrcfile.open("sharp.mrc") as file:
        assert file.voxel_size.x == pytest.approx(voxel)
        return file.data.copy()


def test_sharpening_lowers_an_atoms_b_factor():
    def atom(b):
        r2 = ((positions((32, 32, 32), 0.8) - 12.5) ** 2).sum(0)
        return (4 * np.pi / b) ** 1.5 * np.exp(-4 * np.pi**2 * r2 / b)

    assert_close(sharpened(atom(220), 0.8, -60, 2, 0.05), atom(160), 2e-4)


def test_sharpening_fades_out_past_the_resolution():
    z, y, x = 2 * np.pi * positions((20, 20, 20), 1)
    kept, halved, dropped = np.cos(0.25 * z), np.cos(0.3 * y), np.cos(0.4 * x)
    expected = np.exp(10 * 0.25**2) * kept + np.exp(10 * 0.3**2) * halved / 2
    assert_close(sharpened(kept + halved + dropped, 1, -40, 4, 0.1), expected)
