"""Each adjoint is checked on NumPy arrays, so that needs no framework. The rest skips without its own."""

import itertools

import numpy as np
import pytest
import scipy.ndimage
from support import noise

import bigfft
from bigfft import _adjoints, _linear

NORMS = "backward", "ortho", "forward"


class NumPy:
    """Stands in for a framework, and keeps the job that it is given."""

    def __init__(self, linear=None):
        self.linear = linear

    def adopted(self, array):
        return array

    def run(self, job, *arrays):
        if isinstance(job, _linear.Linear):
            self.linear, self.arrays = job, arrays
            return job.compute(*arrays)
        return _linear.Linear(job, self.linear.choose_runner).compute(*arrays)

    def scaled(self, array, weights):
        return array * weights

    def added_at(self, array, axis, places, length):
        sums = np.zeros((*array.shape[:axis], length, *array.shape[axis + 1 :]), array.dtype)
        np.add.at(sums, (*[slice(None)] * axis, places), array)
        return sums


@pytest.fixture
def check_adjoint(monkeypatch):
    """That <f(x), g> is <x, adjoint(g)> for each operand, and that tracking leaves f(x) as it is."""

    def check(function, *arrays):
        plain, steps = function(*arrays), NumPy()
        with monkeypatch.context() as patch:
            for module in _linear, bigfft._plans:
                patch.setattr(module, "tracker_of", lambda _: "numpy")
            patch.setattr(_linear, "_framework_named", lambda _: steps)
            result = function(*arrays)
        np.testing.assert_allclose(result, plain, atol=1e-11)
        gradient = noise(result.shape, result.dtype, seed=9)
        for n, array in enumerate(steps.arrays):
            wanted = _adjoints.Wanted(n, array.shape, np.iscomplexobj(array))
            others = (*steps.arrays[:n], *steps.arrays[n + 1 :])
            back = _adjoints.adjoint(steps, steps.linear.job, gradient, wanted, *others)
            assert back.dtype == array.dtype
            assert np.vdot(array, back).real == pytest.approx(np.vdot(result, gradient).real, rel=1e-9)

    return check


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_fourier_transforms(check_adjoint, name):
    grids = (None, None), ((4, 9), (2, 0)), ((7, 4), (0, 1)), ((1,), (1,)), ((3, 2), (0, 2))
    for (s, axes), norm, dtype in itertools.product(
        grids, NORMS, ["f8"] if name == "rfftn" else ["f8", "c16"]
    ):
        options = {"s": s, "axes": axes, "norm": norm}
        check_adjoint(lambda a, given=options: getattr(bigfft, name)(a, **given), noise((5, 6, 7), dtype))


@pytest.mark.parametrize("name", ["dctn", "idctn", "dstn", "idstn"])
def test_cosine_and_sine_transforms(check_adjoint, name):
    for type, norm, weighted, s in itertools.product(range(1, 5), NORMS, (None, True, False), (None, (3, 8))):
        options = {"type": type, "norm": norm, "orthogonalize": weighted, "s": s}
        x = noise((5, 6), "c16" if s else "f8")
        check_adjoint(lambda a, given=options: getattr(bigfft, name)(a, **given), x)


@pytest.mark.parametrize("kind", [None, "dct1", "dst3", ("dft", "dct2"), ("dst2", "dft"), ("dct3", "dst4")])
def test_plans_with_kinds_and_modes(check_adjoint, kind):
    context = bigfft.Context()
    for modes, norm, dtype in itertools.product((None, (4, 5), (3, 6), (6, 4)), NORMS, ("f8", "c16")):
        forward = context.plan((6, 3, 8), dtype, (2, 0), norm, kind=kind, modes=modes)
        for plan in forward, forward.inverted():
            check_adjoint(plan, noise(plan.input_shape, plan.input_dtype))


FILTERS = {"gaussian": (1, 0.5, 2)}, {"lowpass": 0.3, "highpass": 0.1}, {"highpass": 0.2, "order": 2}
WALLS = "periodic", "neumann", "dirichlet", ("dirichlet-neumann", "periodic", "neumann-dirichlet")


@pytest.mark.parametrize("dtype", ["f8", "c16"])
def test_filters_and_solvers(check_adjoint, dtype):
    x = noise((5, 6, 4), dtype)
    for options, boundary in itertools.product(FILTERS, ("wrap", "reflect")):
        check_adjoint(lambda a, o=options, b=boundary: bigfft.filter(a, boundary=b, **o), x)
    for boundary, stencil, k in itertools.product(WALLS, ("spectral", "fd2"), (0, 0.5)):
        options = {"boundary": boundary, "stencil": stencil, "screening": k, "spacing": (1, 2, 0.5)}
        check_adjoint(lambda a, given=options: bigfft.poisson(a, **given), x)
    check_adjoint(lambda a: bigfft.poisson(a, boundary="free"), x)
    check_adjoint(bigfft.Context().plan_filter(x.shape, dtype, gaussian=1, axes=(0, 2)), x)


@pytest.mark.parametrize("boundary", [None, "Periodic", "reflect", "symmetric"])
def test_resampling(check_adjoint, boundary):
    shapes = (6, 5), (9, 8), (4, 4), (3, 10), (12, 2), (1, 5)
    for old, new, dtype in itertools.product(shapes[:3], shapes, ("f8", "c16")):
        check_adjoint(lambda a, to=new: bigfft.resample(a, to, boundary=boundary), noise(old, dtype))
    check_adjoint(lambda a: bigfft.resample(a, (7, 4), boundary=boundary, axes=(2, 0)), noise((6, 3, 4)))


@pytest.mark.parametrize("boundary", [None, "wrap", "reflect"])
def test_convolution(check_adjoint, boundary):
    kernels = (3, 3), (2, 4), (1, 5), (12, 15), (4, 1, 3)
    for taps, types in itertools.product(kernels, itertools.product(("f8", "c16"), repeat=2)):
        x, kernel = noise((5, 2, 6), types[0]), noise(taps, types[1], seed=1)
        check_adjoint(lambda a, k: bigfft.convolve(a, k, boundary, axes=(0, 2)), x, kernel)
    check_adjoint(bigfft.Context().plan_convolution((5, 6), "f8", noise((2, 3)), boundary), noise((5, 6)))


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(params=["cpu", "cuda"])
def tensor(request, torch):
    if request.param == "cuda" and not (bigfft.gpu_count() and torch.cuda.is_available()):
        pytest.skip("needs a GPU")
    return lambda *shape, dtype="f8": torch.tensor(noise(shape, dtype), device=request.param).requires_grad_()


def chain(library, x, kernel):
    smooth = library.filter(library.convolve(x, kernel, "reflect"), gaussian=0.5, boundary="reflect")
    spectrum = library.rfftn(library.dctn(library.resample(smooth, (4, 6)), 3), (5, 4))
    return library.poisson(library.irfftn(spectrum * abs(spectrum), (3, 6), norm="ortho"))


def test_torch_differentiates_both_ways_and_twice(torch, tensor):
    arrays = tensor(3, 4), tensor(2, 3)
    assert torch.autograd.gradcheck(
        lambda *a: chain(bigfft, *a), arrays, fast_mode=True, check_forward_ad=True
    )
    assert torch.autograd.gradgradcheck(lambda *a: chain(bigfft, *a), arrays, fast_mode=True, nondet_tol=1e-9)
    assert torch.autograd.gradcheck(bigfft.convolve, (tensor(3, 4, dtype="c16"), tensor(2, 2, dtype="c16")))


def test_torchs_function_transforms(torch, tensor):
    x = tensor(3, 4, 5).detach()
    for transform in torch.func.jacrev, torch.func.jacfwd:
        found, wanted = (
            torch.vmap(transform(lambda a, fft=fft: fft.rfftn(a).abs()))(x) for fft in (bigfft, torch.fft)
        )
        torch.testing.assert_close(found, wanted)


def test_torch_beside_other_arrays(torch, tensor):
    kernel, image = tensor(3, 3, dtype="f4"), np.ones((4, 5), "u2")
    result = bigfft.convolve(image, kernel, "wrap")
    result += 1
    result.sum().backward()
    torch.testing.assert_close(kernel.grad, torch.full_like(kernel, 20))
    with torch.no_grad():
        assert not bigfft.fftn(kernel).requires_grad


def test_torch_compiles_around_a_call(torch):
    x, plan = torch.ones(4, 6, requires_grad=True), bigfft.Context().plan((4, 6), "f4")
    step = torch.compile(
        lambda a: bigfft.irfftn(plan(bigfft.filter(2 * a, gaussian=1))).sum(), backend="eager"
    )
    step(x).backward()
    torch.testing.assert_close(x.grad, torch.full_like(x, 2))


def test_torch_never_loses_a_gradient(torch):
    x, number = torch.ones(4, 4, requires_grad=True), torch.tensor(1.0, requires_grad=True)
    plain, context = x.detach(), bigfft.Context()
    for call in (
        lambda: bigfft.spectrum(x),
        lambda: bigfft.correlate(plain, x),
        lambda: bigfft.deconvolve(plain, x, iterations=1),
        lambda: bigfft.filter(plain, gaussian=number),
        lambda: bigfft.filter(plain, gaussian=[number, 1]),
        lambda: bigfft.poisson(plain, spacing=number),
        lambda: bigfft.poisson(x, out=plain.clone()),
        lambda: bigfft.poisson(plain, out=x),
        lambda: bigfft.fftn(x, axes=(0, 0)),
        lambda: bigfft.run("v = 2 * u", {"u": x}, ["v"]),
        lambda: bigfft.run("v = c * u", {"u": plain, "c": number}, ["v"]),
        lambda: context.plan_convolution((4, 4), "f4", x),
        lambda: torch.func.jvp(lambda a: bigfft.run("v = 2 * u", {"u": a}, ["v"])["v"], (plain,), (plain,)),
    ):
        with pytest.raises((TypeError, ValueError), match="gradient"):
            call()
    with pytest.raises(ValueError, match="shape"):
        context.plan((5, 4), "f4")(x)


@pytest.fixture
def jax():
    package = pytest.importorskip("jax")
    pytest.importorskip("bigfft.jax")
    return package


def test_jax_differentiates_both_ways_and_twice(jax):
    from jax.test_util import check_grads

    with jax.enable_x64():
        check_grads(jax.jit(lambda *a: chain(bigfft.jax, *a)), (noise((3, 4)), noise((2, 3))), 1, eps=1e-6)
        check_grads(jax.jit(bigfft.jax.convolve), (noise((3, 4), "c16"), noise((1, 2), "c16")), 2, ["rev"])


def test_jax_compiles_and_batches(jax):
    x, kernels = noise((6, 3, 7), "f4"), noise((3, 3, 3), "f4")

    def gradient(fft):
        def loss(a):
            return (fft.irfftn(fft.rfftn(a) ** 2 * (1 + 2j), (6, 7), (0, 1)) * a).sum()

        return jax.jit(jax.vmap(jax.grad(loss), 1))(x)

    np.testing.assert_allclose(gradient(bigfft.jax), gradient(jax.numpy.fft), atol=1e-3)
    blurred = jax.vmap(lambda kernel: bigfft.jax.convolve(x[:, 0], kernel, "reflect"))(kernels)
    np.testing.assert_allclose(blurred, [scipy.ndimage.convolve(x[:, 0], one) for one in kernels], atol=1e-5)
    counts = bigfft.jax.fftn(np.arange(4))
    assert isinstance(counts, jax.Array) and counts.dtype == np.complex64
    with pytest.raises(TypeError, match="gradient"):
        jax.grad(lambda sigma: bigfft.jax.filter(x, gaussian=sigma).sum())(1.0)
    with pytest.raises(TypeError, match="gradient"):
        jax.grad(lambda a: bigfft.spectrum(a).total.sum())(x)
