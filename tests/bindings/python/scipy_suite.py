"""Runs the installed SciPy's own FFT tests with bigfft as the back end, and counts the calls it served."""

import importlib
import multiprocessing
import sys

import pytest
import scipy.fft
from numpy.lib import NumpyVersion

import bigfft

ENGINE = "scipy.fft._pocketfft" if NumpyVersion(scipy.__version__) < "1.18.0" else "scipy.fft._duccfft"
MODULES = [
    "scipy.fft.tests.test_basic",
    "scipy.fft.tests.test_multithreading",
    "scipy.fft.tests.test_real_transforms",
    f"{ENGINE}.tests.test_basic",
    f"{ENGINE}.tests.test_real_transforms",
]
TRANSFORMS = ["fft", "ifft", "rfft", "irfft", "fftn", "ifftn", "rfftn", "irfftn"]

# Their tests use these as parameters and keys, so they are replaced before those are imported.
realtransforms = importlib.import_module(f"{ENGINE}.realtransforms")
for name in "dct", "idct", "dst", "idst", "dctn", "idctn", "dstn", "idstn":
    setattr(realtransforms, name, getattr(scipy.fft, name))


class ThroughBigfft:
    def pytest_collection_modifyitems(self, items):
        # One module calls SciPy's engine directly, past any back end.
        for module in {item.module for item in items if item.module.__name__.startswith(ENGINE)}:
            for name in TRANSFORMS:
                setattr(module, name, getattr(scipy.fft, name))


# The tests' worker processes import this file, and so get the back end too. Their calls are not counted.
backend = bigfft.use_in_scipy(min_size=0, backend="cpu")

if __name__ == "__main__":
    multiprocessing.set_forkserver_preload(["bigfft", "pytest", "scipy.fft"])
    status = pytest.main(
        ["-q", "-p", "no:cacheprovider", "--pyargs", *MODULES, *sys.argv[1:]], [ThroughBigfft()]
    )
    print(f"SciPy {scipy.__version__}: bigfft served {backend.served} calls and declined {backend.declined}")
    sys.exit(status or backend.served == 0)
