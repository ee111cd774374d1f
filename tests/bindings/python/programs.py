"""Programs that NumPy runs too, since they are Python."""

import itertools
import random

import numpy as np
from support import noise

FUNCTIONS = [
    "sqrt",
    "exp",
    "log",
    "sin",
    "cos",
    "tanh",
    "real",
    "imag",
    "conj",
    "where",
    "minimum",
    "maximum",
]


class _Wavenumbers(tuple):
    def __abs__(self):
        return np.sqrt(sum(along**2 for along in self))


def in_numpy(text, inputs, shape, axes=None, spacing=1.0, half=True):
    """The names that the program leaves. A half spectrum is known by its length along the halved axis."""
    axes = tuple(range(len(shape))) if axes is None else axes
    steps, last, k, x = np.broadcast_to(spacing, len(axes)), axes[-1], [], []
    for axis, step in zip(axes, steps, strict=True):
        along = [-1 if other == axis else 1 for other in range(len(shape))]
        frequencies = np.fft.rfftfreq if half and axis == last else np.fft.fftfreq
        k.append(2 * np.pi * frequencies(shape[axis], step).reshape(along))
        x.append(step * np.arange(shape[axis]).reshape(along))
    weights = np.where(
        half & (k[-1] > 0) & (np.arange(k[-1].size).reshape(k[-1].shape) * 2 < shape[last]), 2, 1
    )
    modes = np.ones([k[-1].size if axis == last else length for axis, length in enumerate(shape)])

    def total(a):
        return (weights * a).real.sum() if half and a.shape[last] < shape[last] else a.sum()

    def shells(a, edges):
        counted, size = weights * a * modes, abs(names["k"])
        sums = [
            counted[np.broadcast_to((low <= size) & (size < high), counted.shape)].sum()
            for low, high in itertools.pairwise(edges)
        ]
        return np.real(sums) if half else np.array(sums)

    names = {
        name: getattr(np, name) for name in [*FUNCTIONS, "pi", "min", "max", "linspace", "geomspace", "stack"]
    }
    names |= {
        "k": _Wavenumbers(k),
        "x": x,
        "sum": total,
        "mean": lambda a: total(a) / np.prod(shape),
        "shells": shells,
    }
    names["fft"] = lambda a: (np.fft.rfftn if half else np.fft.fftn)(a, axes=axes)
    names["ifft"] = lambda a: (np.fft.irfftn if half else np.fft.ifftn)(
        a, [shape[axis] for axis in axes], axes
    )
    names |= inputs
    exec(text, names)
    return names


class RandomProgram:
    """Its values stay near 1, and its conditions are of inputs alone, so that rounding changes little."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        rank, self.half = self.random.randint(2, 3), self.random.random() < 0.6
        self.shape = tuple(self.random.randint(5, 24 if rank == 3 else 70) for _ in range(rank))
        axes = tuple(self.random.sample(range(rank), self.random.randint(1, rank)))
        self.grid = {"axes": axes, "spacing": [self.random.uniform(0.5, 2) for _ in axes]}
        self.inputs = {
            "u": noise(self.shape, "f8" if self.half else "c16", seed),
            "v": noise((2, *self.shape), "f8", seed + 1),
            "w": noise([self.random.choice([1, length]) for length in self.shape], "f8", seed + 2),
            "c": self.random.uniform(-1, 1),
        }
        self.fields, self.spectra, self.numbers = ["u", "v[0]", "v[1]"], ["U"], ["c"]
        lines = ["U = fft(u)"]
        for number in range(self.random.randint(2, 6)):
            lines += self.statement(f"t{number}")
        lines += [f"both = stack([{self.field(2)}, {self.fields[-1]}])", f"last = {self.field(1)}"]
        lines += [
            f"modes = {self.spectrum(1)}",
            f"power = shells(abs({self.spectra[-1]})**2, linspace(0.0123, 2.9, 6))",
        ]
        self.text = "\n".join(lines)
        self.outputs = [*self.random.sample(["both", "last", "modes", "power"], 2), *self.numbers[1:]]

    def check(self, results, parts=None):
        expected = in_numpy(self.text, self.inputs, self.shape, **self.grid, half=self.half)
        for name in self.outputs:
            wanted = np.asarray(expected[name])
            tolerance = 1e-10 * max(1, abs(wanted).max())
            wanted = wanted[parts[name]] if name in (parts or {}) else wanted
            np.testing.assert_allclose(results[name], wanted, 0, tolerance, err_msg=f"{name} of\n{self.text}")

    def statement(self, name):
        kind = self.random.choice(["field", "field", "spectrum", "number", "loop"])
        if kind == "spectrum":
            line = f"{name} = {self.spectrum(2)}"
            self.spectra.append(name)
            return [line]
        if kind == "number":
            field, size = self.field(1), np.prod(self.shape)
            forms = [
                f"mean(real({field}))",
                f"max(abs({field}))",
                f"min(real({field}))",
                f"sum(abs({self.spectrum(1)})**2) / {size**2}",
            ]
            self.numbers.append(name)
            return [f"{name} = {self.random.choice(forms)}"]
        lines = [f"{name} = {self.field(3)}"]
        self.fields.append(name)
        if kind == "loop":
            lines += [
                f"for _ in range({self.random.randint(1, 3)}):",
                f"    {name} = 0.5 * {name} + {self.field(2)} / 4",
            ]
        return lines

    def field(self, depth):
        if depth == 0:
            return self.random.choice(self.fields)
        a, b, place = (
            self.field(depth - 1),
            self.field(depth - 1),
            self.random.randrange(len(self.grid["axes"])),
        )
        number, function = self.random.choice(self.numbers), self.random.choice(["sin", "cos", "tanh"])
        forms = [
            f"({a} - {b})",
            f"({a} * {b} / (1 + abs({b})**2))",
            f"({function}(real({a})) * {b})",
            f"(tanh({number}) * {a} + w)",
            f"where((v[0] > 0.3) | (w < 0), {a}, conj({b}))",
            f"maximum(real({a}), imag({b}))",
            f"(log(1 + abs({a})) + cos(x[{place}]))",
            *[f"ifft({self.spectrum(depth - 1)})"] * 3,
        ]
        return self.random.choice(forms)

    def spectrum(self, depth):
        if depth == 0:
            return self.random.choice(self.spectra)
        a, place = self.spectrum(depth - 1), self.random.randrange(len(self.grid["axes"]))
        forms = [
            f"(0.3j * k[{place}] * {a})",
            f"({a} / (1 + abs(k)**2))",
            f"(exp(-0.2 * k[{place}]**2) * {a} + {self.spectrum(0)})",
            *[f"fft({self.field(depth - 1)})"] * 2,
        ]
        return self.random.choice(forms)
