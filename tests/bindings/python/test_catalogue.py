"""What the build derives from the library's descriptions of its operations."""

import inspect
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import assert_close, noise

import bigfft
from bigfft._catalogue import COMMANDS, OPERATIONS, Operation

SHAPE, SMALL = (20, 15, 18), {"backend": "cpu", "device_memory": "64K"}
GENERATOR = Path(__file__).parents[3] / "lib/bindings/python/generate.py"
KERNEL = np.ones((3, 1, 3))
CASES = {
    "filter": ("filter", (), {"gaussian": (1, 2), "axes": (2, 0), "spacing": (1, 3)}),
    "poisson": ("poisson", (), {"boundary": "neumann", "screening": 0.5}),
    "convolve": ("convolution", (KERNEL, "wrap"), {}),
    "deconvolve": ("deconvolution", (KERNEL, 2), {}),
    "resample": ("resampling", ((9, 30, 4),), {"axes": (2, 0, 1)}),
    "correlate": ("correlation", (), {"phase": True}),
    "spectrum": ("spectrum", (5,), {"window": "hann"}),
    "apply": ("operator", (lambda tile, _: 2 * tile,), {}),
}


def values_of(result):
    return result[0] if isinstance(result, tuple) else getattr(result, "total", result)


@pytest.mark.parametrize("name", CASES)
def test_every_operation_has_a_plan_and_an_estimate(name):
    (noun, arguments, keywords), x = CASES[name], abs(noise(SHAPE))
    plan = getattr(bigfft.Context(**SMALL), f"plan_{noun}")(SHAPE, "f8", *arguments, **keywords)
    estimate = getattr(bigfft, f"estimate_{noun}")(SHAPE, "f8", *arguments, **keywords, **SMALL)
    assert (estimate.passes, estimate.memory) == (plan.report.passes, plan.report.memory)
    for array in x, np.asfortranarray(2 * x):
        assert_close(values_of(plan(array)), values_of(getattr(bigfft, name)(array, *arguments, **keywords)))


def test_lengths_follow_the_axes_even_if_those_are_all():
    assert bigfft.resample(noise((4, 6)), (3, 8), axes=(1, 0)).shape == (8, 3)
    with pytest.raises(ValueError, match="`shape` 0,3"):
        bigfft.resample(noise((4, 6)), (0, 3))


def test_a_plan_takes_the_second_array_that_it_was_made_for():
    x, context = noise(SHAPE), bigfft.Context()
    assert_close(context.plan_spectrum(SHAPE, "f8", paired=True)(x, other=-x).correlation, -np.ones(8))
    assert context.plan_correlation(SHAPE, "f8")(x, np.roll(x, 2, 1))[1].shift == (0, -2, 0)
    with pytest.raises(TypeError, match="1 inputs, but got 2"):
        context.plan_spectrum(SHAPE, "f8")(x, x)


def test_every_parameter_is_a_documented_keyword():
    for module, form, listed in (bigfft, "arrays", OPERATIONS), (bigfft.files, "files", COMMANDS):
        for name in listed.keys() - {"operator", "pipeline", "run"}:
            function = getattr(module, name)
            for parameter in listed[name].parameters.keys() - {"keep_kernel"}:
                keyword = listed[name].keyword(parameter, form)
                assert keyword in inspect.signature(function).parameters
                assert f" {keyword}: " in function.__doc__


@pytest.mark.parametrize(
    ("on_arrays", "on_files"),
    [
        ("filter a", "input out"),
        ("poisson a", "input out"),
        ("spectrum a bins", "input out"),
        ("convolve a kernel boundary", "input kernel boundary"),
        ("deconvolve a psf iterations boundary", "input psf iterations boundary"),
        ("resample a shape", "input shape"),
        ("correlate a b", "input other"),
        ("register a b", "input other"),
        ("apply a function", "input function"),
    ],
)
def test_the_positional_arguments(on_arrays, on_files):
    def positional(function):
        parameters = inspect.signature(function).parameters.values()
        return [one.name for one in parameters if one.kind == one.POSITIONAL_OR_KEYWORD]

    name, *expected = on_arrays.split()
    assert positional(getattr(bigfft, name)) == expected
    assert not bigfft.files.available or positional(getattr(bigfft.files, name)) == on_files.split()


def test_a_new_operation_needs_no_code(tmp_path, monkeypatch):
    parameters = [("lambda", "number", 'a """ and a \\', (), True), ("mask", "field", "weights")]
    monkeypatch.setitem(OPERATIONS, "phase_map", Operation("phase_map", "Map it", parameters, True, True))
    runpy.run_path(GENERATOR)["main"](tmp_path)
    written = {"__package__": "bigfft"}
    for module in "_functions", "_planners":
        exec((tmp_path / f"{module}.py").read_text(), written)
    assert list(inspect.signature(written["phase_map"]).parameters)[:5] == [
        "a",
        "lambda_",
        "mask",
        "axes",
        "spacing",
    ]
    assert 'lambda_: a """ and a \\' in written["estimate_phase_map"].__doc__
    assert "mask" in inspect.signature(written["Planners"].plan_phase_map).parameters
    assert "class PhaseMapPlan(" in (tmp_path / "_rank_plans.py").read_text()


def test_a_build_without_files_says_so(tmp_path):
    script = f"""
import importlib, pathlib, runpy, sys, types
package = sys.modules["bigfft"] = types.ModuleType("bigfft")
package.__path__ = [".", {bigfft.__path__[0]!r}]
from bigfft import _native
vars(_native).pop("commands", None), vars(_native).pop("Command", None)
runpy.run_path({str(GENERATOR)!r})["main"](pathlib.Path())
importlib.invalidate_caches()
from bigfft import files
assert not files.available
files.poisson("x.h5")
"""
    ended = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "NotImplementedError: this bigfft was built without file support" in ended.stderr


def test_a_type_checker_knows_the_keywords(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "use.py").write_text(
        "import bigfft\n"
        "shift: tuple[int, ...] = bigfft.Context().plan_correlation(8, 'f4')([1])[1].shift\n"
        "bigfft.poisson(bigfft.filter([1], gaussian=2, scratch='.'), stencil='fd3')\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "use.py"]
    environment = {"MYPYPATH": str(Path(bigfft.__file__).parents[1])}
    found = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    assert found.count("error:") == 1 and 'Argument "stencil"' in found, found
