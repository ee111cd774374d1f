"""Operators and NumPy's functions on a pipeline's arrays."""

import numpy as np
import pytest
from support import noise

import bigfft

SHAPE, SPACING = (20, 15, 18), (1.0, 0.5, 2.0)
K = np.ix_(
    *(
        2 * np.pi * f(n, h)
        for f, n, h in zip([np.fft.fftfreq] * 2 + [np.fft.rfftfreq], SHAPE, SPACING, strict=True)
    )
)
X = np.ix_(*(h * np.arange(n) for n, h in zip(SHAPE, SPACING, strict=True)))


def planned(steps, *outputs, budget="64K"):
    for output in outputs:
        steps.output(output)
    return bigfft.Context(backend="cpu", device_memory=budget).plan(steps)


def in_place(a, b):
    a = a * 1
    a += b
    return a


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b: (2 - a) / (3 + b**2) * np.float32(1.5) - -1e-3 * 2**a + (-2) ** 2 * +b,
        lambda a, b: np.float64(2) * np.sqrt(abs(a)) + np.exp(-np.square(b)) * np.log(1 + np.abs(a)),
        lambda a, b: np.minimum(np.sin(a), np.cos(b)) + np.maximum(0, np.tanh(b)),
        lambda a, b: np.where((a > 0) & ~(b >= 0.5) | (b < 0.1) & True, a, 7) + (a != b) * 1 + (a == a) * b,
        lambda a, b: np.conj((a + 1j * b) * (2 - 3j)),
        lambda a, b: np.real(np.exp(1j * a)) + (1j * b).conj().imag,
        lambda a, b: np.where(a < 0, np.nan, np.where(b <= 0, -np.inf, a)),
        in_place,
    ],
)
def test_formulas_are_numpys(formula, dtype):
    steps, arrays = bigfft.Pipeline(SHAPE, dtype), [noise(SHAPE, dtype, seed) for seed in (1, 2)]
    (result,) = planned(steps, formula(steps.input(), steps.input()))(*arrays)
    expected = formula(*(array.astype(float) for array in arrays))
    assert (result.real.dtype, result.dtype.kind) == (dtype, expected.dtype.kind)
    np.testing.assert_allclose(result, expected, rtol=0, atol=200 * np.finfo(dtype).eps)


def test_formulas_transforms_and_functions_mix():
    u, steps = noise(SHAPE), bigfft.Pipeline(SHAPE, "f8", spacing=SPACING)
    field, (kz, _, kx) = steps.input(), steps.k
    modes = steps.forward(np.tanh(field))
    slope = steps.inverse(1j * kz * modes * np.exp(-abs(steps.k)))
    (summed,) = steps.map(lambda tiles, _: [tiles[0].cumsum(1)], [slope - steps.x[-1]], whole_axes=1)
    power = abs(modes) * kx
    results = planned(steps, summed * field, steps.inverse(power), power + 1, power)(u)

    spectrum, axes = np.fft.rfftn(np.tanh(u)), (0, 1, 2)
    slopes = np.fft.irfftn(1j * K[0] * spectrum * np.exp(-np.sqrt(sum(k**2 for k in K))), SHAPE, axes)
    powers = abs(spectrum) * K[2]
    expected = (slopes - X[2]).cumsum(1) * u, np.fft.irfftn(powers, SHAPE, axes), powers + 1, powers
    assert (power.is_spectrum, slope.is_spectrum) == (True, False)
    for result, wanted in zip(results, expected, strict=True):
        assert result.dtype == np.float64
        np.testing.assert_allclose(result, wanted, atol=1e-11)


def test_formulas_add_no_pass():
    def passes(formula):
        steps = bigfft.Pipeline((512,) * 3, "f4")
        steps.output(formula(steps.inverse(formula(steps.forward(formula(steps.input()))))))
        return len(bigfft.estimate(steps, backend="cuda", device_memory="64M").passes)

    assert passes(lambda a: np.exp(2 * a) + a) <= passes(lambda a: a)


def test_noise_needs_no_input_and_does_not_depend_on_the_tiles():
    fields = []
    for budget in "32K", "8M":
        steps = bigfft.Pipeline(SHAPE, "f8")
        fields += planned(steps, steps.noise(7), steps.noise(8), budget=budget)()
    np.testing.assert_array_equal(fields[:2], fields[2:])
    assert abs(fields[0].std() - 1) < 0.05 > abs((fields[0] * fields[1]).mean())


def chain(a, length):
    for _ in range(length):
        a = np.sin(a)
    return a


@pytest.mark.parametrize(
    ("mistake", "error", "text"),
    [
        (lambda s, a: a * s.k[0], ValueError, "do not mix"),
        (lambda s, a: s.forward(1j * a), ValueError, r"step 1 \(forward\) got complex"),
        (lambda s, a: a + bigfft.Pipeline(SHAPE, "f8").input(), ValueError, "another pipeline"),
        (lambda s, a: np.ones(SHAPE) * a, TypeError, r"as an input\(\)"),
        (lambda s, a: np.arctan(a), TypeError, "numpy.arctan"),
        (lambda s, a: np.sum(a), TypeError, "numpy.sum"),
        (lambda s, a: np.exp(a, out=a), TypeError, "numpy.exp"),
        (lambda s, a: 0 < a < 1, TypeError, "numpy.where"),
        (lambda s, a: s._formula("fft({})", a), ValueError, "element by element"),
        (lambda s, a: s._formula("{}; b = 1", a), ValueError, "one expression"),
        (lambda s, a: s._formula("2 * pi"), ValueError, "no field and no spectrum"),
        (lambda s, a: s.k[3], IndexError, "range"),
        (lambda s, a: chain(a, 2000), ValueError, "limit"),
        (lambda s, a: bigfft.Pipeline(SHAPE, "f8", spacing=(1, 2)), ValueError, "spacing"),
    ],
)
def test_mistakes_raise_at_once(mistake, error, text):
    steps = bigfft.Pipeline(SHAPE, "f8")
    with pytest.raises(error, match=text):
        mistake(steps, steps.input())
